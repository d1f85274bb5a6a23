"""Tells whether stored values are still the model's, by evaluating a few of their designs again."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from designs.problems.function import FunctionProblem
from designs.problems.problem import VALUE, Pool, Problem
from designs.problems.space import Array, DesignSpace
from designs.search.outcomes import Outcome, Outcomes
from designs.studies.workers import Workers

DESIGNS_RECHECKED = 3
#: Another processor or number of threads rounds differently. Beyond this relative change, the model differs.
TOLERANCE = 1e-9
#: A number near zero keeps the rounding of those that cancelled in it. Their size is taken from the first designs.
DESIGNS_FOR_SCALE = 20
_SHARE_OF_SCALE = 1e-11


class Difference(NamedTuple):
    """A column of the history whose stored number is not today's, and a clause that says so."""

    column: str
    words: str


def unvouched_columns(problem: Problem) -> list[str]:
    """The objective's column and the constraints', but for those that a stated fingerprint covers."""
    return [column for column in (VALUE, *problem.constraint_names) if column not in problem.trusted]


def differences(problem: Problem, stored: Sequence[Outcome], executor: Pool | None) -> list[Difference]:
    """What has changed at up to three stored designs of each fidelity, the best first.

    Stored failures are passed over: a time-out or a lost licence need not happen again.
    """
    if not unvouched_columns(problem):
        return []
    stored = [outcome for outcome in stored if outcome.is_repeatable]
    probe = _unvouched_part(problem)
    found: list[Difference] = []
    with Workers(probe, executor) as workers:
        for fidelity in [None, *(level.name for level in probe.fidelities)]:
            worked = [each for each in stored if not each.error and _counts_as(each, fidelity, problem)]
            if not worked:
                continue
            chosen = _best_and_farthest(Outcomes(worked), problem.space)
            early = Outcomes(worked[:DESIGNS_FOR_SCALE])
            for before, now in zip(chosen, workers.evaluate(chosen.x, fidelity), strict=True):
                found += _compare(problem, before, now, early)
    return found


def agree(before: Outcome, now: Outcome) -> bool:
    """Whether two evaluations of one design both worked, and gave the same numbers but for rounding."""
    if before.error or now.error or (before.fidelity, before.feasible) != (now.fidelity, now.feasible):
        return False
    old = np.append(before.constraints, before.value)
    new = np.append(now.constraints, now.value)
    return not _differs(old, new, scale=0.0)


def _counts_as(outcome: Outcome, fidelity: str | None, problem: Problem) -> bool:
    """Constraints are the same at every fidelity, so where only they are checked, any design will do."""
    return outcome.fidelity == fidelity or VALUE in problem.trusted


def _unvouched_part(problem: Problem) -> Problem:
    """The problem without what a stated fingerprint covers, since that may be noisy or very costly."""
    constraints = tuple(each for each in problem.constraints if each.name not in problem.trusted)
    if VALUE in problem.trusted:
        return FunctionProblem(_nothing, problem.space, names=problem.names, constraints=constraints)
    if not problem.trusted:
        return problem
    part = copy(problem)
    part.constraints = constraints
    return part


def _nothing(x: Array) -> float:
    return 0.0


def _best_and_farthest(outcomes: Outcomes, space: DesignSpace) -> Outcomes:
    """The best, then each the farthest from those before it: a change may not show near the optimum."""
    places = space.to_unit(outcomes.x)
    chosen = [int(outcomes.order()[0])]
    distances = np.full(len(outcomes), np.inf)
    while len(chosen) < DESIGNS_RECHECKED:
        distances = np.minimum(distances, np.linalg.norm(places - places[chosen[-1]], axis=1))
        if not distances.any():
            break
        chosen.append(int(distances.argmax()))
    return Outcomes(outcomes[index] for index in chosen)


def _compare(problem: Problem, before: Outcome, now: Outcome, early: Outcomes) -> Iterator[Difference]:
    """`now` has only the unvouched constraints, and `before` has them all."""
    columns = unvouched_columns(problem)
    if now.error:
        for column in columns:
            yield Difference(column, f"a stored design now fails, with {now.error}")
        return

    if VALUE in columns:
        # The first values may all be a huge penalty, which says nothing about rounding.
        scale = min(_scale(early.values), 1.0)
        if _differs(np.array(before.value), np.array(now.value), scale):
            what = f"fidelity {before.fidelity!r}" if before.fidelity else "the objective"
            yield Difference(VALUE, f"{what} of a stored design was {before.value!r}, and is now {now.value!r}")

    indices = [index for index, name in enumerate(problem.constraint_names) if name in columns]
    for index_now, index in enumerate(indices):
        old = before.constraints[index]
        new = now.constraints[index_now]
        if before.parts and now.parts:
            old = before.parts[index]
            new = now.parts[index_now]
        if _differs(old, new, _scale(early.constraints[:, index])):
            name = problem.constraint_names[index]
            words = f"constraint {name!r} of a stored design was {_shown(old)}, and is now {_shown(new)}"
            yield Difference(name, words)


def _scale(numbers: Array) -> float:
    sizes = np.abs(numbers[numbers != 0])
    return float(sizes.min()) if len(sizes) else 0.0


def _differs(old: Array, new: Array, scale: float) -> bool:
    return old.shape != new.shape or not np.allclose(new, old, rtol=TOLERANCE, atol=_SHARE_OF_SCALE * scale)


def _shown(numbers: Array) -> str:
    return np.array2string(np.squeeze(numbers), precision=12, threshold=6, max_line_width=10**6)
