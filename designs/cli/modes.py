from pathlib import Path
from typing import Annotated, Any

import typer

from designs.cli._console import AsJson, ModelFile, plain_warnings, print_json, print_table


def modes(
    model: ModelFile,
    count: Annotated[int | None, typer.Option(min=1, help="How many of the lowest.", show_default="10")] = None,
    below_hz: Annotated[float | None, typer.Option(min=0, help="All below this frequency instead.")] = None,
    shapes: Annotated[bool, typer.Option("--shapes", help="Add the joints' mass-normalised shapes.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the shapes in this PNG, SVG or PDF file.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a model's natural frequencies, with none missed."""
    import truss
    from designs.files.models import load

    if count is not None and below_hz is not None:
        raise ValueError("give --count or --below-hz, not both")
    frame = load(model).frame
    wanted: dict[str, Any] = {"count": count or 10} if below_hz is None else {"below_hz": below_hz}
    with plain_warnings() as notes:
        frequencies = truss.natural_frequencies(frame, **wanted).tolist()
    found = {"frequencies_hz": frequencies, "total_mass": frame.total_mass, "notes": notes}
    by_joint = []
    if (shapes or plot) and frequencies:
        solved = truss.natural_modes(frame, len(frequencies))
        if shapes:
            by_joint = [dict(zip(frame.joints, m, strict=True)) for m in solved.joint_displacements.tolist()]
            found |= {"dofs": frame.dofs, "shapes": by_joint}
        if plot:
            from designs.reports.figures import modes_figure, save_figure

            save_figure(modes_figure(solved), plot)
    if as_json:
        print_json(found)
        return
    print(f"total mass: {frame.total_mass:.6g}")
    print_table(["mode", "frequency (Hz)"], enumerate(frequencies, 1))
    rows = [[mode, joint, *row] for mode, shape in enumerate(by_joint, 1) for joint, row in shape.items()]
    print_table(["mode", "joint", *frame.dofs], rows)
