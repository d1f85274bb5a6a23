"""Evolution control: which individuals get a true evaluation, and which only the surrogate's estimate.

After section 4.2 of Y. Jin, A comprehensive survey of fitness approximation in evolutionary computation,
Soft Computing 9 (2005).
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from designs.problems.problem import Array
from designs.search.study import Steps
from designs.strategies.algorithms import Population, order, require
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Run, Scoring
from designs.strategies.training import ReplaceWorst, Training


@dataclass(frozen=True, kw_only=True)
class NoControl(Assisted):
    """The budget goes on the plan. The search sees only the surrogate; the last evaluation tests its end."""

    generations: int = 100
    training: Training = field(default_factory=lambda: ReplaceWorst(2000))

    def plan_size(self, run: Run) -> int:
        return len(run.designs) + run.study.remaining - 1

    def evolve(self, run: Run, population: Population) -> Steps:
        for _ in range(self.generations):
            estimated_generation(population, run.model.score)
        run.study.details["predicted"] = float(population.scores[0, 1])
        yield from run.evaluate(population.members[:1])


@dataclass(frozen=True, kw_only=True)
class IndividualControl(Assisted):
    """Each generation evaluates its best `share` by the surrogate, a random `share`, or its mean alone."""

    choice: Literal["best", "random", "mean"] = "best"
    share: float = 0.25

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            offspring = population.ask()
            yield from run.evaluate(self._controlled(run, offspring))
            estimated_generation(population, run.estimate, offspring)

    def _controlled(self, run: Run, offspring: Array) -> Array:
        if self.choice == "mean":
            return offspring.mean(axis=0, keepdims=True)
        ranking = order(run.estimate(offspring)) if self.choice == "best" else run.rng.permutation(len(offspring))
        return offspring[ranking[: run.share_of(len(offspring), self.share)]]


@dataclass(frozen=True, kw_only=True)
class GenerationControl(Assisted):
    """One generation in every `period` is evaluated, whole."""

    period: int = 3

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            for _ in range(self.period - 1):
                estimated_generation(population, run.estimate)
            yield from _checked_generation(run, population)


@dataclass(frozen=True, kw_only=True)
class ConvergenceControl(Assisted):
    """A generation is evaluated when `patience` in a row have not improved on the surrogate's best."""

    patience: int = 2
    most_generations: int = 20

    def evolve(self, run: Run, population: Population) -> Steps:
        lengths = run.study.details["generations between controls"] = []
        while True:
            bests: list[tuple[float, ...]] = []
            while len(bests) < self.most_generations and min(bests, default=0) not in bests[: -self.patience]:
                estimated_generation(population, run.estimate)
                bests.append(tuple(population.scores[0]))
            lengths.append(len(bests))
            yield from _checked_generation(run, population)


@dataclass(frozen=True, kw_only=True)
class AdaptiveControl(Assisted):
    """Of each `cycle` of generations, between one and all are evaluated, in step with the surrogate's error.

    The error is the share of pairs of individuals that it ranked wrongly; a half is no better than chance.
    """

    cycle: int = 5

    def evolve(self, run: Run, population: Population) -> Steps:
        controlled = (self.cycle + 1) // 2
        counts = run.study.details["controlled generations"] = []
        while True:
            errors = []
            for _ in range(controlled):
                errors.append(_misranked(*(yield from _checked_generation(run, population))))
            counts.append(controlled)
            for _ in range(self.cycle - controlled):
                estimated_generation(population, run.estimate)
            controlled = 1 + round((self.cycle - 1) * min(2 * float(np.mean(errors)), 1))


@dataclass(frozen=True, kw_only=True)
class TrustRegionControl(Assisted):
    """Evolves on the surrogate in a box about the best design, and evaluates the best `share` of the result.

    The box starts at ±`radius` of each range. It grows after the predicted gain, and shrinks after none.
    """

    radius: float = 0.2
    generations: int = 6
    share: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.radius > 0, "the trust region's radius cannot be zero")

    def evolve(self, run: Run, population: Population) -> Steps:
        radius = self.radius
        radii = run.study.details["trust radius"] = []
        while True:
            radii.append(radius)
            centre, before = run.designs[run.best], run.scores[run.best]
            designs = self._search(run, np.maximum(centre - radius, 0), np.minimum(centre + radius, 1))
            predicted_gain = max(before[1] - run.model.score(designs)[:, 1].min(), 0)
            scores = yield from run.evaluate(designs)
            after = scores[order(scores)[0]]
            if tuple(after) >= tuple(before):
                radius *= 0.8
            elif after[0] < before[0] or before[1] - after[1] > 0.5 * predicted_gain:
                radius = min(1.5 * radius, 0.5)
            radius = radius if radius > 1e-6 else self.radius

    def _search(self, run: Run, low: Array, high: Array) -> Array:
        def score(designs: Array) -> Array:
            return run.model.score(low + designs * (high - low))

        members = run.rng.random((self.algorithm.size(run.variables), run.variables))
        members[0] = (run.designs[run.best] - low) / (high - low)
        population = self.algorithm.start(run.rng, members, score(members))
        for _ in range(self.generations):
            offspring = population.ask()
            population.tell(offspring, scores := score(offspring))
        return low + offspring[order(scores)[: run.share_of(len(offspring), self.share)]] * (high - low)


def _checked_generation(run: Run, population: Population) -> Scoring:
    """A controlled generation. Returns the scores that the surrogate expected, and the true ones."""
    offspring = population.ask()
    expected = run.estimate(offspring)
    scores = yield from run.evaluate(offspring)
    estimated_generation(population, run.estimate, offspring)
    return np.array([expected, scores])


def _misranked(expected: Array, scores: Array) -> float:
    first, second = np.triu_indices(len(scores), 1)
    expected_ranks, ranks = np.argsort(order(expected)), np.argsort(order(scores))
    return float(np.mean((expected_ranks[first] < expected_ranks[second]) != (ranks[first] < ranks[second])))
