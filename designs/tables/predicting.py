"""A saved formula, applied to the rows of a table."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import surrogates
from designs.tables.inputs import PREDICTED
from designs.tables.names import fold, split_unit
from designs.tables.table import DataTable


def formula_inputs(table: DataTable, formula: "surrogates.Formula") -> NDArray:
    """The table's numbers in the formula's order: (rows, inputs). An input that it does not read may be absent."""
    read = {index for term in formula.terms for index in term.inputs}
    given = [index for index, name in enumerate(formula.names) if index in read or name in table] or [0]
    names = [formula.names[index] for index in given]
    for name in names:
        header = table.column(name)
        if fold(header) != fold(name):
            raise ValueError(
                f"{table.source} has the column {header!r}, but the formula was fitted to {name!r}; "
                "rename the column if its unit is the same"
            )
    lowest = formula.training_box[:, 0]
    X = np.tile(lowest, (len(table), 1))
    X[:, given] = table.matrix(names)
    return X


def with_predictions(
    table: DataTable, target: str, predictions: Sequence[float], outside: Sequence[bool]
) -> dict[str, Sequence[object]]:
    """The table's columns and two more, ready to be written. No column takes the place of another."""
    columns: dict[str, Sequence[object]] = {}
    own = [(_with_unit(table, header), _as_read(table, header)) for header in table.columns]
    for header, cells in [*own, (PREDICTED + target, predictions), ("outside training box", outside)]:
        numbered = (f"{header} {count}" for count in itertools.count(2))
        free = next(name for name in itertools.chain([header], numbered) if name not in columns)
        columns[free] = cells
    return columns


def _with_unit(table: DataTable, header: str) -> str:
    """The row of units is not written, so they go into the headers."""
    _, own_unit = split_unit(header)
    unit = table.unit(header)
    return f"{header} [{unit}]" if unit and not own_unit else header


def _as_read(table: DataTable, header: str) -> Sequence[object]:
    """A column as numbers, to share the predictions' decimal mark; but labels such as 007 as text."""
    text = table.text(header)
    if all(cell.isdigit() for cell in text if cell):
        return text
    try:
        return table.numbers(header, blank=math.nan).tolist()
    except ValueError:
        return text
