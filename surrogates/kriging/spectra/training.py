"""The spectra that a model learns from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from surrogates.kriging.data import ProcessData

_TUNING_COLUMNS = 200


@dataclass(frozen=True)
class TrainingSpectra:
    """Curves over frequency, for distinct designs. Each sensor has a curve of levels, and maybe two for its phase."""

    U: np.ndarray  # (designs, inputs), in the unit box.
    curves: np.ndarray  # (designs, channels, frequencies). The levels come first.
    weights: np.ndarray  # (designs,), of mean 1.
    sensors: int

    @property
    def levels(self) -> np.ndarray:
        """In dB: (designs, sensors, frequencies)."""
        return self.curves[:, : self.sensors]

    def at(self, designs: np.ndarray) -> TrainingSpectra:
        """Only these designs."""
        return replace(self, U=self.U[designs], curves=self.curves[designs], weights=self.weights[designs])

    def within(self, frequencies: slice) -> TrainingSpectra:
        """Only these frequencies."""
        return replace(self, curves=self.curves[..., frequencies])

    def columns(self) -> ProcessData:
        """With one response for each channel and frequency."""
        return ProcessData(self.U, self.curves.reshape(len(self.U), -1), self.weights)

    def for_tuning(self) -> ProcessData:
        """Enough of the designs, and of the responses that vary, to choose hyperparameters by."""
        data = self.columns().thinned()
        Y = data.Y[:, tuning_columns(data.Y)]
        return replace(data, Y=Y - Y.mean(axis=0))

    def rms(self, errors: np.ndarray) -> float:
        """The weighted root mean square of errors whose first axis is the design."""
        return float(np.sqrt(np.average(errors**2, axis=0, weights=self.weights).mean()))

    def rms_about_the_others(self) -> float:
        """The error of predicting each design's levels by the mean of the other designs'."""
        total = self.weights.sum()
        deviations = self.levels - np.average(self.levels, axis=0, weights=self.weights)
        return self.rms(deviations * (total / np.maximum(total - self.weights, 1e-9))[:, None, None])


def tuning_columns(Y: np.ndarray) -> np.ndarray:
    """An even selection of the columns that vary, or else the first."""
    varying = np.flatnonzero(np.ptp(Y, axis=0) > 0)
    return varying[:: 1 + len(varying) // _TUNING_COLUMNS] if len(varying) else np.zeros(1, dtype=int)
