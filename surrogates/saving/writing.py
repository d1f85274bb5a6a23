"""Saving fitted models."""

import json
from collections.abc import Mapping
from typing import TypeAlias

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from surrogates.columns import Column, Columns
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.files import FilePath, write_whole
from surrogates.formulas import storage
from surrogates.formulas.formula import Formula
from surrogates.saving.models import FORMAT, MOST_BYTES, VERSION
from surrogates.saving.values import encoded
from surrogates.validation import input_names

Model: TypeAlias = BaseEstimator | Formula


def save(model: Model | Mapping[str, Model], path: FilePath, columns: Columns | None = None) -> None:
    """Write a fitted model as versioned JSON, which later releases can read with `load`.

    A file that is already there is replaced. A kriging model's file holds its training data.

    Parameters
    ----------
    model : Kriging, InterveningKriging, SpectrumSurrogate, Formula, or a regressor that fits a formula
        Of the last kind, the `formula_` is saved. A dict holds several models of the same inputs, by the names
        of their responses.
    path : str or Path
    columns : surrogates.columns.Columns, optional
        The headers, units and categories that `quietframe predict` is to look for in a table. By default, the
        names that the model was fitted with, or x0, x1, ...

    Raises
    ------
    TypeError
        For another kind of model.
    ValueError
        If the model is not fitted, does not agree with `columns`, or would take over 250 MB.
    OSError
        If the file cannot be written. What was at `path` is then left as it was.
    """
    is_several = isinstance(model, Mapping)
    models = [_to_save(one) for one in (model.values() if isinstance(model, Mapping) else [model])]
    if not models:
        raise ValueError("There is no model to save.")
    targets = list(model) if isinstance(model, Mapping) else [_target(models[0])]
    if columns is None:
        if len(set(map(_input_names, models))) > 1:
            raise ValueError("Models that are saved together must have the same inputs.")
        columns = Columns(tuple(map(Column, _input_names(models[0]))), tuple(Column(str(name)) for name in targets))
    columns.check([len(_input_names(one)) for one in models])

    if isinstance(models[0], Formula) and not is_several:  # Then `Formula.load` opens it too.
        text = storage.to_text(models[0], columns)
    else:
        content = {"format": FORMAT, "version": VERSION, "by_name": is_several}
        text = json.dumps(content | {"columns": encoded(columns), "models": encoded(models)}, indent=1)
    data = f"{text}\n".encode()
    if len(data) > MOST_BYTES:
        raise ValueError(f"The model would take {len(data):,} bytes; the limit is {MOST_BYTES:,}.")
    write_whole(path, data)


def _to_save(model: object) -> Model:
    if isinstance(model, Formula):
        return model
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save takes a fitted model and then a path, not a {type(model).__name__}.")
    check_is_fitted(model)
    return model.formula_ if isinstance(model, FormulaRegressor) else model


def _input_names(model: Model) -> tuple[str, ...]:
    return model.names if isinstance(model, Formula) else input_names(model)


def _target(model: Model) -> str:
    return model.target if isinstance(model, Formula) else "y"
