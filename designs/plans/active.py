"""Active learning: sample where a kriging model has most to learn."""

import inspect
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import qmc
from sklearn.base import BaseEstimator, clone

import surrogates
from designs.plans.latin import latin_hypercube
from designs.plans.sizes import count_of
from surrogates.capabilities import EstimatesNoise
from truss.errors import whole_number

Aim = Literal["error", "entropy"]

_CANDIDATES = 1024
_LARGEST_BATCH = _CANDIDATES // 4
_REFITS = 10
_LEAST_NOISE = 1e-6  # As a share of the largest variance. It keeps rounding errors from passing for information.


class Learned(NamedTuple):
    """What `active_learning` gives: the fitted model, the points (budget, inputs), and their values (budget,)."""

    model: BaseEstimator
    X: np.ndarray
    y: np.ndarray


def next_points(
    model: BaseEstimator,
    bounds: ArrayLike,
    count: int = 1,
    criterion: Aim = "error",
    seed: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """The points that would teach a fitted model most. Each allows for those before it.

    Parameters
    ----------
    model : fitted regressor
        One with ``predict(X, return_cov=True)``, such as `Kriging` or `InterveningKriging`.
    bounds : array (inputs, 2)
        The lower and upper limit of each input.
    count : int
        How many points, up to 256.
    criterion : "error" or "entropy"
        "error" lowers the model's mean variance over the box most. "entropy" takes the point of largest variance.
    seed : int, Generator or None
        Draws the 1,024 candidates.

    Returns
    -------
    ndarray (count, inputs)
        In the units of `bounds`.

    Raises
    ------
    ValueError
        For a bad argument, or a model that predicts no covariance.
    """
    low, high = _checked_box(bounds).T
    _check_choices(model, criterion)
    count = whole_number("count", count, 1, _LARGEST_BATCH)
    unit = qmc.Sobol(len(low), seed=np.random.default_rng(seed)).random(_CANDIDATES)
    candidates = low + unit * (high - low)
    _, covariance = model.predict(candidates, return_cov=True)
    noise_std = model.noise_std_ if isinstance(model, EstimatesNoise) else 0.0
    noise = max(noise_std**2, _LEAST_NOISE * abs(covariance).max(), 1e-300)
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
    model: BaseEstimator | None = None,
    criterion: Aim = "error",
    seed: int | None = 0,
) -> Learned:
    """Spend evaluations on a model that is accurate everywhere: half on a Latin hypercube, half on `next_points`.

    Parameters
    ----------
    function : callable
        Takes a point (inputs,), and returns a number. NaN stays in `y`, and is left out of the fits.
    bounds : array (inputs, 2)
        The lower and upper limit of each input.
    budget : int
        The number of evaluations, at least 4.
    model : regressor, optional
        As for `next_points`, but unfitted; by default `Kriging`. A copy is fitted, about ten times on the way.
    criterion : "error" or "entropy"
        As for `next_points`.
    seed : int or None
        The same seed gives the same points.

    Returns
    -------
    Learned
        The named tuple ``(model, X, y)``.

    Raises
    ------
    ValueError
        For a bad argument, before anything is evaluated.
    """
    low, high = _checked_box(bounds).T
    budget = count_of("budget", budget, least=4)
    model = surrogates.Kriging() if model is None else clone(model)
    _check_choices(model, criterion)
    rng = np.random.default_rng(seed)
    batch_size = min(math.ceil(budget / (2 * _REFITS)), _LARGEST_BATCH)
    X = np.empty((0, len(low)))
    y = np.empty(0)
    batch = low + latin_hypercube(budget // 2, len(low), rng) * (high - low)
    while True:
        X = np.vstack([X, batch])
        y = np.append(y, [float(function(x.copy())) for x in batch])
        worked = np.isfinite(y)
        model.fit(X[worked], y[worked])
        if len(y) == budget:
            return Learned(model, X, y)
        batch = next_points(model, bounds, min(batch_size, budget - len(y)), criterion, rng)


def _checked_box(bounds: ArrayLike) -> np.ndarray:
    box = np.asarray(bounds, dtype=float)
    if box.ndim != 2 or box.shape[1] != 2 or not np.isfinite(box).all() or (np.diff(box) < 0).any():
        raise ValueError("bounds must be a finite (lower, upper) pair for each input")
    return box


def _check_choices(model: BaseEstimator, criterion: str) -> None:
    if criterion not in ("error", "entropy"):
        raise ValueError(f"criterion must be 'error' or 'entropy', not {criterion!r}")
    parameters = inspect.signature(model.predict).parameters
    passes_options_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if "return_cov" not in parameters and not passes_options_on:
        raise ValueError(
            f"{type(model).__name__} predicts no covariance, so it cannot tell where it has most to learn; "
            "use Kriging or InterveningKriging"
        )
