"""An evolutionary algorithm on the loop, alone or with a surrogate at hand."""

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Literal, get_args, get_origin

import numpy as np

import surrogates
from designs.problems.problem import Problem
from designs.search.study import Steps, Strategy, Study
from designs.strategies.algorithms import CMAES, Algorithm, GeneticAlgorithm, Population, Scorer, require
from designs.strategies.run import Run
from designs.strategies.training import Recent, Training

_FEWEST_SUCCESSES = 5


@dataclass(frozen=True, kw_only=True)
class Evolution(Strategy):
    """A Latin hypercube, then the algorithm with every individual evaluated. Subclasses replace `evolve`."""

    algorithm: Algorithm = field(default_factory=CMAES)

    def __post_init__(self) -> None:
        known = isinstance(self.algorithm, GeneticAlgorithm | CMAES)
        require(known, f"algorithm must be a GeneticAlgorithm or a CMAES, not {self.algorithm!r}")
        for setting in fields(self):
            name, value = setting.name, getattr(self, setting.name)
            if name == "share":
                require(0 < value <= 1, f"share must lie in (0, 1], not {value}")
            elif setting.type is int:
                require(value > 0 and isinstance(value, Integral), f"{name} must be a whole number above 0")
            elif setting.type is float:
                require(0 <= value < np.inf, f"{name} must be zero or more, not {value}")
            elif choices := get_origin(setting.type) is Literal and get_args(setting.type):
                require(value in choices, f"{name} is one of {', '.join(choices)}, not {value!r}")

    def minimum_budget(self, problem: Problem) -> int:
        """A first generation, and one evaluation more."""
        return (max(self.algorithm.size(len(problem.bounds)), _FEWEST_SUCCESSES) + 1) * problem.cost

    def run(self, study: Study) -> Steps:
        run = self.new_run(study)
        with study.stage("latin hypercube"):
            yield from self.sample(run)
        if len(run.succeeded) >= _FEWEST_SUCCESSES and study.remaining:
            yield from self.evolve(run, self.algorithm.start(run.rng, run.designs, run.scores))

    def new_run(self, study: Study) -> Run:
        return Run(study)

    def plan_size(self, run: Run) -> int:
        return max(self.algorithm.size(run.variables), min(2 * run.variables + 2, run.study.remaining // 3))

    def sample(self, run: Run) -> Steps:
        from designs.plans.latin import latin_hypercube

        if (missing := self.plan_size(run) - len(run.designs)) > 0:
            plan = latin_hypercube(missing, run.variables, run.rng)
            if run.problem.start is not None and not len(run.designs):
                plan[0] = run.to_unit(run.problem.start)
            yield from run.evaluate(plan)
        while len(run.succeeded) < _FEWEST_SUCCESSES:
            yield from run.evaluate(run.rng.random((run.study.batch_size, run.variables)))

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            yield from controlled_generation(run, population)


@dataclass(frozen=True, kw_only=True)
class Assisted(Evolution):
    """`surrogate` is any scikit-learn regressor, by default a radial basis. `training` picks its data."""

    surrogate: Any = None
    training: Training = field(default_factory=Recent)

    def default_surrogate(self) -> Any:
        return surrogates.RadialBasis()

    def regressor(self) -> Any:
        return self.default_surrogate() if self.surrogate is None else self.surrogate

    def minimum_budget(self, problem: Problem) -> int:
        usable = all(hasattr(self.regressor(), name) for name in ("fit", "predict", "get_params"))
        require(usable, f"surrogate must be a scikit-learn regressor, not {self.surrogate!r}")
        return super().minimum_budget(problem)

    def new_run(self, study: Study) -> Run:
        return Run(study, self.regressor(), self.training)


def controlled_generation(run: Run, population: Population) -> Steps:
    offspring = population.ask()
    population.tell(offspring, (yield from run.evaluate(offspring)))


def estimated_generation(population: Population, scorer: Scorer, offspring: np.ndarray | None = None) -> None:
    """A generation in which parents and offspring alike are scored by `scorer`."""
    offspring = population.ask() if offspring is None else offspring
    population.rescore(scorer)
    population.tell(offspring, scorer(offspring))
