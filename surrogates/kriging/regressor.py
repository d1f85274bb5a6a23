"""The interface that the kriging models share."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surrogates.base import Surrogate
from surrogates.capabilities import EstimatesNoise, Prediction, PredictsStd
from surrogates.kriging.slopes import MOST_EQUATIONS, rows_with_slopes
from surrogates.numerics import default_float_errors, one_thread, varies
from surrogates.sample import Sample
from surrogates.validation import check_dense_rows, gradient_data, prediction_data, training_data


class KrigingRegressor(Surrogate, PredictsStd, EstimatesNoise):
    """A regressor that knows its own error. Subclasses fill in `_fit_sample` and the three ways to predict."""

    widening_: float  # The factor on the standard deviations that those give.

    @default_float_errors
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, gradients: ArrayLike | None = None
    ) -> Self:
        """Fit the model, and return it.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            The inputs, in any units. The order of the rows does not matter.
        y : array (rows,)
            The response.
        sample_weight : array (rows,), optional
            A weight of 2 counts as the row given twice, and a weight of 0 as the row left out.
        gradients : array (rows, inputs), optional
            The derivatives of y by the inputs, in their own units. The fit finds how far they can be trusted.
            It has room for 4,000 values and derivatives together: past that it uses every value, and the
            gradients of well-spread rows. `gradient_rows_` says how many.

        Raises
        ------
        ValueError
            For a bad setting, for over 10,000 rows, or for NaN or infinity in the data. The message gives the place.
        """
        inputs, response, weights = training_data(self, X, y, sample_weight)
        sample = Sample.of(inputs, response, weights, gradients=gradient_data(self, gradients, len(response)))
        check_dense_rows(len(sample.y))
        self.box_ = sample.box
        # Copies, as the caller may go on to change the arrays.
        self._given = (inputs.copy(), response.copy())
        with one_thread():
            self._fit_sample(sample, self._gradient_rows(sample))
        return self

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
            In the response's units: mean ± 1.96 std is a 95 % interval for the function.
            It leaves out the noise of a new observation, which is `noise_std_`.
        covariance : ndarray (rows, rows), with `return_cov`
            Its diagonal is the square of `std`.
        """
        inputs = prediction_data(self, X)
        if return_cov:
            mean, covariance = self._predict_with_covariance(inputs)
            return mean, self.widening_**2 * covariance
        if return_std:
            mean, std = self._predict_with_std(inputs)
            return mean, self.widening_ * std
        return self._predict(inputs)

    def _gradient_rows(self, sample: Sample) -> np.ndarray:
        """The rows whose gradients are to be used, if any."""
        rows = np.empty(0, int)
        directions = int(varies(self.box_).sum())
        if sample.gradients is not None and directions:
            rows = rows_with_slopes(self._scaled(sample.X), directions)
            if not len(rows):
                text = f"The gradients are not used: the values leave no room within {MOST_EQUATIONS:,} equations."
                warnings.warn(text, RuntimeWarning, stacklevel=4)
        self.gradient_rows_ = len(rows)
        return rows

    def _check_restored(self) -> None:
        """Raise a ValueError unless a model that was read from a file can predict."""
        if self.box_.shape != (self.n_features_in_, 2):
            raise ValueError(f"it has no range for each of its {self.n_features_in_} inputs")
        if not 1 <= self.widening_ < np.inf:
            raise ValueError(f"its error bars are widened by {self.widening_}")
        if not np.isfinite(self._predict_with_std(self.box_.mean(axis=1)[None])).all():
            raise ValueError("it predicts no finite number")

    def _fit_sample(self, sample: Sample, gradient_rows: np.ndarray) -> None:
        raise NotImplementedError

    def _predict_with_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _predict_with_covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError
