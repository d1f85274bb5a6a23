"""Checks on the data handed to a regressor."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

MOST_DENSE_ROWS = 10_000


def training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, reset: bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, y and the weights as finite float arrays. With `reset`, the estimator records X's columns."""
    # scikit-learn would refuse a NaN without saying where it is.
    rules_for_x = {"dtype": np.float64, "ensure_all_finite": False}
    rules_for_y = {**rules_for_x, "ensure_2d": False}
    inputs, response = validate_data(estimator, X, y, reset=reset, validate_separately=(rules_for_x, rules_for_y))
    response = column_or_1d(response, warn=True)
    if len(response) != len(inputs):
        raise ValueError(f"X has {len(inputs)} rows, but y has {len(response)}.")
    require_finite("X", inputs, column_labels(estimator))
    require_finite("y", response)
    return inputs, response, _checked_weights(sample_weight, len(inputs))


def gradient_data(estimator: BaseEstimator, gradients: ArrayLike | None, rows: int) -> np.ndarray | None:
    """The gradients as a finite float array with the shape of the X that `training_data` has just checked."""
    if gradients is None:
        return None
    values = check_array(gradients, dtype=np.float64, ensure_2d=False, allow_nd=True, ensure_all_finite=False)
    shape = (rows, estimator.n_features_in_)
    if values.shape == (rows,) and estimator.n_features_in_ == 1:
        values = values[:, None]
    if values.shape != shape:
        raise ValueError(f"gradients must have X's shape, {shape}, not {values.shape}.")
    labels = column_labels(estimator)
    given = list(getattr(gradients, "columns", ()))  # Any kind of data frame, without importing its library.
    if labels is not None and set(given) == set(labels):
        values = values[:, [given.index(label) for label in labels]]
    require_finite("gradients", values, labels)
    return values


def prediction_data(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """X as a finite float array with the columns that the estimator was fitted to."""
    check_is_fitted(estimator)
    inputs = validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False)
    require_finite("X", inputs, column_labels(estimator))
    return inputs


def input_names(estimator: BaseEstimator) -> tuple[str, ...]:
    """The names of the columns that the estimator was fitted to: a DataFrame's, or else x0, x1, ..."""
    labels = column_labels(estimator)
    if labels is None:
        return tuple(f"x{column}" for column in range(estimator.n_features_in_))
    return tuple(labels)


def require_finite(name: str, values: np.ndarray, labels: np.ndarray | None = None) -> None:
    """Raise a ValueError that gives the place of the first NaN or infinity in a vector or a matrix."""
    if np.isfinite(values).all():
        return
    index = tuple(np.argwhere(~np.isfinite(values))[0])
    kind = "NaN" if np.isnan(values[index]) else "infinity"
    place = f"row {index[0]}"
    if values.ndim == 2:
        column = index[1]
        place += f", column {column if labels is None else repr(labels[column])}"
    raise ValueError(f"{name} holds {kind} in {place} (counting from 0).")


def check_dense_rows(count: int) -> None:
    """Refuse more rows than suit a model that holds a matrix of rows by rows."""
    if count > MOST_DENSE_ROWS:
        raise ValueError(
            f"{count:,} rows are past the limit of {MOST_DENSE_ROWS:,}; choose some with surrogates.Subset"
        )


def column_labels(estimator: BaseEstimator) -> np.ndarray | None:
    """The names of the columns that the estimator was fitted to, if it was fitted to a DataFrame."""
    return getattr(estimator, "feature_names_in_", None)


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have the shape ({rows},), one for each row, not {weights.shape}.")
    require_finite("sample_weight", weights)
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {weights.argmin()} (counting from 0).")
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return weights
