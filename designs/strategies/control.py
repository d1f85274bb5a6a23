"""Evolution control: which individuals get a true evaluation, and which only the surrogate's estimate.

After section 4.2 of Y. Jin, A comprehensive survey of fitness approximation in evolutionary computation,
Soft Computing 9 (2005).
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from designs.problems.space import Array
from designs.search.evidence import VALUE, VIOLATION
from designs.search.study import Steps
from designs.strategies.algorithms import EvolvingPopulation, order
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Run, Scoring
from designs.strategies.settings import require
from designs.strategies.training import ReplaceWorst, Training

_SHRINKAGE = 0.8
_GROWTH = 1.5
_SHARE_OF_GAIN_TO_GROW = 0.5
_SMALLEST_RADIUS = 1e-6
_LARGEST_RADIUS = 0.5


@dataclass(frozen=True, kw_only=True)
class NoControl(Assisted):
    """The budget goes on the plan. The search sees only the surrogate; the last evaluation tests its end.

    Parameters
    ----------
    generations
        How long to search the surrogate.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    generations: int = 100
    training: Training = field(default_factory=lambda: ReplaceWorst(2000))

    def plan_size(self, run: Run) -> int:
        """All evaluations but the last."""
        return len(run.evidence) + run.study.remaining - 1

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Leaves what the surrogate promised in ``details["predicted"]``."""
        for _ in range(self.generations):
            estimated_generation(population, run.model.score)
        run.study.details["predicted"] = float(population.scores[0, VALUE])
        yield from run.evaluate(population.members[:1])


@dataclass(frozen=True, kw_only=True)
class IndividualControl(Assisted):
    """Some individuals of each generation are evaluated, and the surrogate scores the rest.

    Parameters
    ----------
    choice
        The ``"best"`` by the surrogate, ``"random"`` ones, or the generation's ``"mean"`` alone.
    share
        The fraction of a generation that is evaluated, unless `choice` is ``"mean"``.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    choice: Literal["best", "random", "mean"] = "best"
    share: float = 0.25

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Evaluate the chosen offspring, then rank them all."""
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
    """Whole generations are evaluated, at a fixed interval.

    Parameters
    ----------
    period
        One generation in this many is evaluated.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    period: int = 3

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Each period ends with its evaluated generation."""
        while True:
            for _ in range(self.period - 1):
                estimated_generation(population, run.estimate)
            yield from _checked_generation(run, population)


@dataclass(frozen=True, kw_only=True)
class ConvergenceControl(Assisted):
    """A whole generation is evaluated whenever the search on the surrogate stalls.

    Parameters
    ----------
    patience
        So many generations in a row without a better score are a stall.
    most_generations
        The longest wait for one.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    patience: int = 2
    most_generations: int = 20

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Leaves the length of each wait in ``details["generations between controls"]``."""
        lengths = run.study.details["generations between controls"] = []
        while True:
            bests: list[tuple[float, ...]] = []
            while len(bests) < self.most_generations and not self._has_stalled(bests):
                estimated_generation(population, run.estimate)
                bests.append(tuple(population.scores[0]))
            lengths.append(len(bests))
            yield from _checked_generation(run, population)

    def _has_stalled(self, bests: list[tuple[float, ...]]) -> bool:
        return bool(bests) and min(bests) in bests[: -self.patience]


@dataclass(frozen=True, kw_only=True)
class AdaptiveControl(Assisted):
    """More generations are evaluated, the worse the surrogate proves.

    Its error is the share of pairs of individuals that it ranked wrongly; a half is no better than chance.

    Parameters
    ----------
    cycle
        Of each so many generations, between one and all are evaluated.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    cycle: int = 5

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Leaves each cycle's count in ``details["controlled generations"]``."""
        controlled = (self.cycle + 1) // 2
        counts = run.study.details["controlled generations"] = []
        while True:
            errors = []
            for _ in range(controlled):
                expected, scores = yield from _checked_generation(run, population)
                errors.append(_misranked(expected, scores))
            counts.append(controlled)
            for _ in range(self.cycle - controlled):
                estimated_generation(population, run.estimate)
            uselessness = min(2 * float(np.mean(errors)), 1)
            controlled = 1 + round((self.cycle - 1) * uselessness)


@dataclass(frozen=True, kw_only=True)
class TrustRegionControl(Assisted):
    """Evolves on the surrogate in a box about the best design, and evaluates the best of the result.

    The box grows when the predicted gain comes true, and shrinks when there is none.

    Parameters
    ----------
    radius
        The box's first half-width, as a fraction of each variable's range.
    generations
        How long to search the surrogate in each box.
    share
        The fraction of the last of those generations that is evaluated.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    radius: float = 0.2
    generations: int = 6
    share: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.radius > 0, "the trust region's radius cannot be zero")

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Leaves each box's half-width in ``details["trust radius"]``."""
        evidence = run.evidence
        radius = self.radius
        radii = run.study.details["trust radius"] = []
        while True:
            radii.append(radius)
            before = evidence.scores[evidence.best]
            points = self._search(run, radius)
            predicted_gain = max(before[VALUE] - run.model.score(points)[:, VALUE].min(), 0)
            scores = yield from run.evaluate(points)
            after = scores[order(scores)[0]]
            radius = _next_radius(radius, before, after, predicted_gain)
            if radius <= _SMALLEST_RADIUS:
                radius = self.radius

    def _search(self, run: Run, radius: float) -> Array:
        """The points to evaluate. The algorithm sees the box as its unit cube."""
        centre = run.evidence.best_point
        low = np.maximum(centre - radius, 0)
        span = np.minimum(centre + radius, 1) - low

        def score(members: Array) -> Array:
            return run.model.score(low + members * span)

        members = run.rng.random((self.algorithm.size(run.variables), run.variables))
        members[0] = (centre - low) / span
        population = self.algorithm.start(run.rng, members, score(members))
        for _ in range(self.generations):
            offspring = population.ask()
            scores = score(offspring)
            population.tell(offspring, scores)
        best = order(scores)[: run.share_of(len(offspring), self.share)]
        return low + offspring[best] * span


def _next_radius(radius: float, before: Array, after: Array, predicted_gain: float) -> float:
    if tuple(after) >= tuple(before):
        return radius * _SHRINKAGE
    gain = before[VALUE] - after[VALUE]
    if after[VIOLATION] < before[VIOLATION] or gain > _SHARE_OF_GAIN_TO_GROW * predicted_gain:
        return min(_GROWTH * radius, _LARGEST_RADIUS)
    return radius


def _checked_generation(run: Run, population: EvolvingPopulation) -> Scoring:
    """A controlled generation. Returns the scores that the surrogate expected, and the true ones."""
    offspring = population.ask()
    expected = run.estimate(offspring)
    scores = yield from run.evaluate(offspring)
    estimated_generation(population, run.estimate, offspring)
    return np.array([expected, scores])


def _misranked(expected: Array, scores: Array) -> float:
    """The share of pairs that the two sets of scores put in different orders."""
    first, second = np.triu_indices(len(scores), 1)
    expected_ranks = np.argsort(order(expected))
    ranks = np.argsort(order(scores))
    return float(np.mean((expected_ranks[first] < expected_ranks[second]) != (ranks[first] < ranks[second])))
