"""Numbers as they are typed, with either decimal mark."""

import re
from collections.abc import Iterable

Cell = str | float

_SPELLING = str.maketrans("−–dD\u00a0\u202f\u2009’", "--ee   '")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d?\d?(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def readings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark that suits it: `1,234` has two, `1,5` one and text none."""
    if isinstance(cell, float):
        return dict.fromkeys(_PATTERNS, cell)
    text = cell.translate(_SPELLING).removesuffix("%").strip()
    scale = 100 if cell.endswith("%") else 1
    return {
        mark: float(text.translate(_TO_PYTHON[mark])) / scale
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def evident_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    return {mark for found in map(readings, cells) if len(found) == 1 for mark in found}
