"""DesignMap-filling Latin hypercubes."""

import numpy as np
from scipy.spatial.distance import cdist

from designs.plans.maximin import crowding, exchange
from designs.plans.pydoe import lhs
from designs.plans.sizes import check_count, check_size

MAX_ANNEALED_POINTS = 3000
_STAGES = 30


def latin_hypercube(n: int, k: int, seed: int | np.random.Generator | None = 0) -> np.ndarray:
    """Return `n` points in the unit cube of `k` dimensions, one at the centre of each of an input's `n` bins.

    The plan is optimised on Morris and Mitchell's criterion, which pushes the closest points apart. That
    takes the distance of every pair, so a plan of more than 3,000 points follows a Sobol' sequence instead.
    """
    check_count("the number of points", n)
    check_count("the number of inputs", k)
    check_size(n, k)
    rng = np.random.default_rng(seed)
    if n > MAX_ANNEALED_POINTS:
        return _sobol_hypercube(n, k, rng)
    start = lhs(k, samples=n, criterion="center", random_state=int(rng.integers(2**32)))
    levels = np.ascontiguousarray(np.floor(start.T * n))
    if n > 2 and k > 1:
        _anneal(levels, rng)
    return np.ascontiguousarray(levels.T + 0.5) / n


def _anneal(levels: np.ndarray, rng: np.random.Generator) -> None:
    k, n = levels.shape
    distances = cdist(levels.T, levels.T, "sqeuclidean")
    np.fill_diagonal(distances, 1e20)
    unit = float(np.median(distances.min(axis=1)))
    count = min(800 * n, 100_000_000 // n) // _STAGES
    reach = max(4, n // 10)
    share = np.empty(n)
    for temperature in np.geomspace(2 / k, 0.05 / k, _STAGES):
        # Move crowded points most often, and by few bins: such swaps are the likeliest to help.
        crowding(distances, unit, share)
        odds = np.sqrt(share)
        rows = rng.permutation(np.repeat(np.arange(n), rng.multinomial(count, odds / odds.sum())))
        columns = rng.integers(k, size=count)
        steps = rng.integers(1, min(reach, n - 1) + 1, count) * rng.choice([-1, 1], count)
        partners = np.argsort(levels)[columns, (levels[columns, rows].astype(int) + steps) % n]
        thresholds = temperature * np.median(share) * rng.standard_exponential(count)
        exchange(levels, distances, unit, np.array([columns, rows, partners]), thresholds)


def _sobol_hypercube(n: int, k: int, rng: np.random.Generator) -> np.ndarray:
    from scipy.stats import qmc

    sequence = qmc.Sobol(k, seed=rng)
    # The first draw is one point, as SciPy warns about any count there that is not a power of two.
    points = np.vstack([sequence.random(1), sequence.random(n - 1)])
    centres = (np.arange(n) + 0.5) / n
    for column in points.T:
        column[np.argsort(column)] = centres
    return points
