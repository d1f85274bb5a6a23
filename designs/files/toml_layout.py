"""A model's tables as TOML, laid out as people write it, with one line for each joint and member."""

import json
import re
from collections.abc import Iterator, Mapping

from designs.files.parsing import Tables


def as_toml(tables: Tables) -> str:
    """The text of a model file."""
    # In TOML, a plain key that came after a table would belong to it.
    lines = [_pair(name, value) for name, value in tables.items() if not isinstance(value, dict | list)]
    for header, keys in _blocks(tables):
        lines += ["", header]
        lines += [_pair(key, value) for key, value in keys.items()]
    return "\n".join(lines)


def _blocks(tables: Tables) -> Iterator[tuple[str, Mapping[str, object]]]:
    """Each header with its keys."""
    for name, table in tables.items():
        if name == "sections":
            yield from ((f"[sections.{_key(key)}]", section) for key, section in table.items())
        elif isinstance(table, dict):
            yield f"[{name}]", table
        elif isinstance(table, list):
            yield from ((f"[[{name}]]", entry) for entry in table)


def _pair(key: str, value: object) -> str:
    return f"{_key(key)} = {_inline(value)}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _inline(key)


def _inline(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(_pair(key, entry) for key, entry in value.items())
        return f"{{ {pairs} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    # JSON spells strings and numbers as TOML does, but leaves the control character DEL as it is.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
