"""Stretching each design's frequency axis, so that its resonances fall where they do on average."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

_FINENESS = 2  # The common axis is this much finer than the given one, so that little is lost on the way back.
_CLEARANCE = 1.5  # The ends are held at least this far from a resonance, in the ranges over which it moves.
_LEAST_REACHING = 6  # The common axis extends as far as this many designs' spectra do.
_LEAST_GAP = 0.25  # Between resonances, in mean steps of the axis.


@dataclass(frozen=True)
class FrequencyWarp:
    """A map, straight between the resonances, from each design's own axis to a common one."""

    axis: np.ndarray  # Where the spectra are given.
    common_axis: np.ndarray  # Where the lined-up spectra are.
    knots: np.ndarray  # An end that stays still, the resonances' mean places, and the other end.

    @classmethod
    def for_places(cls, axis: np.ndarray, places: np.ndarray) -> FrequencyWarp:
        """The warp for resonances whose places on the axis are (designs, resonances)."""
        places = _apart(places, axis)
        clearances = _CLEARANCE * np.ptp(places, axis=0) + np.diff(axis).mean()
        low = min(axis[0], places[:, 0].min() - clearances[0])
        high = max(axis[-1], places[:, -1].max() + clearances[-1])
        knots = np.r_[low, places.mean(axis=0), high]

        lows, highs = np.sort(cls(axis, axis, knots)._to_common(axis[[0, -1]], places), axis=0).T
        positions = np.arange(_FINENESS * (len(axis) - 1) + 1) / _FINENESS
        fine = np.interp(positions, np.arange(len(axis)), axis)
        spare = min(_LEAST_REACHING, len(places) // 2) - 1
        before = _steps_to(lows[spare], fine[0], fine[0] - fine[1], len(fine))
        after = _steps_to(highs[-1 - spare], fine[-1], fine[-1] - fine[-2], len(fine))
        return cls(axis, np.r_[before[::-1], fine, after], knots)

    def lined_up(self, curves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Curves (designs, channels, frequencies) on the common axis. Beyond their own ends they stay level."""
        splines = (CubicSpline(self.axis, design, axis=-1) for design in curves)
        inside = self._sources(places).clip(self.axis[0], self.axis[-1])
        return np.array([spline(source) for spline, source in zip(splines, inside, strict=True)])

    def is_beyond(self, places: np.ndarray) -> np.ndarray:
        """Whether each point of the common axis lies beyond the ends of each design's spectrum: (designs, n)."""
        sources = self._sources(places)
        steps = np.diff(self.axis)
        return (sources < self.axis[0] - steps[0] / 2) | (sources > self.axis[-1] + steps[-1] / 2)

    def restored(self, curves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The reverse of `lined_up`. Beyond the common axis, the curves stay level."""
        return self._read(curves, self._to_common(self.axis, places))

    def unknown_changes(self, curves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """What `restored` may miss beyond the common axis: as much as the curves change that far within it."""
        wanted = self._to_common(self.axis, places)
        mirrored = 2 * wanted.clip(*self.common_axis[[0, -1]]) - wanted
        return self._read(curves, mirrored) - self._read(curves, wanted)

    def _read(self, curves: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        positions = np.interp(wanted, self.common_axis, np.arange(len(self.common_axis)))
        below = np.minimum(positions.astype(int), len(self.common_axis) - 2)[:, None]
        share = positions[:, None] - below
        lower, upper = (np.take_along_axis(curves, index, axis=-1) for index in (below, below + 1))
        return lower + share * (upper - lower)

    def _sources(self, places: np.ndarray) -> np.ndarray:
        return np.array([np.interp(self.common_axis, self.knots, own) for own in self._own_knots(places)])

    def _to_common(self, own_axis: np.ndarray, places: np.ndarray) -> np.ndarray:
        return np.array([np.interp(own_axis, own, self.knots) for own in self._own_knots(places)])

    def _own_knots(self, places: np.ndarray) -> np.ndarray:
        low, high = self.knots[[0, -1]]
        ends = np.ones((len(places), 1))
        return np.hstack([low * ends, _apart(places, self.axis).clip(low, high), high * ends])


def _apart(places: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Each design's places in ascending order, with no two together."""
    gaps = _LEAST_GAP * np.diff(axis).mean() * np.arange(places.shape[1])
    return np.maximum.accumulate(np.sort(places, axis=1) - gaps, axis=1) + gaps


def _steps_to(goal: float, start: float, step: float, most: int) -> np.ndarray:
    """Points beyond `start` that end at `goal`, about a `step` apart. There are none if the goal lies behind."""
    count = int(np.clip(np.ceil((goal - start) / step), 0, most))
    return np.linspace(start, goal, count + 1)[1:]
