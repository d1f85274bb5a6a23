"""How the search on fresh builds shares out its evaluations."""

from dataclasses import dataclass
from typing import Self

from designs.problems.robust import RobustProblem
from designs.search.default.built.margins import BUILDS_FOR_SLOPES
from designs.search.default.built.samples import has_free_limits

_FINALISTS = 4

_SURVEY_SHARE = 0.08
_REFINING_SHARE = 0.12
_STEPS_A_VARIABLE = 10
_SPARE_STEPS = 150
_FEWEST_DESCENTS = 10


def _share(total: int, share: float, least: int, most: int) -> int:
    return min(max(int(share * total), least), most)


def survey_size(budget: int, variables: int) -> int:
    """How many designs the Latin hypercube of a study with this whole `budget` has."""
    return _share(budget, _SURVEY_SHARE, 100, min(200 + 150 * variables, 6000))


@dataclass(frozen=True)
class BuildBudget:
    """Numbers of evaluations.

    Attributes
    ----------
    on_builds, as_drawn
        For one descent of each kind, with its jury.
    jury, final_jury
        The builds that judge a descent, and a finalist.
    refining
        For the last, long descents together.
    audition
        For one finalist, with its jury.
    settling, answer
        For the winner's margins, and for one measurement of it.
    proof
        For all that, and for a second measurement if there are constraints.
    """

    on_builds: int
    as_drawn: int
    jury: int
    final_jury: int
    refining: int
    audition: int
    settling: int
    answer: int
    proof: int

    @classmethod
    def of(cls, problem: RobustProblem, total: int) -> Self:
        """For a search of `total` evaluations."""
        variables = len(problem.space)
        is_exact = problem.imperfections.is_exact
        jury = 1 if is_exact else _share(total, 0.002, 8, 32)
        final_jury = 1 if is_exact else _share(total, 0.005, 16, 400)
        answer = 1 if is_exact else _share(total, 0.015, 40, 1000)

        audition = final_jury
        settling = 0
        proof = answer
        is_free = is_exact or has_free_limits(problem)
        if problem.constraints:
            audition += 3 * BUILDS_FOR_SLOPES + (0 if is_free else final_jury)
            settling = 4 * BUILDS_FOR_SLOPES + (0 if is_free else _share(total, 0.05, 100, 1500))
            proof += settling + BUILDS_FOR_SLOPES + answer

        on_builds = min(_SPARE_STEPS + _STEPS_A_VARIABLE * variables, total // _FEWEST_DESCENTS) + jury
        as_drawn = min(3 * variables + 42, total // 20) + (jury if is_free else 3 * jury)
        refining = int(_REFINING_SHARE * total)
        return cls(on_builds, as_drawn, jury, final_jury, refining, audition, settling, answer, proof)

    @property
    def ending(self) -> int:
        """What the choice and the proof may take."""
        return _FINALISTS * self.audition + self.proof
