"""Kriging on the inputs as given."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surrogates.capabilities import Refittable
from surrogates.kriging.correlations import kernel_choices
from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import condition_to_predict, fixed_nugget
from surrogates.kriging.likelihood import best_hyperparameters, best_with_theta
from surrogates.kriging.regressor import KrigingRegressor
from surrogates.kriging.trend import PolynomialTrend
from surrogates.validation import check_dense_rows


class Kriging(KrigingRegressor, Refittable):
    """A polynomial trend plus a Gaussian process, fitted by restricted maximum likelihood.

    It takes up to 10,000 rows. The settings are tuned on at most 500 of them, and the model then uses them all.

    Parameters
    ----------
    kernel : {"auto", "gaussian", "cauchy", "matern52", "matern32"}
        How the correlation falls with distance, from smoothest to roughest. "auto" takes the likeliest.
    trend : {"constant", "linear", "quadratic"}
        What the predictions tend to far from the data.
    nugget : "auto" or float
        The noise's variance over the process's. "auto" estimates it. 0 passes through every point, or through
        the weighted mean of a point that is given several times. A row's noise is the nugget over its weight.
    theta : float or array (inputs,), optional
        Where the search for the length scales starts. The squared distance of two points is the sum of
        theta · (difference / training range)² over the inputs.
    tune : bool
        False keeps `theta` as given, which makes a fit much quicker.

    Attributes
    ----------
    kernel_ : str
        The kernel chosen.
    theta_ : ndarray (inputs,)
        The values chosen. One near zero marks an input that hardly matters.
    nugget_ : float
        The nugget used. It is larger than a given one only where rounding demands it.
    noise_std_ : float
        The noise's standard deviation, in the response's units.
    """

    def __init__(
        self,
        kernel: str = "auto",
        trend: str = "constant",
        nugget: float | str = "auto",
        theta: ArrayLike | None = None,
        tune: bool = True,
    ) -> None:
        self.kernel = kernel
        self.trend = trend
        self.nugget = nugget
        self.theta = theta
        self.tune = tune

    def refit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, tune: bool = False) -> Self:
        """Fit to other data with the present length scales, and return the model.

        A kernel or a nugget left to "auto" is chosen again, among a few. An unfitted model is fitted as by `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`, with the same inputs as before.
        tune : bool
            Search on from the present length scales, unless the model's own `tune` setting is False.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        given_theta = self.theta
        given_tune = self.tune
        self.theta = self.theta_
        self.tune = tune and given_tune
        try:
            return self.fit(X, y, sample_weight)
        finally:
            self.theta = given_theta
            self.tune = given_tune

    def __sklearn_is_fitted__(self) -> bool:
        return "theta_" in vars(self)

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_dense_rows(len(X))
        kernels = kernel_choices(self.kernel)
        nugget = fixed_nugget(self.nugget)
        log_theta = self._given_log_theta()

        U = self._scaled(X)
        self._trend = PolynomialTrend(self.trend, U)
        self._offset = y.mean()
        data = ProcessData(U, y[:, None] - self._offset, weights, self._trend.terms(U))
        if nugget is not None:
            # A nugget that cannot grow to explain the scatter of repeats would distort the length scales instead.
            data = data.merged()
        if self.tune or log_theta is None:
            chosen = best_hyperparameters(data, kernels, nugget, log_theta)
        else:
            chosen = best_with_theta(data, kernels, nugget, log_theta)

        chosen, self._process = condition_to_predict(chosen, data)
        self.kernel_ = chosen.kernel
        self.theta_ = np.exp(chosen.log_theta)
        self.nugget_ = chosen.nugget
        self.noise_std_ = float(np.sqrt(self.nugget_ * self._process.variance[0]))

    def _given_log_theta(self) -> np.ndarray | None:
        if self.theta is None:
            if not self.tune:
                raise ValueError("tune=False needs theta")
            return None
        theta = np.asarray(self.theta, dtype=float)
        inputs = self.n_features_in_
        is_positive = np.isfinite(theta) & (theta > 0)
        if theta.shape not in ((), (inputs,)) or not is_positive.all():
            raise ValueError(f"theta must be one positive number, or one for each of {inputs} inputs")
        return np.log(theta) * np.ones(inputs)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._mean(*self._points_and_trend(X))

    def _predict_with_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        Z, trend = self._points_and_trend(X)
        return self._mean(Z, trend), self._process.std(Z, trend)[:, 0]

    def _predict_with_covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        Z, trend = self._points_and_trend(X)
        return self._mean(Z, trend), self._process.covariance(Z, trend)

    def _points_and_trend(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        U = self._scaled(X)
        return U * np.sqrt(self.theta_), self._trend.terms(U)

    def _mean(self, Z: np.ndarray, trend: np.ndarray | None) -> np.ndarray:
        return self._offset + self._process.mean(Z, trend)[:, 0]
