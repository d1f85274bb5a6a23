"""Kriging on evolved variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.utils.validation import check_is_fitted

from surrogates.capabilities import Saveable
from surrogates.evolution.grammar import OPERATORS, check_breeding
from surrogates.evolution.inputs import positive_input
from surrogates.formulas.expression import Expression
from surrogates.kriging.calibration import widening_of_warping
from surrogates.kriging.correlations import kernel_choices
from surrogates.kriging.hyperparameters import NoiseSetting
from surrogates.kriging.likelihood import best_hyperparameters
from surrogates.kriging.predictor import PooledPrediction, PredictorState, WarpedPredictor
from surrogates.kriging.regressor import KrigingRegressor
from surrogates.kriging.repeats import group_repeats
from surrogates.kriging.response import ResponseTransform
from surrogates.kriging.search import WarpingSearch
from surrogates.kriging.warping import KnownGradients, Warping, WarpingTask
from surrogates.kriging.warping_gradients import warpings_for_gradients
from surrogates.numerics import Seed
from surrogates.options import check_whole, response_power
from surrogates.sample import Sample
from surrogates.validation import input_names

if TYPE_CHECKING:
    import sympy

_PROOF = 15  # The gain in log likelihood past which plain kriging has no more say.
_LEAST_SPARE_ROWS = 4  # Beyond one for each input. With fewer, no variables are sought.
# Rows that differ by more than rounding, in the unit box, are kept apart: a logarithm may yet separate them.
_SAME_POINT = 1e-12
_MOST_PREDICTORS = 2  # The evolved variables, and the inputs as given.


@dataclass(frozen=True)
class InterveningKrigingState:
    """A fitted `InterveningKriging`, as it is saved."""

    box: np.ndarray
    predictors: tuple[PredictorState, ...]
    widening: float


class InterveningKriging(KrigingRegressor, Saveable[InterveningKrigingState]):
    """Kriging of a transformed response on evolved expressions of the inputs, one for each input.

    Both are chosen by likelihood, less a price for their size. They are kept only if they also lower the
    leave-one-out error; otherwise this is kriging on the inputs as given. If they gain little, the two
    models are averaged, each counting most where it is surest.

    Under a transform of the response, `predict` gives the median, and its errors are first-order estimates.

    Parameters
    ----------
    operators : sequence of str
        Any of ``+ - * / sqrt pow exp log sin cos``.
    interactions : bool
        Whether an input's variable may read other inputs too.
    response : {"auto", "none", "log", "reciprocal"} or float
        The transform of the response. A number is a power, from −4 to 4.
    kernel, nugget, noise_std
        As for `Kriging`, but "auto" averages the kernels that the data support.
    population_size, generations : int
        The effort spent on one variable.
    sweeps : int
        The most passes over all the variables. With 0, only powers of the inputs and the response are tried.
    bounds : array (inputs, 2), optional
        (low, high) for each input; by default the training box with a margin. The variables have no
        pole there, and beyond it they go on in straight lines.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Attributes
    ----------
    variables_ : list of sympy.Expr
        The variables.
    response_ : str
        The response's transform, such as ``log(y)``.
    kernels_ : dict
        Each kernel's share in the prediction.
    noise_std_ : float
        The noise's standard deviation, in the response's units. Under a transform the noise varies with the
        response, and this is its RMS over the training rows. It is found from the data unless it was given.
    widening_ : float
        The factor by which the error bars exceed the process's own, to allow for what was chosen from the data.
    gradient_rows_ : int
        How many rows' gradients were used.
    """

    STATE = InterveningKrigingState

    def __init__(
        self,
        operators: Sequence[str] = OPERATORS,
        *,
        interactions: bool = True,
        response: str | float = "auto",
        kernel: str = "auto",
        nugget: float | str = "auto",
        noise_std: float | None = None,
        population_size: int = 48,
        generations: int = 5,
        sweeps: int = 3,
        bounds: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.operators = operators
        self.interactions = interactions
        self.response = response
        self.kernel = kernel
        self.nugget = nugget
        self.noise_std = noise_std
        self.population_size = population_size
        self.generations = generations
        self.sweeps = sweeps
        self.bounds = bounds
        self.random_state = random_state

    @property
    def variables_(self) -> list[sympy.Expr]:
        """One SymPy expression for each input that varies. Their scale and offset mean nothing."""
        from surrogates.formulas import symbolic

        check_is_fitted(self)
        symbols = symbolic.symbols_named(input_names(self))
        variables = [variable for variable in self._predictors[0].warping.variables if variable.inputs]
        return [
            symbols[variable.inputs[0]] if variable.size == 1 else symbolic.to_sympy(variable, symbols)
            for variable in variables
        ]

    def _fit_sample(self, sample: Sample, gradient_rows: np.ndarray) -> None:
        search = self._search()
        noise = NoiseSetting.of(self.nugget, self.noise_std, sample.y)
        X = np.ascontiguousarray(sample.X)
        y = sample.y
        weights = sample.weights / sample.weights.mean()
        if noise.nugget is not None:
            X, y, weights = self._without_repeats(X, y, weights)

        bounds = Sample.of(X, y, weights, self.bounds).bounds
        bare = tuple(positive_input(column, *bounds[column]) for column in sample.varying)
        variables = bare or (Expression.constant(1),)
        task = WarpingTask(X, ResponseTransform.of(y), weights, bounds, variables, noise.variance)
        power = self._first_power(task.response)
        hyperparameters = best_hyperparameters(task.data(task.bare, power), search.kernels, noise.nugget)
        plain = Warping(task, task.bare, power, hyperparameters)

        best = plain
        if bare and np.ptp(y) > 0 and len(y) >= len(bare) + _LEAST_SPARE_ROWS:
            best = min(plain, search.run(plain, y), key=Warping.left_out_error)
        if len(gradient_rows):
            task = replace(task, gradients=self._known_gradients(sample, gradient_rows, X))
            warpings = warpings_for_gradients(task, plain, best, search, noise.nugget)
        elif best is not plain and plain.score - best.score < _PROOF:
            # A variable on slight evidence, such as 1/x for exp(-x), may run wild past the last row.
            warpings = [best, plain]
        else:
            warpings = [best]
        self._adopt([WarpedPredictor.tuned(warping, search.kernels) for warping in warpings])
        self.widening_ = widening_of_warping(warpings[0])

    def _known_gradients(self, sample: Sample, rows: np.ndarray, X: np.ndarray) -> KnownGradients:
        """The gradients at those rows of the sample, for a task whose rows, perhaps fewer, are X."""
        steps = np.diag(np.ptp(self.box_, axis=1))[sample.varying]
        _, places = KDTree(self._scaled(X)).query(self._scaled(sample.X[rows]))
        return KnownGradients(places, steps, np.asarray(sample.gradients)[rows] @ steps.T)

    def _adopt(self, predictors: list[WarpedPredictor]) -> None:
        self._predictors = predictors
        leading = predictors[0]
        self.response_ = leading.warping.task.response.describe(leading.warping.power)
        self.kernels_ = leading.blend.kernel_shares
        self.noise_std_ = leading.noise_std if self.noise_std is None else float(self.noise_std)

    def saved_state(self) -> InterveningKrigingState:
        """The data, the variables and the hyperparameters."""
        return InterveningKrigingState(
            self.box_, tuple(predictor.state for predictor in self._predictors), self.widening_
        )

    def restore(self, state: InterveningKrigingState) -> None:
        """Condition the processes again."""
        if not 1 <= len(state.predictors) <= _MOST_PREDICTORS:
            raise ValueError(f"it holds {len(state.predictors)} sets of variables")
        for predictor in state.predictors:
            predictor.check_size()
        self.box_ = state.box
        self.widening_ = state.widening
        gradients = state.predictors[0].warping.task.gradients
        self.gradient_rows_ = 0 if gradients is None else len(gradients.rows)
        self._adopt([WarpedPredictor(predictor) for predictor in state.predictors])
        self._check_restored()

    def _search(self) -> WarpingSearch:
        """The search that the settings describe, once they are checked."""
        check_breeding(self.operators, self.population_size, self.generations)
        check_whole("sweeps", self.sweeps, least=0)
        return WarpingSearch(
            kernels=kernel_choices(self.kernel),
            free_power=response_power(self.response) is None,
            operators=self.operators,
            interactions=self.interactions,
            population_size=self.population_size,
            generations=self.generations,
            sweeps=self.sweeps,
            rng=np.random.default_rng(self.random_state),
        )

    def _without_repeats(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One row for each point, as in `Kriging`. The mean is taken before any transform, which would shift it."""
        repeats = group_repeats(self._scaled(X), _SAME_POINT)
        if repeats is None:
            return X, y, weights
        return X[repeats.first], repeats.means(y, weights), repeats.totals(weights)

    def _first_power(self, response: ResponseTransform) -> float:
        power = response_power(self.response)
        if power is None or power == 1:
            return response.neutral
        if not response.one_sign:
            raise ValueError(f"response={self.response!r} needs a y that keeps to one side of zero")
        return power

    def _predict(self, X: np.ndarray) -> np.ndarray:
        if len(self._predictors) == 1:  # Then the costly standard deviation is not needed.
            return self._predictors[0].mean(X)
        return PooledPrediction(self._predictors, X).mean

    def _predict_with_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pooled = PooledPrediction(self._predictors, X)
        return pooled.mean, pooled.std()

    def _predict_with_covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pooled = PooledPrediction(self._predictors, X)
        return pooled.mean, pooled.covariance()
