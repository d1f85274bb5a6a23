"""From a file to a table: find the delimiter or the sheet, then the header."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from designs.tables.numbers import Cell, readings
from designs.tables.table import Table, as_text, fold
from designs.tables.writing import unescape

MAX_BYTES = 200_000_000
_HEAD = 200
_SUMMARY = re.compile(r"(grand|sub)?totals?|sum|mean|average|avg|median|st(d|andard)?dev(iation)?|std")
# These may also name a run, so they count only beside one of the above.
_MAYBE_SUMMARY = re.compile(r"(min|max)(imum)?|range|count|variance|sd")

# The rows that are not empty, by their number in the file.
Grid = dict[int, list[Cell]]


def read_table(
    path: str | Path, expect: Sequence[str] = (), sheet: str | None = None, decimal: str | None = None
) -> Table:
    """Read a CSV or xlsx file that has a header row.

    `expect` names columns that the table may have, which helps to tell the header from a title and the
    table's sheet from the others. `decimal` is "." or ",", and is needed only if no cell shows which it is.
    """
    path = Path(path)
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"{path}: save the table as xlsx or CSV")
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        grid, usual_decimal = _choose_sheet(path, _read_workbook(path), expect, sheet), None
    else:
        grid, usual_decimal = _read_text(path, expect)
    header = _named_header(grid, expect) or _likely_header(grid)
    if header is None:
        raise ValueError(f"{path} has no header row: each column needs a name above it")
    body = _body(grid, header)
    if not body:
        raise ValueError(f"{path} has no rows below its header")
    return Table(str(path), _columns(path, grid[header], body), tuple(body), decimal, usual_decimal)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds more than the limit of {MAX_BYTES // 10**6} MB")


def _read_text(path: Path, expect: Sequence[str]) -> tuple[Grid, str | None]:
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from None
    try:
        delimiter = _delimiter(lines[:_HEAD], expect)
        return _split(lines, delimiter), "." if delimiter in ", " else None
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}") from None


def _delimiter(head: list[str], expect: Sequence[str]) -> str:
    grids = {delimiter: _split(head, delimiter) for delimiter in "\t;|, "}

    def rows_split(delimiter: str) -> int:
        return sum(len(row) > 1 for row in grids[delimiter].values())

    def gives_table(delimiter: str) -> bool:
        grid = grids[delimiter]
        return _width(grid) > 1 and bool(_named_header(grid, expect) or _likely_header(grid))

    # In a table of one column, a comma or a space is part of its name or of a number.
    header = _named_header(grids["\t"], expect)
    if header and readings(next((row[0] for number, row in grids["\t"].items() if number > header), "")):
        return "\t"
    # Commas come last, as they also serve as decimal marks.
    best = max("\t;|,", key=lambda delimiter: (gives_table(delimiter), rows_split(delimiter)))
    return " " if 2 * rows_split(best) < rows_split(" ") else best


def _split(lines: list[str], delimiter: str) -> Grid:
    if delimiter == " ":
        lines = [line.strip().removeprefix("#") for line in lines]
    rows = enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1)
    return {number: [unescape(cell.strip()) for cell in row] for number, row in rows if "".join(row).strip()}


def _read_workbook(path: Path) -> dict[str, Grid]:
    import openpyxl

    def cell(value: object) -> Cell:
        if isinstance(value, int | float) and not isinstance(value, bool):
            return float(value)
        return "" if value is None else str(value).strip()

    grids = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            _check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                rows = enumerate(([*map(cell, row)] for row in sheet.iter_rows(values_only=True)), 1)
                grids[sheet.title] = {number: row for number, row in rows if _filled(row)}
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise ValueError(f"{path} is not an xlsx workbook, or is damaged") from None
    return grids


def _choose_sheet(path: Path, grids: dict[str, Grid], expect: Sequence[str], sheet: str | None) -> Grid:
    if sheet is not None:
        names = [name for name in grids if name.casefold() == sheet.casefold()]
        if not names:
            raise ValueError(f"{path} has no sheet {sheet!r}; it has {', '.join(map(repr, grids))}")
    else:
        names = [name for name, grid in grids.items() if _named_header(grid, expect)]
        names = names or [name for name, grid in grids.items() if len(grid) > 1 and _width(grid) > 1]
    if len(names) > 1:
        raise ValueError(f"{path} has a table on each of the sheets {', '.join(map(repr, names))}; choose one")
    return grids[names[0]] if names else max(grids.values(), key=len)


def _filled(row: list[Cell]) -> int:
    return len(row) - row.count("")


def _width(grid: Grid) -> int:
    """The number of cells that most rows fill."""
    counts = Counter(map(_filled, grid.values()))
    return max(counts, key=lambda width: (counts[width] * width, width), default=0)


def _names(row: list[Cell]) -> list[str]:
    # NumPy writes its header as a comment.
    return [" ".join(as_text(cell).removeprefix("# ").split()) for cell in row]


def _named_header(grid: Grid, expect: Sequence[str]) -> int | None:
    wanted = set(map(fold, expect))
    rows = [n for n in itertools.islice(grid, _HEAD) if wanted.intersection(map(fold, _names(grid[n])))]
    return max(rows, key=lambda n: sum(not readings(c) for c in grid[n] if c != ""), default=None)


def _likely_header(grid: Grid) -> int | None:
    width = _width(grid)
    for number, row in itertools.islice(grid.items(), _HEAD):
        # A first column of row labels often has no name.
        if _filled(row) + (row[0] == "" and _filled(row) > 1) >= width and not any(map(readings, row)):
            return number
    return None


def _body(grid: Grid, header: int) -> Grid:
    """The rows below the header, without comments, repeated headers, and the totals and notes at the foot."""

    def is_note(row: list[Cell]) -> bool:
        return _filled(row) == 1 < _filled(grid[header]) and not any(map(readings, row))

    def label(row: list[Cell]) -> str:
        return next(as_text(cell) for cell in row if cell != "")

    body = {
        number: row
        for number, row in grid.items()
        if number > header and row != grid[header] and not (label(row).startswith("# ") and is_note(row))
    }
    # A lone text right below the rows may be a row left unfinished, so a note must follow an empty row.
    notes = itertools.takewhile(lambda number: is_note(body[number]), reversed(body))
    first_note = min((number for number in notes if number - 1 not in grid), default=max(grid) + 1)
    body = {number: row for number, row in body.items() if number < first_note}
    labels = (re.sub(r"[.:]", "", fold(label(row))) for row in reversed(body.values()))
    foot = list(itertools.takewhile(lambda s: _SUMMARY.fullmatch(s) or _MAYBE_SUMMARY.fullmatch(s), labels))
    return dict(list(body.items())[: -len(foot)]) if any(map(_SUMMARY.fullmatch, foot)) else body


def _columns(path: Path, header: list[Cell], body: Grid) -> dict[str, Sequence[Cell]]:
    columns: dict[str, Sequence[Cell]] = {}
    rows = itertools.zip_longest(_names(header), *body.values(), fillvalue="")
    for index, (name, *cells) in enumerate(rows):
        if name in columns:
            raise ValueError(f"{path} has two columns named {name!r}")
        if name:
            columns[str(name)] = cells
        elif index > 0 and _filled(cells):
            number, cell = next(pair for pair in zip(body, cells, strict=True) if pair[1] != "")
            raise ValueError(f"{path}, row {number}: {as_text(cell)!r} is in column {index + 1}, which has no name")
    return columns
