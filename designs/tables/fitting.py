"""A formula for one column of a table, with an honest error."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import surrogates
from designs.tables.table import DataTable

FEWEST_ROWS = 4


class FittedFormula(NamedTuple):
    """A formula, with its errors in the target's units."""

    formula: "surrogates.Formula"
    folds: int
    cross_validation_rmse: float
    training_rmse: float
    target_std: float


def fit_formula(
    table: DataTable,
    target: str,
    inputs: Sequence[str],
    search: "surrogates.InterveningVariables",
    *,
    folds: int,
    seed: int,
    progress: Callable[[str], None],
) -> FittedFormula:
    """Fit `search` to all rows, and again in each fold, so that no row helps to choose the formula that predicts it."""
    X = table.matrix(inputs)
    y = table.numbers(target)
    # Repeats of a design share a fold, or each would vouch for the others.
    designs, design_of_row = np.unique(X, axis=0, return_inverse=True)
    if len(designs) < FEWEST_ROWS:
        raise ValueError(f"a fit needs {FEWEST_ROWS} rows with different inputs; {table.source} has {len(designs)}")
    folds = min(folds, len(designs))
    fold_of_design = np.random.default_rng(seed).permutation(len(designs)) % folds
    fold_of_row = fold_of_design[design_of_row.ravel()]

    progress("fitting all rows")
    formula = search.fit(X, y).formula_.renamed(inputs, table.column(target))
    search.set_params(bounds=formula.bounds)
    held_out = np.empty(len(y))
    for fold in range(folds):
        progress(f"cross-validating: fold {fold + 1} of {folds}")
        is_held_out = fold_of_row == fold
        search.fit(X[~is_held_out], y[~is_held_out])
        held_out[is_held_out] = search.predict(X[is_held_out])
    return FittedFormula(
        formula,
        folds,
        cross_validation_rmse=_rms(held_out - y),
        training_rmse=_rms(formula.predict(X) - y),
        target_std=_rms(y.mean() - y),
    )


def _rms(errors: NDArray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
