"""Which row of a sheet is its header, since titles may stand above it."""

import itertools
from collections import Counter
from collections.abc import Sequence

from designs.tables.cells import Cell, Grid, as_text, count_filled, has_numbers, readings
from designs.tables.names import matching

HEAD_ROWS = 200  # The header is looked for in these.


def find_header(grid: Grid, expect: Sequence[str]) -> int | None:
    """The number of the header's row, if there is one."""
    return named_header(grid, expect) or _likely_header(grid)


def named_header(grid: Grid, expect: Sequence[str]) -> int | None:
    """Of the rows that hold one of the expected names, the first with the most text."""

    def has_expected_name(number: int) -> bool:
        names = header_names(grid[number])
        return any(matching(name, names) for name in expect)

    def count_text(number: int) -> int:
        return sum(not readings(cell) for cell in grid[number] if cell != "")

    return max(filter(has_expected_name, itertools.islice(grid, HEAD_ROWS)), key=count_text, default=None)


def header_names(row: list[Cell]) -> list[str]:
    """A row's cells as the names of columns."""
    # NumPy writes its header as a comment.
    return [" ".join(as_text(cell).removeprefix("# ").split()) for cell in row]


def usual_width(grid: Grid) -> int:
    """The number of cells that most rows fill."""
    counts = Counter(map(count_filled, grid.values()))
    return max(counts, key=lambda width: (counts[width] * width, width), default=0)


def _likely_header(grid: Grid) -> int | None:
    """The first full row that has no numbers."""
    width = usual_width(grid)
    for number, row in itertools.islice(grid.items(), HEAD_ROWS):
        filled = count_filled(row)
        if row[0] == "" and filled > 1:  # A first column of row labels often has no name.
            filled += 1
        if filled >= width and not has_numbers(row):
            return number
    return None
