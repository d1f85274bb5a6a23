"""The interface that the kriging models share."""

import numpy as np
from numpy.typing import ArrayLike

from surrogates.base import Surrogate
from surrogates.capabilities import EstimatesNoise, Prediction, PredictsStd
from surrogates.numerics import default_float_errors
from surrogates.validation import prediction_data


class KrigingRegressor(Surrogate, PredictsStd, EstimatesNoise):
    """A regressor that knows its own error. Subclasses also fill in the two methods that give it."""

    @default_float_errors
    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Prediction:
        """Predict the response and, if asked, the size of the error.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            With the columns and units of the training data.
        return_std : bool
            Also return the standard deviation of each prediction's error.
        return_cov : bool
            Also return the covariance of the errors, in place of their standard deviations.

        Returns
        -------
        mean : ndarray (rows,)
        std : ndarray (rows,), with `return_std`
            In the response's units. It leaves out the noise of a new observation, which is `noise_std_`.
        covariance : ndarray (rows, rows), with `return_cov`
            Its diagonal is the square of `std`.
        """
        inputs = prediction_data(self, X)
        if return_cov:
            return self._predict_with_covariance(inputs)
        if return_std:
            return self._predict_with_std(inputs)
        return self._predict(inputs)

    def _predict_with_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _predict_with_covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError
