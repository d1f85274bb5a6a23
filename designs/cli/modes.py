"""`quietframe modes`."""

from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, ModelFile, plain_warnings, print_json, print_table


def modes(
    model: ModelFile,
    count: Annotated[int | None, typer.Option(min=1, help="How many of the lowest.", show_default="10")] = None,
    below_hz: Annotated[float | None, typer.Option(min=0, help="All below this frequency instead.")] = None,
    shapes: Annotated[bool, typer.Option("--shapes", help="Add the joints' mass-normalised shapes.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the shapes in this PNG, SVG or PDF file.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --plot replace a file that it did not draw.")] = False,
    as_json: AsJson = False,
) -> None:
    """List a model's natural frequencies, with none missed."""
    import truss
    from designs.files.models import load

    if count is not None and below_hz is not None:
        raise ValueError("give --count or --below-hz, not both")
    frame = load(model).frame
    with plain_warnings() as notes:
        if shapes or plot:
            found = truss.natural_modes(frame, count, below_hz=below_hz)
            frequencies = found.frequencies_hz.tolist()
        else:
            frequencies = truss.natural_frequencies(frame, count, below_hz=below_hz).tolist()
    by_joint = []
    if shapes and frequencies:
        by_joint = [dict(zip(frame.joints, shape, strict=True)) for shape in found.joint_displacements.tolist()]
    if plot and frequencies:
        from designs.reports.figures import modes_figure, save_figure

        save_figure(modes_figure(found), plot, force)

    if as_json:
        printed = {"frequencies_hz": frequencies, "total_mass": frame.total_mass, "units": frame.units, "notes": notes}
        print_json(printed | {"dofs": frame.dofs, "shapes": by_joint} if by_joint else printed)
        return
    print(f"total mass: {frame.total_mass:.6g} {frame.unit_system.mass}")
    print_table(["mode", "undamped frequency (Hz)"], enumerate(frequencies, start=1))
    if by_joint:
        from designs.reports.listings import mode_shape_listing

        listing = mode_shape_listing(frame, by_joint)
        print_table(listing.header, listing.rows)
