"""Runs the two kinds of study file: a model of a frame, or an external command."""

from pathlib import Path
from typing import Any

import pandas as pd

from designs.cli._console import note, progress_display
from designs.files.models import read_tables
from designs.frames.model import Model, Settings
from designs.problems.command import Command, CommandProblem
from designs.problems.problem import Problem
from designs.reports import folder
from designs.reports.summary import Summary, summarise, summarise_front
from designs.studies.executors import open_executor
from designs.studies.fronts import pareto_front
from designs.studies.minimizing import minimize
from designs.studies.result import NoAnswer, NoFeasibleDesign, Result
from designs.studies.store import Store, load_history
from truss.errors import within
from truss.model.table import Table


class CommandStudy(Table):
    title: str | None = None
    command: Command
    study: Settings = Settings()


def load_study(path: Path, allow_command: bool) -> Model | CommandStudy:
    tables = read_tables(path)
    with within(str(path)):
        study = CommandStudy(**tables) if "command" in tables else Model.from_tables(tables)
    if isinstance(study, CommandStudy) and not allow_command:
        raise ValueError(
            f"{path} would run {list(study.command.arguments)}; add --allow-command if you trust this file"
        )
    return study


def run_study(
    study: Model | CommandStudy, chosen: Settings, file: Path, out: Path, workers: int | None, scheduler: str | None
) -> Summary:
    """Search, or resume the search, and write the folder's files."""
    model = study if isinstance(study, Model) else None
    settings = dict(chosen) | {"file": file.name, "title": study.title or file.stem}
    with folder.open_study(out) as store:
        with (
            open_executor(workers, scheduler, threads=model is None) as executor,
            progress_display("dB" if model else "") as progress,
        ):
            problem = (
                study.problem()
                if isinstance(study, Model)
                else CommandProblem(study.command, out / "runs", file.parent)
            )
            search = _search_front if model and model.pareto else _search
            options = dict(chosen) | {"executor": executor, "progress": progress}
            result, summary = search(problem, out, store, options, settings)
        if summary["interrupted"] and (out / folder.SUMMARY).exists():
            earlier = folder.read_summary(out)
            if earlier["evaluations"] >= summary["evaluations"]:
                note("The folder keeps the results of an earlier sitting, which got further.")
                return earlier | {"interrupted": True}
        folder.write_history(out, _front_history(out) if "front" in summary else result.history)
        folder.write_results(out, model, result, summary)

        from designs.reports.page import write_report

        write_report(out)
    return summary


def _search(
    problem: Problem, out: Path, store: Store, options: dict[str, Any], settings: dict[str, Any]
) -> tuple[Result, Summary]:
    try:
        result = minimize(problem, store=store, **options)
    except NoAnswer as error:
        if error.history is not None:
            folder.write_history(out, error.history)
        if isinstance(error, NoFeasibleDesign) and not isinstance(problem, CommandProblem):
            scale = "as a fraction of the limit, or for a clearance of the median member's length"
            raise NoFeasibleDesign(f"{error} ({scale})") from None
        raise
    return result, summarise(problem, result, settings | {"budget": max(store.budgets())})


def _search_front(
    problem: Problem, out: Path, store: Store, options: dict[str, Any], settings: dict[str, Any]
) -> tuple[Result, Summary]:
    nominal: Any = getattr(problem, "nominal", problem)
    identity = {"model": problem.fingerprint} | {key: options[key] for key in Settings.model_fields}
    if store.path.stat().st_size:
        store.claim(identity)

    def progress(step: Any) -> None:
        # Settings that are refused must not claim the folder, so it is claimed once they have run.
        if not store.path.stat().st_size:
            store.claim(identity)
        options["progress"](step)

    second = nominal.model.pareto
    changes: dict[str, Any] = {"progress": progress, "store": out / folder.SEARCHES}
    front = pareto_front(problem, nominal.second_objective(), second.designs, **options | changes)
    return front.results[-1], summarise_front(problem, second, front, settings)


def _front_history(out: Path) -> pd.DataFrame:
    histories = {path.stem: load_history(path) for path in sorted((out / folder.SEARCHES).glob("*.db"))}
    return pd.concat(histories, names=["search"]).reset_index(level=0)
