"""`quietframe surrogate`: a tested model of a frame's spectrum."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from designs.cli import _console as console


def surrogate(
    model: console.ModelFile,
    out: Annotated[Path, typer.Option(help="The folder for the models and their report.", show_default=False)],
    count: Annotated[
        int | None, typer.Option(help="How many designs to learn from.", show_default="10 a variable, from 60 to 200")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the designs.")] = 0,
    as_json: console.AsJson = False,
) -> None:
    """Learn how the objective and its spectrum depend on the variables, test that on fresh designs, and save it."""
    from designs.files.models import load
    from designs.frames.problem import FrameProblem
    from designs.reports.folder import REPORT
    from designs.reports.surrogate import wording
    from designs.reports.surrogate.fitting import build_surrogate, plan_size
    from designs.reports.surrogate.folder import SurrogateFolder
    from designs.reports.surrogate.solving import SpectrumSolver

    folder = SurrogateFolder(out)
    study = load(model)
    count = plan_size(count, len(study.design_map.variables))
    with console.plain_warnings():
        built = build_surrogate(SpectrumSolver(FrameProblem(study)), count, seed, console.note)
    again = ["quietframe", "surrogate", model.name, "--out=again", f"--count={count}", f"--seed={seed}"]
    folder.write(built, study.title or model.stem, shlex.join(again))

    if as_json:
        console.print_json(wording.facts(built) | {"folder": str(out), "report": str(out / REPORT)})
        return
    print(wording.headline(built), *wording.cautions(built), "", *wording.findings(built), sep="\n")
    errors = wording.error_listing(built)
    console.print_table(errors.header, errors.rows, errors.title)
    print(f"\nSee {out / REPORT}. `quietframe predict` applies the folder to a table of designs.")
