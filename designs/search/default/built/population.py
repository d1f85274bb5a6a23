"""The ends of the descents so far, and new starts bred from the best."""

from collections.abc import Sequence

import numpy as np

from designs.problems.problem import Problem
from designs.problems.space import Array
from designs.search.default.breeding import StartBreeder, distinct
from designs.search.default.built.survey import FormulaStarts
from designs.search.outcomes import Outcome

_SHARE_REDRAWN = 0.5
_VARIABLES_REDRAWN = 4
_LEADERS_COUNTED = 3
_LEAST_SHARE_AS_DRAWN = 0.05
_MOST_SHARE_AS_DRAWN = 0.9
_FAVOUR_AS_DRAWN = 1.5  # Those descents are the shorter kind.


class DescentEnds:
    """A population of designs, each found by a descent on builds or by one as drawn."""

    def __init__(
        self, problem: Problem, earlier: Sequence[Outcome], starts: FormulaStarts, rng: np.random.Generator
    ) -> None:
        self._space = problem.space
        self._ends = list(earlier)
        self._found_as_drawn: set[Outcome] = set()
        self._starts = starts
        self._breeder = StartBreeder(problem, rng)
        self._rng = rng

    def add(self, end: Outcome, is_as_drawn: bool) -> None:
        """Take in the end of one descent."""
        self._ends.append(end)
        if is_as_drawn:
            self._found_as_drawn.add(end)

    def leaders(self, niche: float) -> list[Outcome]:
        """The best few, leaving out any within `niche` of a better one."""
        return distinct(self._ends, self._space, niche)

    def share_as_drawn(self, leaders: Sequence[Outcome]) -> float:
        """How many of the next descents should be as drawn. The kind that found the leaders gets the most."""
        found = sum(leader in self._found_as_drawn for leader in leaders[:_LEADERS_COUNTED])
        share = _FAVOUR_AS_DRAWN * found / max(min(len(leaders), _LEADERS_COUNTED), 1)
        return min(max(share, _LEAST_SHARE_AS_DRAWN), _MOST_SHARE_AS_DRAWN)

    def child_as_drawn(self, parents: Sequence[Outcome]) -> Array:
        """A start as the gradient search breeds them."""
        return self._space.from_unit(self._breeder.child(self._points(parents)))

    def child_on_builds(self, parents: Sequence[Outcome]) -> Array:
        """One parent with a patch of another, and perhaps a small patch drawn afresh from the formula."""
        fresh = self._starts.draw(self._rng)
        if len(parents) < 2 or len(fresh) < 2:
            return self._space.from_unit(fresh)
        couple: Array = self._rng.choice(self._points(parents), 2, replace=False)
        mother, father = couple
        child: Array = np.where(self._breeder.patch(), father, mother)
        if self._rng.random() < _SHARE_REDRAWN:
            child = np.where(self._breeder.patch(_VARIABLES_REDRAWN), fresh, child)
        return self._space.from_unit(child)

    def _points(self, outcomes: Sequence[Outcome]) -> Array:
        return self._space.to_unit(np.reshape([outcome.x for outcome in outcomes], (-1, len(self._space))))
