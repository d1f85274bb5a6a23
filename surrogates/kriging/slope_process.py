"""A Gaussian process conditioned on derivatives as well as values.

A derivative of the process is a process too. Its covariances are derivatives of the kernel k(s), where s is the
squared distance of two points a and b. With A a point's directions and P_ab = A_a (z_a − z_b):

    slope at a, value at b:   2 k' P_ab
    slope at a, slope at b:   4 k'' P_ab P_baᵀ − 2 k' A_a A_bᵀ

In subscripts below, a and b are points, i and j directions, and l an input.
"""

import numpy as np
from scipy.spatial.distance import cdist

from surrogates.kriging.correlations import correlate, curvatures
from surrogates.kriging.process import CostGradients, GaussianProcess
from surrogates.kriging.slopes import Slopes

_JITTER = 1e-14  # For a direction along which the process does not vary at all.


class SlopeProcess(GaussianProcess):
    """A `GaussianProcess` of one response that also knows `slopes`, whose points and directions are scaled as Z is.

    A derivative's noise is `slope_nugget` times its own variance, over its weight. It stands for ripples too fine
    to follow as well as for errors. The equations are the values, and then each point's derivatives.
    """

    def __init__(
        self,
        kernel: str,
        Z: np.ndarray,
        Y: np.ndarray,
        noise: np.ndarray,
        trend: np.ndarray | None,
        variance: float | None,
        slopes: Slopes,
        slope_nugget: float,
    ) -> None:
        self.kernel = kernel
        self.Z = Z
        self._slopes = slopes
        # Every kernel has k'(0) = −1. The noise is kept apart by input, as each part grows with that input's theta.
        noise_parts = 2 * slope_nugget * slopes.directions**2 / slopes.weights[:, None, None]
        self._noise_parts = noise_parts.reshape(-1, Z.shape[1])

        rows = len(Z)
        equations = rows + slopes.values.size
        matrix = np.empty((equations, equations))
        matrix[:rows] = self._correlation(Z)
        matrix[rows:, :rows] = matrix[:rows, rows:].T
        self._fill_among_slopes(matrix[rows:, rows:])

        value_trend = np.ones((rows, 1)) if trend is None else trend
        slope_trend = np.zeros(slopes.values.shape) if slopes.trend is None else slopes.trend
        self._condition(
            matrix,
            np.vstack([Y, slopes.values.reshape(-1, 1)]),
            np.concatenate([noise, self._noise_parts.sum(axis=1) + _JITTER]),
            np.vstack([value_trend, slope_trend.reshape(slopes.values.size, -1)]),
            variance,
        )

    def left_out_errors(self) -> np.ndarray:
        """Each response (n, 1) less its prediction without that row's value or derivatives."""
        errors = super().left_out_errors()[: len(self.Z)]
        owners = cdist(self._slopes.U, self.Z).argmin(axis=1)
        equations = len(self.Z) + np.arange(self._slopes.values.size).reshape(self._slopes.values.shape)
        for row, of_slopes in zip(owners, equations, strict=True):
            own = np.r_[row, of_slopes]
            errors[row] = np.linalg.solve(self.precision[np.ix_(own, own)], self.alpha[own])[0]
        return errors

    def gradients(self) -> CostGradients:
        """The derivatives of `cost` by the hyperparameters. The data are held, so those by Z and Y are zeros."""
        rows = len(self.Z)
        by_matrix = (self.precision - self.alpha @ (self.alpha.T / self.variance)) / 2
        by_noise = by_matrix.diagonal()
        through_noise = by_noise[rows:] @ self._noise_parts
        among_values = by_matrix[:rows, :rows] * correlate(self.kernel, self.Z, self.Z).slope
        by_log_theta = (
            _through_distances(among_values, self.Z, self.Z)
            + 2 * self._through_mixed(by_matrix[rows:, :rows])
            + self._through_slopes(by_matrix[rows:, rows:])
            + through_noise
        )
        by_points = np.zeros_like(self.Z)
        by_responses = np.zeros((rows, 1))
        return CostGradients(by_points, by_responses, by_noise[:rows], by_log_theta, through_noise.sum())

    def _correlation(self, Z: np.ndarray) -> np.ndarray:
        slope = correlate(self.kernel, self._slopes.U, Z).slope
        with_slopes = 2 * slope[:, None, :] * self._projections(Z)
        return np.hstack([super()._correlation(Z), with_slopes.reshape(-1, len(Z)).T])

    def _projections(self, Z: np.ndarray) -> np.ndarray:
        """P (a, i, b), from each of the points Z to each point with slopes."""
        A = self._slopes.directions
        return A @ self._slopes.U[:, :, None] - A @ Z.T

    def _fill_among_slopes(self, matrix: np.ndarray) -> None:
        """One point's rows at a time, so that nothing else as large as the matrix is made."""
        points = self._slopes.U
        A = self._slopes.directions
        count, directions, inputs = A.shape
        slope = correlate(self.kernel, points, points).slope
        second = curvatures(self.kernel, points, points).second
        P = self._projections(points)
        for a in range(count):
            block = P[a][:, :, None] * (4 * second[a][:, None] * P[:, :, a])
            aligned = A[a] @ (2 * slope[a][:, None, None] * A).reshape(-1, inputs).T
            matrix[a * directions : (a + 1) * directions] = block.reshape(directions, -1) - aligned

    def _through_mixed(self, by_block: np.ndarray) -> np.ndarray:
        """The derivative by log(theta) that comes through the covariances of slopes with values."""
        points = self._slopes.U
        by_block = by_block.reshape(*self._slopes.values.shape, -1)
        slope = correlate(self.kernel, points, self.Z).slope
        second = curvatures(self.kernel, points, self.Z).second
        by_distance = 2 * second * (by_block * self._projections(self.Z)).sum(axis=1)
        by_projections = 2 * slope[:, None, :] * by_block
        return _through_distances(by_distance, points, self.Z) + self._through_projections(by_projections, self.Z)

    def _through_slopes(self, by_block: np.ndarray) -> np.ndarray:
        """Likewise through the covariances of slopes with slopes."""
        points = self._slopes.U
        A = self._slopes.directions
        count, directions, _ = A.shape
        slope = correlate(self.kernel, points, points).slope
        second, third = curvatures(self.kernel, points, points)
        P = self._projections(points)

        by_block = by_block.reshape(count * directions, count, directions).transpose(1, 0, 2)  # (b, ai, j)
        times_p = np.einsum("baij,bja->aib", by_block.reshape(count, count, directions, directions), P)
        by_alignment = np.einsum("bail,ail->abl", (by_block @ A).reshape(count, *A.shape), A)
        by_distance = 4 * third * (times_p * P).sum(axis=1) - 2 * second * by_alignment.sum(axis=2)
        return (
            _through_distances(by_distance, points, points)
            + self._through_projections(8 * second[:, None, :] * times_p, points)
            - 2 * np.einsum("ab,abl->l", slope, by_alignment)
        )

    def _through_projections(self, by_projections: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """Turn derivatives by P (a, i, b) into derivatives by log(theta)."""
        offsets = by_projections.sum(axis=2, keepdims=True) * self._slopes.U[:, None, :] - by_projections @ Z
        return (self._slopes.directions * offsets).sum(axis=(0, 1))


def _through_distances(by_distance: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Turn derivatives by the squared distances of two sets of points into derivatives by log(theta)."""
    crossed = (first * (by_distance @ second)).sum(axis=0)
    return by_distance.sum(axis=1) @ first**2 + by_distance.sum(axis=0) @ second**2 - 2 * crossed
