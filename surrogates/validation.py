"""Checks on the data handed to a regressor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d, validate_data


def training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, y and the weights as finite float arrays. With `reset`, the estimator records X's columns."""
    lenient = {"dtype": np.float64, "ensure_all_finite": False}
    inputs, response = validate_data(
        estimator, X, y, reset=reset, validate_separately=(lenient, {**lenient, "ensure_2d": False})
    )
    response = column_or_1d(response, warn=True)
    if len(response) != len(inputs):
        raise ValueError(f"X has {len(inputs)} rows, but y has {len(response)}.")
    _require_finite("X", inputs, getattr(estimator, "feature_names_in_", None))
    _require_finite("y", response)
    weights = _check_sample_weight(sample_weight, inputs, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return inputs, response, weights


def prediction_data(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """X as a finite float array with the columns that the estimator was fitted to."""
    check_is_fitted(estimator)
    inputs = validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False)
    _require_finite("X", inputs, getattr(estimator, "feature_names_in_", None))
    return inputs


def _require_finite(name: str, values: np.ndarray, columns: Any = None) -> None:
    if np.isfinite(values).all():
        return
    row, *rest = place = tuple(np.argwhere(~np.isfinite(values))[0])
    column = "".join(f", column {j if columns is None else repr(columns[j])}" for j in rest)
    kind = "NaN" if np.isnan(values[place]) else "infinity"
    raise ValueError(f"{name} holds {kind} in row {row}{column} (counting from 0).")
