"""A table's cells, looked up by column."""

import difflib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from designs.tables.numbers import Cell, evident_marks, readings


def fold(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


@dataclass(frozen=True)
class Table:
    """Columns are found by their exact name or, failing that, whatever their letter case and spacing."""

    source: str
    cells: dict[str, Sequence[Cell]]
    rows: tuple[int, ...]
    """Each row's number in the file."""
    decimal: str | None = None
    """The decimal mark, if the user has stated it."""
    usual_decimal: str | None = None
    """The decimal mark that the file's format implies when no cell shows it."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return fold(name) in map(fold, self.cells)

    def column(self, name: str) -> str:
        """The header of the column that `name` means."""
        matches = [name] if name in self.cells else [c for c in self.cells if fold(c) == fold(name)]
        if len(matches) > 1:
            raise ValueError(f"{self.source}: {name!r} could be any of the columns {matches}")
        if not matches:
            nearest = difflib.get_close_matches(name, self.cells, n=1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"it has {', '.join(map(repr, self.cells))}"
            raise ValueError(f"{self.source} has no column {name!r}; {hint}")
        return matches[0]

    def text(self, name: str) -> list[str]:
        return [as_text(cell) for cell in self.cells[self.column(name)]]

    def has_numbers(self, name: str) -> bool:
        return any(map(readings, self.cells[self.column(name)]))

    def split_units(self) -> tuple[list[str], "Table"]:
        """The units, if the first row has only text above the numbers, and the table without them."""
        first = {name: as_text(cells[0]) for name, cells in self.cells.items()}
        units = [text for name, text in first.items() if text and self.has_numbers(name)]
        if not units or any(map(readings, units)):
            return [], self
        return units, replace(self, cells={n: c[1:] for n, c in self.cells.items()}, rows=self.rows[1:])

    def numbers(self, name: str, blank: float | None = None) -> np.ndarray:
        """A column of finite numbers. An empty cell is an error, unless `blank` gives its value."""
        column = self.column(name)
        marks = {self.decimal} if self.decimal else evident_marks(self.cells[column])
        values = np.empty(len(self))
        for index, cell in enumerate(self.cells[column]):
            try:
                values[index] = blank if cell == "" and blank is not None else self._number(cell, marks)
            except ValueError as error:
                raise ValueError(f"{self.source}, row {self.rows[index]}, column {column!r}: {error}") from None
        return values

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """Several columns of numbers, side by side."""
        for first, second in itertools.combinations(names, 2):
            if self.column(first) == self.column(second):
                raise ValueError(f"{self.source} has only one column for both {first!r} and {second!r}")
        return np.column_stack([self.numbers(name) for name in names])

    @cached_property
    def _marks(self) -> set[str]:
        evident = evident_marks(itertools.chain.from_iterable(self.cells.values()))
        return evident or set(self.usual_decimal or ".,")

    def _number(self, cell: Cell, marks: set[str]) -> float:
        found = readings(cell)
        values = {value for mark, value in found.items() if self.decimal in (None, mark)}
        if not values or not all(map(math.isfinite, values)):
            raise ValueError("the cell is empty" if cell == "" else f"{cell!r} is not a finite number")
        if len(values) > 1:
            values = {found[mark] for mark in marks or self._marks}
        if len(values) > 1:
            raise ValueError(
                f"{cell!r} could be {min(values):g} or {max(values):g}; "
                "state the decimal mark, or save the table as xlsx"
            )
        return values.pop()
