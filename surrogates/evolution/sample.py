"""The training data, in the form that the search works on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

_PROBES = 200


@dataclass(frozen=True)
class Sample:
    """Distinct rows in a fixed order, with positive weights that sum to one."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    box: np.ndarray  # (inputs, 2): what X spans.
    bounds: np.ndarray  # Where every formula must be finite; it holds the box.

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, weights: np.ndarray, bounds: ArrayLike | None = None) -> Sample:
        """Repeated rows are merged: left apart, each would vouch for its twin in cross-validation."""
        used = weights > 0
        rows, index = np.unique(np.column_stack([X, y])[used], axis=0, return_inverse=True)
        merged = np.bincount(index.ravel(), weights[used])
        X, y = np.asfortranarray(rows[:, :-1]), rows[:, -1].copy()
        box = np.column_stack([X.min(axis=0), X.max(axis=0)])
        if bounds is None:
            # The next point drawn like these may well lie a few spacings beyond them.
            limits = _widen(box, np.clip(4 / len(y), 0.02, 0.25))
        else:
            limits = _checked_bounds(bounds, len(box))
            limits = np.column_stack([np.minimum(limits, box)[:, 0], np.maximum(limits, box)[:, 1]])
        return cls(X, y, merged / merged.sum(), box, limits)

    @cached_property
    def count(self) -> float:
        """How many equally weighted rows it is worth. A few heavy rows do not make the rest worthless."""
        capped = np.minimum(self.weights, np.quantile(self.weights, 0.75))
        return round(float(capped.sum() ** 2 / (capped @ capped)), 6)

    @cached_property
    def varying(self) -> list[int]:
        """The inputs that change by more than rounding."""
        return np.flatnonzero(np.ptp(self.box, axis=1) > 1e-13 * np.abs(self.box).max(axis=1)).tolist()

    @cached_property
    def probes(self) -> np.ndarray:
        """Points in and just around the box, crowded towards its faces."""
        low, high = _widen(self.box, 0.7 / len(self.y)).clip(self.bounds[:, :1], self.bounds[:, 1:]).T
        steps = np.tile(np.linspace(0, np.pi, _PROBES)[:, None], len(low))
        unit = (1 - np.cos(np.random.default_rng(0).permuted(steps, axis=0))) / 2
        return np.asfortranarray((low + unit * (high - low)).clip(low, high))


def _widen(box: np.ndarray, share: float) -> np.ndarray:
    """Add a share of each range at both ends, but stop short of a zero that lies outside it."""
    low, high = box.T
    margin = share * (high - low)
    return np.column_stack(
        [
            np.where(low >= 0, np.maximum(low - margin, low / 4), low - margin),
            np.where(high <= 0, np.minimum(high + margin, high / 4), high + margin),
        ]
    )


def _checked_bounds(bounds: ArrayLike, inputs: int) -> np.ndarray:
    limits = np.asarray(bounds, float)
    if limits.shape != (inputs, 2):
        raise ValueError(f"bounds needs a (low, high) pair for each of {inputs} inputs, not {limits.shape}.")
    for column, (low, high) in enumerate(limits):
        if not -np.inf < low <= high < np.inf:
            raise ValueError(f"The bounds of column {column} must be finite and ascending, not ({low}, {high}).")
    return limits
