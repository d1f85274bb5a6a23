"""Model files: TOML, or JSON with the same keys."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from designs.frames.model import Model
from truss.errors import ModelError, within
from truss.files import write_text
from truss.model.frame import Frame

FORMAT = 1
MAX_BYTES = 100_000_000
OTHER_FORMATS = (".bdf", ".dat", ".nas", ".inp", ".csv", ".xlsx")

FilePath = str | os.PathLike[str]


def load(path: FilePath) -> Model:
    """Read a model file: JSON if its name ends in .json, and otherwise TOML."""
    tables = read_tables(path)
    with within(str(path)):
        if "command" in tables:
            raise ModelError("this study names an external command, not a frame")
        return Model.from_tables(tables)


def save(model: Model | Frame, path: FilePath) -> None:
    """Write a model file that `load` reads back exactly. An existing file is replaced whole."""
    title = {"title": model.title} if isinstance(model, Model) and model.title else {}
    tables = {"format": FORMAT} | title | (model.to_tables() if isinstance(model, Model) else model.to_dict())
    text = json.dumps(tables, indent=1, ensure_ascii=False) if _is_json(path) else "\n".join(_toml(tables))
    write_text(path, text + "\n")


def read_tables(path: FilePath) -> dict[str, Any]:
    with within(str(path)):
        if Path(path).suffix.lower() in OTHER_FORMATS:
            raise ModelError("this is not a model file; `quietframe convert` makes one from it")
        if not Path(path).exists():
            raise FileNotFoundError(f"{path}: there is no such file")
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ModelError(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        tables = _parse(content, _is_json(path))
        if not isinstance(tables, dict) or not tables:
            raise ModelError("the file holds no tables, such as joints and members")
        if (version := tables.pop("format", FORMAT)) not in (FORMAT, str(FORMAT)):
            raise ModelError(f"format {version!r} is not known to this release, which reads format {FORMAT}")
    return tables


def _is_json(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".json"


def _parse(content: bytes, is_json: bool) -> Any:
    try:
        text = content.decode("utf-8-sig")
        return json.loads(text, object_pairs_hook=_unique) if is_json else tomllib.loads(text)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ModelError(f"line {line} is not UTF-8 text; save the file with that encoding") from None
    except RecursionError:
        raise ModelError("the lists or tables are nested too deeply") from None
    except (tomllib.TOMLDecodeError, json.JSONDecodeError) as error:
        number = re.search(r"line (\d+)", str(error))
        quoted = f": {text.split(chr(10))[int(number[1]) - 1].strip()!r:.120}" if number else ""
        raise ModelError(f"not valid {'JSON' if is_json else 'TOML'}: {error}{quoted}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ModelError(f"the key {key!r} is given twice in one table")
        table[key] = value
    return table


def _toml(tables: Mapping[str, Any]) -> Iterator[str]:
    """Lines laid out as people write a model, with one for each joint and member."""
    for name, table in tables.items():
        if name == "sections":
            blocks = [(f"[sections.{_key(key)}]", section) for key, section in table.items()]
        elif isinstance(table, dict):
            blocks = [(f"[{name}]", table)]
        elif isinstance(table, list):
            blocks = [(f"[[{name}]]", entry) for entry in table]
        else:
            yield _pair(name, table)
            continue
        for header, keys in blocks:
            yield from ("", header, *(_pair(*item) for item in keys.items()))


def _pair(key: str, value: Any) -> str:
    return f"{_key(key)} = {_inline(value)}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _inline(key)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
