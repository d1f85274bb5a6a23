"""A least-squares fit that gains and loses columns without being redone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr_delete

from surrogates.kernels.scoring import INDEPENDENCE, LEAST_SLACK


@dataclass(frozen=True)
class LinearFit:
    """An intercept and some columns fitted to y, held as the factors Q R of the weighted columns.

    It minimises the mean squared error plus `ridge` times the squared weights of the standardised
    columns. For that, each column has one more row below the data's.
    """

    root_weights: np.ndarray  # Of unit length.
    target: np.ndarray  # y times those.
    ridge: float
    basis: np.ndarray  # Q transposed.
    triangle: np.ndarray

    @classmethod
    def intercept_only(cls, y: np.ndarray, weights: np.ndarray, ridge: float = 0.0) -> LinearFit:
        """The fit with no column yet."""
        roots = np.sqrt(weights / weights.sum())
        return cls(roots, y * roots, ridge, roots[None].copy(), np.ones((1, 1)))

    def with_column(self, column: np.ndarray) -> LinearFit | None:
        """None if the column adds nothing that rounding could not."""
        count, rows = self.basis.shape
        basis = np.empty((count + 1, rows + 1))
        basis[:count, :rows] = self.basis
        basis[count] = 0
        basis[:, rows] = 0
        triangle = np.zeros((count + 1, count + 1))
        triangle[:count, :count] = self.triangle
        mean = column @ self.root_weights**2
        z = basis[count]
        z[: len(column)] = (column - mean) * self.root_weights
        centred = z @ z
        z[-1] = np.sqrt(self.ridge * centred)
        triangle[0, count] = mean
        for _ in range(2):  # Twice is enough for orthogonality.
            along = basis[:count] @ z
            z -= along @ basis[:count]
            triangle[:count, count] += along
        length = z @ z
        if not length > INDEPENDENCE * centred > INDEPENDENCE**2 * mean**2:
            return None
        triangle[count, count] = np.sqrt(length)
        z /= triangle[count, count]
        return LinearFit(self.root_weights, self.target, self.ridge, basis, triangle)

    def without(self, index: int) -> LinearFit:
        """The fit without one column; the intercept is not counted."""
        q, triangle = qr_delete(self.basis.T, self.triangle, index + 1, which="col", check_finite=False)
        basis = np.ascontiguousarray(np.delete(q.T, len(self.target) + index, axis=1))
        return LinearFit(self.root_weights, self.target, self.ridge, basis, triangle)

    @cached_property
    def _coordinates(self) -> np.ndarray:
        return self.basis[:, : len(self.target)] @ self.target

    @cached_property
    def residual(self) -> np.ndarray:
        """Weighted; the data's rows, then the ridge's."""
        residual = -self._coordinates @ self.basis
        residual[: len(self.target)] += self.target
        return residual

    @cached_property
    def slack(self) -> np.ndarray:
        """One less each row's leverage."""
        q = self.basis[:, : len(self.target)]
        return np.maximum(1 - np.einsum("ij,ij->j", q, q), LEAST_SLACK)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """The intercept, then each column's weight."""
        return lapack.dtrtrs(self.triangle, self._coordinates)[0]

    def losses(self) -> np.ndarray:
        """How much the training error would rise without each column."""
        inverse = lapack.dtrtri(self.triangle)[0]
        return (self.coefficients**2 / (inverse**2).sum(axis=1))[1:]

    def held_out_residual(self, folds: list[np.ndarray] | None = None) -> np.ndarray:
        """Each row's weighted residual in the fit without its fold, by default without that row alone."""
        residual = self.residual[: len(self.target)]
        if folds is None:
            return residual / self.slack
        held_out = residual.copy()
        for rows in folds:
            q = self.basis[:, rows]
            rest = np.eye(len(q)) * (1 + LEAST_SLACK) - q @ q.T
            held_out[rows] += np.linalg.solve(rest, q @ residual[rows]) @ q
        return held_out
