"""A model of one column of a table, with an honest error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

import surrogates
from designs.tables.encoding import input_matrix
from designs.tables.predicting import Predictions, TableModel
from designs.tables.table import DataTable
from surrogates.columns import Column, Columns

FEWEST_ROWS = 4
_USEFUL = 0.95  # A model must cut the mean's held-out error to this share. Less of a gain may well be luck.


@dataclass(frozen=True)
class TableFit:
    """A fitted model, with its errors in the target's units."""

    model: TableModel
    target: Column
    rows: tuple[int, ...]  # Those of the file that it was fitted to.
    folds: int
    cross_validation_rmse: float
    training_rmse: float
    target_std: float
    mean_rmse: float  # The cross-validation error of predicting the mean.
    coverage: float | None  # The share of held-out rows within their 95 % intervals, if the model gives any.

    @property
    def beats_the_mean(self) -> bool:
        """Whether it predicts held-out rows clearly better than the mean of the other rows does."""
        return self.cross_validation_rmse < _USEFUL * self.mean_rmse


def fit_column(
    table: DataTable,
    target: Column,
    inputs: tuple[Column, ...],
    regressor: "surrogates.InterveningVariables | surrogates.InterveningKriging",
    *,
    folds: int,
    seed: int,
    progress: Callable[[str], None],
) -> TableFit:
    """Fit to all rows, and afresh in each fold, so that no row helps to choose the model that predicts it."""
    X = input_matrix(table, inputs)
    y = table.numbers(target.name)
    fold_of_row = _folds(X, folds, seed, table.source)
    folds = int(fold_of_row.max()) + 1

    progress("fitting all rows")
    model = _model_of(clone(regressor).fit(X, y))
    if isinstance(model, surrogates.Formula):
        model = model.renamed(Columns(inputs, (target,)).input_names, target.name)
        regressor = clone(regressor).set_params(bounds=model.bounds)

    errors = np.empty(len(y))
    errors_of_mean = np.empty(len(y))
    covered = []
    for fold in range(folds):
        progress(f"cross-validating: fold {fold + 1} of {folds}")
        is_held_out = fold_of_row == fold
        fitted = clone(regressor).fit(X[~is_held_out], y[~is_held_out])
        predictions = Predictions.of(_model_of(fitted), X[is_held_out])
        errors[is_held_out] = predictions.values - y[is_held_out]
        errors_of_mean[is_held_out] = y[~is_held_out].mean() - y[is_held_out]
        if predictions.reach is not None:
            covered.extend(abs(errors[is_held_out]) <= predictions.reach)
    return TableFit(
        model,
        target,
        table.rows,
        folds,
        cross_validation_rmse=_rms(errors),
        training_rmse=_rms(model.predict(X) - y),
        target_std=_rms(y.mean() - y),
        mean_rmse=_rms(errors_of_mean),
        coverage=float(np.mean(covered)) if covered else None,
    )


def _model_of(fitted: "surrogates.InterveningVariables | surrogates.InterveningKriging") -> TableModel:
    return fitted.formula_ if isinstance(fitted, surrogates.InterveningVariables) else fitted


def _folds(X: NDArray, most: int, seed: int, source: str) -> NDArray:
    """Each row's fold. Repeats of a design share one, or each would vouch for the others."""
    designs, design_of_row = np.unique(X, axis=0, return_inverse=True)
    if len(designs) < FEWEST_ROWS:
        raise ValueError(f"a fit needs {FEWEST_ROWS} rows with different inputs; {source} has {len(designs)}")
    fold_of_design = np.random.default_rng(seed).permutation(len(designs)) % most
    return fold_of_design[design_of_row.ravel()]


def _rms(errors: NDArray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
