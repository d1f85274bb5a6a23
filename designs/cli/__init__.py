"""The `quietframe` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def quietframe() -> None:
    """Design beam frames that transmit little vibration."""


for module in pkgutil.iter_modules(__path__):
    if not module.name.startswith("_"):
        app.command()(getattr(importlib.import_module(f"{__name__}.{module.name}"), module.name))


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # A name that the console lacks must not end a study.
    try:
        app(arguments, prog_name="quietframe")
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
