"""The default: a Latin hypercube, then surrogate search, then gradient search from its best designs."""

from dataclasses import dataclass

from designs.problems.problem import Problem
from designs.search.default.gradient import GradientSearch
from designs.search.default.surrogate import FEWEST_EVALUATIONS, SurrogateSearch
from designs.search.study import Steps, Strategy, Study

_SURROGATE_EVALUATIONS = 500
_SURROGATE_SHARE = 0.2


@dataclass(frozen=True)
class AutoSearch(Strategy):
    """Without a gradient, or with too little budget for both stages, it is the surrogate search alone."""

    def default_budget(self, problem: Problem) -> int:
        both = problem.has_gradient and problem.vectorised
        return _SURROGATE_EVALUATIONS * problem.cost + both * GradientSearch().default_budget(problem)

    def minimum_budget(self, problem: Problem) -> int:
        return SurrogateSearch().minimum_budget(problem)

    def run(self, study: Study) -> Steps:
        share = min(int(_SURROGATE_SHARE * study.remaining), _SURROGATE_EVALUATIONS)
        if not study.problem.has_gradient or share < FEWEST_EVALUATIONS:
            yield from SurrogateSearch().run(study)
            return
        with study.stage("surrogate", budget=share * study.problem.cost):
            yield from SurrogateSearch().run(study)
        yield from GradientSearch().run(study)
