"""Choosing a model by cross-validation, and choosing the rows to fit it to."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surrogates.base import Surrogate, check_whole
from surrogates.folds import cross_validation_error, fitted_copy
from surrogates.kriging.ordinary import Kriging
from surrogates.learners import SupportVectors
from surrogates.polynomial import Polynomial
from surrogates.radial import RadialBasis


class BestOf(Surrogate):
    """Compares regressors by cross-validation, and fits the best to all the rows.

    Parameters
    ----------
    candidates : regressors by name. By default: linear, quadratic, radial basis, support vectors and kriging.

    Attributes
    ----------
    errors_ : each candidate's cross-validated RMS error, best first. The winner's is a little optimistic,
        because it won; cross-validate the `BestOf` itself for an honest figure.
    name_, estimator_ : the winner
    """

    def __init__(self, candidates: Mapping[str, Any] | None = None, folds: int = 5) -> None:
        self.candidates = candidates
        self.folds = folds

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("folds", self.folds, least=2)
        candidates = _usual_candidates() if self.candidates is None else self.candidates
        if not isinstance(candidates, Mapping) or not candidates:
            raise ValueError("candidates must be a dict of one or more regressors by name")
        errors = {name: cross_validation_error(c, X, y, weights, self.folds) for name, c in candidates.items()}
        self.errors_ = dict(sorted(errors.items(), key=lambda item: np.nan_to_num(item[1], nan=np.inf)))
        self.name_ = next(iter(self.errors_))
        self.estimator_ = fitted_copy(candidates[self.name_], X, y, weights)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict(X)


def _usual_candidates() -> dict[str, Any]:
    return {
        "linear": Polynomial(1),
        "quadratic": Polynomial(2),
        "radial basis": RadialBasis(),
        "support vectors": SupportVectors(),
        "kriging": Kriging(),
    }


class Subset(Surrogate):
    """Fits `estimator` (by default `Kriging`) to the `size` rows that teach it most.

    Half are spread evenly. The rest are added in rounds, where a fit to the rows so far errs most. That
    assumes little noise, since an outlier looks like a row worth having.

    Attributes
    ----------
    X_, y_ : the rows chosen
    estimator_ : the fit to them
    """

    def __init__(self, estimator: Any = None, size: int = 300) -> None:
        self.estimator = estimator
        self.size = size

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("size", self.size, least=2)
        estimator = Kriging() if self.estimator is None else self.estimator
        U = self._scaled(X)
        chosen = np.full(len(X), len(X) <= self.size)
        gap, need = np.full(len(X), 4.0 * X.shape[1]), weights
        for count in np.unique(np.linspace(self.size / 2, self.size, 5).astype(int)):
            if chosen.any() and not chosen.all():
                so_far = fitted_copy(estimator, X[chosen], y[chosen], weights[chosen])
                need = weights * (so_far.predict(X) - y) ** 2
            # A new row will also mend its neighbours, so their need falls as it comes near.
            before = np.maximum(gap, 1e-300)
            for _ in range(count - chosen.sum()):
                if chosen.all():
                    break
                row = np.where(chosen, -1, need * gap / before).argmax()
                chosen[row] = True
                gap = np.minimum(gap, ((U - U[row]) ** 2).sum(axis=1))
        self.X_, self.y_ = X[chosen], y[chosen]
        self.estimator_ = fitted_copy(estimator, self.X_, self.y_, weights[chosen])

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict(X)
