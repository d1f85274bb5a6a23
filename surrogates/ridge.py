"""Weighted least squares with the ridge penalty that predicts left-out rows best."""

from typing import NamedTuple

import numpy as np


class LinearFit(NamedTuple):
    coefficients: np.ndarray
    intercept: float
    left_out_error: float


def centred(terms: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The weighted problem without its intercept, and the means that were taken out."""
    means, mean = weights @ terms / weights.sum(), weights @ y / weights.sum()
    return np.sqrt(weights)[:, None] * (terms - means), np.sqrt(weights) * (y - mean), means, mean


def ridge_fit(terms: np.ndarray, y: np.ndarray, weights: np.ndarray, only_if_needed: bool = False) -> LinearFit:
    """With `only_if_needed`, there is no penalty when the rows determine every coefficient."""
    A, b, means, mean = centred(terms, y, weights)
    left, sizes, right = np.linalg.svd(A, full_matrices=False)
    seen = sizes > 1e-12 * sizes[0]
    left, sizes, right = left[:, seen], sizes[seen, None], right[seen]
    determined = len(sizes) == np.count_nonzero(np.ptp(terms, axis=0)) or len(sizes) < len(y) - 1
    ridges = np.zeros(1) if only_if_needed and determined else np.logspace(-12, 1, 27) * sizes.max(initial=0) ** 2
    kept = sizes**2 / (sizes**2 + ridges)
    projected = (left.T @ b)[:, None] * kept
    slack = 1 - (weights / weights.sum())[:, None] - left**2 @ kept
    errors = (((b[:, None] - left @ projected) / np.maximum(slack, 1e-13)) ** 2).mean(axis=0)
    coefficients = right.T @ (projected / sizes)[:, errors.argmin()]
    return LinearFit(coefficients, mean - means @ coefficients, errors.min())
