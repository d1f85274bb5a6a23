from pathlib import Path
from typing import Annotated

import typer

from designs.cli import _console as console
from designs.reports.tables import findings, headline, listings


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
    with console.resumable(), console.plain_warnings():
        from designs.cli._study import load_study, run_study

        study = load_study(model, allow_command)
        options = {"method": method, "budget": budget, "seed": seed, "batch_size": batch_size}
        settings = study.study.replace(**{key: value for key, value in options.items() if value is not None})
        summary = run_study(study, settings, model, out, workers, scheduler)
    if as_json:
        console.print_json(summary)
    else:
        print(headline(summary), *findings(summary), sep="\n")
        for listing in listings(summary):
            console.print_table(listing.header, listing.rows)
        if "change_db" not in summary:
            console.print_table(["variable", "value"], summary["variables"].items())
        print(f"\nThe report is {out / 'report.html'}", end="")
        print(f", and the new model is {out / 'best.toml'}" if "change_db" in summary else "")
    if summary["interrupted"]:
        raise console.interruption()
