from typing import Annotated, Any

import typer

from designs.cli._console import SI_NOTE, AsJson, ModelFile, plain_warnings, print_json, print_table
from designs.reports.tables import constraint_listing

COLUMNS = ("place", "dof", "frequency_hz", "value", "unit", "phase_deg")


def evaluate(
    model: ModelFile,
    static: Annotated[bool, typer.Option("--static", help="List the whole static response.")] = False,
    frequency_hz: Annotated[
        list[float] | None, typer.Option(min=0, help="List the whole response at this frequency; repeatable.")
    ] = None,
    case: Annotated[str | None, typer.Option(help="The load case for those two options.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute a model's objective, results and constraints as it stands."""
    from designs.files.models import load
    from designs.frames.evaluation import evaluate_model, whole_response

    if case is not None and not (static or frequency_hz):
        raise ValueError("--case goes with --static or --frequency-hz; the model's tables name their own")
    loaded = load(model)
    asked = [
        *(whole_response(loaded.frame, case, static=True) if static else ()),
        *(whole_response(loaded.frame, case, frequencies_hz=frequency_hz) if frequency_hz else ()),
    ]
    if asked:
        loaded = loaded.replace(objective=None, pareto=None, constraints=(), results=asked)
    if not (loaded.objective or loaded.results or loaded.constraints):
        raise ValueError(f"{model} has no [objective] or [[results]]; add one, or use --static or --frequency-hz")
    with plain_warnings():
        found = evaluate_model(loaded)
    if as_json:
        print_json(found)
    else:
        _print(found)


def _print(found: dict[str, Any]) -> None:
    if objective := found.get("objective"):
        print(f"{objective['name']}: {objective['value']:.6g} {objective['unit']}")
    print(f"total mass: {found['total_mass']:.6g} kg")
    rows = [[name, *map(row.get, COLUMNS)] for name, rows in found["results"].items() for row in rows]
    print_table(["result", "place", "dof", "Hz", "value", "unit", "phase (deg)"], rows)
    print_table(*constraint_listing(found["constraints"])[1:])
    peaks = " Values at a frequency are peak amplitudes." if any(r[3] for r in rows) else ""
    print(f"\n{SI_NOTE}{peaks}")
