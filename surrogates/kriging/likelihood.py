"""Choosing a process's kernel, length scales and nugget by maximum likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from surrogates.kriging.process import MAX_ROWS, Process

SMALLEST_NUGGET = 1e-13
TUNING_ROWS = 500
_LOG_THETA_BOUNDS = (-25.0, 9.0)
_LOG_NUGGET_BOUNDS = (np.log(SMALLEST_NUGGET), np.log(100.0))
# The optimiser sees log(nugget) in these steps, as the likelihood changes slowly with it.
_NUGGET_STEP = 3.0


@dataclass(frozen=True)
class Data:
    """Points `U` (n, d), each column spanning about 1, with their responses `Y` (n, m)."""

    U: np.ndarray
    Y: np.ndarray
    weights: np.ndarray
    trend: np.ndarray | None = None

    def thinned(self) -> "Data":
        rows = spread_rows(len(self.U), TUNING_ROWS)
        return Data(self.U[rows], self.Y[rows], self.weights[rows], None if self.trend is None else self.trend[rows])


@dataclass(frozen=True)
class Settings:
    kernel: str
    log_theta: np.ndarray
    nugget: float
    noisy: bool = True
    """Whether the nugget is to be tuned."""
    cost: float = np.inf

    def stretched(self, U: np.ndarray) -> np.ndarray:
        return U * np.exp(self.log_theta / 2)

    def process(self, data: Data) -> Process:
        Z = self.stretched(data.U)
        return Process(self.kernel, Z, data.Y, self.nugget / data.weights + SMALLEST_NUGGET / 10, data.trend)


# Maps parameters to the data that they give, and to the chain rule from (by U, by Y) back to the parameters.
Reshape = Callable[[np.ndarray], tuple[Data, Callable[[np.ndarray, np.ndarray], np.ndarray]]]


def spread_rows(n: int, most: int) -> np.ndarray:
    """At most `most` of `n` rows, always the same, in no pattern that a grid could fall in with."""
    return np.sort(np.random.default_rng(0).permutation(n)[:most])


def check_rows(n: int) -> None:
    if n > MAX_ROWS:
        raise ValueError(f"{n:,} rows are past the limit of {MAX_ROWS:,}; choose some with surrogates.Subset")


def condition(settings: Settings, data: Data) -> tuple[Settings, Process]:
    """The process, with the nugget raised if rounding demands it."""
    try:
        return settings, settings.process(data)
    except np.linalg.LinAlgError:
        if settings.nugget > 1:
            raise
        return condition(replace(settings, nugget=10 * max(settings.nugget, SMALLEST_NUGGET)), data)


def scored(settings: Settings, data: Data) -> Settings:
    settings, process = condition(settings, data)
    return replace(settings, cost=process.cost + _prior(settings)[0])


def best_settings(
    data: Data, kernels: Sequence[str], nugget: float | None = None, log_theta: np.ndarray | None = None
) -> Settings:
    """The likeliest settings. A given `nugget` is kept; a given `log_theta` is where the search starts."""
    data = data.thinned()
    d = data.U.shape[1]
    scales = [np.full(d, np.log(total / d)) for total in (0.3, 2, 10, 50, 300)] if log_theta is None else [log_theta]

    def start(nugget_: float) -> Settings:
        trials = (scored(Settings(kernels[0], scale, nugget_, nugget is None), data) for scale in scales)
        return min(trials, key=lambda settings: settings.cost)

    # Noise and short length scales explain the same data, so the likelihood often has a peak for each.
    starts = map(start, (1e-7, 1e-2) if nugget is None else (nugget,))
    first = min((tune(settings, data) for settings in starts), key=lambda settings: settings.cost)
    return min(for_each_kernel(first, data, kernels), key=lambda settings: settings.cost)


def for_each_kernel(tuned: Settings, data: Data, kernels: Sequence[str]) -> list[Settings]:
    return [tuned if kernel == tuned.kernel else tune(replace(tuned, kernel=kernel), data) for kernel in kernels]


def tune(settings: Settings, data: Data, steps: int = 100) -> Settings:
    return tune_jointly(settings, lambda _: (data, lambda by_u, by_y: np.empty(0)), 0, steps)[0]


def tune_jointly(settings: Settings, reshape: Reshape, count: int, steps: int) -> tuple[Settings, np.ndarray]:
    """Tune the settings together with `count` parameters of the data, which start from 0."""
    d = len(settings.log_theta)
    best = scored(settings, reshape(np.zeros(count))[0]), np.zeros(count)
    settings = best[0]

    def cost(vector: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best
        nugget = np.exp(_NUGGET_STEP * vector[d]) if settings.noisy else settings.nugget
        trial = replace(settings, log_theta=vector[:d].copy(), nugget=nugget)
        try:
            data, chain = reshape(vector[d + 1 :])
            process = trial.process(data)
        except (np.linalg.LinAlgError, FloatingPointError):
            return settings.cost + 100, np.zeros_like(vector)
        prior, prior_by_theta, prior_by_nugget = _prior(trial)
        if process.cost + prior < best[0].cost:
            best = replace(trial, cost=process.cost + prior), vector[d + 1 :].copy()
        by_z, by_y, by_noise = process.gradients()
        by_theta = (by_z * process.Z).sum(axis=0) / 2 + prior_by_theta
        by_nugget = settings.noisy * _NUGGET_STEP * (nugget * by_noise @ (1 / data.weights) + prior_by_nugget)
        by_rest = chain(trial.stretched(by_z), by_y)
        return process.cost + prior, np.concatenate([by_theta, [by_nugget], by_rest])

    costs: list[float] = []

    def stop_when_level(_: np.ndarray) -> None:
        costs.append(best[0].cost)
        if len(costs) > 4 and costs[-5] - costs[-1] < 0.05:
            raise StopIteration

    log_nugget = np.log(max(settings.nugget, SMALLEST_NUGGET))
    minimize(
        cost,
        np.r_[settings.log_theta, log_nugget / _NUGGET_STEP, np.zeros(count)],
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_THETA_BOUNDS] * d + [np.divide(_LOG_NUGGET_BOUNDS, _NUGGET_STEP)] + [(-30, 30)] * count,
        callback=stop_when_level,
        options={"maxfun": steps, "maxcor": 30, "maxls": 8, "ftol": 0, "gtol": 0.01},
    )
    return best


def _prior(settings: Settings) -> tuple[float, np.ndarray, float]:
    """Minus the log of a weak prior, and its derivatives by log(theta) and log(nugget).

    It prefers like length scales, no longer than the box, and little noise. It decides only when the rows
    are few, and its tails are heavy, so that an idle input can still drop out.
    """
    offset, theta = settings.log_theta - settings.log_theta.mean(), np.exp(settings.log_theta)
    unlike, by_offset = 2 * np.log1p(offset**2 / 3).sum(), 4 * offset / (3 + offset**2)
    total = theta.sum()
    long, by_length = 0.7 * np.log1p(5 / total), -0.7 * 5 / (5 + total) * theta / total
    noisy = 0.1 * np.log(max(settings.nugget, SMALLEST_NUGGET))
    return float(unlike + long + noisy), by_offset - by_offset.mean() + by_length, 0.1
