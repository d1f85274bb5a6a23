"""Whether a study designs the frame as it will be built or as it is drawn, where its model does not say."""

from contextlib import suppress
from typing import NamedTuple

from designs.frames.model import Model
from designs.frames.problem import FrameProblem
from designs.frames.settings import StudySettings
from designs.problems.problem import Problem
from designs.problems.robust import RobustProblem
from designs.search.default.auto import searches_as_built
from designs.studies.fronts import search_budget

DEFAULT_PERCENTILE = 95


class Aim(NamedTuple):
    """The `problem` to search and, if that is of the frame as drawn, a clause that says why."""

    problem: Problem
    as_drawn_because: str | None = None

    @property
    def as_drawn(self) -> FrameProblem:
        """The problem of the frame as drawn, whichever is searched."""
        problem = self.problem.nominal
        assert isinstance(problem, FrameProblem)
        return problem


def choose_aim(model: Model, settings: StudySettings, begun_with: str | None = None) -> Aim:
    """What to search. A study that has `begun_with` the fingerprint of either problem goes on with that one."""
    if model.tolerance.robust is False:
        return Aim(model.problem(), "the model has robust = false")
    if model.tolerance.robust is not None:
        return Aim(model.problem())

    as_drawn = FrameProblem(model)
    as_built = _by_default_as_built(as_drawn)
    obstacle = _obstacle(as_drawn, as_built, settings)
    if begun_with == as_drawn.identity:
        return Aim(as_drawn, obstacle or "this folder's study began that way; a new folder would be searched as built")
    if obstacle and begun_with != as_built.identity:
        return Aim(as_drawn, obstacle)
    return Aim(as_built)


def repeatable(model: Model, aim: Aim, settings: StudySettings) -> Model:
    """The model, with `robust` stated if a new study of these settings would otherwise have another aim."""
    if model.tolerance.robust is not None:
        return model
    if isinstance(aim.problem, RobustProblem):
        robust = DEFAULT_PERCENTILE if _obstacle(aim.as_drawn, aim.problem, settings) else None
    else:
        robust = None if _obstacle(aim.as_drawn, _by_default_as_built(aim.as_drawn), settings) else False
    return model if robust is None else model.replace(tolerance=model.tolerance.replace(robust=robust))


def _by_default_as_built(as_drawn: FrameProblem) -> RobustProblem:
    return as_drawn.robust(DEFAULT_PERCENTILE, as_drawn.model.tolerance.samples)


def _obstacle(as_drawn: FrameProblem, as_built: RobustProblem, settings: StudySettings) -> str | None:
    """What rules out the as-built search as the default."""
    if settings.method != "auto":
        return f"the method is {settings.method!r}, and only 'auto' searches as built unless robust is set"
    if not as_built.tolerance.any():
        return "every tolerance is zero"
    if not searches_as_built(as_built):  # With any budget.
        return "the search as built needs a gradient, and this model has none"

    pareto = as_drawn.model.pareto
    if not pareto:
        is_enough = searches_as_built(as_built, settings.budget)
        return None if is_enough else f"a budget of {settings.budget:,} is too small for the search as built"
    with suppress(ValueError):  # It is too small for any search of builds.
        share = search_budget(as_built, as_drawn.second_objective(), pareto.designs, settings.budget, settings.method)
        if searches_as_built(as_built, share):
            return None
    return "the budget for each point is too small for the search as built"
