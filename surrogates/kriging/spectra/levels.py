"""Arithmetic on levels in dB."""

import numpy as np

Band = tuple[float, float]


def band_levels(levels: np.ndarray, frequencies: np.ndarray, band: Band) -> np.ndarray:
    """The level of the mean energy over a band, by the trapezoid rule. The last axis of `levels` is the frequency."""
    weights = _band_weights(frequencies, band)
    counted = levels[..., weights > 0]
    # Energies are taken relative to each spectrum's peak, so that they cannot overflow.
    peaks = counted.max(axis=-1)
    energies = 10 ** ((counted - peaks[..., None]) / 10)
    return peaks + 10 * np.log10(energies @ weights[weights > 0])


def _band_weights(frequencies: np.ndarray, band: Band) -> np.ndarray:
    """Each frequency's share in the band's mean of a function that is straight between the frequencies."""
    low, high = band
    edges = frequencies.clip(low, high)
    shares = np.diff(edges) / (high - low)
    middles = (edges[:-1] + edges[1:]) / 2
    towards_next = (middles - frequencies[:-1]) / np.diff(frequencies)
    return np.r_[shares * (1 - towards_next), 0] + np.r_[0, shares * towards_next]
