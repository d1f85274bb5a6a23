"""A surrogate of the whole frequency response."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from surrogates.kriging.data import ProcessData
from surrogates.kriging.metrics import fit_experts
from surrogates.kriging.ordinary import Kriging
from surrogates.kriging.spectra.levels import Band, band_levels
from surrogates.numerics import TINY, blocks, box_of, default_float_errors, one_thread, to_unit_box
from surrogates.options import check_whole
from surrogates.sample import distinct_rows
from surrogates.validation import check_dense_rows, prediction_data, require_finite, training_data

_SHARPNESS = 6  # How strongly a frequency prefers the metric with the least error.


class SpectrumSurrogate(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predicts a design's whole spectrum, in dB.

    A resonance moves with some combination of the inputs, so near it the level has a ridge that lies askew
    to the axes. Each of `windows` overlapping frequency windows therefore learns its own kriging metric,
    with shear. Each frequency then averages the metrics that predict it best when rows are left out.

    Parameters
    ----------
    frequencies_hz : array (frequencies,), optional
        The frequencies of y's columns, ascending. `band_average` needs them, unless they are evenly spaced and
        all are wanted.
    windows : int
        About one for each resonance in the spectrum.
    """

    def __init__(self, frequencies_hz: ArrayLike | None = None, windows: int = 20) -> None:
        self.frequencies_hz = frequencies_hz
        self.windows = windows

    @default_float_errors
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model, and return it.

        Parameters
        ----------
        X : array or DataFrame (designs, inputs)
            In any units; at most 10,000 designs.
        y : array (designs, frequencies)
            Levels in dB.
        sample_weight : array (designs,), optional
            A weight of 2 counts as the row given twice, and a weight of 0 as the row left out.

        Raises
        ------
        ValueError
            For NaN or infinity in the data, or if `frequencies_hz` does not match y's columns.
        """
        check_whole("windows", self.windows, least=0)
        levels = self._checked_levels(y)
        inputs, _, weights = training_data(self, X, levels[:, 0], sample_weight)
        self._axis = self._checked_frequencies(levels.shape[1])
        rows, weights = distinct_rows(np.c_[inputs, levels], weights)
        check_dense_rows(len(rows))
        inputs, levels = np.hsplit(rows, [self.n_features_in_])

        self._inputs = inputs
        self._training_levels = levels
        self._weights = weights
        self._bands: dict[Band, Kriging] = {}
        self.box_ = box_of(inputs)
        self._offset = levels.mean(axis=0)
        data = ProcessData(to_unit_box(inputs, self.box_), levels - self._offset, weights / weights.mean())
        with one_thread():
            self._experts = fit_experts(data, self.windows)
        errors = np.maximum([expert.errors for expert in self._experts], TINY)
        merits = (errors.min(axis=0) / errors) ** _SHARPNESS
        self._shares = merits / merits.sum(axis=0)
        return self

    @default_float_errors
    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict spectra.

        Parameters
        ----------
        X : array or DataFrame (designs, inputs)

        Returns
        -------
        ndarray (designs, frequencies)
            The levels in dB.
        """
        U = to_unit_box(prediction_data(self, X), self.box_)
        parts = blocks(U, len(self._experts[0].points))
        return np.vstack([self._levels(part) for part in parts]).reshape(-1, *self._spectrum_shape)

    @default_float_errors
    def band_average(self, X: ArrayLike, band_hz: tuple[float, float] | None = None) -> np.ndarray:
        """The energy's mean over a band.

        A predicted spectrum has lower peaks than the true one, so its own mean would be too quiet. The training
        spectra are averaged instead, by the trapezoid rule, and those levels are kriged.

        Parameters
        ----------
        X : array or DataFrame (designs, inputs)
        band_hz : (low, high), optional
            By default the whole spectrum.

        Returns
        -------
        ndarray (designs,)
            The level of the mean in dB, which is not the mean of the levels.

        Raises
        ------
        ValueError
            If the band reaches beyond `frequencies_hz`, or the model was given none.
        """
        inputs = prediction_data(self, X)
        band = self._checked_band(band_hz)
        if band not in self._bands:
            levels = band_levels(self._training_levels, self._axis, band)
            self._bands[band] = Kriging().fit(self._inputs, levels, self._weights)
        return np.asarray(self._bands[band].predict(inputs))

    def _levels(self, U: np.ndarray) -> np.ndarray:
        levels = self._offset
        for expert, share in zip(self._experts, self._shares, strict=True):
            levels = levels + share * expert.predict(U)
        return levels

    def _checked_levels(self, y: ArrayLike | None) -> np.ndarray:
        """y as a finite matrix. Its own shape is recorded, since a vector must be predicted as one."""
        if y is None:
            raise ValueError("SpectrumSurrogate requires y to be passed, but the target y is None")
        levels = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
        self._spectrum_shape = levels.shape[1:]
        levels = levels.reshape(len(levels), -1)
        require_finite("y", levels)
        return levels

    def _checked_frequencies(self, count: int) -> np.ndarray:
        if self.frequencies_hz is None:
            return np.arange(count, dtype=float)
        frequencies = np.asarray(self.frequencies_hz, dtype=float)
        if frequencies.shape != (count,) or not (np.diff(frequencies) > 0).all():
            raise ValueError(f"frequencies_hz must ascend, with one for each of the {count} columns of y")
        return frequencies

    def _checked_band(self, band_hz: tuple[float, float] | None) -> tuple[float, float]:
        if band_hz is not None and self.frequencies_hz is None:
            raise ValueError("a band needs the model's frequencies_hz")
        first, last = self._axis[[0, -1]]
        low, high = (first, last) if band_hz is None else band_hz
        if not first <= low < high <= last:
            raise ValueError(f"the band must ascend within {first:g} to {last:g} Hz")
        return low, high
