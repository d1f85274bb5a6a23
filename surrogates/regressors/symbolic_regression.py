"""Plain symbolic regression, which the paper sets its method against."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.grammar import PAPER_OPERATORS, Grammar, check_breeding
from surrogates.evolution.inputs import round_unit
from surrogates.evolution.model import TermModel
from surrogates.evolution.population import ExpressionPopulation, leaders
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.numerics import TINY, Seed, default_float_errors
from surrogates.sample import Sample
from surrogates.validation import input_names, training_data

_FAR_FROM_ZERO = 10  # In round units. Small whole constants could hardly build a larger offset.


class SymbolicRegression(FormulaRegressor):
    """One evolved expression in all the inputs, with whole constants and no fitted weights.

    Inputs and response are only put in round units, from a round origin where zero would not do.

    Parameters
    ----------
    operators : sequence of str
        Any of ``+ - * / sqrt pow exp log sin cos``. By default the paper's.
    population_size, generations : int
        The effort.
    bounds : array (inputs, 2), optional
        (low, high) for each input, within which the formula is finite. By default, the training box with a margin.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Attributes
    ----------
    formula_, expression_
        As for `InterveningVariables`.
    """

    def __init__(
        self,
        operators: Sequence[str] = PAPER_OPERATORS,
        *,
        population_size: int = 2500,
        generations: int = 10,
        bounds: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.operators = operators
        self.population_size = population_size
        self.generations = generations
        self.bounds = bounds
        self.random_state = random_state

    @default_float_errors
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Evolve the expression, and return the model.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
        y : array (rows,)
        sample_weight : array (rows,), optional
            A weight of 2 counts as the row given twice, and a weight of 0 as the row left out.

        Raises
        ------
        ValueError
            For a bad setting, or for NaN or infinity in the data. The message gives the place.
        """
        check_breeding(self.operators, self.population_size, self.generations)
        sample = Sample.of(*training_data(self, X, y, sample_weight), self.bounds)
        mean = sample.weights @ sample.y
        terms: tuple[Expression, ...] = ()
        unit = 1.0
        offset = mean
        if sample.varying and np.ptp(sample.y):
            unit = round_unit(np.ptp(sample.y))
            offset = unit * round(mean / unit) if abs(mean) > _FAR_FROM_ZERO * unit else 0.0
            terms = self._evolve(sample, (sample.y - offset) / unit)
        weights = np.full(len(terms), unit)
        self.formula_ = Formula(terms, weights, float(offset), sample.bounds, sample.box, input_names(self))
        return self

    def _evolve(self, sample: Sample, y: np.ndarray) -> tuple[Expression, ...]:
        """The expression that fits y best, or none if no candidate is usable."""
        rng = np.random.default_rng(self.random_state)
        grammar = Grammar.plain(sample.box, sample.varying, self.operators, repair=False)
        population = ExpressionPopulation(grammar, self.population_size, rng)
        screen = TermModel.of(Criterion(sample, fitness="training")).screen(sample.varying, rng)

        def log_errors() -> np.ndarray:
            with np.errstate(all="ignore"):
                errors = np.concatenate([(block - y) ** 2 @ sample.weights for block in population.values(sample.X)])
            # The kernels' own score says which candidates are constant or have a pole.
            usable = np.isfinite(population.score(screen))
            return np.log(np.where(usable, errors, np.inf) + TINY)

        for _ in range(self.generations - 1):
            population.breed(log_errors())
        for leader in leaders(log_errors(), len(population)):
            if population[leader].printable:
                return (population[leader],)
        return ()
