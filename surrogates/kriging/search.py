"""The search for the variables and the response transform on which kriging is likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogates.evolution.grammar import Grammar
from surrogates.evolution.population import ExpressionPopulation, leaders
from surrogates.formulas.expression import Expression
from surrogates.kriging.data import spread_rows
from surrogates.kriging.likelihood import tune
from surrogates.kriging.response import ResponseTransform
from surrogates.kriging.screen import VariableScreen
from surrogates.kriging.warping import Warping
from surrogates.kriging.warping_tuning import tuned

_SEARCH_ROWS = 250
_ROUND_RESPONSE_POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
# Round powers of an input, each with the operator that allows it.
_ROUND_INPUT_POWERS = {-2.0: "/", -1.0: "/", -0.5: "sqrt", 0.5: "sqrt", 2.0: "*", 3.0: "*"}
_SHORTLIST = 2  # How many screened candidates are tuned and scored exactly.
# Gains in log likelihood.
_CLEAR_GAIN = 10
_LEAST_PROMISE = 0.01


@dataclass(frozen=True)
class WarpingSearch:
    """Starts from power laws, then evolves each variable in turn against the others as they stand."""

    kernels: Sequence[str]
    free_power: bool  # Whether the response's power is sought too.
    operators: Sequence[str]
    interactions: bool
    population_size: int
    generations: int
    sweeps: int
    rng: np.random.Generator

    def run(self, plain: Warping, y: np.ndarray) -> Warping:
        """The best warping found from plain kriging of `y`. Of many rows, it is sought on a part."""
        if len(y) <= _SEARCH_ROWS:
            return self._search(plain)
        task = plain.task
        # The extreme rows come along, so that whatever varies in all the rows varies in these.
        table = np.c_[task.X, y]
        rows = np.union1d(spread_rows(len(y), _SEARCH_ROWS), [table.argmin(axis=0), table.argmax(axis=0)])
        part = replace(task, X=task.X[rows], response=ResponseTransform.of(y[rows]), weights=task.weights[rows])
        found = self._search(tuned(replace(plain, task=part), steps=40))
        found = replace(found, task=task)
        return replace(found, hyperparameters=tune(found.hyperparameters, found.data().thinned()))

    def _search(self, plain: Warping) -> Warping:
        best = self._power_laws(plain)
        # Power laws that gain little may only mimic something else, and would then stand in its way.
        starts = [best, plain] if 0 < plain.score - best.score < _CLEAR_GAIN else [best]
        for _ in range(self.sweeps):
            found = _best_of(best, *map(self._sweep, starts))
            if found is best:
                break
            best = _best_of(*(tuned(found.with_kernel(kernel), steps=40) for kernel in self.kernels))
            starts = [best]
        return best

    def _power_laws(self, plain: Warping) -> Warping:
        """The best of plain kriging, a power of the response, and powers of the inputs too."""
        best = plain
        if self.free_power:
            transformed = tuned(replace(plain, free_power=True), steps=60)
            best = _best_of(best, _with_round_response(transformed))
        if "pow" in self.operators:
            # Powers often pay only when all are right, so they start together and are pruned afterwards.
            powers = tuple(variable.power(1.0, free=True) for variable in plain.variables)
            laws = replace(best, variables=powers, free_power=self.free_power)
            for _ in range(2):  # The second run measures its strides where the first has ended.
                laws = tuned(laws, steps=60)
            best = _best_of(best, self._pruned(laws))
        return best

    def _pruned(self, warping: Warping) -> Warping:
        """Trade each tuned power for a round one, or for none, where the data allow it."""
        warping = _with_round_response(warping)
        least_important_first = np.argsort(warping.hyperparameters.log_theta)
        for index in least_important_first:
            choices = self._round_powers(warping.task.bare[index])
            trial = _best_of(*(warping.with_variable(index, choice) for choice in choices))
            warping = trial if trial.score < warping.score else _best_of(warping, tuned(trial, steps=15))
        return _with_round_response(tuned(warping, steps=40))

    def _round_powers(self, bare: Expression) -> list[Expression]:
        """An input, and those of its round powers and its logarithm that the operators allow."""
        choices = [bare]
        choices += [bare.power(power) for power, needs in _ROUND_INPUT_POWERS.items() if needs in self.operators]
        if "log" in self.operators:
            choices.append(bare.apply("log"))
        return choices

    def _sweep(self, warping: Warping) -> Warping:
        most_important_first = np.argsort(-warping.hyperparameters.log_theta)
        for index in most_important_first:
            warping = self._evolve(warping, index)
        return warping

    def _evolve(self, warping: Warping, index: int) -> Warping:
        """Breed expressions to replace one variable or to be added to it, and keep one if it helps."""
        population = self._first_population(warping, index)
        screen = VariableScreen(warping, index, may_add="+" in self.operators)
        for _ in range(self.generations - 1):
            population.breed(screen.changes(list(population)).best)
        changes = screen.changes(list(population))
        trials = []
        for leader in leaders(changes.best, _SHORTLIST):
            if changes.best[leader] >= -_LEAST_PROMISE:
                continue
            variable = population[leader]
            if changes.if_added[leader] < changes.if_replacing[leader]:
                variable = screen.with_added(variable)
            trials.append(tuned(warping.with_variable(index, variable), steps=25))
        return _best_of(warping, *trials)

    def _first_population(self, warping: Warping, index: int) -> ExpressionPopulation:
        own = warping.task.bare[index]
        inputs = list(own.inputs)
        seeds = self._round_powers(own)
        if self.interactions:
            others = [bare.inputs[0] for bare in warping.task.bare if bare is not own]
            # The variable's own input is drawn as often as all the others together.
            inputs = inputs * max(len(others), 1) + others
            seeds += warping.variables
        grammar = Grammar.over(warping.task.bounds, inputs, self.operators)
        return ExpressionPopulation(grammar, self.population_size, self.rng, seeds)


def _best_of(*warpings: Warping) -> Warping:
    return min(warpings, key=lambda warping: warping.score)


def _with_round_response(warping: Warping) -> Warping:
    """With the nearest round power of the response, if the data allow it."""
    if not warping.free_power:
        return warping
    choices = _ROUND_RESPONSE_POWERS if warping.task.response.one_sign else (0.0,)
    nearest = min(choices, key=lambda power: abs(power - warping.power))
    return _best_of(warping, tuned(warping.with_fixed_power(nearest), steps=25))
