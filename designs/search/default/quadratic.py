"""A Newton step on a response surface, for objectives that a quadratic describes almost exactly."""

import numpy as np

from designs.problems.problem import Array
from designs.search.evidence import Evidence

_MOST_TERMS = 500
_GOOD_FIT = 0.01


def quadratic_minimum(evidence: Evidence) -> Array | None:
    """The minimum of a convex quadratic, separable or else full, that fits the points near the best."""
    centre = evidence.U[evidence.best]
    size = len(centre)
    for first, second in np.diag_indices(size), np.triu_indices(size):
        terms = 1 + size + len(first)
        rows = evidence.nearest(3 * terms // 2 + 3)
        if terms > _MOST_TERMS or len(rows) < 1.1 * terms + 3:
            return None
        offsets, y = evidence.U[rows] - centre, evidence.values[rows] - evidence.values[evidence.best]
        reach = abs(offsets).max() or 1.0
        offsets /= reach
        basis = np.c_[np.ones(len(y)), offsets, offsets[:, first] * offsets[:, second]]
        weights = np.linalg.lstsq(basis, y)[0]
        hessian = np.zeros((size, size))
        hessian[first, second] = weights[1 + size :]
        hessian += hessian.T
        error = np.linalg.norm(basis @ weights - y) / np.sqrt(len(y) - terms)
        curvatures = np.linalg.eigvalsh(hessian)
        if error < _GOOD_FIT * y.std() and curvatures[0] > 1e-12 * curvatures[-1]:
            step = np.clip(centre - reach * np.linalg.solve(hessian, weights[1 : 1 + size]), 0, 1)
            return None if (step == evidence.U).all(axis=1).any() else step
    return None
