"""Kriging of where the resonances lie, and the choice of those that are worth lining up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surrogates.kriging.correlations import KERNELS
from surrogates.kriging.data import ProcessData, spread_rows
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.likelihood import best_hyperparameters, tune
from surrogates.kriging.process import GaussianProcess
from surrogates.kriging.spectra.committee import shared_hyperparameters
from surrogates.kriging.spectra.metrics import left_out_errors, plain_metric
from surrogates.kriging.spectra.training import TrainingSpectra
from surrogates.kriging.spectra.warps import FrequencyWarp

_TRIAL_DESIGNS = 150
_TRIAL_STEPS = 25
_MOST_UNEXPLAINED = 0.6  # A resonance's error when left out, over its spread among the designs.
_OUTLIER = 5  # A place that misses by this many times the median miss belongs to another resonance.
_LEAST_PLACES = 6


@dataclass(frozen=True)
class Resonance:
    """Kriging of one resonance's place on the axis, from the designs in which it is known."""

    hyperparameters: Hyperparameters
    U: np.ndarray  # Every design.
    weights: np.ndarray
    places: np.ndarray  # NaN where unknown.

    def predict(self, U: np.ndarray) -> np.ndarray:
        """Its place in each design."""
        return np.nanmean(self.places) + self._process.mean(self.hyperparameters.stretched(U))[:, 0]

    def left_out(self) -> np.ndarray:
        """Its place in each training design, as predicted from the others."""
        places = self.predict(self.U)
        places[self._known] = self.places[self._known] - self._process.left_out_errors()[:, 0]
        return places

    def error(self) -> float:
        """The root mean square of the errors in `left_out`."""
        return float(np.sqrt(np.nanmean((self.places - self.left_out()) ** 2)))

    def is_predictable(self) -> bool:
        """Whether the inputs explain most of its movement."""
        return bool(self.error() < _MOST_UNEXPLAINED * np.nanstd(self.places))

    def without_outliers(self, step: float) -> Resonance:
        """Without the places that miss by more than `step`, and by far more than the others do."""
        misses = abs(self.places - self.left_out())
        is_outlier = misses > max(step, _OUTLIER * np.nanmedian(misses))
        return replace(self, places=np.where(is_outlier, np.nan, self.places))

    def roughly_tuned(self) -> Resonance:
        """With hyperparameters that a short search finds near its present ones."""
        return replace(self, hyperparameters=tune(self.hyperparameters, self._data(), _TRIAL_STEPS))

    def tuned(self) -> Resonance:
        """With the likeliest hyperparameters."""
        return replace(self, hyperparameters=best_hyperparameters(self._data(), list(KERNELS)))

    @property
    def _known(self) -> np.ndarray:
        return np.isfinite(self.places)

    @cached_property
    def _process(self) -> GaussianProcess:
        return condition(self.hyperparameters, self._data()).process

    def _data(self) -> ProcessData:
        deviations = self.places - np.nanmean(self.places)
        return ProcessData(self.U[self._known], deviations[self._known, None], self.weights[self._known])


class ChosenResonances(NamedTuple):
    """Resonances to line up, and the error that a plain model then makes, over its error without."""

    resonances: tuple[Resonance, ...]
    error_ratio: float


NOTHING_TO_LINE_UP = ChosenResonances((), 1.0)


def select_resonances(
    spectra: TrainingSpectra, axis: np.ndarray, places: np.ndarray, shared: Hyperparameters
) -> ChosenResonances:
    """Those of the candidates, whose `places` are (designs, candidates), that lower the error of designs left out.

    `shared` are the hyperparameters of the spectra as given. The trials use a quick model, and few designs.
    """
    if not places.size:
        return NOTHING_TO_LINE_UP
    rows = spread_rows(len(spectra.U), _TRIAL_DESIGNS)
    trial = spectra.at(rows)
    step = float(np.diff(axis).mean())
    candidates = _predictable(trial, places[rows], step)
    if not candidates:
        return NOTHING_TO_LINE_UP
    _, lined_up = line_up(trial, axis, list(candidates.values()))
    hyperparameters = shared_hyperparameters(lined_up)

    least = _trial_error(trial, axis, list(candidates.values()), hyperparameters)
    for column in list(candidates):
        others = [resonance for other, resonance in candidates.items() if other != column]
        if others and (error := _trial_error(trial, axis, others, hyperparameters)) < least:
            least = error
            del candidates[column]

    plain = trial.rms(left_out_errors(plain_metric(shared), trial)[:, : trial.sensors])
    if least >= plain:
        return NOTHING_TO_LINE_UP
    chosen = [
        Resonance(rough.hyperparameters, spectra.U, spectra.weights, places[:, column]).without_outliers(step).tuned()
        for column, rough in candidates.items()
    ]
    return ChosenResonances(tuple(chosen), least / plain)


def line_up(
    spectra: TrainingSpectra, axis: np.ndarray, resonances: Sequence[Resonance]
) -> tuple[FrequencyWarp, TrainingSpectra]:
    """The warp that lines these resonances up, and the spectra on its common axis."""
    places = np.column_stack([resonance.predict(spectra.U) for resonance in resonances])
    warp = FrequencyWarp.for_places(axis, places)
    return warp, replace(spectra, curves=warp.lined_up(spectra.curves, places))


def _predictable(spectra: TrainingSpectra, places: np.ndarray, step: float) -> dict[int, Resonance]:
    """Rough models of the candidates whose movement the inputs explain, by their column."""
    inputs = spectra.U.shape[1]
    start = Hyperparameters("matern52", np.full(inputs, -np.log(inputs)), nugget=1e-2)
    found = {}
    for column, own in enumerate(places.T):
        if np.isfinite(own).sum() < _LEAST_PLACES or not np.nanstd(own):
            continue
        resonance = Resonance(start, spectra.U, spectra.weights, own).roughly_tuned().without_outliers(step)
        if resonance.is_predictable():
            found[column] = resonance.roughly_tuned()
    return found


def _trial_error(
    spectra: TrainingSpectra, axis: np.ndarray, resonances: Sequence[Resonance], hyperparameters: Hyperparameters
) -> float:
    warp, lined_up = line_up(replace(spectra, curves=spectra.levels), axis, resonances)
    places = np.column_stack([resonance.left_out() for resonance in resonances])
    predicted = warp.restored(lined_up.curves - left_out_errors(plain_metric(hyperparameters), lined_up), places)
    return spectra.rms(predicted - spectra.levels)
