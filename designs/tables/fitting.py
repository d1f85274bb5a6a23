"""A formula for one column of a table, with an honest error."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

import surrogates
from designs.tables.table import Table, fold

FEWEST_ROWS = 4
_ROW_NAME = re.compile(
    r"(row|run|case|sample|specimen|test|trial|experiment|design|point)?(id|no\.?|nr\.?|number|index|idx|#)?"
    r"|unnamed:0"
)


class FittedFormula(NamedTuple):
    formula: "surrogates.Formula"
    folds: int
    cross_validation_rmse: float
    training_rmse: float
    target_std: float


def choose_inputs(table: Table, target: str, wanted: Sequence[str], ignored: Sequence[str]) -> list[str]:
    """The headers of the `wanted` columns, or else of all that hold numbers but the target and row labels."""
    target = table.column(target)
    names = list(dict.fromkeys(map(table.column, wanted)))
    if target in names:
        raise ValueError(f"{target!r} cannot be both the target and an input")
    left_out = {target, *map(table.column, ignored)}
    names = names or [c for c in table.columns if table.has_numbers(c) and not _labels_rows(table, c)]
    names = [name for name in names if name not in left_out]
    if not names:
        raise ValueError(f"{table.source} has no column of numbers to predict {target!r} from")
    return names


def _labels_rows(table: Table, name: str) -> bool:
    """Run numbers are no input. In a table sorted by its target, they would seem to predict it well."""
    labels = table.text(name)
    distinct = len(set(labels)) == len(labels)
    return distinct and bool(_ROW_NAME.fullmatch(fold(name))) and all(map(str.isalnum, labels))


def fit_formula(
    table: Table,
    target: str,
    inputs: Sequence[str],
    folds: int,
    seed: int,
    progress: Callable[[str], None],
    **settings: Any,
) -> FittedFormula:
    """The whole search is repeated in each fold, so no row helps to choose the formula that predicts it."""
    X, y = table.matrix(inputs), table.numbers(target)
    # Repeats of a design share a fold, or each would vouch for the others.
    distinct, design = np.unique(X, axis=0, return_inverse=True)
    if len(distinct) < FEWEST_ROWS:
        raise ValueError(f"a fit needs {FEWEST_ROWS} rows with different inputs; {table.source} has {len(distinct)}")
    folds = min(folds, len(distinct))
    part = np.random.default_rng(seed).permutation(len(distinct))[design.ravel()] % folds

    progress("fitting all rows")
    model = surrogates.InterveningVariables(random_state=seed, **settings)
    formula = model.fit(X, y).formula_.renamed(inputs, table.column(target))
    held_out = np.empty(len(y))
    for number in range(folds):
        progress(f"cross-validating: fold {number + 1} of {folds}")
        model.set_params(bounds=formula.bounds).fit(X[part != number], y[part != number])
        held_out[part == number] = model.predict(X[part == number])
    errors = [float(np.sqrt(np.mean((guess - y) ** 2))) for guess in (held_out, formula.predict(X), y.mean())]
    return FittedFormula(formula, folds, *errors)
