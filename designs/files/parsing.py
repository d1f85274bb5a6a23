"""TOML and JSON to tables, within limits that keep a faulty file from taking all the time or memory."""

import json
import re
import tomllib
from typing import Any

from truss.errors import ModelError

#: A model file's content, as parsed and not yet validated.
Tables = dict[str, Any]

MAX_KEY_PARTS = 8  # The parser's work grows with their square. No key of a model has more than four.
MAX_MARKS = 8_000_000  # Twice those of a model with the most members that a frame may have.
MARKS = "[{=,."

_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_KEY_PARTS}}}")
# Comments and the four kinds of string, in which dots mean nothing. A string that is not closed runs to the end.
_TEXTS = (
    r"#.*+",
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"*+',
    r"'''(?:[^']++|'(?!''))*+'*+",
    r'"(?:[^"\\\n]++|\\.)*+"?',
    r"'[^'\n]*+'?",
)
_TEXT = re.compile("|".join(_TEXTS))


def parse(content: bytes, *, is_json: bool) -> object:
    """What a file holds. Raises a `ModelError` that names the line at fault."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ModelError(f"line {line} is not UTF-8 text; save the file with that encoding") from None
    if sum(map(text.count, MARKS)) > MAX_MARKS:
        raise ModelError(f"the file has more than the limit of {MAX_MARKS:,} brackets, commas, points and equals signs")
    if not is_json:
        _refuse_long_keys(text)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except RecursionError:
        raise ModelError("the lists or tables are nested too deeply") from None
    except ModelError:
        raise
    except ValueError as error:
        raise ModelError(f"not valid {'JSON' if is_json else 'TOML'}: {error}{_quoted_line(text, error)}") from None


def _refuse_long_keys(text: str) -> None:
    if not _LONG_KEY.search(text):
        return
    without_text = _TEXT.sub(lambda found: "_" + "\n" * found[0].count("\n"), text)
    if found := _LONG_KEY.search(without_text):
        line = without_text.count("\n", 0, found.start()) + 1
        raise ModelError(f"line {line} has a key with more than the limit of {MAX_KEY_PARTS} dotted parts")


def _quoted_line(text: str, error: ValueError) -> str:
    number = re.search(r"line (\d+)", str(error))
    if not number:
        return ""
    line = text.split("\n")[int(number[1]) - 1]
    return f": {line.strip()!r:.120}"


def _without_repeats(pairs: list[tuple[str, object]]) -> Tables:
    table: Tables = {}
    for key, value in pairs:
        if key in table:
            raise ModelError(f"the key {key!r} is given twice in one table")
        table[key] = value
    return table
