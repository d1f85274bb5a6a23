"""Natural frequencies by counting: each is given a bracket that provably holds it, so none can be missed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.estimates import estimate_squares
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.mode_kernels.arrays import (
    BELOW_HIGH,
    BELOW_LOW,
    BRACKET_COLUMNS,
    DOUBT,
    GUESS,
    HIGH,
    LOW,
    NUMBER,
    POLISHED,
)
from truss.backends.exact.mode_kernels.brackets import BESIDE, CLOSED
from truss.backends.exact.pencil import Pencil

CLOSE = 20 * CLOSED  # Modes whose squares differ by less than this share may be polished together.
RUNGS = np.arange(1, WIDTH) / WIDTH
# Estimates pay for their work in NumPy if so many modes are wanted, and if a factor costs so much for each unknown
# and each of those modes.
WORTH_ESTIMATING = range(6, 101)
COSTLY = 2.0


class RangeEnd(NamedTuple):
    """An end of a range of ω², and how many modes lie below it."""

    square: float
    below: int


class Located(NamedTuple):
    """What the kernels' search found. The squares of modes that it did not polish are good to `brackets.CLOSED`."""

    squares: NDArray
    is_polished: NDArray
    shapes: NDArray  # (modes, columns), of the polished modes. It has no rows unless they were asked for.
    reactions: NDArray  # likewise
    neighbours: tuple[int, int]  # How many unwanted modes must be iterated with the first, and with the last.


def count_up_to(pencil: Pencil, low: float, high: float) -> RangeEnd:
    """Count at `high`. The other lanes count at even steps of wavenumber from `low`, to give `locate` its start."""
    start = low**0.25
    squares = np.full(WIDTH, high)
    squares[:-1] = (start + (high**0.25 - start) * RUNGS) ** 4
    return RangeEnd(high, int(pencil.factorise(squares)[-1]))


def locate(pencil: Pencil, modes: range, low: RangeEnd, high: RangeEnd, *, with_shapes: bool = False) -> Located:
    """Find some modes, numbered from 0, that lie in a range. `count_up_to` must just have given `high`."""
    brackets = np.zeros((len(modes), BRACKET_COLUMNS))
    brackets[:, NUMBER] = modes
    brackets[:, LOW] = low.square
    brackets[:, HIGH] = high.square
    brackets[:, BELOW_LOW] = low.below
    brackets[:, BELOW_HIGH] = high.below
    brackets[:, DOUBT] = np.inf
    shapes, reactions = np.zeros((2, len(modes) if with_shapes else 0, pencil.matrices.system.columns))
    planned = _plan(pencil, modes, low, high)
    if len(planned):
        pencil.factorise(planned[:WIDTH])
    pencil.search(brackets, planned[WIDTH:], high.square, shapes, reactions)

    found = brackets.T
    is_inside = (found[LOW] < found[GUESS]) & (found[GUESS] < found[HIGH])
    squares = np.where(is_inside, found[GUESS], (found[LOW] + found[HIGH]) / 2)
    is_polished = found[POLISHED] > 0
    before = after = 0
    if (modes.start > low.below and not is_polished[0]) or (modes.stop < high.below and not is_polished[-1]):
        below, above = pencil.factorise(squares[[0, -1]] * [1 - CLOSE, 1 + CLOSE]).tolist()
        before = max(modes.start - below, 0)
        after = max(above - modes.stop, 0)
    return Located(squares, is_polished, shapes, reactions, (before, after))


def _plan(pencil: Pencil, modes: range, low: RangeEnd, high: RangeEnd) -> NDArray:
    """A shift just above an estimate of each mode, so that one count isolates it; or none, if that would not pay."""
    system = pencil.matrices.system
    if len(modes) not in WORTH_ESTIMATING or system.block_cost < COSTLY * len(system.unknowns) * len(modes):
        return np.empty(0)
    squares, counts = pencil.counted()
    numbers = modes.start + len(modes) * (np.arange(WIDTH) + 0.5) / WIDTH
    shifts = np.interp(numbers, [low.below, *counts], np.array([low.square, *squares]) ** 0.25) ** 4
    estimates = estimate_squares(pencil, shifts, low.square, high.square, len(modes))
    # Rounding drops the last digits, which may depend on how many threads NumPy has.
    return (estimates * (1 + BESIDE)).astype(np.float32).astype(float)


def as_square(frequency_hz: float) -> float:
    """ω² of a frequency."""
    return (2 * np.pi * frequency_hz) ** 2


def in_hertz(squares: NDArray) -> NDArray:
    """The frequencies of some values of ω²."""
    return np.sqrt(squares) / (2 * np.pi)
