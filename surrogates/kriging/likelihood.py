"""Choosing a process's hyperparameters by maximum likelihood."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import SMALLEST_NUGGET, Hyperparameters, shortened_to_interpolate

# Where a search may start: sums of theta over the inputs, and a nugget for clean and for noisy data.
_FIRST_THETA_SUMS = (0.3, 2, 10, 50, 300)
_FIRST_NUGGETS = (1e-7, 1e-2)
_FIRST_NUGGET_WITH_SLOPES = 1e-4
_LONG_SCALE_VARIANCE = 30  # A smooth process's variance over that of its values in the box.
_COARSE_NUGGETS = np.logspace(-12, 0, 5)
_FINE_NUGGETS = np.logspace(-12, 2, 43)  # With a known noise, the nugget sets the process's variance.

_LOG_THETA_BOUNDS = (-25.0, 9.0)
_LOG_NUGGET_BOUNDS = (np.log(SMALLEST_NUGGET), np.log(100.0))
_MOVE_BOUNDS = (-30, 30)
_NUGGET_STEP = 3.0  # The optimiser sees log(nugget) in these steps, as the likelihood changes slowly with it.
_FAILURE_COST = 100  # Above the start's. A finite cost lets the line search step back.
# The search stops when this many iterations together gain less than this in log likelihood.
_PATIENCE = 4
_LEAST_GAIN = 0.05


class MovedData(NamedTuple):
    """The data that some parameters give, such as the constants of evolved variables."""

    data: ProcessData
    # Turns derivatives by `data.U` and by `data.Y` into derivatives by the parameters.
    chain_rule: Callable[[np.ndarray, np.ndarray], np.ndarray]
    log_noise_slopes: np.ndarray | None = None  # (rows, parameters), if they change the rows' weights too.


DataMover = Callable[[np.ndarray], MovedData]


def likeliest(choices: Iterable[Hyperparameters]) -> Hyperparameters:
    """The first of those with the lowest cost."""
    return min(choices, key=lambda choice: choice.cost)


def best_hyperparameters(
    data: ProcessData, kernels: Sequence[str], nugget: float | None = None, log_theta: np.ndarray | None = None
) -> Hyperparameters:
    """The likeliest hyperparameters. A given `nugget` is kept; a given `log_theta` is where the search starts."""
    return likeliest(best_for_each_kernel(data.thinned(), kernels, nugget, log_theta))


def best_for_each_kernel(
    data: ProcessData, kernels: Sequence[str], nugget: float | None, log_theta: np.ndarray | None
) -> list[Hyperparameters]:
    """What `best_hyperparameters` chooses from, on data that are thinned already."""
    inputs = data.U.shape[1]
    if log_theta is None:
        scales = [np.full(inputs, np.log(total / inputs)) for total in _FIRST_THETA_SUMS]
    else:
        scales = [log_theta]
    # Noise and short length scales explain the same data, so the likelihood often has a peak for each.
    peaks = []
    for first_nugget in _first_nuggets(data) if nugget is None else [nugget]:
        starts = [
            Hyperparameters(kernels[0], scale, first_nugget, free_nugget=nugget is None, interpolates=nugget == 0)
            for scale in scales
        ]
        peaks.append(tune(likeliest(start.scored(data) for start in starts), data))
    return for_each_kernel(likeliest(peaks), data, kernels)


def _first_nuggets(data: ProcessData) -> Sequence[float]:
    if data.noise_variance is not None:
        share = data.noise_variance / (data.Y.var() + data.noise_variance)
        return [share, max(share / _LONG_SCALE_VARIANCE, SMALLEST_NUGGET)]
    # Gradients tell noise from short length scales, so one start is enough.
    return _FIRST_NUGGETS if data.slopes is None else [_FIRST_NUGGET_WITH_SLOPES]


def best_with_theta(
    data: ProcessData, kernels: Sequence[str], nugget: float | None, log_theta: np.ndarray
) -> Hyperparameters:
    """The likeliest kernel and, unless it is given, the likeliest of a few nuggets. Nothing is tuned."""
    nuggets = _COARSE_NUGGETS if data.noise_variance is None else _FINE_NUGGETS
    if nugget is not None:
        nuggets = np.array([nugget])
    trials = [Hyperparameters(kernel, log_theta, value) for kernel in kernels for value in nuggets]
    if len(trials) == 1:
        return trials[0]
    return min(trials, key=lambda trial: trial.scored(data).cost)


def for_each_kernel(tuned: Hyperparameters, data: ProcessData, kernels: Sequence[str]) -> list[Hyperparameters]:
    """Hyperparameters tuned for each kernel, starting from those tuned for one."""
    choices = [tuned if kernel == tuned.kernel else tune(replace(tuned, kernel=kernel), data) for kernel in kernels]
    return [shortened_to_interpolate(choice, data) for choice in choices]


def tune(start: Hyperparameters, data: ProcessData, steps: int = 100) -> Hyperparameters:
    """The likeliest length scales and nugget near `start`, in about `steps` evaluations at most."""
    unmoved = MovedData(data, lambda by_u, by_y: np.empty(0))
    tuned, _ = tune_jointly(start, lambda moves: unmoved, 0, steps)
    return tuned


def tune_jointly(
    start: Hyperparameters, mover: DataMover, count: int, steps: int
) -> tuple[Hyperparameters, np.ndarray]:
    """Tune the hyperparameters together with `count` parameters of the data, the moves, which start from 0.

    `mover` raises FloatingPointError for moves that give no usable data.
    """
    ascent = _LikelihoodAscent(start, mover, count)
    minimize(
        ascent.cost_and_gradient,
        ascent.first_vector(),
        jac=True,
        method="L-BFGS-B",
        bounds=ascent.bounds(),
        callback=ascent.stop_when_level,
        options={"maxfun": steps, "maxcor": 30, "maxls": 8, "ftol": 0, "gtol": 0.01},
    )
    return ascent.best, ascent.best_moves


class _LikelihoodAscent:
    """The cost as a function of one vector: log(theta), log(nugget) in steps, and the moves. It keeps the best.

    Data with slopes have a second nugget, after the first.
    """

    def __init__(self, start: Hyperparameters, mover: DataMover, count: int) -> None:
        self._mover = mover
        self._inputs = len(start.log_theta)
        self._count = count
        data = mover(np.zeros(count)).data
        self._nuggets = 1 if data.slopes is None else 2
        self._start = start.scored(data)
        self._best_costs: list[float] = []
        self.best = self._start
        self.best_moves = np.zeros(count)

    def first_vector(self) -> np.ndarray:
        nuggets = [self._start.nugget, self._start.slope_nugget][: self._nuggets]
        log_nuggets = np.log(np.maximum(nuggets, SMALLEST_NUGGET))
        return np.r_[self._start.log_theta, log_nuggets / _NUGGET_STEP, np.zeros(self._count)]

    def bounds(self) -> list[tuple[float, float]]:
        least, most = _LOG_NUGGET_BOUNDS
        nugget_bounds = (least / _NUGGET_STEP, most / _NUGGET_STEP)
        return [*[_LOG_THETA_BOUNDS] * self._inputs, *[nugget_bounds] * self._nuggets, *[_MOVE_BOUNDS] * self._count]

    def cost_and_gradient(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        trial, moves = self._unpack(vector)
        try:
            data, chain_rule, log_noise_slopes = self._mover(moves)
            process = trial.process(data)
        except (np.linalg.LinAlgError, FloatingPointError):
            return self._start.cost + _FAILURE_COST, np.zeros_like(vector)
        prior = trial.prior()
        cost = process.cost + prior.value
        if cost < self.best.cost:
            self.best = replace(trial, cost=cost)
            self.best_moves = moves

        gradients = process.gradients()
        by_log_theta = gradients.by_log_theta + prior.by_log_theta
        by_log_nugget = trial.nugget * gradients.by_noise @ (1 / data.weights) + prior.by_log_nugget
        by_log_nugget += process.freedom / 2 * process.misfit  # A known noise ties the variance to the nugget.
        by_log_nuggets = np.array([by_log_nugget if trial.free_nugget else 0.0, gradients.by_log_slope_nugget])
        by_moves = chain_rule(trial.stretched(gradients.by_points), gradients.by_responses)
        if log_noise_slopes is not None:
            by_moves += (trial.nugget * gradients.by_noise / data.weights) @ log_noise_slopes
        return cost, np.concatenate([by_log_theta, _NUGGET_STEP * by_log_nuggets[: self._nuggets], by_moves])

    def stop_when_level(self, vector: np.ndarray) -> None:
        costs = self._best_costs
        costs.append(self.best.cost)
        if len(costs) > _PATIENCE and costs[-1 - _PATIENCE] - costs[-1] < _LEAST_GAIN:
            raise StopIteration

    def _unpack(self, vector: np.ndarray) -> tuple[Hyperparameters, np.ndarray]:
        log_theta = vector[: self._inputs].copy()
        nugget = np.exp(_NUGGET_STEP * vector[self._inputs]) if self._start.free_nugget else self._start.nugget
        trial = replace(self._start, log_theta=log_theta, nugget=nugget)
        if self._nuggets == 2:
            trial = replace(trial, slope_nugget=np.exp(_NUGGET_STEP * vector[self._inputs + 1]))
        return trial, vector[self._inputs + self._nuggets :].copy()
