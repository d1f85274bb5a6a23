"""D-optimal plans, by coordinate exchange."""

import math

import numpy as np

from designs.plans.sizes import check_count, check_size

MAX_TERMS = 1000


def d_optimal(n: int, k: int, degree: int = 2, seed: int | None = 0) -> np.ndarray:
    """Return `n` points that maximise det(FᵀF), F being the terms of a polynomial of `degree` in `k` inputs.

    The search is local, from several random starts, so the plan is a good one rather than provably the best.
    """
    from sklearn.preprocessing import PolynomialFeatures

    check_count("the number of inputs", k)
    check_count("the degree", degree)
    terms = math.comb(k + degree, degree)
    if terms > MAX_TERMS:
        raise ValueError(f"a polynomial of {terms:,} terms is past the limit of {MAX_TERMS:,}")
    check_count(f"the number of points for a polynomial of {terms} terms", n, least=terms)
    check_size(n, terms)
    powers = PolynomialFeatures(degree).fit(np.zeros((1, k))).powers_
    # The optimum for one input sits on the Gauss-Lobatto points.
    levels = np.r_[-1, np.polynomial.Legendre.basis(degree).deriv().roots(), 1]
    rng = np.random.default_rng(seed)
    starts = int(np.clip(2000 // (n * k), 1, 30))
    plans = [_exchange(rng.uniform(-1, 1, (n, k)), powers, levels) for _ in range(starts)]
    return (max(plans, key=lambda plan: _log_determinant(_terms(plan, powers))) + 1) / 2


def _terms(points: np.ndarray, powers: np.ndarray) -> np.ndarray:
    table = np.ones((len(points), len(powers)))
    for column, power in zip(points.T, powers.T, strict=True):
        table *= column[:, None] ** power
    return table


def _log_determinant(terms: np.ndarray) -> float:
    return np.linalg.slogdet(terms.T @ terms)[1]


def _exchange(plan: np.ndarray, powers: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Give each point its best change of one coordinate, until none helps."""
    k = plan.shape[1]
    inputs, values = np.repeat(np.arange(k), len(levels)), np.tile(levels, k)
    # Each term as a product of `degree` entries of (x, 1).
    factors = np.array([np.repeat(np.arange(k + 1), [*p, len(levels) - 1 - p.sum()]) for p in powers])
    terms = _terms(plan, powers)
    for _ in range(50 * k):
        inverse = np.linalg.inv(terms.T @ terms + 1e-9 * np.eye(len(powers)))
        improved = False
        for point, old in zip(plan, terms, strict=True):
            trials = np.tile(np.append(point, 1), (len(inputs), 1))
            trials[np.arange(len(inputs)), inputs] = values
            new = trials[:, factors].prod(axis=2)
            solved = new @ inverse
            # Fedorov's ratio of the determinants after and before the swap.
            ratio = (1 + (solved * new).sum(axis=1)) * (1 - old @ inverse @ old) + (solved @ old) ** 2
            best = ratio.argmax()
            if ratio[best] > 1 + 1e-6:
                for row, sign in ((new[best], 1), (old, -1)):
                    direction = inverse @ row
                    inverse -= np.outer(direction, direction) / (sign + row @ direction)
                point[:], old[:], improved = trials[best, :k], new[best], True
        if not improved:
            break
    return plan
