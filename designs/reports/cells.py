"""Tables as the terminal and the report show them. The command's help imports this, so it imports nothing heavy."""

from collections.abc import Sequence
from typing import NamedTuple

Cell = str | float | None


class Listing(NamedTuple):
    """A table with a title."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def columns(self) -> list[tuple[str, ...]]:
        """Each column's title and then its cells' texts, without the columns that hold nothing."""
        texts = [[cell_text(value) for value in row] for row in self.rows]
        return [(title, *cells) for title, *cells in zip(self.header, *texts, strict=True) if any(cells)]

    def lines(self) -> list[tuple[str, ...]]:
        """The same by rows, the header first."""
        return list(zip(*self.columns(), strict=True))


def cell_text(value: Cell) -> str:
    """A cell as it is shown: a float to six digits, and nothing for None."""
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def per_cent(share: float) -> str:
    """A share from 0 to 1, to a tenth of a per cent."""
    return f"{round(100 * share, 1):g} %"
