"""Choosing a model by cross-validation, and choosing the rows to fit it to."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from surrogates.base import Surrogate
from surrogates.kriging.intervening import InterveningKriging
from surrogates.kriging.ordinary import Kriging
from surrogates.numerics import TINY
from surrogates.options import check_whole
from surrogates.regressors.folds import cross_validation_error, fitted_copy
from surrogates.regressors.intervening import InterveningVariables
from surrogates.regressors.learners import SupportVectors
from surrogates.regressors.polynomial import Polynomial
from surrogates.regressors.radial import RadialBasis

_ROUNDS = 5  # Of choosing a subset's rows; the first takes half of them.
_MOST_EVOLVED_INPUTS = 50  # With more, a search in every fold would take hours.


class BestOf(Surrogate):
    """Compares regressors by cross-validation, and fits the best to all the rows.

    Parameters
    ----------
    candidates : dict, optional
        Regressors by name. By default: linear, quadratic, radial basis, support vectors, kriging, and the two
        evolved models: intervening variables and intervening kriging. Those take most of the time, and are
        tried only with up to 50 inputs.
    folds : int
        Of the cross-validation.

    Attributes
    ----------
    errors_ : dict
        Each candidate's cross-validated RMS error, in the response's units, best first. The winner's is a little
        optimistic, because it won; cross-validate the `BestOf` itself for an honest figure.
    name_ : str
        The winner's name.
    estimator_ : regressor
        The winner, fitted to all the rows.
    """

    def __init__(self, candidates: Mapping[str, BaseEstimator] | None = None, folds: int = 5) -> None:
        self.candidates = candidates
        self.folds = folds

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("folds", self.folds, least=2)
        candidates = _usual_candidates(X.shape[1]) if self.candidates is None else self.candidates
        if not isinstance(candidates, Mapping) or not candidates:
            raise ValueError("candidates must be a dict of one or more regressors by name")
        errors = {name: cross_validation_error(model, X, y, weights, self.folds) for name, model in candidates.items()}
        ranked = sorted(errors, key=lambda name: np.nan_to_num(errors[name], nan=np.inf))
        self.errors_ = {name: errors[name] for name in ranked}
        self.name_ = ranked[0]
        self.estimator_ = fitted_copy(candidates[self.name_], X, y, weights)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict(X)


def _usual_candidates(inputs: int) -> dict[str, BaseEstimator]:
    candidates = {
        "linear": Polynomial(1),
        "quadratic": Polynomial(2),
        "radial basis": RadialBasis(),
        "support vectors": SupportVectors(),
        "kriging": Kriging(),
    }
    if inputs <= _MOST_EVOLVED_INPUTS:
        candidates["intervening variables"] = InterveningVariables(random_state=0)
        candidates["intervening kriging"] = InterveningKriging(random_state=0)
    return candidates


class Subset(Surrogate):
    """Fits a regressor to the rows that teach it most, where all would be too many.

    Half are spread evenly. The rest are added in rounds, where a fit to the rows so far errs most. That
    assumes little noise, since an outlier looks like a row worth having.

    Parameters
    ----------
    estimator : regressor, optional
        By default `Kriging()`.
    size : int
        The number of rows to choose.

    Attributes
    ----------
    X_ : ndarray (size, inputs)
    y_ : ndarray (size,)
        The rows chosen.
    estimator_ : regressor
        The fit to them.
    """

    def __init__(self, estimator: BaseEstimator | None = None, size: int = 300) -> None:
        self.estimator = estimator
        self.size = size

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("size", self.size, least=2)
        estimator = Kriging() if self.estimator is None else self.estimator
        chosen = self._choose(estimator, X, y, weights)
        self.X_ = X[chosen]
        self.y_ = y[chosen]
        self.estimator_ = fitted_copy(estimator, self.X_, self.y_, weights[chosen])

    def _choose(self, estimator: BaseEstimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Whether each row is in the subset."""
        if len(X) <= self.size:
            return np.ones(len(X), bool)
        U = self._scaled(X)
        chosen = np.zeros(len(X), bool)
        gap = np.full(len(X), 4.0 * X.shape[1])  # The squared distance to the nearest chosen row; at first, far.
        need = weights
        for total in np.unique(np.linspace(self.size / 2, self.size, _ROUNDS).astype(int)):
            if chosen.any():
                so_far = fitted_copy(estimator, X[chosen], y[chosen], weights[chosen])
                need = weights * (so_far.predict(X) - y) ** 2
            # A new row will also mend its neighbours, so their need falls as it comes near.
            gap_at_fit = np.maximum(gap, TINY)
            for _ in range(total - chosen.sum()):
                row = np.where(chosen, -1, need * gap / gap_at_fit).argmax()
                chosen[row] = True
                gap = np.minimum(gap, ((U - U[row]) ** 2).sum(axis=1))
        return chosen

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict(X)
