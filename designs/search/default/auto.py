"""The default: a Latin hypercube, then surrogate search, then gradient search from its best designs."""

from dataclasses import dataclass

from designs.problems.problem import Problem
from designs.search.default.gradient import GradientSearch
from designs.search.default.opening import FEWEST_EVALUATIONS
from designs.search.default.surrogate import SurrogateSearch
from designs.search.study import DEFAULT_EVALUATIONS, Steps, Strategy, Study

_SURROGATE_SHARE = 0.2


@dataclass(frozen=True)
class AutoSearch(Strategy):
    """Without a gradient, or with too little budget for both stages, it is the surrogate search alone."""

    def default_budget(self, problem: Problem) -> int:
        """The surrogate search's, plus the gradient search's where evaluations are fast enough for that."""
        budget = SurrogateSearch().default_budget(problem)
        if problem.has_gradient and problem.vectorised:
            budget += GradientSearch().default_budget(problem)
        return budget

    def minimum_budget(self, problem: Problem) -> int:
        """The surrogate search's."""
        return SurrogateSearch().minimum_budget(problem)

    def run(self, study: Study) -> Steps:
        """Give the surrogate search a share of the budget, and the gradient search the rest."""
        evaluations = min(int(_SURROGATE_SHARE * study.remaining), DEFAULT_EVALUATIONS)
        if not study.problem.has_gradient or evaluations < FEWEST_EVALUATIONS:
            yield from SurrogateSearch().run(study)
            return
        with study.stage("surrogate", budget=evaluations * study.problem.cost):
            yield from SurrogateSearch().run(study)
        yield from GradientSearch().run(study)
