"""Active learning: sample where a kriging model has most to learn."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import qmc
from sklearn.base import clone

import surrogates
from designs.plans.latin import latin_hypercube
from designs.plans.sizes import check_count

Criterion = Literal["error", "entropy"]

_CANDIDATES = 1024


class Learned(NamedTuple):
    model: Any
    X: np.ndarray
    y: np.ndarray


def next_points(
    model: Any,
    bounds: ArrayLike,
    count: int = 1,
    criterion: Criterion = "error",
    seed: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """Return the `count` points within `bounds` (k, 2) that would teach a fitted model most, in raw units.

    The model must offer `predict(X, return_cov=True)`. "error" lowers its mean variance over the box most;
    "entropy" takes the point of largest variance. Each point allows for those before it.
    """
    low, high = _checked(bounds, criterion).T
    check_count("count", count)
    if count > _CANDIDATES // 4:
        raise ValueError(f"at most {_CANDIDATES // 4} points can be chosen between fits, not {count}")
    unit = qmc.Sobol(len(low), seed=np.random.default_rng(seed)).random(_CANDIDATES)
    candidates = low + unit * (high - low)
    covariance = model.predict(candidates, return_cov=True)[1]
    # The floor keeps rounding errors from passing for information.
    noise = max(getattr(model, "noise_std_", 0) ** 2, 1e-6 * abs(covariance).max(), 1e-300)
    chosen: list[int] = []
    for _ in range(count):
        variance = np.maximum(covariance.diagonal(), 0) + noise
        gain = variance.copy() if criterion == "entropy" else (covariance**2).sum(axis=0) / variance
        gain[chosen] = -np.inf
        best = int(gain.argmax())
        chosen.append(best)
        covariance = covariance - np.outer(covariance[best], covariance[best] / variance[best])
    return candidates[chosen]


def active_learning(
    function: Callable[[np.ndarray], float],
    bounds: ArrayLike,
    budget: int,
    model: Any = None,
    criterion: Criterion = "error",
    seed: int | None = 0,
) -> Learned:
    """Spend `budget` evaluations of `function` within `bounds` on improving `model` (by default `Kriging`).

    Half go to a Latin hypercube, and the rest to `next_points`, with up to ten refits on the way. An
    evaluation that gives NaN stays in `y` and is left out of the fits.
    """
    low, high = _checked(bounds, criterion).T
    check_count("budget", budget, least=4)
    model = surrogates.Kriging() if model is None else clone(model)
    rng = np.random.default_rng(seed)
    batch_size = min(-(-budget // 20), _CANDIDATES // 4)
    X, y = np.empty((0, len(low))), np.empty(0)
    batch = low + latin_hypercube(budget // 2, len(low), rng) * (high - low)
    while True:
        X, y = np.vstack([X, batch]), np.append(y, [float(function(x.copy())) for x in batch])
        model.fit(X[np.isfinite(y)], y[np.isfinite(y)])
        if len(y) == budget:
            return Learned(model, X, y)
        batch = next_points(model, bounds, min(batch_size, budget - len(y)), criterion, rng)


def _checked(bounds: ArrayLike, criterion: str) -> np.ndarray:
    if criterion not in ("error", "entropy"):
        raise ValueError(f"criterion must be 'error' or 'entropy', not {criterion!r}")
    box = np.asarray(bounds, dtype=float)
    if box.ndim != 2 or box.shape[1] != 2 or not np.isfinite(box).all() or (box[:, 0] > box[:, 1]).any():
        raise ValueError("bounds must be a finite (lower, upper) pair for each input")
    return box
