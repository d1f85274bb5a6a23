"""Which rows below a header are data. Comments, totals and footnotes are not, and each is left out with a note."""

import itertools
import re
from collections import Counter
from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from designs.tables.cells import DECIMAL_MARKS, Cell, Grid, as_text, count_filled, has_numbers, readings
from designs.tables.names import fold
from designs.tables.table import left_out

#: Reduces a column of numbers to one.
Statistic = Callable[..., float | np.floating]


def _sample_variance(values: NDArray) -> float:
    return float(np.var(values) * len(values) / max(len(values) - 1, 1))


def _sample_deviation(values: NDArray) -> float:
    return _sample_variance(values) ** 0.5


_DEVIATIONS = (np.std, _sample_deviation)
_SUBTOTAL = re.compile(r"sub-?totals?")
# What a row of each name may hold.
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    r"(grand)?totals?|sum": (np.sum,),
    r"mean|average|avg": (np.mean,),
    r"median": (np.median,),
    r"st(d|andard)?dev(iation)?|std": _DEVIATIONS,
}
# These often name an extreme run, so they count only beside one of the above.
_LESSER_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    r"min(imum)?": (np.min,),
    r"max(imum)?": (np.max,),
    r"range": (np.ptp,),
    r"count": (np.size,),
    r"variance": (np.var, _sample_variance),
    r"sd": _DEVIATIONS,
}
_SLACK = 0.01  # A statistic may have been taken before its column was rounded.


def find_body(grid: Grid, header: int) -> tuple[Grid, list[str]]:
    """The rows of data, and notes on the other rows that could be mistaken for data."""
    notes = []
    body = {number: row for number, row in grid.items() if number > header and row != grid[header]}

    def leave_out(rows: list[int], reason: str) -> None:
        if rows:
            notes.append(left_out(rows, reason))
        for number in rows:
            body.pop(number, None)

    def is_remark(number: int) -> bool:
        return count_filled(body[number]) == 1 < count_filled(grid[header]) and not has_numbers(body[number])

    above = {number: row for number, row in grid.items() if number < header}
    leave_out(
        [number for number, row in above.items() if has_numbers(row) or count_filled(row) > 1], "above the header"
    )
    labels = {number: _first_cell(row) for number, row in body.items()}
    leave_out([number for number in body if labels[number].startswith("# ") and is_remark(number)], "a comment")

    # A lone text right below the data may be a row left unfinished, so a footnote must follow an empty row.
    remarks = list(itertools.takewhile(is_remark, reversed(body)))
    after_gaps = [number for number in remarks if number - 1 not in grid]
    leave_out([number for number in remarks if after_gaps and number >= after_gaps[-1]], "a footnote")

    leave_out([number for number in body if _SUBTOTAL.fullmatch(fold(labels[number]))], "a subtotal")
    named, proven = _statistics_rows(body)
    leave_out(proven, "totals or statistics of the rows above")
    for number in sorted(set(named) - set(proven)):
        notes.append(f"row {number}, {labels[number]!r}, is taken as data: it does not sum up the rows above")
    return body, notes


def _first_cell(row: list[Cell]) -> str:
    return next(as_text(cell) for cell in row if cell != "")


def _label(row: list[Cell]) -> str:
    return re.sub(r"[.:]", "", fold(_first_cell(row)))


def _named_by(label: str, statistics: dict[str, tuple[Statistic, ...]]) -> tuple[Statistic, ...]:
    return next((functions for pattern, functions in statistics.items() if re.fullmatch(pattern, label)), ())


def _statistics_rows(body: Grid) -> tuple[list[int], list[int]]:
    """The last rows that are named like statistics, and those of them that are statistics."""
    known = _STATISTICS | _LESSER_STATISTICS
    foot = list(itertools.takewhile(lambda number: _named_by(_label(body[number]), known), reversed(body)))
    if not any(_named_by(_label(body[number]), _STATISTICS) for number in foot):
        return [], []

    # A name that several rows share, such as "std", is that of a group of runs.
    uses = Counter(map(_label, body.values()))
    named = list(itertools.takewhile(lambda number: uses[_label(body[number])] == 1, foot))
    data = [row for number, row in body.items() if number not in named]
    columns = list(itertools.zip_longest(*data, fillvalue=""))
    proven = [number for number in named if _sums_up(body[number], columns, _named_by(_label(body[number]), known))]
    return named, proven


def _sums_up(row: list[Cell], columns: list[tuple[Cell, ...]], statistics: tuple[Statistic, ...]) -> bool:
    """Whether a row holds these statistics of the columns, or else could not be one of their rows."""
    agreements = []
    for cell, column in zip(itertools.chain(row, itertools.repeat("")), columns, strict=False):
        if readings(cell):
            agreements.append(_agrees(cell, column, statistics))
        elif all(map(readings, column)):
            return True
    # A row of totals often holds something else, such as a mean, where a sum would make no sense.
    is_total = np.sum in statistics
    return any(agreements) and (is_total or all(agreements))


def _agrees(cell: Cell, column: tuple[Cell, ...], statistics: tuple[Statistic, ...]) -> bool:
    """Whether a cell is a statistic of the column, to its printed digits, under either decimal mark."""
    for mark in DECIMAL_MARKS:
        stated = readings(cell).get(mark, np.nan)
        values = np.array([found[mark] for found in map(readings, column) if mark in found])
        if not len(values) or not np.isfinite([stated, *values]).all():
            continue
        last_digit = 10.0 ** min(int(Decimal(repr(stated)).normalize().as_tuple().exponent), 0)
        tolerance = last_digit / 2 + _SLACK * np.ptp(values)
        if any(abs(statistic(values) - stated) <= tolerance for statistic in statistics):
            return True
    return False
