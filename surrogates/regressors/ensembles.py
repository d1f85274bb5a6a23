"""Bagging and boosting of any regressor."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor, BaseEnsemble

from surrogates.base import Surrogate
from surrogates.capabilities import Prediction, PredictsStd
from surrogates.numerics import default_float_errors
from surrogates.options import check_whole
from surrogates.regressors.radial import RadialBasis
from surrogates.validation import prediction_data


class _Ensemble(Surrogate):
    """Copies of one regressor, combined by one of scikit-learn's ensembles."""

    _method: ClassVar[type[BaseEnsemble]]

    def __init__(self, estimator: BaseEstimator | None = None, members: int = 20, random_state: int | None = 0) -> None:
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


class Bagging(_Ensemble, PredictsStd):
    """The mean of copies of a regressor, each fitted to a bootstrap sample of the rows.

    Parameters
    ----------
    estimator : regressor, optional
        What is copied; by default `RadialBasis()`.
    members : int
        The number of copies.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    ensemble_ : sklearn.ensemble.BaggingRegressor
    """

    _method = BaggingRegressor

    @default_float_errors
    def predict(self, X: ArrayLike, return_std: bool = False) -> Prediction:
        """Predict the response.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
        return_std : bool
            Also return the standard deviation among the members.

        Returns
        -------
        mean : ndarray (rows,)
        std : ndarray (rows,), with `return_std`
            In the response's units.
        """
        inputs = prediction_data(self, X)
        members = zip(self.ensemble_.estimators_, self.ensemble_.estimators_features_, strict=True)
        predictions = np.array([member.predict(inputs[:, columns]) for member, columns in members])
        mean = predictions.mean(axis=0)
        return (mean, predictions.std(axis=0)) if return_std else mean


class Boosting(_Ensemble):
    """AdaBoost.R2: the weighted median of copies of a regressor.

    Each copy is fitted to a bootstrap sample that favours the rows which the copies before it predict badly.

    Parameters
    ----------
    estimator : regressor, optional
        What is copied; by default `RadialBasis()`.
    members : int
        The most copies.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    ensemble_ : sklearn.ensemble.AdaBoostRegressor
    """

    _method = AdaBoostRegressor
