"""Populations that evolve side by side on models of different fidelity, and trade their best."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from designs.problems.problem import Array
from designs.search.study import Steps
from designs.strategies.algorithms import Algorithm, GeneticAlgorithm, Population, require
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Run

_MOST_GENERATIONS = 5


@dataclass(frozen=True, kw_only=True)
class Islands(Assisted):
    """One island for each of the problem's fidelities; if it has no cheaper one, the surrogate is that.

    For each generation on the full model, a cheaper island has as many as cost the same, up to five. Its
    best `migrants` then move to the next finer island; with two-way migration, the finer one's move back
    too. A migrant is scored afresh where it arrives.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    migration: Literal["one-way", "two-way"] = "two-way"
    migrants: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.migrants < self.algorithm.size(1), "there must be fewer migrants than members")

    def evolve(self, run: Run, population: Population) -> Steps:
        islands, members = [], population.members
        for level in run.problem.fidelities:
            settlers = self.algorithm.start(run.rng, members, (yield from run.evaluate(members, level.name)))
            islands.append(_Island(settlers, level.name, min(int(1 / level.cost), _MOST_GENERATIONS)))
        if not islands:
            settlers = self.algorithm.start(run.rng, members, population.scores)
            islands.append(_Island(settlers, None, _MOST_GENERATIONS, on_surrogate=True))
        islands.append(_Island(population, None, 1))
        while True:
            for index, island in enumerate(islands):
                coarser = islands[max(index - 1, 0) : index]
                finer = islands[index + 1 : index + 2] if self.migration == "two-way" else []
                arrivals = [best for other in coarser + finer for best in other.population.members[: self.migrants]]
                yield from island.evolve(run, arrivals)


@dataclass
class _Island:
    population: Population
    fidelity: str | None
    generations: int
    on_surrogate: bool = False
    seen: set[bytes] = field(default_factory=set)

    def evolve(self, run: Run, arrivals: list[Array]) -> Steps:
        for _ in range(self.generations):
            self.seen.update(member.tobytes() for member in self.population.members)
            offspring = self.population.ask()
            newcomers = {key: design for design in arrivals if (key := design.tobytes()) not in self.seen}
            self.seen.update(newcomers)
            offspring = np.vstack([*newcomers.values(), offspring])[: len(offspring)]
            if self.on_surrogate:
                estimated_generation(self.population, run.estimate, offspring)
            else:
                self.population.tell(offspring, (yield from run.evaluate(offspring, self.fidelity)))
