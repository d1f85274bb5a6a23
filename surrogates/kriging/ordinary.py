"""Kriging on the inputs as given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import PolynomialFeatures

from surrogates.base import Surrogate, check_option
from surrogates.kriging.likelihood import (
    TUNING_ROWS,
    Data,
    Settings,
    best_settings,
    check_rows,
    condition,
    scored,
    spread_rows,
)
from surrogates.kriging.process import KERNELS
from surrogates.validation import prediction_data

_TREND_DEGREES = {"constant": 0, "linear": 1, "quadratic": 2}


def kernel_choices(kernel: str) -> list[str]:
    check_option("kernel", kernel, ["auto", *KERNELS])
    return list(KERNELS) if kernel == "auto" else [kernel]


def fixed_nugget(nugget: float | str) -> float | None:
    if nugget == "auto":
        return None
    if isinstance(nugget, str) or not 0 <= nugget < np.inf:
        raise ValueError(f"nugget must be 'auto' or a number of at least 0, not {nugget!r}")
    return float(nugget)


class Kriging(Surrogate):
    """A polynomial trend plus a Gaussian process, fitted by maximum likelihood.

    Parameters
    ----------
    kernel : "gaussian", "cauchy", "matern52", "matern32", or "auto" for the likeliest
    trend : "constant", "linear" or "quadratic"
    nugget : the noise's variance over the process's. "auto" estimates it; 0 interpolates.
        A row's noise is the nugget over its weight.
    theta : where the search starts, one for each input. The squared distance of two points is the sum of
        theta · (difference / training range)².
    tune : False keeps `theta` as given, which makes a refit cheap.

    Attributes
    ----------
    kernel_, theta_, nugget_ : the settings chosen
    noise_std_ : the noise's standard deviation, in the response's units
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

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_rows(len(X))
        check_option("trend", self.trend, _TREND_DEGREES)
        kernels, nugget, log_theta = kernel_choices(self.kernel), fixed_nugget(self.nugget), self._log_theta()
        U = self._scaled(X)
        self._terms = PolynomialFeatures(_TREND_DEGREES[self.trend]).fit(U)
        # Keep the trend's independent directions only: a plan of two levels cannot show a square.
        terms = self._terms.transform(U[spread_rows(len(U), TUNING_ROWS)])
        _, sizes, directions = np.linalg.svd(terms, full_matrices=False)
        self._directions = (directions.T / np.maximum(sizes, 1e-300))[:, sizes > 1e-6 * sizes[0]]
        if self.trend != "constant" and self._directions.shape[1] >= len(terms):
            raise ValueError(f"a {self.trend} trend needs more rows than its {terms.shape[1]} terms")
        self._offset = y.mean()
        data = Data(U, y[:, None] - self._offset, weights, self._trend(U))
        if self.tune or log_theta is None:
            settings = best_settings(data, kernels, nugget, log_theta)
        else:
            nuggets = np.logspace(-12, 0, 5) if nugget is None else [nugget]
            trials = [Settings(kernel, log_theta, value) for kernel in kernels for value in nuggets]
            settings = min(trials, key=lambda s: scored(s, data).cost) if len(trials) > 1 else trials[0]
        settings, self._process = condition(settings, data)
        self.kernel_, self.theta_, self.nugget_ = settings.kernel, np.exp(settings.log_theta), settings.nugget
        self.noise_std_ = float(np.sqrt(self.nugget_ * self._process.variance[0]))

    def _log_theta(self) -> np.ndarray | None:
        if self.theta is None:
            if not self.tune:
                raise ValueError("tune=False needs theta")
            return None
        theta = np.asarray(self.theta, dtype=float)
        if theta.shape not in ((), (self.n_features_in_,)) or not (np.isfinite(theta) & (theta > 0)).all():
            raise ValueError(f"theta must be one positive number, or one for each of {self.n_features_in_} inputs")
        return np.log(theta) * np.ones(self.n_features_in_)

    def _trend(self, U: np.ndarray) -> np.ndarray | None:
        return None if self.trend == "constant" else self._terms.transform(U) @ self._directions

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """The prediction and, if asked, its error's standard deviation or covariance, noise apart."""
        U = self._scaled(prediction_data(self, X))
        points = U * np.sqrt(self.theta_), self._trend(U)
        mean = self._offset + self._process.mean(*points)[:, 0]
        if return_cov:
            return mean, self._process.covariance(*points)
        return (mean, self._process.std(*points)[:, 0]) if return_std else mean
