"""`quietframe report`."""

from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, plain_warnings, print_json


def report(
    folder: Annotated[Path, typer.Argument(help="The --out folder of `quietframe optimize`.")], as_json: AsJson = False
) -> None:
    """Rebuild a study's HTML report from the files in its folder."""
    from designs.reports.page import write_report

    with plain_warnings():
        written = write_report(folder)
    if as_json:
        print_json({"written": str(written)})
    else:
        print(f"Wrote {written}")
