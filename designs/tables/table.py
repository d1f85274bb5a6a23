"""A table's cells, looked up by column."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from designs.tables.cells import DECIMAL_MARKS, Cell, as_text, evident_marks, has_numbers, readings
from designs.tables.names import matching, split_unit
from truss.errors import unknown, within

LISTED_ROWS = 20


@dataclass(frozen=True)
class DataTable:
    """A table that `read_table` has read.

    A column is found by its exact name; failing that, whatever its letter case and spacing; and failing that,
    without the unit in its header. A faulty cell raises a `ValueError` that names its row and column.

    Attributes
    ----------
    source
        The file's name, for messages.
    cells
        The cells under each header.
    rows
        Each row's number in the file.
    notes
        Sentences that say which rows of the file were left out, and why.
    decimal
        The decimal mark, if the user has stated it.
    usual_decimal
        The decimal mark that the file's format implies when no cell shows it.
    captions
        The texts around the table: its sheet's title, and the cells of titles, comments and footnotes.
    unit_row
        The units under the headers, once `without_unit_row` has found them.
    """

    source: str
    cells: Mapping[str, Sequence[Cell]]
    rows: tuple[int, ...]
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    usual_decimal: str | None = None
    captions: tuple[str, ...] = ()
    unit_row: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, ...]:
        """The headers, from left to right."""
        return tuple(self.cells)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return bool(matching(name, list(self.cells)))

    def column(self, name: str) -> str:
        """The header of the column that `name` means. Raises `ValueError` if there is none, or several."""
        matches = matching(name, list(self.cells))
        if len(matches) > 1:
            raise ValueError(f"{self.source}: {name!r} could be any of the columns {matches}")
        if not matches:
            with within(f"{self.source} has no column {name!r}"):
                raise unknown("name", name, self.cells)
        return matches[0]

    def unit(self, name: str) -> str:
        """A column's unit, from its header or from the row of units. Empty if it states none."""
        header = self.column(name)
        _, unit = split_unit(header)
        return unit or self.unit_row.get(header, "").strip("()[]")

    def text(self, name: str) -> list[str]:
        """A column's cells as text."""
        return [as_text(cell) for cell in self.cells[self.column(name)]]

    def has_numbers(self, name: str) -> bool:
        """Whether any cell of a column is a number."""
        return has_numbers(self.cells[self.column(name)])

    def numbers(self, name: str, blank: float | None = None) -> NDArray:
        """A column of finite numbers: (rows,). An empty cell is an error, unless `blank` gives its value."""
        column = self.column(name)
        marks = {self.decimal} if self.decimal else evident_marks(self.cells[column])
        values = np.empty(len(self))
        for index, cell in enumerate(self.cells[column]):
            try:
                values[index] = blank if cell == "" and blank is not None else self._number(cell, marks)
            except ValueError as error:
                raise ValueError(f"{self.source}, row {self.rows[index]}, column {column!r}: {error}") from None
        return values

    def matrix(self, names: Sequence[str]) -> NDArray:
        """Several columns of numbers, side by side: (rows, names)."""
        asked: dict[str, str] = {}
        for name in names:
            column = self.column(name)
            if column in asked:
                raise ValueError(f"{self.source} has only one column for both {asked[column]!r} and {name!r}")
            asked[column] = name
        return np.column_stack([self.numbers(column) for column in asked])

    def without_rows(self, rows: Collection[int], reason: str) -> Self:
        """The table without the rows of these numbers in the file, and with a note that gives the `reason`."""
        if not rows:
            return self
        dropped = set(rows)
        kept = [row not in dropped for row in self.rows]
        return replace(
            self,
            cells={header: list(itertools.compress(cells, kept)) for header, cells in self.cells.items()},
            rows=tuple(itertools.compress(self.rows, kept)),
            notes=(*self.notes, left_out(rows, reason)),
        )

    def without_unit_row(self) -> Self:
        """The table with its first row moved to `unit_row`, if that row has only text above the numbers."""
        first = {header: as_text(cells[0]) for header, cells in self.cells.items()}
        units = {header: text for header, text in first.items() if text and self.has_numbers(header)}
        if not units or has_numbers(units.values()):
            return self
        table = self.without_rows(self.rows[:1], f"taken for units ({', '.join(units.values())})")
        return replace(table, unit_row=units)

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table as a whole may have."""
        evident = evident_marks(itertools.chain.from_iterable(self.cells.values()))
        return evident or set(self.usual_decimal or DECIMAL_MARKS)

    def _number(self, cell: Cell, column_marks: set[str]) -> float:
        found = readings(cell)
        values = {value for mark, value in found.items() if self.decimal in (None, mark)}
        if as_text(cell).startswith("="):
            raise ValueError(f"the formula {cell!r:.80} has no saved value; save the table from Excel, as xlsx or CSV")
        if not values or not all(map(math.isfinite, values)):
            raise ValueError("the cell is empty" if cell == "" else f"{cell!r:.80} is not a finite number")
        if len(values) > 1:
            values = {found[mark] for mark in column_marks or self._marks}
        if len(values) > 1:
            raise ValueError(
                f"{cell!r} could be {min(values):g} or {max(values):g}; "
                "state the decimal mark, or save the table as xlsx"
            )
        return values.pop()


def listed_rows(rows: Collection[int]) -> str:
    """Row numbers for a message, cut short if there are many."""
    shown = ", ".join(map(str, sorted(rows)[:LISTED_ROWS]))
    return f"{shown}, ... ({len(rows):,} in all)" if len(rows) > LISTED_ROWS else shown


def left_out(rows: Collection[int], reason: str) -> str:
    """The note for rows that are not used."""
    return f"left out {'row' if len(rows) == 1 else 'rows'} {listed_rows(rows)}: {reason}"
