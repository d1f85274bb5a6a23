"""Populations that evolve side by side on models of different fidelity, and trade their best."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from designs.problems.space import Array
from designs.search.outcomes import Outcomes
from designs.search.study import Steps, Task
from designs.strategies.algorithms import Algorithm, EvolvingPopulation, GeneticAlgorithm
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Run
from designs.strategies.settings import require

_MOST_GENERATIONS = 5


@dataclass
class _Island:
    population: EvolvingPopulation
    generations: int  # In each turn.
    fidelity: str | None = None
    on_surrogate: bool = False
    seen: set[bytes] = field(default_factory=set)

    def take_turn(self, run: Run, arrivals: list[Array]) -> Steps:
        for _ in range(self.generations):
            offspring = self.population.ask()
            offspring = np.vstack([*self._newcomers(arrivals), offspring])[: len(offspring)]
            if self.on_surrogate:
                estimated_generation(self.population, run.estimate, offspring)
            else:
                scores = yield from run.evaluate(offspring, self.fidelity)
                self.population.tell(offspring, scores)

    def _newcomers(self, arrivals: list[Array]) -> list[Array]:
        """Those that have never lived here."""
        self.seen.update(member.tobytes() for member in self.population.members)
        newcomers = []
        for point in arrivals:
            if point.tobytes() not in self.seen:
                self.seen.add(point.tobytes())
                newcomers.append(point)
        return newcomers


@dataclass(frozen=True, kw_only=True)
class Islands(Assisted):
    """One island for each of the problem's fidelities; if it has no cheaper one, the surrogate is that.

    For each generation on the full model, a cheaper island has as many as cost the same, up to five.

    Parameters
    ----------
    migration
        With ``"one-way"``, an island's best move to the next finer one. With ``"two-way"``, also to the next
        coarser. A migrant is scored afresh where it arrives.
    migrants
        How many move each time.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    migration: Literal["one-way", "two-way"] = "two-way"
    migrants: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.migrants < self.algorithm.size(1), "there must be fewer migrants than members")

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """The islands take turns, from the coarsest to the full model."""
        islands = yield from self._cheaper_islands(run, population)
        islands.append(_Island(population, generations=1))
        while True:
            for index, island in enumerate(islands):
                origins = [islands[index - 1]] if index else []
                if self.migration == "two-way":
                    origins += islands[index + 1 : index + 2]
                arrivals = [best for origin in origins for best in origin.population.members[: self.migrants]]
                yield from island.take_turn(run, arrivals)

    def _cheaper_islands(
        self, run: Run, population: EvolvingPopulation
    ) -> Generator[Sequence[Task], Outcomes, list[_Island]]:
        """Coarsest first, each settled by the members of `population`."""
        members = population.members
        fidelities = run.study.problem.fidelities
        if not fidelities:
            settlers = self.algorithm.start(run.rng, members, population.scores)
            return [_Island(settlers, _MOST_GENERATIONS, on_surrogate=True)]
        islands = []
        for level in fidelities:
            scores = yield from run.evaluate(members, level.name)
            settlers = self.algorithm.start(run.rng, members, scores)
            islands.append(_Island(settlers, min(int(1 / level.cost), _MOST_GENERATIONS), level.name))
        return islands
