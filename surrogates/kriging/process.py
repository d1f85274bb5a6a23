"""A Gaussian process conditioned on data: its predictions, and its likelihood with derivatives."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.spatial.distance import cdist

from surrogates.base import blocks

Pair = tuple[np.ndarray, np.ndarray]

MAX_ROWS = 10_000


def _gaussian(r2: np.ndarray) -> Pair:
    correlation = np.exp(-np.minimum(r2, 200))
    return correlation, -correlation


def _cauchy(r2: np.ndarray) -> Pair:
    correlation = 1 / (1 + r2)
    return correlation, -correlation * correlation


def _matern52(r2: np.ndarray) -> Pair:
    s = np.sqrt(6 * r2)
    decay = np.exp(-np.minimum(s, 200))
    slope = (1 + s) * decay
    return slope + 2 * r2 * decay, -slope


def _matern32(r2: np.ndarray) -> Pair:
    s = np.sqrt(2 * r2)
    decay = np.exp(-np.minimum(s, 200))
    return (1 + s) * decay, -decay


# Correlation and its derivative by the squared distance. Each starts as 1 - r2, so theta carries over.
KERNELS: dict[str, Callable[[np.ndarray], Pair]] = {
    "gaussian": _gaussian,
    "cauchy": _cauchy,
    "matern52": _matern52,
    "matern32": _matern32,
}


class Process:
    """Responses `Y` (n, m) at points `Z` (n, d), which are scaled to a correlation length of 1.

    Each response has its own variance and its own coefficients for the columns of `trend`. `noise` is each
    row's share of that variance. Raises LinAlgError if rounding leaves the correlation matrix indefinite.
    """

    def __init__(
        self, kernel: str, Z: np.ndarray, Y: np.ndarray, noise: np.ndarray, trend: np.ndarray | None = None
    ) -> None:
        self.kernel, self.Z = kernel, Z
        trend = np.ones((len(Z), 1)) if trend is None else trend
        correlation = KERNELS[kernel](cdist(Z, Z, "sqeuclidean"))
        self._slope = correlation[1]
        correlation[0].flat[:: len(Z) + 1] += noise
        self._factor, failed = lapack.dpotrf(correlation[0].T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("the correlation matrix is not positive definite")
        white_trend, white = self._whiten(trend), self._whiten(Y)
        trend_factor = np.linalg.cholesky(white_trend.T @ white_trend)
        self._unmix = np.linalg.inv(trend_factor).T
        self._basis = white_trend @ self._unmix
        projection = self._basis.T @ white
        self.beta = self._unmix @ projection
        residual = white - self._basis @ projection
        self.alpha = self._whiten(residual, transpose=True)
        self.freedom = max(len(Z) - trend.shape[1], 1)
        self.variance = np.maximum((residual**2).sum(axis=0) / self.freedom, 1e-300)
        half_log_determinant = np.log(self._factor.diagonal()).sum() + np.log(trend_factor.diagonal()).sum()
        # Minus the restricted log likelihood, at the best variances and without its constant.
        self.cost = float(Y.shape[1] * half_log_determinant + self.freedom / 2 * np.log(self.variance).sum())

    def _whiten(self, columns: np.ndarray, transpose: bool = False) -> np.ndarray:
        return lapack.dtrtrs(self._factor, columns, lower=True, trans=transpose)[0]

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse of the correlation matrix, with the trend projected out."""
        lower = lapack.dpotri(self._factor, lower=True)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2
        trend = self._whiten(self._basis, transpose=True)
        return inverse - np.dot(trend, trend.T)

    def gradients(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The derivatives of `cost` by Z, by Y and by the noise."""
        by_y = self.alpha / self.variance
        twice_by_correlation = len(self.variance) * self.precision - np.dot(by_y, self.alpha.T)
        pull = twice_by_correlation * self._slope
        np.fill_diagonal(pull, 0)
        by_z = 2 * (pull.sum(axis=1)[:, None] * self.Z - pull @ self.Z)
        return by_z, by_y, twice_by_correlation.diagonal() / 2

    def information(self, column: int) -> np.ndarray:
        """The expected second derivatives of `cost` by one column of Z (Fisher's information), (n, n)."""
        z = self.Z[:, column]
        by_first_point = 2 * self._slope * (z[:, None] - z)
        product = by_first_point @ self.precision
        through_variance = product.diagonal()
        information = product * product.T + self.precision * (product @ by_first_point.T)
        return information - 2 / self.freedom * np.outer(through_variance, through_variance)

    def left_out_errors(self) -> np.ndarray:
        """Each response less its prediction from all the other rows."""
        return self.alpha / np.maximum(self.precision.diagonal(), 1e-300)[:, None]

    def mean(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        deviation = np.vstack([self._correlation(block) @ self.alpha for block in blocks(Z, len(self.Z))])
        return deviation + (self.beta if trend is None else trend @ self.beta)

    def std(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        """The standard deviation of the error in `mean`, without the noise."""
        shares = []
        for rows in blocks(np.arange(len(Z)), len(self.Z)):
            known, unknown_trend = self._parts(Z[rows], None if trend is None else trend[rows])
            shares.append(1 - (known**2).sum(axis=0) + (unknown_trend**2).sum(axis=0))
        return np.sqrt(np.maximum(np.concatenate(shares), 0)[:, None] * self.variance)

    def covariance(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        """The covariance of the errors in the first response's `mean`."""
        known, unknown_trend = self._parts(Z, trend)
        prior = KERNELS[self.kernel](cdist(Z, Z, "sqeuclidean"))[0]
        return self.variance[0] * (prior - known.T @ known + unknown_trend.T @ unknown_trend)

    def _correlation(self, Z: np.ndarray) -> np.ndarray:
        return KERNELS[self.kernel](cdist(Z, self.Z, "sqeuclidean"))[0]

    def _parts(self, Z: np.ndarray, trend: np.ndarray | None) -> Pair:
        known = solve_triangular(self._factor, self._correlation(Z).T, lower=True, check_finite=False)
        wanted = self._unmix if trend is None else trend @ self._unmix
        return known, wanted.T - self._basis.T @ known
