"""One sitting of a study in its folder: search or resume, and then write the results and the report."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from designs.frames.model import Model
from designs.frames.problem import FrameProblem
from designs.problems.command import Command, CommandProblem
from designs.problems.problem import Pool, Problem
from designs.reports import page
from designs.reports.folder import RUNS, SEARCHES, SUMMARY, StudyFolder
from designs.reports.summarising import summarise_command, summarise_frame, summarise_front
from designs.reports.summary import Invocation, Summary
from designs.studies.fronts import Front, pareto_front
from designs.studies.minimizing import minimize
from designs.studies.result import NoAnswer, NoFeasibleDesign, Progress, Result
from designs.studies.store import Store, load_history
from surrogates import Formula


class Findings(NamedTuple):
    """What a sitting leaves in its folder. `model` is None for an external command."""

    summary: Summary
    history: pd.DataFrame
    formula: Formula | None
    model: Model | None


@dataclass(frozen=True)
class Sitting:
    """The folder with its open store, the settings, and where and how visibly to evaluate."""

    folder: StudyFolder
    store: Store
    settings: Invocation
    executor: Pool | None
    progress: Callable[[Progress], None]

    def search_command(self, command: Command, study_folder: Path) -> Findings:
        """Minimise an external command, whose study file lies in `study_folder`."""
        problem = CommandProblem(command, self.folder.path / RUNS, study_folder)
        result = self._minimize(problem)
        return Findings(summarise_command(problem, result, self._as_run()), result.history, result.formula, None)

    def search_frame(self, model: Model) -> Findings:
        """Minimise a model's objective, or trace its front if it has a second."""
        problem = model.problem()
        as_drawn = problem.nominal
        assert isinstance(as_drawn, FrameProblem)
        try:
            if model.pareto:
                front = self._trace_front(problem, as_drawn, model.pareto.designs)
                summary = summarise_front(as_drawn, front, self.settings)
                return Findings(summary, self._front_history(), front.results[-1].formula, model)
            result = self._minimize(problem)
        except NoFeasibleDesign as error:
            scale = "as a fraction of the limit, or for a clearance of the median member's length"
            raise NoFeasibleDesign(f"{error} ({scale})", error.history) from None
        return Findings(summarise_frame(as_drawn, result, self._as_run()), result.history, result.formula, model)

    def write(self, findings: Findings) -> Summary:
        """Write the results and the report, unless an earlier sitting got further. Gives the folder's summary."""
        summary = findings.summary
        if summary.interrupted and (self.folder.path / SUMMARY).exists():
            earlier = self.folder.summary()
            if earlier.evaluations >= summary.evaluations:
                warnings.warn("the folder keeps the results of an earlier sitting, which got further", stacklevel=1)
                return earlier.model_copy(update={"interrupted": True})
        self.folder.write_results(*findings)
        page.write_report(self.folder.path)
        return summary

    def _minimize(self, problem: Problem) -> Result:
        try:
            return minimize(
                problem, store=self.store, executor=self.executor, progress=self.progress, **self.settings.options()
            )
        except NoAnswer as error:
            if error.history is not None:
                self.folder.write_history(error.history)
            raise

    def _trace_front(self, problem: Problem, as_drawn: FrameProblem, designs: int) -> Front:
        """Each search has its own store. The folder's store holds only the identity of the study."""
        identity = {"model": problem.fingerprint} | self.settings.options()
        if self.folder.is_claimed:
            self.store.claim(identity)

        def progress(step: Progress) -> None:
            # Settings that are refused must not claim the folder, so it is claimed once they have run.
            if not self.folder.is_claimed:
                self.store.claim(identity)
            self.progress(step)

        return pareto_front(
            problem,
            as_drawn.second_objective(),
            designs,
            store=self.folder.path / SEARCHES,
            executor=self.executor,
            progress=progress,
            **self.settings.options(),
        )

    def _front_history(self) -> pd.DataFrame:
        stores = sorted((self.folder.path / SEARCHES).glob("*.db"))
        histories = {path.stem: load_history(path) for path in stores}
        return pd.concat(histories, names=["search"]).reset_index(level=0)

    def _as_run(self) -> Invocation:
        """The settings, with the budget that a default came to."""
        return self.settings.model_copy(update={"budget": max(self.store.budgets())})
