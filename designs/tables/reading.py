"""From a file to tables: find the delimiter or the sheet, then the header, then the data."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from designs.tables.body import find_body
from designs.tables.cells import DECIMAL_MARKS, Cell, Grid, as_text, check_bytes, check_cells, count_filled, has_numbers
from designs.tables.delimited import read_delimited
from designs.tables.header import find_header, header_names, named_header, usual_width
from designs.tables.table import DataTable
from designs.tables.workbooks import read_workbook
from truss.files import FilePath

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


@dataclass(frozen=True)
class Sheet:
    """The rows of a text file, or of one sheet of a workbook, before their header is found."""

    path: Path
    grid: Grid
    title: str | None = None
    usual_decimal: str | None = None

    @property
    def source(self) -> str:
        """Its name in messages."""
        return str(self.path) if self.title is None else f"{self.path}, sheet {self.title!r}"

    def table(self, expect: Sequence[str], decimal: str | None) -> DataTable:
        """The table in these rows. Raises `ValueError` if there is none."""
        if decimal is not None and decimal not in DECIMAL_MARKS:
            raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
        check_cells(self.source, len(self.grid) * max(map(len, self.grid.values()), default=0))
        header = find_header(self.grid, expect)
        if header is None:
            raise ValueError(f"{self.source} has no header row: each column needs a name above it")
        body, notes = find_body(self.grid, header)
        if not body:
            raise ValueError(f"{self.source} has no rows below its header")
        columns = self._columns(self.grid[header], body)
        if self.grid[header][0] == "" and has_numbers(row[0] for row in body.values()):
            notes.append("left out the first column: it has no name")
        captions = self._captions(self.grid[header], body)
        return DataTable(self.source, columns, tuple(body), tuple(notes), decimal, self.usual_decimal, captions)

    def _captions(self, header: list[Cell], body: Grid) -> tuple[str, ...]:
        others = [row for number, row in self.grid.items() if number not in body and row != header]
        cells = itertools.chain([self.title], *others)
        return tuple(cell for cell in cells if cell and isinstance(cell, str))

    def _columns(self, header: list[Cell], body: Grid) -> dict[str, list[Cell]]:
        columns: dict[str, list[Cell]] = {}
        transposed = itertools.zip_longest(header_names(header), *body.values(), fillvalue="")
        for position, (name, *cells) in enumerate(transposed, 1):
            if name in columns:
                raise ValueError(f"{self.source} has two columns named {name!r}")
            if name:
                columns[str(name)] = cells
            elif position > 1 and count_filled(cells):  # The first may be labels of rows, as pandas writes them.
                row, cell = next((row, cell) for row, cell in zip(body, cells, strict=True) if cell != "")
                raise ValueError(
                    f"{self.source}, row {row}: {as_text(cell)!r:.80} is in column {position}, which has no name"
                )
        return columns


def read_table(
    path: FilePath, expect: Sequence[str] = (), sheet: str | None = None, decimal: str | None = None
) -> DataTable:
    """Read a CSV or xlsx file that has a header row.

    Parameters
    ----------
    path
        A workbook if its name ends in .xlsx or .xlsm. Otherwise text in UTF-8, UTF-16 or Windows-1252, with
        commas, semicolons, tabs, bars or spaces between the cells.
    expect
        Columns that the table may have. They help to tell the header from a title, and its sheet from the others.
    sheet
        The title of the workbook's sheet, if several hold tables.
    decimal
        "." or ",". It is needed only if no cell shows which is the decimal mark.

    Returns
    -------
    DataTable
        Its `numbers`, `matrix` and `text` give columns by name. Its `notes` list the rows that were left out.

    Raises
    ------
    ValueError
        If the file holds no table or several, or is above 200 MB or 20 million cells.
    """
    sheets = read_sheets(path, expect)
    return _choose_sheet(path, sheets, expect, sheet).table(expect, decimal)


def read_sheets(path: FilePath, expect: Sequence[str]) -> list[Sheet]:
    """Every sheet of a workbook, or the one of a text file."""
    path = Path(path)
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise ValueError(f"{path}: save the table as xlsx or CSV")
    check_bytes(str(path), path.stat().st_size)
    if path.suffix.lower() in WORKBOOKS:
        sheets = [Sheet(path, grid, title) for title, grid in read_workbook(path).items()]
        return sheets or [Sheet(path, {})]
    grid, usual_decimal = read_delimited(path, expect)
    return [Sheet(path, grid, usual_decimal=usual_decimal)]


def _choose_sheet(path: FilePath, sheets: list[Sheet], expect: Sequence[str], title: str | None) -> Sheet:
    if sheets[0].title is None:
        return sheets[0]
    if title is not None:
        found = [sheet for sheet in sheets if str(sheet.title).casefold() == title.casefold()]
        if not found:
            raise ValueError(f"{path} has no sheet {title!r}; it has {_titles(sheets)}")
    else:
        found = [sheet for sheet in sheets if named_header(sheet.grid, expect)]
        found = found or [sheet for sheet in sheets if len(sheet.grid) > 1 and usual_width(sheet.grid) > 1]
    if len(found) > 1:
        raise ValueError(f"{path} has a table on each of the sheets {_titles(found)}; choose one")
    return found[0] if found else max(sheets, key=lambda sheet: len(sheet.grid))


def _titles(sheets: list[Sheet]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)
