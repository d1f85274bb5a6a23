"""D-optimal plans, by coordinate exchange. Inside this module, inputs run from -1 to 1."""

import math

import numpy as np

from designs.plans.sizes import check_size, count_of
from truss.errors import whole_number

MAX_TERMS = 1000
_COORDINATES_OF_ALL_STARTS = 2000
_MOST_STARTS = 30
_SWEEPS_AN_INPUT = 50
_RIDGE = 1e-9  # A random start may be singular.
_LEAST_GAIN = 1e-6


def d_optimal(n: int, k: int, degree: int = 2, seed: int | None = 0) -> np.ndarray:
    """Points that pin down a polynomial's coefficients best: they maximise det(FᵀF), where F holds its terms.

    The search is local, from several random starts, so the plan is a good one rather than provably the best.

    Parameters
    ----------
    n : int
        The number of points, at least as many as the polynomial has terms.
    k : int
        The number of inputs.
    degree : int
        The polynomial's total degree.
    seed : int or None
        The same seed gives the same plan.

    Returns
    -------
    ndarray (n, k)
        Values from 0 to 1. A point may appear more than once.

    Raises
    ------
    ValueError
        For too few points, or a polynomial of more than 1,000 terms.
    """
    from sklearn.preprocessing import PolynomialFeatures  # Slow to import.

    k = whole_number("the number of inputs", k, 1, MAX_TERMS)
    degree = whole_number("the degree", degree, 1, MAX_TERMS)
    terms = math.comb(k + degree, degree)
    if terms > MAX_TERMS:
        raise ValueError(f"a polynomial of degree {degree} in {k} inputs is past the limit of {MAX_TERMS:,} terms")
    n = count_of(f"the number of points for a polynomial of {terms} terms", n, least=terms)
    check_size(n, terms)
    powers = PolynomialFeatures(degree).fit(np.zeros((1, k))).powers_
    rng = np.random.default_rng(seed)
    starts = int(np.clip(_COORDINATES_OF_ALL_STARTS // (n * k), 1, _MOST_STARTS))
    plans = [_improved(rng.uniform(-1, 1, (n, k)), powers, degree) for _ in range(starts)]
    best = max(plans, key=lambda plan: _log_determinant(_terms(plan, powers)))
    return (best + 1) / 2


def _terms(points: np.ndarray, powers: np.ndarray) -> np.ndarray:
    table = np.ones((len(points), len(powers)))
    for column, power in zip(points.T, powers.T, strict=True):
        table *= column[:, None] ** power
    return table


def _log_determinant(terms: np.ndarray) -> float:
    return np.linalg.slogdet(terms.T @ terms).logabsdet


def _improved(plan: np.ndarray, powers: np.ndarray, degree: int) -> np.ndarray:
    """Give each point its best change of one coordinate, until none helps."""
    k = plan.shape[1]
    # The optimum for one input sits on the Gauss-Lobatto points.
    levels = np.r_[-1, np.polynomial.Legendre.basis(degree).deriv().roots(), 1]
    changed_inputs = np.repeat(np.arange(k), len(levels))
    new_levels = np.tile(levels, k)
    # Each term as a product of `degree` entries of (x, 1).
    factors = np.array([np.repeat(np.arange(k + 1), [*power, degree - power.sum()]) for power in powers])
    terms = _terms(plan, powers)
    for _ in range(_SWEEPS_AN_INPUT * k):
        inverse = np.linalg.inv(terms.T @ terms + _RIDGE * np.eye(len(powers)))
        improved = False
        for row in range(len(plan)):
            trials = np.tile(np.append(plan[row], 1), (len(new_levels), 1))
            trials[np.arange(len(trials)), changed_inputs] = new_levels
            trial_terms = trials[:, factors].prod(axis=2)
            ratios = _determinant_ratios(inverse, terms[row], trial_terms)
            best = ratios.argmax()
            if ratios[best] > 1 + _LEAST_GAIN:
                _update(inverse, trial_terms[best], sign=1)
                _update(inverse, terms[row], sign=-1)
                plan[row] = trials[best, :k]
                terms[row] = trial_terms[best]
                improved = True
        if not improved:
            break
    return plan


def _determinant_ratios(inverse: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Fedorov's ratio of det(FᵀF) after and before F's row `old` is swapped for each row of `new`."""
    solved = new @ inverse
    return (1 + (solved * new).sum(axis=1)) * (1 - old @ inverse @ old) + (solved @ old) ** 2


def _update(inverse: np.ndarray, row: np.ndarray, sign: int) -> None:
    """Make the inverse of FᵀF that of F with `row` added (1) or removed (-1), by Sherman and Morrison's formula."""
    direction = inverse @ row
    inverse -= np.outer(direction, direction) / (sign + row @ direction)
