"""An evolutionary algorithm on the loop, alone or with a surrogate at hand."""

from dataclasses import dataclass, field

import surrogates
from designs.problems.problem import Problem
from designs.problems.space import Array
from designs.search.models import Regressor
from designs.search.study import Steps, Strategy, Study
from designs.strategies.algorithms import CMAES, Algorithm, EvolvingPopulation, GeneticAlgorithm, Scorer
from designs.strategies.run import Run
from designs.strategies.settings import check_fields, require
from designs.strategies.training import Recent, Training

_FEWEST_SUCCESSES = 5


@dataclass(frozen=True, kw_only=True)
class Evolution(Strategy):
    """A Latin hypercube, then the algorithm with every individual evaluated. Subclasses replace `evolve`.

    Parameters
    ----------
    algorithm
        A `GeneticAlgorithm` or a `CMAES`.

    Raises
    ------
    ValueError
        If a setting is out of its range.
    """

    algorithm: Algorithm = field(default_factory=CMAES)

    def __post_init__(self) -> None:
        is_known = isinstance(self.algorithm, GeneticAlgorithm | CMAES)
        require(is_known, f"algorithm must be a GeneticAlgorithm or a CMAES, not {self.algorithm!r}")
        check_fields(self)

    def minimum_budget(self, problem: Problem) -> int:
        """A first generation, and one evaluation more."""
        return (max(self.algorithm.size(len(problem.space)), _FEWEST_SUCCESSES) + 1) * problem.cost

    def run(self, study: Study) -> Steps:
        """Sample, then evolve until the budget is spent."""
        run = self.new_run(study)
        yield from run.evidence.sample(self.plan_size(run), _FEWEST_SUCCESSES)
        if len(run.evidence.succeeded) >= _FEWEST_SUCCESSES and study.remaining:
            yield from self.evolve(run, self.first_population(run))

    def new_run(self, study: Study) -> Run:
        """The state of one run."""
        return Run(study)

    def plan_size(self, run: Run) -> int:
        """How many evaluations to start from: two a variable if a third of the budget allows, or a generation."""
        return max(self.algorithm.size(run.variables), min(2 * run.variables + 2, run.study.remaining // 3))

    def first_population(self, run: Run) -> EvolvingPopulation:
        """A population of the best designs so far."""
        return self.algorithm.start(run.rng, run.evidence.points, run.evidence.scores)

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Make generations until the budget ends the stage."""
        while True:
            yield from evaluated_generation(run, population, population.ask())


@dataclass(frozen=True, kw_only=True)
class Assisted(Evolution):
    """An `Evolution` with a surrogate.

    Parameters
    ----------
    surrogate
        Any scikit-learn regressor. By default it is a cubic radial basis.
    training
        Which evaluations it learns from: `Recent`, `ReplaceWorst` or `AlongSearch`.
    """

    surrogate: Regressor | None = None
    training: Training = field(default_factory=Recent)

    def __post_init__(self) -> None:
        super().__post_init__()
        is_regressor = isinstance(self.surrogate, Regressor | None) and not isinstance(self.surrogate, type)
        require(is_regressor, f"surrogate must be a scikit-learn regressor, not {self.surrogate!r}")
        is_training = isinstance(self.training, Training)
        require(is_training, f"training must be a Recent, a ReplaceWorst or an AlongSearch, not {self.training!r}")

    def default_surrogate(self) -> Regressor:
        """The regressor if the user gives none."""
        return surrogates.RadialBasis()

    def regressor(self) -> Regressor:
        """The regressor that the run will copy."""
        return self.default_surrogate() if self.surrogate is None else self.surrogate

    def new_run(self, study: Study) -> Run:
        """The state of one run, with its surrogate."""
        return Run(study, self.regressor(), self.training)


def evaluated_generation(run: Run, population: EvolvingPopulation, offspring: Array) -> Steps:
    """A generation whose offspring are all truly evaluated."""
    scores = yield from run.evaluate(offspring)
    population.tell(offspring, scores)


def estimated_generation(population: EvolvingPopulation, scorer: Scorer, offspring: Array | None = None) -> None:
    """A generation in which parents and offspring alike are scored by `scorer`."""
    if offspring is None:
        offspring = population.ask()
    population.rescore(scorer)
    population.tell(offspring, scorer(offspring))
