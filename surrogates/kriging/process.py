"""A Gaussian process conditioned on data: its predictions, and its likelihood with derivatives."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from surrogates.kriging.correlations import correlate
from surrogates.numerics import TINY, blocks


class CostGradients(NamedTuple):
    """The derivatives of a process's `cost`, each with the shape of what it is taken by."""

    by_points: np.ndarray
    by_responses: np.ndarray
    by_noise: np.ndarray
    by_log_theta: np.ndarray
    by_log_slope_nugget: float = 0.0


class GaussianProcess:
    """Responses `Y` (n, m) at points `Z` (n, d), which are scaled to a correlation length of 1.

    Each response has its own variance and its own coefficients for the columns of `trend` (n, terms), by default
    a constant. `noise` (n,) is each row's share of that variance, which is estimated unless `variance` gives it.
    Raises LinAlgError if rounding leaves the correlation matrix indefinite.

    Attributes
    ----------
    beta : ndarray (terms, m)
        The trend's coefficients, by generalised least squares.
    alpha : ndarray (n, m)
        What a new point's correlations are multiplied by to give its deviation from the trend.
    variance : ndarray (m,)
        The variance of each response.
    misfit : float
        By how much the likeliest variance exceeds a given one, as a share of that; otherwise 0.
    cost : float
        Minus the restricted log likelihood, at those variances and without its constant.
    """

    def __init__(
        self,
        kernel: str,
        Z: np.ndarray,
        Y: np.ndarray,
        noise: np.ndarray,
        trend: np.ndarray | None = None,
        variance: float | None = None,
    ) -> None:
        self.kernel = kernel
        self.Z = Z
        if trend is None:
            trend = np.ones((len(Z), 1))
        correlation, self._slope = correlate(kernel, Z, Z)
        self._condition(correlation, Y, noise, trend, variance)

    def _condition(
        self, correlation: np.ndarray, Y: np.ndarray, noise: np.ndarray, trend: np.ndarray, variance: float | None
    ) -> None:
        self._factor = _cholesky_with_noise(correlation, noise)

        # Once whitened, the rows are independent, and the trend is fitted by ordinary least squares.
        white_trend = self._whiten(trend)
        white = self._whiten(Y)
        trend_factor = np.linalg.cholesky(white_trend.T @ white_trend)
        self._to_basis = np.linalg.inv(trend_factor).T
        self._basis = white_trend @ self._to_basis  # Orthonormal.
        projection = self._basis.T @ white
        residual = white - self._basis @ projection
        self.beta = self._to_basis @ projection
        self.alpha = self._whiten(residual, transpose=True)

        self.freedom = max(len(Y) - trend.shape[1], 1)
        self.variance = np.maximum((residual**2).sum(axis=0) / self.freedom, TINY)
        self.misfit = 0.0
        if variance is not None:
            self.misfit = float((self.variance / variance - 1).sum())
            self.variance = np.full(Y.shape[1], variance)
        half_log_determinant = np.log(self._factor.diagonal()).sum() + np.log(trend_factor.diagonal()).sum()
        spread = np.log(self.variance).sum() + self.misfit
        self.cost = float(Y.shape[1] * half_log_determinant + self.freedom / 2 * spread)

    def mean(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        """The predictions (rows, m) at new points, where the trend's terms are `trend`."""
        deviation = np.vstack([self._correlation(block) @ self.alpha for block in blocks(Z, len(self.alpha))])
        return deviation + (self.beta if trend is None else trend @ self.beta)

    def std(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        """The standard deviation (rows, m) of the error in `mean`, without the noise."""
        shares = []
        for rows in blocks(np.arange(len(Z)), len(self.alpha)):
            explained, trend_error = self._error_factors(Z[rows], None if trend is None else trend[rows])
            shares.append(1 - (explained**2).sum(axis=0) + (trend_error**2).sum(axis=0))
        return np.sqrt(np.maximum(np.concatenate(shares), 0)[:, None] * self.variance)

    def covariance(self, Z: np.ndarray, trend: np.ndarray | None = None) -> np.ndarray:
        """The covariance (rows, rows) of the errors in the first response's `mean`."""
        explained, trend_error = self._error_factors(Z, trend)
        prior = correlate(self.kernel, Z, Z).value
        return self.variance[0] * (prior - explained.T @ explained + trend_error.T @ trend_error)

    def left_out_errors(self) -> np.ndarray:
        """Each response (n, m) less its prediction from all the other rows."""
        return self.alpha / np.maximum(self.precision.diagonal(), TINY)[:, None]

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse of the correlation matrix, with the trend projected out."""
        lower, _ = lapack.dpotri(self._factor, lower=True)
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2  # The diagonal was counted twice.
        trend = self._whiten(self._basis, transpose=True)
        return inverse - np.dot(trend, trend.T)

    def gradients(self) -> CostGradients:
        """The derivatives of `cost` by Z, by Y and by the hyperparameters."""
        by_responses = self.alpha / self.variance
        twice_by_correlation = len(self.variance) * self.precision - np.dot(by_responses, self.alpha.T)
        pull = twice_by_correlation * self._slope
        np.fill_diagonal(pull, 0)
        by_points = 2 * (pull.sum(axis=1)[:, None] * self.Z - pull @ self.Z)
        by_log_theta = (by_points * self.Z).sum(axis=0) / 2
        return CostGradients(by_points, by_responses, twice_by_correlation.diagonal() / 2, by_log_theta)

    def information(self, column: int) -> np.ndarray:
        """The expected second derivatives of `cost` by one column of Z (Fisher's information), (n, n)."""
        z = self.Z[:, column]
        by_first_point = 2 * self._slope * (z[:, None] - z)
        product = by_first_point @ self.precision
        through_variance = product.diagonal()
        information = product * product.T + self.precision * (product @ by_first_point.T)
        return information - 2 / self.freedom * np.outer(through_variance, through_variance)

    def _whiten(self, columns: np.ndarray, transpose: bool = False) -> np.ndarray:
        solution, _ = lapack.dtrtrs(self._factor, columns, lower=True, trans=transpose)
        return solution

    def _correlation(self, Z: np.ndarray) -> np.ndarray:
        return correlate(self.kernel, Z, self.Z).value

    def _error_factors(self, Z: np.ndarray, trend: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Square roots of the correlation that the data explain, and of what the uncertain trend adds back."""
        explained = solve_triangular(self._factor, self._correlation(Z).T, lower=True, check_finite=False)
        wanted = self._to_basis if trend is None else trend @ self._to_basis
        return explained, wanted.T - self._basis.T @ explained


def _cholesky_with_noise(correlation: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The lower factor of the matrix with `noise` added to its diagonal. The matrix is overwritten."""
    correlation.flat[:: len(correlation) + 1] += noise
    factor, failed = lapack.dpotrf(correlation.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the correlation matrix is not positive definite")
    return factor
