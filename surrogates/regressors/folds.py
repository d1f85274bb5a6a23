"""Fitting and cross-validating any regressor, with weights."""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold
from sklearn.utils.validation import has_fit_parameter


def fitted_copy(estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> BaseEstimator:
    """A fresh copy, fitted. A regressor that takes no weights will do only while they are all equal."""
    if np.ptp(weights) == 0 and not has_fit_parameter(estimator, "sample_weight"):
        return clone(estimator).fit(X, y)
    return clone(estimator).fit(X, y, sample_weight=weights)


def cross_validation_error(
    estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray, folds: int
) -> float:
    """The weighted RMS error of each fold's rows, as predicted by a fresh fit to the others."""
    if len(y) < 2:
        raise ValueError("cross-validation needs more than one sample")
    errors = np.empty(len(y))
    for train, test in KFold(min(folds, len(y)), shuffle=True, random_state=0).split(X):
        fitted = fitted_copy(estimator, X[train], y[train], weights[train])
        errors[test] = fitted.predict(X[test]) - y[test]
    return float(np.sqrt(np.average(errors**2, weights=weights)))
