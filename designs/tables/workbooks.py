"""Excel workbooks: from a file to the rows of each sheet, within limits on what a small file may unfold into."""

import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import BinaryIO

from designs.tables.cells import Cell, Grid, check_bytes, check_cells, count_filled

MAX_SHEETS = 1000
MAX_ROWS = 1_048_576  # Excel's own.
# Each row is read as far as its last formatted cell. This allows 36,000 rows that reach Excel's last column.
MAX_SPANNED_CELLS = 600_000_000
# Real workbooks unpack to 5 to 30 times their size.
MAX_EXPANSION = 100
SMALL_BYTES = 5_000_000  # Up to this size, any expansion is harmless.

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, NotImplementedError)


def read_workbook(path: Path) -> dict[str, Grid]:
    """The rows of each sheet, under its title. A formula gives the value that was saved with it.

    A script that writes a workbook calculates nothing, and saves a blank or a zero for each formula. Such formulas
    stay text, so that they are refused where a number is needed.
    """
    as_typed = _read_sheets(path, saved_values=False)
    formulas = list(_formula_places(as_typed))
    if not formulas:
        return as_typed
    as_saved = _read_sheets(path, saved_values=True)
    for title, number, column in formulas:
        row = as_saved[title].get(number, [])
        if column < len(row) and row[column] not in ("", 0.0, as_typed[title][number][column]):
            return as_saved
    return as_typed


def _formula_places(sheets: dict[str, Grid]) -> Iterator[tuple[str, int, int]]:
    """Each formula's sheet, row number and column index."""
    for title, grid in sheets.items():
        for number, row in grid.items():
            for column, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("="):
                    yield title, number, column


def _read_sheets(path: Path, *, saved_values: bool) -> dict[str, Grid]:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            _check_unpacked_size(path, file)
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=saved_values, keep_links=False).worksheets
            if len(sheets) > MAX_SHEETS:
                raise ValueError(f"{path} has more than the limit of {MAX_SHEETS} sheets")
            reader = _SheetReader(path)
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
            return {sheet.title: reader.grid(sheet.iter_rows(values_only=True)) for sheet in sheets}
    except _DAMAGE:
        raise ValueError(f"{path} is not an xlsx workbook, or is damaged or has a password") from None


def _check_unpacked_size(path: Path, file: BinaryIO) -> None:
    unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    check_bytes(str(path), unpacked)
    if unpacked > max(SMALL_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise ValueError(f"{path} unpacks to more than the limit of {MAX_EXPANSION} times its size")


class _SheetReader:
    """Counts the cells of all the sheets together."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spanned = 0
        self._kept = 0

    def grid(self, rows: Iterable[tuple[object, ...]]) -> Grid:
        grid = {}
        for number, values in enumerate(rows, 1):
            self._spanned += len(values)
            if number > MAX_ROWS or self._spanned > MAX_SPANNED_CELLS:
                raise ValueError(
                    f"{self._path} has formatted cells beyond the limit of {MAX_ROWS:,} rows or "
                    f"{MAX_SPANNED_CELLS:,} cells: delete its unused rows and columns"
                )
            row = _up_to_last_value(values)
            self._kept += len(row)
            check_cells(str(self._path), self._kept)
            if count_filled(row):
                grid[number] = row
        return grid


def _up_to_last_value(values: tuple[object, ...]) -> list[Cell]:
    """The row's cells, without visiting each of the empty ones that may follow them in thousands."""
    remaining = len(values) - values.count(None)
    row: list[Cell] = []
    for value in values:
        if not remaining:
            break
        remaining -= value is not None
        row.append(_cell(value))
    return row


def _cell(value: object) -> Cell:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, str | bool | date | time | timedelta):
        return str(value).strip()
    return "={…}"  # An array formula or a data table, which the library gives as an object.
