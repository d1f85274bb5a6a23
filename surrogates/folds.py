"""Fitting and cross-validating any regressor, with weights."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.utils.validation import has_fit_parameter


def fitted_copy(estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
    if np.ptp(weights) == 0 and not has_fit_parameter(estimator, "sample_weight"):
        return clone(estimator).fit(X, y)
    return clone(estimator).fit(X, y, sample_weight=weights)


def cross_validation_error(estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray, folds: int) -> float:
    """The weighted RMS error of each fold's rows, as predicted by a fresh fit to the others."""
    if len(y) < 2:
        raise ValueError("cross-validation needs more than one sample")
    errors = np.empty(len(y))
    for train, test in KFold(min(folds, len(y)), shuffle=True, random_state=0).split(X):
        errors[test] = fitted_copy(estimator, X[train], y[train], weights[train]).predict(X[test]) - y[test]
    return float(np.sqrt(np.average(errors**2, weights=weights)))
