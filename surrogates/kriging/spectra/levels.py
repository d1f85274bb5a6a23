"""Arithmetic on levels in dB."""

from math import comb

import numpy as np
from scipy.special import logsumexp

Band = tuple[float, float]

_DB_PER_LOG = 10 / np.log(10)
_NOISE_ORDER = 6
_MEDIAN_OF_UNIT_NORMAL = 0.6745  # Of its size.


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


def noise_in(curves: np.ndarray) -> np.ndarray:
    """For each channel of (designs, channels, frequencies), the size of noise that is new at every frequency.

    High differences along the frequency leave little of a smooth curve, and their median overlooks its peaks.
    """
    if curves.shape[-1] <= 2 * _NOISE_ORDER:
        return np.zeros(curves.shape[1])
    differences = np.diff(curves - curves.mean(axis=0), _NOISE_ORDER)
    gain = np.sqrt(comb(2 * _NOISE_ORDER, _NOISE_ORDER))
    return np.median(abs(differences), axis=(0, 2)) / (_MEDIAN_OF_UNIT_NORMAL * gain)


def band_noise(levels: np.ndarray, frequencies: np.ndarray, band: Band, noise_std: float) -> float:
    """What independent noise in spectra (designs, frequencies) typically leaves in their `band_levels`."""
    weights = _band_weights(frequencies, band)
    above_mean = levels - band_levels(levels, frequencies, band)[:, None]
    shares = weights[weights > 0] * 10 ** (above_mean[:, weights > 0] / 10)
    return float(noise_std * np.sqrt(np.mean((shares**2).sum(axis=1))))


def pooled_levels(levels: np.ndarray) -> np.ndarray:
    """One spectrum for each design of (designs, sensors, frequencies), in which each sensor's peaks show."""
    relative = levels - levels.mean(axis=(0, 2), keepdims=True)
    return logsumexp(relative / _DB_PER_LOG, axis=1) * _DB_PER_LOG
