"""The options of the subcommands that read a user's table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designs.cli._console import note

if TYPE_CHECKING:
    from designs.tables import Table

TableFile = Annotated[Path, typer.Argument(help="A CSV or xlsx file with a header row.", show_default=False)]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet, if several hold tables.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ',', if no cell shows which.")]


def read_rows(path: Path, expect: Sequence[str], sheet: str | None, decimal: str | None) -> "Table":
    """The table without its row of units, as a formula takes the numbers as they stand."""
    from designs.tables import read_table

    table = read_table(path, expect, sheet, decimal)
    units, rest = table.split_units()
    if units:
        note(f"note: row {table.rows[0]} is taken for units and skipped: {', '.join(units)}")
    return rest


def check_output(out: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if out is None:
        return
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise ValueError(f"--out {out} must name a file in a folder that exists")
    if out.exists() and any(map(out.samefile, inputs)):
        raise ValueError(f"--out {out} would replace an input")
