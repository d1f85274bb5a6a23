"""The training data, in the form that the models work on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from surrogates.numerics import box_of, varies

_PROBES = 200
_PROBE_SPACINGS = 0.7  # How far the probes reach past the box, in mean spacings of the rows.
_MARGIN_SPACINGS = 4  # Likewise for the default bounds: the next row drawn may well lie that far out.
_MARGIN_LIMITS = (0.02, 0.25)  # As shares of each input's range.


@dataclass(frozen=True)
class Sample:
    """Distinct rows in a fixed order, with positive weights that sum to one."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    box: np.ndarray  # (inputs, 2): what X spans.
    bounds: np.ndarray  # Where every formula must be finite; it holds the box.
    gradients: np.ndarray | None = None  # (rows, inputs): y's derivatives, if they are known.

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        bounds: ArrayLike | None = None,
        gradients: np.ndarray | None = None,
    ) -> Sample:
        """Identical rows are merged: left apart, each would vouch for its twin in cross-validation."""
        table = np.column_stack([X, y])
        if gradients is not None:
            gradients = _merged(gradients, table, weights)
        rows, weights = distinct_rows(table, weights)
        X = np.asfortranarray(rows[:, :-1])
        y = rows[:, -1].copy()
        box = box_of(X)
        if bounds is None:
            limits = _widened(box, np.clip(_MARGIN_SPACINGS / len(y), *_MARGIN_LIMITS))
        else:
            corners_of_both = np.vstack([_checked_bounds(bounds, len(box)).T, box.T])
            limits = box_of(corners_of_both)
        return cls(X, y, weights / weights.sum(), box, limits, gradients)

    @cached_property
    def count(self) -> float:
        """How many equally weighted rows it is worth. A few heavy rows do not make the rest worthless."""
        capped = np.minimum(self.weights, np.quantile(self.weights, 0.75))
        return round(float(capped.sum() ** 2 / (capped @ capped)), 6)

    @cached_property
    def varying(self) -> list[int]:
        """The inputs that change by more than rounding."""
        return np.flatnonzero(varies(self.box)).tolist()

    @cached_property
    def probes(self) -> np.ndarray:
        """Points in and just around the box, crowded towards its faces."""
        reach = _widened(self.box, _PROBE_SPACINGS / len(self.y))
        low, high = reach.clip(self.bounds[:, :1], self.bounds[:, 1:]).T
        angles = np.tile(np.linspace(0, np.pi, _PROBES)[:, None], len(low))
        unit = (1 - np.cos(np.random.default_rng(0).permuted(angles, axis=0))) / 2
        return np.asfortranarray((low + unit * (high - low)).clip(low, high))


def distinct_rows(table: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows that carry any weight, sorted, and the total weight of each."""
    used = weights > 0
    rows, index = np.unique(table[used], axis=0, return_inverse=True)
    return rows, np.bincount(index.ravel(), weights[used])


def _merged(values: np.ndarray, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of `values` (rows, columns) over the copies of each of the table's `distinct_rows`."""
    used = weights > 0
    _, index = np.unique(table[used], axis=0, return_inverse=True)
    sums = [np.bincount(index.ravel(), weights[used] * column) for column in values[used].T]
    return np.column_stack(sums) / np.bincount(index.ravel(), weights[used])[:, None]


def _widened(box: np.ndarray, share: float) -> np.ndarray:
    """Add a share of each range at both ends, but stop short of a zero that lies outside it."""
    low, high = box.T
    margin = share * (high - low)
    lower = np.where(low >= 0, np.maximum(low - margin, low / 4), low - margin)
    higher = np.where(high <= 0, np.minimum(high + margin, high / 4), high + margin)
    return np.column_stack([lower, higher])


def _checked_bounds(bounds: ArrayLike, inputs: int) -> np.ndarray:
    limits = np.asarray(bounds, float)
    if limits.shape != (inputs, 2):
        raise ValueError(f"bounds needs a (low, high) pair for each of {inputs} inputs, not {limits.shape}.")
    for column, (low, high) in enumerate(limits):
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f"The bounds of column {column} must be finite and ascending, not ({low}, {high}).")
    return limits
