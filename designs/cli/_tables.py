"""The options of the subcommands that read a user's table."""

from pathlib import Path
from typing import Annotated

import typer

TableFile = Annotated[Path, typer.Argument(help="A CSV or xlsx file with a header row.", show_default=False)]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several hold tables.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ',', if no cell shows which.")]


def check_output(out: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if out is None:
        return
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise ValueError(f"--out {out} must name a file in a folder that exists")
    if out.exists() and any(map(out.samefile, inputs)):
        raise ValueError(f"--out {out} would replace an input")
