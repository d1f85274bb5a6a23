"""What a study reports."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from designs.problems.checks import Checks
from designs.problems.problem import Array
from designs.search.outcomes import Outcome, Outcomes
from designs.search.study import Study


class NoAnswer(ValueError):
    """A study has no design to return. `history` holds what it evaluated."""

    def __init__(self, message: str, history: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.history = history


class NoFeasibleDesign(NoAnswer):
    """No evaluated design met every constraint."""


class EvaluationsFailed(NoAnswer):
    """Every evaluation failed."""


@dataclass(frozen=True)
class Progress:
    stage: str
    spent: int
    budget: int
    best: float | None


@dataclass(frozen=True)
class Stage:
    """`best` is the study's best after this stage, and `gain` how much lower it is than before, if known."""

    name: str
    evaluations: int
    best: float | None
    gain: float | None
    seconds: float


@dataclass(frozen=True, eq=False)
class Result:
    """The best feasible design. `fun` is a true evaluation, and `nfev` the part of the budget spent."""

    x: Array
    fun: float
    nfev: int
    constraints: Mapping[str, float]
    stages: tuple[Stage, ...]
    history: pd.DataFrame = field(repr=False)
    formula: Any = field(default=None, repr=False)
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)
    checks: Checks = field(default_factory=lambda: Checks())
    interrupted: bool = False

    @property
    def failures(self) -> pd.DataFrame:
        return self.history[self.history["error"].notna()]


class RecheckFailed(NoAnswer):
    """The best design did not pass the problem's checks. `result` holds it all the same, with those checks."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result.history)
        self.result = result


def whole(cost: float) -> int:
    return math.ceil(round(cost, 6))


def history_table(rows: Sequence[Outcome], names: Sequence[str], constraints: Sequence[str]) -> pd.DataFrame:
    outcomes = Outcomes(rows)
    columns = {
        "stage": [outcome.stage for outcome in rows],
        "fidelity": [outcome.fidelity or "full" for outcome in rows],
        "cost": [outcome.cost for outcome in rows],
        "value": outcomes.values,
        "feasible": outcomes.feasible,
        "error": pd.array([outcome.error for outcome in rows], dtype="string"),
        **dict(zip(names, outcomes.x.reshape(len(rows), len(names)).T, strict=True)),
        **dict(zip(constraints, outcomes.constraints.reshape(len(rows), len(constraints)).T, strict=True)),
    }
    return pd.DataFrame(columns)


def summarise(study: Study, interrupted: bool = False) -> Result:
    constraints = [constraint.name for constraint in study.problem.constraints]
    history = history_table(study.history, study.problem.names, constraints)
    if study.best is None:
        raise _no_answer(study, history)
    return Result(
        x=np.array(study.best.x),
        fun=study.best.value,
        nfev=whole(study.spent),
        constraints=dict(zip(constraints, study.best.constraints.tolist(), strict=True)),
        stages=_stages(history, study.seconds),
        history=history,
        formula=study.formula,
        details=dict(study.details),
        interrupted=interrupted,
    )


def _stages(history: pd.DataFrame, seconds: Mapping[str, float]) -> tuple[Stage, ...]:
    """One entry for each name. A stage that recurs is credited with the gains of all its turns."""
    eligible = history["feasible"] & (history["fidelity"] == "full")
    best = history["value"].where(eligible).cummin().ffill()
    table = history[["stage", "cost"]].assign(best=best, gain=best.shift() - best)
    stages: list[Stage] = []
    for name, rows in table.groupby("stage", sort=False):
        last = float(rows["best"].iloc[-1])
        gain = None if math.isnan(rows["gain"].iloc[0]) else float(rows["gain"].sum())
        cost = whole(rows["cost"].sum())
        stages.append(Stage(name, cost, None if math.isnan(last) else last, gain, seconds.get(name, 0.0)))
    return tuple(stages)


def _no_answer(study: Study, history: pd.DataFrame) -> NoAnswer:
    outcomes = study.outcomes() or Outcomes(study.history)
    if not outcomes:
        return NoAnswer("nothing has been evaluated yet", history)
    if outcomes.failed.all():
        message = f"all {len(outcomes)} evaluations failed; the first with {outcomes[0].error}"
        return EvaluationsFailed(message, history)
    if outcomes.feasible.any():
        return NoAnswer("no design has been evaluated at full fidelity yet", history)
    nearest = outcomes[outcomes.order()[0]]
    levels = zip(study.problem.constraints, nearest.constraints, strict=True)
    broken = ", ".join(f"{constraint.name} by {level:.3g}" for constraint, level in levels if level > 0)
    message = f"no feasible design was found in {whole(study.spent)} evaluations; the nearest breaks {broken}"
    return NoFeasibleDesign(message, history)
