"""Observed derivatives, and the choice of as many of them as time and memory allow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogates.kriging.repeats import INDISTINCT

MOST_EQUATIONS = 4000
"""The most values and derivatives that a process is conditioned on together. Their matrix takes 128 MB."""


@dataclass(frozen=True)
class Slopes:
    """A response's derivatives at some points, along some directions. Any first few points are well spread."""

    U: np.ndarray  # (points, inputs)
    directions: np.ndarray  # (points, directions, inputs)
    values: np.ndarray  # (points, directions)
    weights: np.ndarray  # (points,)
    trend: np.ndarray | None = None  # (points, directions, terms): the trend's derivatives. None for a constant.

    def __post_init__(self) -> None:
        shape = (*self.values.shape, *self.U.shape[1:])
        if len(shape) != 3 or self.directions.shape != shape or not len(self.U) == len(self.weights) == shape[0]:
            raise ValueError("the shapes of the derivatives disagree")

    def first(self, equations: int) -> Slopes:
        """At as many points as give that many derivatives, but at two or more if there are two."""
        rows = slice(max(equations // self.values.shape[1], 2))
        trend = None if self.trend is None else self.trend[rows]
        return Slopes(self.U[rows], self.directions[rows], self.values[rows], self.weights[rows], trend)


def rows_with_slopes(U: np.ndarray, directions: int) -> np.ndarray:
    """The rows whose gradients there is room for beside all the values, each as far as can be from those before."""
    room = (MOST_EQUATIONS - len(U)) // directions if directions else 0
    rows: list[int] = []
    gap = np.full(len(U), np.inf)
    row = int((U**2).sum(axis=1).argmin())
    while len(rows) < room and gap[row] > INDISTINCT:
        rows.append(row)
        gap = np.minimum(gap, np.linalg.norm(U - U[row], axis=1))
        row = int(gap.argmax())
    return np.array(rows, int)
