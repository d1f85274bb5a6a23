"""A global search on gradients: many local searches, with recombination and perturbation between them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from designs.plans.latin import latin_hypercube
from designs.problems.problem import Array, Problem
from designs.search.descent import Descent
from designs.search.evidence import Cube, given_design
from designs.search.local import LocalObjective, LocalSearch
from designs.search.outcomes import Outcome
from designs.search.study import Request, Steps, Strategy, Study

POPULATION = 12
_BOOM_BUDGET, _BOOM_VARIABLES = 50_000, 36
_EXPLORING_SHARE, _POLISHING_SHARE = 0.15, 0.02
_NICHE = 0.08  # Designs nearer than this (root mean square, in the unit cube) count as one, at first.
_JITTER = 0.1


@dataclass(frozen=True)
class GradientSearch(Strategy):
    """Keeps the best distinct local optima, and searches again from splices and perturbations of them."""

    def default_budget(self, problem: Problem) -> int:
        if not problem.vectorised:
            return super().default_budget(problem)
        effort = problem.effort or len(problem.bounds) / _BOOM_VARIABLES
        worthwhile = 1500 * len(problem.bounds)
        return max(int(min(_BOOM_BUDGET / max(effort, 1), worthwhile)) * min(problem.cost, 4), 500 * problem.cost)

    def minimum_budget(self, problem: Problem) -> int:
        if not problem.has_gradient:
            raise ValueError("method 'gradient' needs a gradient: give one, or use method 'surrogate'")
        return 10 * problem.cost

    def run(self, study: Study) -> Steps:
        problem, rng, total = study.problem, study.rng, study.remaining
        cube, size = Cube(problem.bounds), len(problem.bounds)
        allowance = max(min(3 * size + 42, total // 6), 5)
        short = max(2 * allowance // 5, 4)
        reserve = max(int(_POLISHING_SHARE * total), allowance)
        breeder = _Breeder(problem, rng)

        with study.stage("gradient"):
            count = max(int(_EXPLORING_SHARE * total) // short, 2)
            known = _distinct(study.outcomes(), cube, _NICHE)[: (count + 1) // 2]
            seeds = [outcome.x for outcome in known] or given_design(study)
            starts = np.vstack([*seeds, cube.raw(latin_hypercube(count, size, seed=rng))])[:count]
            population = [*known, *(yield from _search(study, starts, short))]

            while (left := study.remaining - reserve) >= short:
                population = _distinct(population, cube, _NICHE * left / total)
                parents = cube.unit(np.reshape([outcome.x for outcome in population], (-1, size)))
                count = max(min(POPULATION, left // (2 * allowance)), 2, min(study.batch_size, left // short))
                children = [breeder.child(parents) for _ in range(count)]
                population += yield from _search(study, cube.raw(np.array(children)), min(allowance, left // count))

            # A fresh Hessian often gets further, so polish until that stops helping.
            best = min(population, key=lambda outcome: outcome.rank)
            while study.remaining > 1:
                [polished] = yield from _search(study, best.x[None], study.remaining)
                if polished.rank >= best.rank:
                    break
                best = polished


def _search(study: Study, starts: Array, allowance: int) -> Request:
    return study.search([LocalSearch(start, allowance, _descend) for start in starts])


def _descend(objective: LocalObjective, start: Array) -> Array:
    def value_and_gradient(x: Array) -> tuple[float, Array]:
        objective.incumbent = descent.best  # Where the search ends if this evaluation fails.
        return objective.value_and_gradient(x)

    descent = Descent(value_and_gradient, start, objective.bounds, objective.constraints)
    return descent.run(objective.remaining)


def _distinct(outcomes: Iterable[Outcome], cube: Cube, niche: float) -> list[Outcome]:
    """The best few, leaving out failures and any that are near a better one."""
    kept: list[Outcome] = []
    for outcome in sorted(outcomes, key=lambda outcome: outcome.rank):
        if outcome.error or len(kept) == POPULATION:
            break
        if all(np.mean(((outcome.x - other.x) / cube.span) ** 2) > niche**2 for other in kept):
            kept.append(outcome)
    return kept


class _Breeder:
    """Makes starts in the unit cube. Variables are neighbours if they share a group, or else adjoin."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._rng, self._size = rng, len(problem.bounds)
        groups = problem.groups or [[i, min(i + 1, self._size - 1)] for i in range(self._size)]
        pairs = [(self._size + g, variable) for g, group in enumerate(groups) for variable in group]
        self._links = csr_array(
            (np.ones(len(pairs)), np.array(pairs, np.int32).T), shape=(self._size + len(groups),) * 2
        )

    def child(self, parents: Array) -> Array:
        rng, size = self._rng, self._size
        if len(parents) < 2:
            return rng.random(size)
        mother, father = rng.choice(parents, 2, replace=False)
        kind = rng.random()
        if kind < 0.55 and size > 1:
            patch = self._patch()
            mother[patch] = father[patch]
            return mother
        if kind < 0.85:
            return np.clip(mother + _JITTER * rng.normal(size=size), 0, 1)
        return np.where(rng.permutation(size) < min(4, (size + 1) // 2), rng.random(size), mother)

    def _patch(self) -> NDArray[np.bool_]:
        """A mask of up to about half the variables, connected through their groups."""
        least = self._rng.integers(1, self._size // 2 + 1)
        source = self._rng.integers(self._size, self._links.shape[0])
        steps = dijkstra(self._links, directed=False, indices=source)[: self._size]
        patch = steps <= np.sort(steps)[least - 1]
        return self._rng.permutation(self._size) < least if patch.all() else patch
