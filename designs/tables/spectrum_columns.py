"""A saved model of spectra, applied to the rows of a table."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import surrogates
from designs.tables.inputs import PREDICTED
from designs.tables.predicting import Predictions, TableModel
from surrogates.columns import Column

#: The file of models in a folder that `quietframe surrogate` wrote.
FOLDER_MODELS = "surrogate.json"

_MOST_VALUES = 50_000_000


@dataclass(frozen=True)
class SpectrumPredictions:
    """Spectra at some rows, and the level of each one's mean over all its frequencies."""

    frequencies_hz: NDArray | None
    spectra: NDArray  # (rows, frequencies) or (rows, frequencies, sensors); in dB, or complex.
    std: NDArray
    averages: NDArray  # (rows,) or (rows, sensors), in dB.
    average_std: NDArray

    @classmethod
    def of(cls, model: "surrogates.SpectrumSurrogate", X: NDArray) -> Self:
        """At the rows of X, whose columns are in the model's order."""
        layout = model.saved_state().layout
        if len(X) * np.prod(layout.shape) > _MOST_VALUES:
            raise ValueError(f"{len(X):,} spectra would hold over {_MOST_VALUES:,} values; split the table")
        with warnings.catch_warnings():  # The columns were matched by name already.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            spectra, std = map(layout.frequencies_first, model.predict(X, return_std=True))
            averages, average_std = model.band_average(X, return_std=True)
        frequencies_hz = None if model.frequencies_hz is None else np.asarray(model.frequencies_hz, float)
        return cls(frequencies_hz, spectra, std, averages, average_std)

    def facts(self, target: Column) -> dict[str, object]:
        """As plain data. A complex spectrum gives its size and its phase."""
        return {
            "target": target.name,
            "frequencies_hz": None if self.frequencies_hz is None else self.frequencies_hz.tolist(),
            **{key: values.tolist() for key, values in self._spectra().items()},
            "band_average": self.averages.tolist(),
            "band_average_std": self.average_std.tolist(),
        }

    def columns(self, target: Column) -> dict[str, Sequence[object]]:
        """As columns of a table, by their headers."""
        columns: dict[str, Sequence[object]] = {}
        for sensor in np.ndindex(self.averages.shape[1:]):
            name = f"{target.name} sensor {sensor[0] + 1}" if sensor else target.name
            columns[f"{PREDICTED}band average of {name}"] = self.averages[..., *sensor].tolist()
            columns[f"{PREDICTED}std of band average of {name}"] = self.average_std[..., *sensor].tolist()
            for key, values in self._spectra().items():
                what = name if key == "predictions" else f"{key} of {name}"
                for place, cells in zip(self._places(), values[..., *sensor].T, strict=True):
                    columns[f"{PREDICTED}{what} at {place}"] = cells.tolist()
        return columns

    def _spectra(self) -> dict[str, NDArray]:
        if np.iscomplexobj(self.spectra):
            return {"predictions": abs(self.spectra), "phase_deg": np.angle(self.spectra, deg=True), "std": self.std}
        return {"predictions": self.spectra, "std": self.std}

    def _places(self) -> list[str]:
        """A different text for each frequency."""
        if self.frequencies_hz is None:
            return [f"frequency {number + 1}" for number in range(self.spectra.shape[1])]
        short = [f"{hertz:.6g} Hz" for hertz in self.frequencies_hz]
        return short if len(set(short)) == len(short) else [f"{hertz} Hz" for hertz in self.frequencies_hz.tolist()]


def predictions_of(model: "TableModel | surrogates.SpectrumSurrogate", X: NDArray) -> Predictions | SpectrumPredictions:
    """Those of any saved model. Kriging is not imported for a formula, so that applying one stays quick."""
    if not isinstance(model, surrogates.Formula) and isinstance(model, surrogates.SpectrumSurrogate):
        return SpectrumPredictions.of(model, X)
    return Predictions.of(model, X)
