"""The base of the numerical regressors: it checks and orders the data, so that they need not."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from surrogates.capabilities import Prediction
from surrogates.numerics import default_float_errors, one_thread, to_unit_box
from surrogates.sample import Sample
from surrogates.validation import prediction_data, training_data


class Surrogate(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose subclasses fill in `_fit` and `_predict`.

    Attributes
    ----------
    box_ : ndarray (inputs, 2)
        The least and the greatest value of each input in the training data.
    """

    @default_float_errors
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model, and return it.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            The inputs, in any units. The order of the rows does not matter.
        y : array (rows,)
            The response.
        sample_weight : array (rows,), optional
            A weight of 2 counts as the row given twice, and a weight of 0 as the row left out.

        Raises
        ------
        ValueError
            For a bad setting, or for NaN or infinity in the data. The message gives the place.
        """
        sample = Sample.of(*training_data(self, X, y, sample_weight))
        self.box_ = sample.box
        with one_thread():
            self._fit(np.ascontiguousarray(sample.X), sample.y, sample.weights / sample.weights.mean())
        return self

    @default_float_errors
    def predict(self, X: ArrayLike) -> Prediction:
        """Predict the response.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            With the columns and units of the training data.

        Returns
        -------
        ndarray (rows,)
        """
        return self._predict(prediction_data(self, X))

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Rows come sorted, with weights of mean 1. Two may share their inputs, but then differ in y."""
        raise NotImplementedError

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """X comes checked, in raw units."""
        raise NotImplementedError

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        """X with the training box mapped to [-1/2, 1/2]."""
        return to_unit_box(X, self.box_)
