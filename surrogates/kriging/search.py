"""The search for the variables and the response transform on which kriging is likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogates.evolution.population import Grammar, Population, leaders
from surrogates.formulas.expression import Expression
from surrogates.kriging.likelihood import condition
from surrogates.kriging.warping import Warping, spread_of

_ROUND_POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
_SHORTLIST = 2
_CLEAR_GAIN = 10
# The screen holds everything else still, so it sees only a small part of what an added term can gain.
_OPTIMISM = 6


@dataclass(frozen=True)
class Effort:
    operators: Sequence[str]
    interactions: bool
    population_size: int
    generations: int
    sweeps: int


def best_of(*warpings: Warping) -> Warping:
    return min(warpings, key=lambda warping: warping.score)


def search(
    plain: Warping, kernels: Sequence[str], effort: Effort, free_power: bool, rng: np.random.Generator
) -> Warping:
    """Start from power laws, then evolve each variable in turn against the others as they stand."""
    best = plain
    if free_power:
        best = best_of(best, _round_power(replace(plain, free_power=True).tuned(60)))
    if "pow" in effort.operators:
        # Powers often pay only when all are right, so they start together and are pruned afterwards.
        powers = tuple(variable.power(1.0, free=True) for variable in plain.variables)
        laws = replace(best, variables=powers, free_power=free_power).tuned(60).tuned(60)
        best = best_of(best, _pruned(laws, effort.operators))
    # Power laws that gain little may only mimic something else, and would then stand in its way.
    starts = [best, plain] if 0 < plain.score - best.score < _CLEAR_GAIN else [best]
    for _ in range(effort.sweeps):
        found = best_of(best, *(_sweep(start, effort, rng) for start in starts))
        if found is best:
            break
        best = best_of(*(found.changed(settings=replace(found.settings, kernel=k)).tuned(40) for k in kernels))
        starts = [best]
    return best


def _sweep(warping: Warping, effort: Effort, rng: np.random.Generator) -> Warping:
    for index in np.argsort(-warping.settings.log_theta):
        warping = _evolve(warping, index, effort, rng)
    return warping


def _round_power(warping: Warping) -> Warping:
    """The nearest round power of the response, if the data allow it."""
    if not warping.free_power:
        return warping
    response = warping.task.response
    power = min(_ROUND_POWERS if response.one_sign else [0.0], key=lambda p: abs(p - warping.power))
    return best_of(warping, warping.changed(power=power, free_power=False).tuned(25))


def _pruned(warping: Warping, operators: Sequence[str]) -> Warping:
    """Trade each tuned power for a round one, or for none, where the data allow it."""
    warping = _round_power(warping)
    for index in np.argsort(warping.settings.log_theta):
        choices = _round_powers(warping.task.bare[index], operators)
        trials = [warping.with_variable(index, choice) for choice in choices]
        trial = best_of(*trials)
        warping = trial if trial.score < warping.score else best_of(warping, trial.tuned(15))
    return _round_power(warping.tuned(40))


def _round_powers(bare: Expression, operators: Sequence[str]) -> list[Expression]:
    needs = {-2.0: "/", -1.0: "/", -0.5: "sqrt", 0.5: "sqrt", 2.0: "*", 3.0: "*"}
    powers = [bare.power(p) for p, operator in needs.items() if operator in operators]
    return [bare, *powers, *([bare.apply("log")] if "log" in operators else [])]


def _evolve(warping: Warping, index: int, effort: Effort, rng: np.random.Generator) -> Warping:
    task, bare = warping.task, warping.task.bare
    own = bare[index].inputs
    others = [v.inputs[0] for v in bare if v is not bare[index]] if effort.interactions else []
    grammar = Grammar.over(task.bounds, [*own] * max(len(others), 1) + others, effort.operators)
    seeds = [*_round_powers(bare[index], effort.operators), *(v for v in warping.variables if effort.interactions)]
    population = Population(grammar, effort.population_size, rng, seeds)
    screen = _Screen(warping, index, "+" in effort.operators)
    for _ in range(effort.generations - 1):
        population.breed(screen.scores([population[i] for i in range(len(population))]).min(axis=0))
    candidates = [population[i] for i in range(len(population))]
    scores = screen.scores(candidates)
    trials = []
    for i in leaders(scores.min(axis=0), _SHORTLIST):
        if scores[:, i].min() < -0.01:
            variable = screen.corrected(candidates[i]) if scores[:, i].argmin() else candidates[i]
            trials.append(warping.with_variable(index, variable).tuned(25))
    return best_of(warping, *trials)


class _Screen:
    """A quadratic model of the likelihood in one variable's values, from Fisher's information.

    It scores a candidate in O(n²), where a refit takes many steps of O(n³).
    """

    def __init__(self, warping: Warping, index: int, may_add: bool) -> None:
        self.task, self.variable, self.may_add = warping.task, warping.variables[index], may_add
        data = warping.data()
        process = condition(warping.settings, data)[1]
        length = np.exp(warping.settings.log_theta[index] / 2)
        self.u = data.U[:, index]
        gradient = length * process.gradients()[0][:, index]
        information = length**2 * process.information(index)
        # The length scale will be tuned again, so a change along the variable itself is free.
        along = information @ self.u
        curvature = max(along @ self.u, 1e-12)
        self.gradient = gradient - along * (gradient @ self.u) / curvature
        self.information = information - np.outer(along, along) / curvature

    def scores(self, candidates: list[Expression]) -> np.ndarray:
        """The change in score expected if a candidate replaces the variable, and if it is added to it."""
        X, price = self.task.X, self.task.price
        values = np.column_stack([c(X) if c.is_finite(self.task.bounds) else np.zeros(len(X)) for c in candidates])
        usable = np.ptp(values, axis=0) > 1e-5 * abs(values).max(axis=0)
        U = (values - values.mean(axis=0)) / np.where(usable, spread_of(values), 1)
        U *= np.where(self.u @ U < 0, -1, 1)
        step, slope, curvature = self._best_step(U)
        prices = np.array([price(candidate) for candidate in candidates])
        replaced = slope + curvature / 2 + prices - price(self.variable)
        # A sum pays for its weight and three nodes, and for the candidate's first node too.
        added = _OPTIMISM * step * (slope + step * curvature / 2) + prices + self.task.constant_price + 4
        return np.where([usable, usable & self.may_add], [replaced, added], np.inf)

    def corrected(self, candidate: Expression) -> Expression:
        values = candidate(self.task.X)
        step = self._best_step((values - values.mean())[:, None] / spread_of(values))[0].item()
        weight = step * self.variable(self.task.X).std() / values.std()
        return self.variable.join("+", candidate.join("*", Expression.constant(weight, free=True)))

    def _best_step(self, U: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slope, curvature = self.gradient @ U, np.maximum((U * (self.information @ U)).sum(axis=0), 1e-9)
        return np.clip(-slope / curvature, -0.7, 0.7), slope, curvature
