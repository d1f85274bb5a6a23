"""Kriging on evolved variables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surrogates.base import Surrogate, check_whole
from surrogates.evolution.population import OPERATORS, check_operators, positive_input
from surrogates.evolution.sample import Sample
from surrogates.formulas.expression import Expression
from surrogates.kriging.likelihood import best_settings, check_rows, spread_rows, tune
from surrogates.kriging.ordinary import fixed_nugget, kernel_choices
from surrogates.kriging.predictor import Predictor, pooled
from surrogates.kriging.response import Response
from surrogates.kriging.search import Effort, search
from surrogates.kriging.warping import Task, Warping, standard_data
from surrogates.validation import prediction_data

_SEARCH_ROWS = 250
_PROOF = 15  # The gain in log likelihood past which plain kriging has no more say.
_POWERS = {"log": 0.0, "reciprocal": -1.0}


class InterveningKriging(Surrogate):
    """Kriging of a transformed response on evolved expressions of the inputs, one for each input.

    Both are chosen by likelihood, less a price for their size. They are kept only if they also lower the
    leave-one-out error; otherwise this is kriging on the inputs as given. If they gain little, the two
    models are averaged, each counting most where it is surest.

    Parameters
    ----------
    operators : any of ``+ - * / sqrt pow exp log sin cos``
    interactions : whether an input's variable may read other inputs too
    response : "auto", "none", "log", "reciprocal" or a power
    kernel, nugget : as for `Kriging`, but "auto" averages the kernels that the data support
    population_size, generations : the effort spent on one variable
    sweeps : the most passes over all the variables
    bounds : (low, high) for each input; by default the training box with a margin. The variables have no
        pole there, and beyond it they go on in straight lines.

    Attributes
    ----------
    variables_ : the variables, as SymPy expressions. Their scale and offset mean nothing.
    response_ : the response's transform, as text such as ``log(y)``
    kernels_ : each kernel's share in the prediction
    """

    def __init__(
        self,
        operators: Sequence[str] = OPERATORS,
        *,
        interactions: bool = True,
        response: str | float = "auto",
        kernel: str = "auto",
        nugget: float | str = "auto",
        population_size: int = 48,
        generations: int = 5,
        sweeps: int = 3,
        bounds: ArrayLike | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.operators = operators
        self.interactions = interactions
        self.response = response
        self.kernel = kernel
        self.nugget = nugget
        self.population_size = population_size
        self.generations = generations
        self.sweeps = sweeps
        self.bounds = bounds
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_rows(len(X))
        check_operators(self.operators)
        for name, least in (("population_size", 2), ("generations", 1), ("sweeps", 0)):
            check_whole(name, getattr(self, name), least)
        sample = Sample.of(X, y, weights, self.bounds)
        bare = tuple(positive_input(j, *sample.bounds[j]) for j in sample.varying) or (Expression.constant(1),)
        task = Task(X, Response.of(y), weights, sample.bounds, bare)
        power, kernels = self._first_power(task.response), kernel_choices(self.kernel)
        settings = best_settings(standard_data(task, bare, power), kernels, fixed_nugget(self.nugget))
        best = plain = Warping(task, bare, power, settings)
        if sample.varying and np.ptp(y) > 0 and len(y) > len(bare) + 3:
            best = min(plain, self._evolved(plain, y, kernels), key=Warping.left_out_error)
        self._predictors = [Predictor(best, kernels)]
        # A variable on slight evidence, such as 1/x for exp(-x), may run wild past the last row.
        if best is not plain and plain.score - best.score < _PROOF:
            self._predictors.append(Predictor(plain, kernels))
        blend = self._predictors[0].blend
        self.response_ = task.response.describe(best.power)
        self.kernels_ = {s.kernel: float(w) for (s, _), w in zip(blend.members, blend.shares, strict=True)}

    def _first_power(self, response: Response) -> float:
        if self.response in ("auto", "none", 1):
            return response.neutral
        power = _POWERS.get(self.response) if isinstance(self.response, str) else self.response
        if power is None or not -4 <= power <= 4:
            raise ValueError(
                f"response must be 'auto', 'none', 'log', 'reciprocal' or within ±4, not {self.response!r}"
            )
        if not response.one_sign:
            raise ValueError(f"response={self.response!r} needs a y that keeps to one side of zero")
        return float(power)

    def _evolved(self, plain: Warping, y: np.ndarray, kernels: list[str]) -> Warping:
        effort = Effort(self.operators, self.interactions, self.population_size, self.generations, self.sweeps)
        options = kernels, effort, self.response == "auto", np.random.default_rng(self.random_state)
        task = plain.task
        if len(y) <= _SEARCH_ROWS:
            return search(plain, *options)
        # The extreme rows come along, so that whatever varies in all the rows varies in these.
        table = np.c_[task.X, y]
        rows = np.union1d(spread_rows(len(y), _SEARCH_ROWS), [table.argmin(axis=0), table.argmax(axis=0)])
        part = replace(task, X=task.X[rows], response=Response.of(y[rows]), weights=task.weights[rows])
        found = replace(search(replace(plain, task=part).tuned(40), *options), task=task)
        return replace(found, settings=tune(found.settings, found.data().thinned()))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The prediction and, if asked, the standard deviation of its error, noise apart.

        Under a transform of the response these are the median and a first-order estimate.
        """
        X = prediction_data(self, X)
        if return_std or len(self._predictors) > 1:
            mean, std = pooled(self._predictors, X)
            return (mean, std) if return_std else mean
        return self._predictors[0].mean(X)

    @property
    def variables_(self) -> list[Any]:
        import sympy

        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        symbols = [sympy.Symbol(name) for name in names]
        return [
            symbols[variable.inputs[0]] if variable.size == 1 else variable.to_sympy(symbols)
            for variable in self._predictors[0].warping.variables
            if variable.inputs
        ]
