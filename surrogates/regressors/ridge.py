"""Weighted least squares with the ridge penalty that predicts left-out rows best."""

from typing import NamedTuple

import numpy as np

_RIDGES = np.logspace(-12, 1, 27)  # Over the largest singular value, squared.
_INDEPENDENCE = 1e-12  # The least singular value that is not rounding, over the largest.
_LEAST_SLACK = 1e-13


class CentredProblem(NamedTuple):
    """Weighted least squares with the intercept taken out: the coefficients solve matrix @ c ≈ target."""

    matrix: np.ndarray
    target: np.ndarray
    term_means: np.ndarray
    response_mean: float

    @classmethod
    def of(cls, terms: np.ndarray, y: np.ndarray, weights: np.ndarray) -> "CentredProblem":
        """For terms (rows, terms) that do not include a constant."""
        term_means = weights @ terms / weights.sum()
        mean = weights @ y / weights.sum()
        roots = np.sqrt(weights)
        return cls(roots[:, None] * (terms - term_means), roots * (y - mean), term_means, mean)

    def intercept(self, coefficients: np.ndarray) -> float:
        """The intercept that goes with a solution."""
        return self.response_mean - self.term_means @ coefficients


class RidgeFit(NamedTuple):
    """A fit, and its mean squared leave-one-out error."""

    coefficients: np.ndarray
    intercept: float
    left_out_error: float


def ridge_fit(terms: np.ndarray, y: np.ndarray, weights: np.ndarray, only_if_needed: bool = False) -> RidgeFit:
    """With `only_if_needed`, there is no penalty when the rows determine every coefficient that they can show."""
    problem = CentredProblem.of(terms, y, weights)
    left, sizes, right = np.linalg.svd(problem.matrix, full_matrices=False)
    seen = sizes > _INDEPENDENCE * sizes[0]
    left = left[:, seen]
    sizes = sizes[seen, None]
    right = right[seen]

    has_full_rank = len(sizes) == np.count_nonzero(np.ptp(terms, axis=0))
    has_rows_to_spare = len(sizes) < len(y) - 1
    if only_if_needed and (has_full_rank or has_rows_to_spare):
        ridges = np.zeros(1)
    else:
        ridges = _RIDGES * sizes.max(initial=0) ** 2

    # From here on, each penalty has a column.
    kept = sizes**2 / (sizes**2 + ridges)
    projected = (left.T @ problem.target)[:, None] * kept
    residuals = problem.target[:, None] - left @ projected
    slack = 1 - (weights / weights.sum())[:, None] - left**2 @ kept  # One less each row's leverage.
    errors = ((residuals / np.maximum(slack, _LEAST_SLACK)) ** 2).mean(axis=0)
    coefficients = right.T @ (projected / sizes)[:, errors.argmin()]
    return RidgeFit(coefficients, problem.intercept(coefficients), errors.min())
