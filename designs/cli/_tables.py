"""What the subcommands that read a user's table and write a file share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

TableFile = Annotated[Path, typer.Argument(help="A CSV or xlsx file with a header row.", show_default=False)]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several hold tables.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ',', if no cell shows which.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists. An input is never replaced.")]


def check_output(out: Path, inputs: Iterable[Path], force: bool) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace a file."""
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise ValueError(f"{out} must name a file in a folder that exists")
    if not out.exists():
        return
    if any(map(out.samefile, inputs)):
        raise ValueError(f"{out} would replace an input")
    if not force:
        raise FileExistsError(f"{out} exists; choose another name, or add --force to replace it")
