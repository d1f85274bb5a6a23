"""A table's cells, and the numbers that they spell with either decimal mark."""

import re
from collections.abc import Iterable

#: Text, which is empty in an empty cell; or a number that a workbook stored as one.
Cell = str | float
#: The rows that are not empty, by their number in the file.
Grid = dict[int, list[Cell]]

MAX_BYTES = 200_000_000
MAX_CELLS = 20_000_000
DECIMAL_MARKS = (".", ",")

# Typographic minus signs, Fortran's exponent, and the spaces and the apostrophe that group thousands.
_PLAIN_SPELLING = str.maketrans("−–dD\u00a0\u202f\u2009’", "--ee   '")
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d?\d?(?:[{grouping} ']\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_PATTERNS = {".": _number_pattern(".", grouping=","), ",": _number_pattern(",", grouping=".")}


def readings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark that suits it: `1,234` has two, `1,5` one and text none."""
    if isinstance(cell, float):
        return dict.fromkeys(DECIMAL_MARKS, cell)
    text = cell.translate(_PLAIN_SPELLING).removesuffix("%").strip()
    scale = 100 if cell.endswith("%") else 1
    return {
        mark: float(text.translate(_TO_PYTHON[mark])) / scale
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def evident_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    marks: set[str] = set()
    for found in map(readings, cells):
        if len(found) == 1:
            marks.update(found)
    return marks


def as_text(cell: Cell) -> str:
    """The cell as it would be typed: a workbook's 7.0 is "7"."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def count_filled(row: list[Cell]) -> int:
    """How many of the cells hold something."""
    return len(row) - row.count("")


def has_numbers(cells: Iterable[Cell]) -> bool:
    """Whether any of the cells spells a number."""
    return any(map(readings, cells))


def check_bytes(source: str, size: int) -> None:
    """Raise `ValueError` for a file above `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise ValueError(f"{source} holds more than the limit of {MAX_BYTES // 10**6} MB")


def check_cells(source: str, count: int) -> None:
    """Raise `ValueError` for a table above `MAX_CELLS`."""
    if count > MAX_CELLS:
        raise ValueError(f"{source} has more than the limit of {MAX_CELLS:,} cells, counting the empty ones")
