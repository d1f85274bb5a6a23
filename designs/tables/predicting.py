"""Saved models, applied to the rows of a table."""

import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import surrogates
from designs.tables.encoding import header_for, input_matrix, names_for, unit_of
from designs.tables.inputs import OUTSIDE, PREDICTED
from designs.tables.names import split_unit
from designs.tables.table import DataTable
from surrogates.columns import Column

TableModel: TypeAlias = "surrogates.Formula | surrogates.Kriging | surrogates.InterveningKriging"

_DEVIATIONS_95 = 1.96


@dataclass(frozen=True)
class Predictions:
    """One model's predictions at some rows. A formula gives no error bars."""

    values: NDArray
    std: NDArray | None = None  # Of the error in the predicted function.
    reach: NDArray | None = None  # Half the width of the 95 % interval for a new run, with its noise.

    @classmethod
    def of(cls, model: TableModel, X: NDArray) -> Self:
        """At the rows of X, whose columns are in the model's order."""
        if isinstance(model, surrogates.Formula):
            return cls(np.asarray(model.predict(X)))
        with warnings.catch_warnings():  # The columns were matched by name already.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            values, std = model.predict(X, return_std=True)
        return cls(values, std, _DEVIATIONS_95 * np.hypot(std, model.noise_std_))

    def facts(self, target: Column) -> dict[str, object]:
        """As plain data."""
        facts = {"target": target.name, "predictions": self.values.tolist()}
        return facts | {name: values.tolist() for name, values in self._error_bars().items()}

    def columns(self, target: Column) -> dict[str, Sequence[object]]:
        """As columns of a table, by their headers."""
        columns = {PREDICTED + target.name: self.values.tolist()}
        for name, values in self._error_bars().items():
            columns[f"{PREDICTED}{name} of {target.name}"] = values.tolist()
        return columns

    def _error_bars(self) -> dict[str, NDArray]:
        if self.std is None or self.reach is None:
            return {}
        return {"std": self.std, "low": self.values - self.reach, "high": self.values + self.reach}


def training_box(model: TableModel) -> NDArray:
    """The least and the greatest value of each input in the training data, (inputs, 2)."""
    return model.training_box if isinstance(model, surrogates.Formula) else model.box_


def model_inputs(table: DataTable, columns: Sequence[Column], models: Sequence[TableModel]) -> NDArray:
    """The table's values in the models' order: (rows, inputs). A column that no model reads may be absent."""
    owners = np.repeat(np.arange(len(columns)), [len(column.input_names) for column in columns])
    read = {int(owners[index]) for model in models for index in _inputs_read(model)}
    given = [place for place, column in enumerate(columns) if place in read or _is_in(table, column)] or [0]
    lowest = np.max([training_box(model)[:, 0] for model in models], axis=0)
    X = np.tile(lowest, (len(table), 1))
    X[:, np.isin(owners, given)] = input_matrix(table, [columns[place] for place in given])
    return X


def unit_notes(table: DataTable, columns: Sequence[Column]) -> list[str]:
    """A sentence for the units that could not be checked, since only the table or only the model states them."""
    stated = {column: table.unit(header_for(table, column)) for column in columns if _is_in(table, column)}
    assumed = [
        f"{names_for(column)[1]} in {unit_of(column)}" for column in stated if unit_of(column) and not stated[column]
    ]
    unchecked = [column.name for column in stated if stated[column] and not unit_of(column)]
    notes = []
    if assumed:
        notes.append(f"{table.source} states no unit, so these are taken as in the fit: {', '.join(assumed)}")
    if unchecked:
        notes.append(f"the model was saved without units, so those of {', '.join(unchecked)} are not checked")
    return notes


def outside_rows(X: NDArray, boxes: Sequence[NDArray]) -> list[bool]:
    """Whether each row lies outside any of the boxes (inputs, 2)."""
    return np.any([(box[:, 0] > X) | (box[:, 1] < X) for box in boxes], axis=(0, 2)).tolist()


def with_predictions(
    table: DataTable, predicted: Mapping[str, Sequence[object]], outside: Sequence[bool]
) -> dict[str, Sequence[object]]:
    """The table's columns and the predicted ones, ready to be written. No column takes the place of another."""
    columns: dict[str, Sequence[object]] = {}
    own = [(_with_unit(table, header), _as_read(table, header)) for header in table.columns]
    for header, cells in [*own, *predicted.items(), (OUTSIDE, outside)]:
        numbered = (f"{header} {count}" for count in itertools.count(2))
        free = next(name for name in itertools.chain([header], numbered) if name not in columns)
        columns[free] = cells
    return columns


def _inputs_read(model: TableModel) -> set[int]:
    if isinstance(model, surrogates.Formula):
        return {index for term in model.terms for index in term.inputs}
    return set(range(model.n_features_in_))


def _is_in(table: DataTable, column: Column) -> bool:
    return any(name in table for name in names_for(column))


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
