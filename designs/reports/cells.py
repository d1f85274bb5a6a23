"""Tables as the terminal and the report show them. The command's help imports this, so it imports nothing heavy."""

from collections.abc import Sequence
from typing import NamedTuple

Cell = str | float | None


class Listing(NamedTuple):
    """A table with a title."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def cell_text(value: Cell) -> str:
    """A cell as it is shown: a float to six digits, and nothing for None."""
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)
