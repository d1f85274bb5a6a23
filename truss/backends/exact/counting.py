"""Natural frequencies by counting: each is given a bracket that provably holds it, so none can be missed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
from truss.backends.exact.pencil import Pencil

RUNGS = np.arange(1, WIDTH) / WIDTH


class Bound(NamedTuple):
    """An end of a range of ω², and how many modes lie below it."""

    square: float
    below: int


class Located(NamedTuple):
    """What the kernels' search found. The squares of modes that it did not polish are good to `brackets.CLOSED`."""

    squares: NDArray
    is_polished: NDArray
    shapes: NDArray  # (modes, columns), of the polished modes. It has no rows unless they were asked for.
    reactions: NDArray  # likewise
    sharers: tuple[int, int]  # How many unwanted modes lie in the first one's bracket, and in the last one's.


def count_up_to(pencil: Pencil, low: float, high: float) -> Bound:
    """Count at `high`. The other lanes count at even steps of wavenumber from `low`, to give `locate` its start."""
    start = low**0.25
    squares = np.full(WIDTH, high)
    squares[:-1] = (start + (high**0.25 - start) * RUNGS) ** 4
    return Bound(high, int(pencil.factorise(squares)[-1]))


def locate(pencil: Pencil, modes: range, low: Bound, high: Bound, *, with_shapes: bool = False) -> Located:
    """Find some modes, numbered from 0, that lie between two bounds. `count_up_to` must just have given `high`."""
    brackets = np.zeros((len(modes), BRACKET_COLUMNS))
    brackets[:, NUMBER] = modes
    brackets[:, LOW] = low.square
    brackets[:, HIGH] = high.square
    brackets[:, BELOW_LOW] = low.below
    brackets[:, BELOW_HIGH] = high.below
    brackets[:, DOUBT] = np.inf
    shapes, reactions = np.zeros((2, len(modes) if with_shapes else 0, pencil.matrices.system.columns))
    pencil.search(brackets, high.square, shapes, reactions)

    found = brackets.T
    is_inside = (found[LOW] < found[GUESS]) & (found[GUESS] < found[HIGH])
    squares = np.where(is_inside, found[GUESS], (found[LOW] + found[HIGH]) / 2)
    sharers = modes.start - int(found[BELOW_LOW, 0]), int(found[BELOW_HIGH, -1]) - modes.stop
    return Located(squares, found[POLISHED] > 0, shapes, reactions, sharers)


def as_square(frequency_hz: float) -> float:
    """ω² of a frequency."""
    return (2 * np.pi * frequency_hz) ** 2


def in_hertz(squares: NDArray) -> NDArray:
    """The frequencies of some values of ω²."""
    return np.sqrt(squares) / (2 * np.pi)
