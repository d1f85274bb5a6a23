"""The stages of the search on fresh builds."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from designs.problems.problem import Problem
from designs.problems.robust import RobustProblem
from designs.problems.space import Array
from designs.search.default.breeding import StartBreeder, distinct
from designs.search.default.built.budget import FINALISTS, BuildBudget, survey_size
from designs.search.default.built.errands import Audition, BuildErrand, DescentAsDrawn, DescentOnBuilds, Proof
from designs.search.default.built.samples import ESTIMATE, Jury
from designs.search.default.built.stochastic import Schedule
from designs.search.default.built.survey import FormulaStarts, survey
from designs.search.default.gradient import GradientSearch
from designs.search.evidence import given_design
from designs.search.outcomes import Outcome, Outcomes
from designs.search.study import Request, Steps, Strategy, Study, Task

FEWEST_BUILDS = 1000
_FEWEST_TO_GO_ON = 600

_BOOM_BUDGET = 120_000
_BOOM_VARIABLES = 36
_FEWEST_BY_DEFAULT = 4000

_FROM_A_NEW_START = Schedule(first_blur=0.16, last_blur=0.03, first_rate=0.08, last_rate=0.012)
_FROM_A_SPLICE = Schedule(first_blur=0.08, last_blur=0.03, first_rate=0.05, last_rate=0.012)
_REFINING = Schedule(first_blur=0.03, last_blur=0.005, first_rate=0.02, last_rate=0.0014, tilt=1.0)

_EXPLORING_SHARE = 0.25
_LONGER_FROM_A_NEW_START = 1.3
_SHARE_FROM_THE_FORMULA = 0.8  # The other starts are random, since the formula knows nothing of the constraints.
_MOST_PARENTS = 8
_FEWEST_PARENTS = 3
_GENERATION = 6
_SHARE_REDRAWN = 0.4
_NICHE = 0.08  # Designs nearer than this count as one.
_WATCHING_SHARE = 0.01


@dataclass(frozen=True)
class BuiltSearch(Strategy):
    """Descents on fresh builds of a `RobustProblem`, from starts that an evolved formula suggests."""

    def default_budget(self, problem: Problem) -> int:
        """The gradient search's, or more for a frame that is quick to evaluate and has many variables."""
        budget = max(GradientSearch().default_budget(problem.nominal), _FEWEST_BY_DEFAULT, 4 * problem.cost)
        if not problem.vectorised:
            return max(budget, super().default_budget(problem))
        size = len(problem.space) / _BOOM_VARIABLES
        work = max(problem.effort or size, 1) ** 2
        return max(budget, int(_BOOM_BUDGET * min(size, 1) ** 2 / work))

    @staticmethod
    def can_go_on(study: Study) -> bool:
        """Whether enough is left for it, or else the study has an answer from it to keep."""
        return study.budget - study.spent >= _FEWEST_TO_GO_ON + study.problem.cost or bool(_answers(study))

    def run(self, study: Study) -> Steps:
        """Survey, explore, splice, refine, choose, and prove the winner."""
        if not study.history:
            given = given_design(study.problem)
            with study.stage("start"):  # So that there is a design to return, and one by which to know the store.
                yield from study.evaluate(study.problem.bounds.mean(axis=1) if given is None else given)

        starts = yield from survey(study, survey_size(study.budget, len(study.problem.space)))
        if study.budget - study.spent >= _FEWEST_TO_GO_ON // 2:
            yield from _Campaign(study, starts).run()
        if answers := _answers(study):  # That of an earlier budget stands until it is beaten.
            study.decide(min(answers, key=lambda answer: answer.rank))


def _answers(study: Study) -> list[Outcome]:
    return [outcome for outcome in study.outcomes() if not outcome.is_repeatable and not outcome.error]


class _Campaign:
    """The descents of one budget, and the choice among their ends."""

    def __init__(self, study: Study, starts: FormulaStarts) -> None:
        assert isinstance(study.problem, RobustProblem)
        self._study = study
        self._space = study.problem.space
        self._rng = study.rng
        self._starts = starts
        self._breeder = StartBreeder(study.problem, study.rng)
        self._total = self._left()
        self._budget = BuildBudget.of(study.problem, self._total)
        self._jury = Jury(self._budget.jury, self._seed())
        self._population = list(study.outcomes(ESTIMATE))
        self._found_as_drawn: set[Outcome] = set()
        self._watched: list[Outcome] = []

    def run(self) -> Steps:
        study = self._study
        with study.stage("descents"):
            yield from self._explore()
        with study.stage("splices"):
            yield from self._splice()
        with study.stage("refinement"):
            finalists = yield from self._refine()
            winner = yield from self._choose(finalists)
            with study.stage("answer"):
                budget = self._budget
                yield from study.dispatch([Proof(winner, self._left(), budget.settling, budget.answer, self._seed())])

    def _explore(self) -> Steps:
        """Descend from the designs that are known, and from new starts. Then try the best as drawn too."""
        allowance = int(_LONGER_FROM_A_NEW_START * self._budget.on_builds)
        count = max(int(_EXPLORING_SHARE * self._total) // allowance, 2)
        known = distinct(self._study.outcomes(), self._space, _NICHE)[:1]
        points = [
            self._starts.draw(self._rng)
            if self._rng.random() < _SHARE_FROM_THE_FORMULA
            else self._rng.random(len(self._space))
            for _ in range(count)
        ]
        starts = self._space.from_unit(np.array(points))
        errands: list[BuildErrand] = [self._on_builds(start, allowance, _FROM_A_NEW_START) for start in starts]
        errands += [self._as_drawn(outcome.x) for outcome in known]
        if known and count > 4:
            errands[0] = self._on_builds(known[0].x, self._budget.on_builds, _FROM_A_SPLICE)
        yield from self._descend(errands, self._budget.ending)
        yield from self._descend(
            [self._as_drawn(leader.x) for leader in self._leaders(_NICHE)[: 1 + count // 8]], self._budget.ending
        )

    def _splice(self) -> Steps:
        """Generations of descents from children of the best designs, until only the ending's share is left."""
        budget = self._budget
        kept = budget.ending + budget.refining
        while (left := self._left() - kept) >= budget.on_builds:
            undone = left / self._total
            leaders = self._leaders(_NICHE * min(2 * undone, 1))
            leaders = leaders[
                : round(
                    _FEWEST_PARENTS
                    + (_MOST_PARENTS - _FEWEST_PARENTS) * undone * min(1, self._total / budget.on_builds / 80)
                )
            ]
            parents = self._space.to_unit(np.reshape([leader.x for leader in leaders], (-1, len(self._space))))
            share_as_drawn = self._share_as_drawn(leaders)
            errands: list[BuildErrand] = []
            for _ in range(max(min(_GENERATION, left // (8 * budget.on_builds) * 2), self._study.batch_size, 2)):
                if self._rng.random() < share_as_drawn:
                    errands.append(self._as_drawn(self._space.from_unit(self._breeder.child(parents))))
                else:
                    errands.append(
                        self._on_builds(self._space.from_unit(self._child(parents)), budget.on_builds, _FROM_A_SPLICE)
                    )
            yield from self._descend(errands, kept)
            yield from self._watch_leader()

    def _share_as_drawn(self, leaders: Sequence[Outcome]) -> float:
        """The kind of descent that found the leaders gets most of the next generation."""
        found = np.mean([leader in self._found_as_drawn for leader in leaders[:3]] or [0.5])
        return float(np.clip(1.5 * found, 0.05, 0.9))

    def _child(self, parents: Array) -> Array:
        """One parent with a patch of another, and perhaps a smaller patch drawn afresh from the formula."""
        fresh = self._starts.draw(self._rng)
        if len(parents) < 2 or len(fresh) < 2:
            return fresh
        child, other = self._rng.choice(parents, 2, replace=False)
        child = np.where(self._breeder.patch(), other, child)
        if self._rng.random() < _SHARE_REDRAWN:
            child = np.where(self._breeder.patch(4), fresh, child)
        return child

    def _refine(self) -> Generator[Sequence[Task], Outcomes, list[Outcome]]:
        """Long descents of both kinds from the best designs. Gives the finalists."""
        leaders = self._leaders(_NICHE / 4)
        if not leaders:
            return []
        left = self._left() - self._budget.ending
        polishing = min(2 * self._budget.as_drawn, left // 4)
        count = min(len(leaders), 2 if left > 4 * self._budget.on_builds else 1)
        errands: list[BuildErrand] = [self._as_drawn(leaders[0].x, polishing)]
        errands += [self._on_builds(leader.x, (left - polishing) // count, _REFINING) for leader in leaders[:count]]
        errands = [errand for errand in errands if errand.allowance > 4 * self._jury.builds]
        ends = yield from self._descend(errands, self._budget.ending)
        return [outcome for outcome in (*ends, leaders[0]) if not outcome.error][:FINALISTS]

    def _choose(self, finalists: Sequence[Outcome]) -> Generator[Sequence[Task], Outcomes, Array]:
        """The best finalist on builds that none has met, at full accuracy."""
        jury = Jury(self._budget.final_jury, self._seed())
        seed = self._seed()
        with self._study.stage("choice"):
            auditions = [Audition(finalist.x, self._budget.audition, jury, seed) for finalist in finalists]
            finalists = yield from self._study.dispatch(auditions)
        return min(finalists or self._study.history, key=lambda outcome: outcome.rank).x

    def _watch_leader(self) -> Steps:
        """Evaluate a new leader in full now and then, for the progress shown and for a study that is interrupted."""
        cost = self._study.problem.cost
        leaders = self._leaders(0)
        is_due = len(self._watched) * cost <= _WATCHING_SHARE * (self._total - self._left())
        can_pay = self._left() - cost >= self._budget.ending + self._budget.refining
        if leaders and leaders[0] not in self._watched and is_due and can_pay:
            self._watched.append(leaders[0])
            yield from self._study.evaluate(leaders[0].x)

    def _descend(self, errands: Sequence[BuildErrand], kept: int) -> Request:
        """Run as many of the descents as leave `kept` evaluations, and add their ends to the population."""
        costs = np.cumsum([errand.allowance for errand in errands])
        errands = errands[: np.searchsorted(costs, self._left() - kept, side="right")]
        ends = yield from self._study.dispatch(errands)
        self._population += ends
        self._found_as_drawn.update(
            end for end, errand in zip(ends, errands, strict=True) if isinstance(errand, DescentAsDrawn)
        )
        return ends

    def _leaders(self, niche: float) -> list[Outcome]:
        return distinct(self._population, self._space, niche)

    def _on_builds(self, start: Array, allowance: int, schedule: Schedule) -> BuildErrand:
        return DescentOnBuilds(start, allowance, self._jury, schedule, self._seed())

    def _as_drawn(self, start: Array, allowance: int | None = None) -> BuildErrand:
        return DescentAsDrawn(self._space.nearest(start), allowance or self._budget.as_drawn, self._jury)

    def _left(self) -> int:
        return int(self._study.budget - self._study.spent)

    def _seed(self) -> int:
        return int(self._rng.integers(2**63))
