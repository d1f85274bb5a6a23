"""Linear regression on evolved intervening variables."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.front import Front
from surrogates.evolution.model import Model, best
from surrogates.evolution.paper import coevolve
from surrogates.evolution.polynomials import ShrunkPolynomial
from surrogates.evolution.population import OPERATORS, PAPER_OPERATORS, Grammar, check_operators
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.evolution.sample import Sample
from surrogates.evolution.search import Search
from surrogates.validation import prediction_data, training_data

MOST_INPUTS = 500
_POWERS = {"none": 1.0, "log": 0.0, "reciprocal": -1.0}
# The transforms that "auto" tries, each with the operators that can undo it.
_UNDONE_BY = {0.0: {"exp"}, -1.0: {"/", "pow"}, 0.5: {"*", "pow"}, 2.0: {"sqrt", "pow"}}
_COUNT = Interval(Integral, 1, None, closed="left")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")


class InterveningVariables(TransformerMixin, FormulaRegressor):
    """A sum of evolved expressions, weighted by least squares.

    Parameters
    ----------
    operators
        Any of ``+ - * / sqrt pow exp log sin cos``. Whole powers come with ``*``.
    fitness
        The error that ranks candidates: exact leave-one-out (``"loo"``), ``"training"``, or
        ``"kfold"`` over `folds` folds.
    ridge
        Adds this times the squared weights of the standardised terms to the mean squared error.
    parsimony
        Scales the price of a formula's size. Raise it for shorter formulas.
    interactions
        Whether a term may read several inputs.
    response
        ``"none"``, ``"log"``, ``"reciprocal"`` or a power. If y is positive, ``"auto"`` chooses
        among those that `operators` can undo.
    fallback
        Whether a shrunk polynomial is returned when the data support no evolved formula better. It needs
        ``*`` among the operators, and neither `repair` nor `ridge`.
    repair
        Whether every candidate is multiplied by its input.
    algorithm
        ``"grow"`` adds and drops terms and tunes their constants. ``"paper"`` evolves exactly one for
        each input, with whole constants; it ignores `parsimony`, `interactions`, `fallback`,
        `sweeps`, `starts`, `max_terms` and `warm_start`. See `paper`.
    population_size, generations
        The effort spent on one term.
    sweeps, starts
        The most passes over all inputs, and the number of independent searches.
    max_terms
        By default twelve, and four more for each input.
    bounds
        (low, high) for each input. The formula has no pole or overflow there, nor in the training box.
        By default, the training box with a margin.
    warm_start
        Whether `fit` goes on from the present terms.
    random_state
        The seed.

    Attributes
    ----------
    formula_ : Formula
        The model, with its exports, derivatives and saved form.
    front_ : list of Tradeoff
        The most accurate formulas met, by rising size.
    training_mse_, held_out_mse_ : float
        Weighted, in the response's units. The second cross-validates the weights, but not the choice
        of terms: for an honest error, cross-validate the whole estimator.
    shrunk_ : bool
        Whether `formula_` is the fallback.
    candidates_ : int
        How many expressions were scored.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "operators": ["array-like"],
        "fitness": [StrOptions({"loo", "training", "kfold"})],
        "folds": [Interval(Integral, 2, None, closed="left")],
        "response": [StrOptions({"auto", *_POWERS}), Interval(Real, -4, 4, closed="both")],
        "algorithm": [StrOptions({"grow", "paper"})],
        "population_size": [Interval(Integral, 2, 10**6, closed="both")],
        "max_terms": [_COUNT, None],
        **{name: [_NOT_NEGATIVE] for name in ("ridge", "parsimony")},
        **{name: [_COUNT] for name in ("generations", "sweeps", "starts")},
        **{name: ["boolean"] for name in ("interactions", "fallback", "repair", "warm_start")},
    }

    def __init__(
        self,
        operators: Sequence[str] = OPERATORS,
        *,
        fitness: str = "loo",
        folds: int = 5,
        ridge: float = 0.0,
        parsimony: float = 1.0,
        interactions: bool = True,
        response: str | float = "auto",
        fallback: bool = True,
        repair: bool = False,
        algorithm: str = "grow",
        population_size: int = 200,
        generations: int = 5,
        sweeps: int = 10,
        starts: int = 3,
        max_terms: int | None = None,
        bounds: ArrayLike | None = None,
        warm_start: bool = False,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.operators = operators
        self.fitness = fitness
        self.folds = folds
        self.ridge = ridge
        self.parsimony = parsimony
        self.interactions = interactions
        self.response = response
        self.fallback = fallback
        self.repair = repair
        self.algorithm = algorithm
        self.population_size = population_size
        self.generations = generations
        self.sweeps = sweeps
        self.starts = starts
        self.max_terms = max_terms
        self.bounds = bounds
        self.warm_start = warm_start
        self.random_state = random_state

    @classmethod
    def quick(cls, **settings: Any) -> Self:
        """A purely additive model of small effort, for refitting inside an optimiser."""
        method = {"interactions": False, "response": "none", "fallback": False, "warm_start": True}
        effort = {"population_size": 40, "generations": 3, "sweeps": 1, "starts": 1}
        return cls(**{**method, **effort, **settings})

    @classmethod
    def paper(cls, **settings: Any) -> Self:
        """The algorithm of Sóbester, Nair and Keane, with their dictionary and budget."""
        method = {"algorithm": "paper", "fitness": "training", "repair": True, "response": "none"}
        budget = {"population_size": 2500, "generations": 10}
        return cls(**{"operators": PAPER_OPERATORS, **method, **budget, **settings})

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        check_operators(self.operators)
        warm = self.warm_start and hasattr(self, "formula_")
        sample = Sample.of(*training_data(self, X, y, sample_weight, reset=not warm), self.bounds)
        if len(sample.varying) > MOST_INPUTS:
            raise ValueError(f"X has {len(sample.varying):,} inputs that vary; the limit is {MOST_INPUTS}.")
        # A warm fit draws on from where the last one stopped, or it would try the same candidates again.
        self._rng: np.random.Generator = self._rng if warm else np.random.default_rng(self.random_state)
        rng, front = self._rng, Front(self._names())
        criteria = [self._criterion(sample, power) for power in self._powers(sample, warm)]
        model = self._coevolve(criteria, rng) if self.algorithm == "paper" else self._grow(criteria, warm, front, rng)
        self._evolved = model.expressions
        front.offer_with_parts(model)
        rivals = (self._polynomial(c) for c in criteria if c.power in (1, model.criterion.power))
        winners = [rival for rival in rivals if rival and rival.beats(model)]
        chosen = min(winners, key=lambda rival: rival.score, default=model)
        front.offer(chosen)
        self.front_, self.shrunk_ = front.tradeoffs(), bool(winners)
        return self._adopt(chosen)

    def refit_weights(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the present terms to other data, without evolving. `front_` is left as it was.

        A term is dropped if it has a pole within the new bounds, or if the data cannot determine it.
        """
        check_is_fitted(self)
        sample = Sample.of(*training_data(self, X, y, sample_weight, reset=False), self.bounds)
        criterion = self._criterion(sample, self._powers(sample, warm=True)[0])
        polynomial = self._polynomial(criterion) if self.shrunk_ else None
        self.shrunk_ = polynomial is not None
        return self._adopt(polynomial or Model.of(criterion, self._evolved).made_finite())

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The weighted intervening variables: one column for each input, then for each interaction."""
        inputs = prediction_data(self, X)
        return self.formula_.transform(inputs)

    def _powers(self, sample: Sample, warm: bool) -> Sequence[float]:
        """The response's transforms that are to be tried."""
        positive = sample.y.min() > 0
        if self.response == "auto":
            if not positive or np.ptp(sample.y) == 0:
                return [1.0]
            undoable = [power for power, ways in _UNDONE_BY.items() if ways.intersection(self.operators)]
            return [self.formula_.power] if warm else [1.0, *undoable]
        power = _POWERS[self.response] if isinstance(self.response, str) else float(self.response)
        if power != 1 and not positive:
            raise ValueError(f"response={self.response!r} needs a positive y, but y holds {sample.y.min()}.")
        return [power]

    def _criterion(self, sample: Sample, power: float) -> Criterion:
        folds = None
        if self.fitness == "kfold":  # The rows are sorted, so taking every k-th spreads each fold out.
            folds = [np.arange(first, len(sample.y), self.folds) for first in range(self.folds)]
        parsimony = None if self.algorithm == "paper" else self.parsimony
        return Criterion(sample, power, self.fitness, folds, self.ridge, parsimony)

    def _most_terms(self, sample: Sample) -> int:
        return self.max_terms or 12 + 4 * len(sample.varying)

    def _grow(self, criteria: list[Criterion], warm: bool, front: Front, rng: np.random.Generator) -> Model:
        search = Search(
            operators=self.operators,
            interactions=self.interactions,
            repair=self.repair,
            population_size=self.population_size,
            generations=self.generations,
            max_terms=self._most_terms(criteria[0].sample),
            rng=rng,
            front=front,
        )
        if warm:
            model = search.improve(search.prune(Model.of(criteria[0], self._evolved).made_finite()), self.sweeps)
        else:
            model = search.run(criteria, self.sweeps, self.starts)
        self.candidates_ = search.candidates
        return model

    def _coevolve(self, criteria: list[Criterion], rng: np.random.Generator) -> Model:
        sample, size = criteria[0].sample, self.population_size
        grammars = [Grammar.plain(sample.box, [j], self.operators, self.repair) for j in sample.varying]
        self.candidates_ = size * self.generations * len(grammars) * len(criteria)
        return best(coevolve(c, grammars, size, self.generations, rng).made_finite() for c in criteria)

    def _polynomial(self, criterion: Criterion) -> ShrunkPolynomial | None:
        allowed = self.fallback and self.algorithm == "grow" and "*" in self.operators
        if not allowed or self.repair or self.ridge:
            return None
        return ShrunkPolynomial.fit(criterion, self._most_terms(criterion.sample), self.interactions)
