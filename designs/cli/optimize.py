"""`quietframe optimize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designs.cli import _console as console

if TYPE_CHECKING:
    from designs.reports.summary import Summary


def optimize(
    model: console.ModelFile,
    out: Annotated[Path, typer.Option(help="The study's folder.", metavar="DIR", show_default=False)],
    method: Annotated[
        str | None,
        typer.Option(help="auto, surrogate, intervening, gradient or another strategy.", show_default="auto"),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(min=1, help="True evaluations. A larger one extends a finished study.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="For every random choice.", show_default="0")] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Designs proposed at a time; one for each worker.", show_default="1")
    ] = None,
    workers: console.Workers = None,
    scheduler: console.Scheduler = None,
    allow_command: console.AllowCommand = False,
    as_json: console.AsJson = False,
) -> None:
    """Find the quietest design, and write it with a report. The same command resumes."""
    options = {"method": method, "budget": budget, "seed": seed, "batch_size": batch_size}
    given = {key: value for key, value in options.items() if value is not None}
    with console.resumable(), console.plain_warnings():
        summary = _run(model, out, given, workers, scheduler, allow_command)
    if as_json:
        console.print_json(summary.printed())
    else:
        _print(summary, out)
    if summary.interrupted:
        raise console.interruption()


def _run(
    file: Path, out: Path, given: dict[str, str | int], workers: int | None, scheduler: str | None, allow_command: bool
) -> "Summary":
    from designs.cli._study import load_study
    from designs.frames.model import Model
    from designs.reports.folder import StudyFolder
    from designs.reports.sitting import Sitting
    from designs.reports.summary import Invocation
    from designs.studies.executors import open_executor

    study = load_study(file, allow_command)
    is_frame = isinstance(study, Model)
    settings = Invocation(**dict(study.study.replace(**given)), file=file.name, title=study.title or file.stem)
    folder = StudyFolder(out)
    with folder.open_store() as store:
        with (
            open_executor(workers, scheduler, threads=not is_frame) as executor,
            console.progress_display("dB" if is_frame else "") as progress,
        ):
            sitting = Sitting(folder, store, settings, executor, progress)
            if isinstance(study, Model):
                findings = sitting.search_frame(study)
            else:
                findings = sitting.search_command(study.command, file.parent)
        return sitting.write(findings)


def _print(summary: "Summary", out: Path) -> None:
    from designs.reports.accounts import account_of
    from designs.reports.folder import BEST, REPORT

    account = account_of(summary)
    print(account.headline, *account.findings, sep="\n")
    for listing in account.listings:
        console.print_table(listing.header, listing.rows)
    new_model = f", and the new model is {out / BEST}" if (out / BEST).exists() else ""
    print(f"\nThe report is {out / REPORT}{new_model}")
