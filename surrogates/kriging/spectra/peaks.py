"""The peaks of sampled spectra."""

from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

_LEAST_PROMINENCE_DB = 0.5
_NOISE_PROMINENCE = 5  # A peak stands out by at least this many standard deviations of the noise.
_DEEPEST_DB = 100.0  # A greater step between neighbours is taken as this, so that energies stay finite.


class Peaks(NamedTuple):
    """The peaks of one spectrum, in ascending order."""

    places: np.ndarray
    heights: np.ndarray  # In dB.


def peaks_of(levels: np.ndarray, axis: np.ndarray, noise: float) -> Peaks:
    """The peaks that stand out of the noise, placed between the samples."""
    tops, _ = find_peaks(levels, prominence=max(_LEAST_PROMINENCE_DB, _NOISE_PROMINENCE * noise))
    # Near a resonance the reciprocal of the energy is a parabola.
    before, after = (_energy(levels[tops] - levels[tops + side]) - 1 for side in (-1, 1))
    back = axis[tops] - axis[tops - 1]
    ahead = axis[tops + 1] - axis[tops]
    bend = before * ahead + after * back
    offsets = (before * ahead**2 - after * back**2) / (2 * np.where(bend > 0, bend, np.inf))
    return Peaks(axis[tops] + offsets, levels[tops])


def _energy(level: np.ndarray) -> np.ndarray:
    return 10 ** (np.clip(level, -_DEEPEST_DB, _DEEPEST_DB) / 10)
