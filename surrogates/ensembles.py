"""Bagging and boosting of any regressor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor

from surrogates.base import Surrogate, check_whole
from surrogates.radial import RadialBasis
from surrogates.validation import prediction_data


class _Ensemble(Surrogate):
    _method: Any

    def __init__(self, estimator: Any = None, members: int = 20, random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.members = members
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("members", self.members)
        estimator = RadialBasis() if self.estimator is None else self.estimator
        self.ensemble_ = self._method(estimator, n_estimators=self.members, random_state=self.random_state)
        self.ensemble_.fit(X, y, sample_weight=weights)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.ensemble_.predict(X)


class Bagging(_Ensemble):
    """The mean of copies of `estimator` (by default `RadialBasis`), each fitted to a bootstrap sample."""

    _method = BaggingRegressor

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The members' mean and, if asked, their standard deviation."""
        X = prediction_data(self, X)
        members = zip(self.ensemble_.estimators_, self.ensemble_.estimators_features_, strict=True)
        predictions = np.array([member.predict(X[:, columns]) for member, columns in members])
        return (predictions.mean(axis=0), predictions.std(axis=0)) if return_std else predictions.mean(axis=0)


class Boosting(_Ensemble):
    """AdaBoost.R2: each copy of `estimator` (by default `RadialBasis`) is fitted to a bootstrap sample that
    favours the rows which the copies before it predict badly. The prediction is their weighted median."""

    _method = AdaBoostRegressor
