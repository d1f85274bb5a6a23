"""Filling the gaps that lining up leaves at the ends of spectra, where a resonance leaves their range.

A curve that merely stayed level there would change abruptly from design to design, and spoil the kriging of the
designs that have no gap. Each gap is kriged from those designs instead.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.spectra.training import TrainingSpectra

_LEAST_KNOWN = 3  # With fewer designs to go by, a curve stays level.


class FilledSpectra(NamedTuple):
    """Spectra without gaps.

    A design that is left out still shows through the gaps that it helped to fill. So its errors must be multiplied
    by `understatement`, (designs, frequencies).
    """

    spectra: TrainingSpectra
    understatement: np.ndarray


def filled(spectra: TrainingSpectra, is_gap: np.ndarray, hyperparameters: Hyperparameters) -> FilledSpectra:
    """The spectra with kriged values wherever `is_gap`, (designs, frequencies)."""
    curves = spectra.curves.copy()
    understatement = np.ones(is_gap.shape)
    if not is_gap.any():
        return FilledSpectra(spectra, understatement)
    whole = condition(hyperparameters, spectra.within(slice(1)).columns()).process.precision.diagonal()
    patterns, pattern_of = np.unique(is_gap, axis=1, return_inverse=True)
    for index, gaps in enumerate(patterns.T):
        if not gaps.any() or (~gaps).sum() < _LEAST_KNOWN:
            continue
        frequencies = np.flatnonzero(pattern_of.ravel() == index)
        known = spectra.at(~gaps)
        process = condition(hyperparameters, replace(known, curves=known.curves[..., frequencies]).columns()).process
        kriged = process.mean(hyperparameters.stretched(spectra.U[gaps]))
        channels = np.arange(curves.shape[1])
        curves[np.ix_(gaps, channels, frequencies)] = kriged.reshape(len(kriged), len(channels), -1)
        understatement[np.ix_(~gaps, frequencies)] = (whole[~gaps] / process.precision.diagonal())[:, None]
    return FilledSpectra(replace(spectra, curves=curves), understatement)
