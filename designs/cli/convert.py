from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal


def convert(
    source: Annotated[
        Path,
        typer.Argument(metavar="IN", help="A model (.toml, .json), Nastran deck (.bdf, .dat) or table (.csv, .xlsx)."),
    ],
    target: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="A model, a deck, modes and transfer functions (.uff), shapes (.vtu) or spectra (.csv)."
        ),
    ],
    more: Annotated[
        list[Path] | None, typer.Option("--with", help="Another table, or a model file with the rest; repeatable.")
    ] = None,
    band_hz: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The band to mesh or sweep, if not the model's."),
    ] = None,
    points: Annotated[int, typer.Option(min=2, max=1_000_000, help="Frequencies in the sweep.")] = 1001,
    frequency_hz: Annotated[
        list[float] | None, typer.Option(min=0, help="Solve here instead; gives VTK operating shapes. Repeatable.")
    ] = None,
    modes: Annotated[int, typer.Option(min=0, help="Modes to write to UFF or VTK.")] = 10,
    include_root: Annotated[
        Path | None, typer.Option(help="The folder within which INCLUDE may read, if not the deck's own.")
    ] = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Convert a model to or from another program's format, or export its modes, shapes or spectra."""
    from designs.files.conversion import WRITABLE, read_model, suffix, write_model

    sources = [source, *(more or ())]
    suffix(target, WRITABLE, "write")
    for path in sources:
        if not path.is_file():
            raise FileNotFoundError(f"{path}: there is no such file")
        if target.exists() and target.samefile(path):
            raise ValueError(f"{target} would replace an input")
    with plain_warnings():
        model, notes = read_model(sources, include_root, decimal)
        notes += write_model(model, target, band_hz, points, modes, frequency_hz or ())
    for text in notes:
        note(f"note: {text}")
    if as_json:
        print_json({"written": str(target), "notes": notes})
    else:
        print(f"wrote {target}: {len(model.frame.joints):,} joints and {len(model.frame.members):,} members")
