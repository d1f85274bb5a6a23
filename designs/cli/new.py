from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer


class Template(StrEnum):
    plane = "plane"
    space = "space"
    boom = "boom"


def new(
    name: Annotated[Path, typer.Argument(help="The file to write; .toml is added if it is missing.")],
    template: Annotated[Template, typer.Option(help="A plane frame, a space frame or the boom.")] = Template.plane,
) -> None:
    """Write a commented model file to start from."""
    if name.suffix.lower() == ".json":
        raise ValueError("JSON has no comments: write a .toml file, and then `quietframe convert` it")
    path = name if name.suffix.lower() == ".toml" else Path(f"{name}.toml")
    text = (files("designs") / "templates" / f"{template}.toml").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise FileExistsError(f"{path} exists already; choose another name") from None
    print(f"Wrote {path}. Edit it, and then run `quietframe check`, `evaluate` and `optimize` on it.")
