"""Between spectra as users hold them and the real curves that are kriged."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from surrogates.numerics import TINY
from surrogates.validation import require_finite

MOST_VALUES = 20_000_000
_FLOOR = 1e-10  # An amplitude is taken as at least this share of its sensor's largest, so that 0 has a level.
_NEPERS_PER_DB = np.log(10) / 20


def checked_spectra(y: ArrayLike | None) -> np.ndarray:
    """y as a finite array of floats or complex numbers, with up to three axes."""
    if y is None:
        raise ValueError("SpectrumSurrogate requires y to be passed, but the target y is None")
    values = np.asarray(y)
    if not np.iscomplexobj(values):
        values = check_array(y, dtype=np.float64, ensure_2d=False, allow_nd=True, ensure_all_finite=False)
    if not (1 <= values.ndim <= 3 and values.size):
        raise ValueError(f"y must be (designs, frequencies) or (designs, frequencies, sensors), not {values.shape}")
    if values.size > MOST_VALUES:
        raise ValueError(f"y holds {values.size:,} values, past the limit of {MOST_VALUES:,}")
    require_finite("y", abs(values).max(axis=2) if values.ndim == 3 else abs(values).reshape(len(values), -1))
    return values


@dataclass(frozen=True)
class SpectrumLayout:
    """The form of one design's spectra. A complex one has three curves: its level, and its phase's cosine and sine."""

    shape: tuple[int, ...]
    sensors_first: bool
    is_complex: bool

    @classmethod
    def of(cls, y: np.ndarray, frequencies: int | None) -> SpectrumLayout:
        """The frequency comes before the sensor, unless only the last axis has that many `frequencies`."""
        sensors_first = y.ndim == 3 and y.shape[1] != frequencies == y.shape[2]
        return cls(y.shape[1:], sensors_first, bool(np.iscomplexobj(y)))

    @property
    def sensor_shape(self) -> tuple[int, ...]:
        """That of one number for each sensor: empty if the spectra came without such an axis."""
        return self.shape[:1] if self.sensors_first else self.shape[1:]

    @property
    def sensors(self) -> int:
        """How many there are."""
        return int(np.prod(self.sensor_shape))

    def curves(self, y: np.ndarray) -> np.ndarray:
        """The curves (designs, channels, frequencies), with every sensor's levels first."""
        spectra = y if self.sensors_first else y.reshape(len(y), -1, self.sensors).swapaxes(1, 2)
        if not self.is_complex:
            return spectra
        sizes = abs(spectra).astype(float)
        floors = np.maximum(_FLOOR * sizes.max(axis=(0, 2), keepdims=True), TINY)
        phases = np.angle(spectra)
        return np.hstack([20 * np.log10(np.maximum(sizes, floors)), np.cos(phases), np.sin(phases)])

    def spectra(self, curves: np.ndarray) -> np.ndarray:
        """The reverse of `curves`."""
        if not self.is_complex:
            return self._as_given(curves)
        levels, cosines, sines = np.split(curves, 3, axis=1)
        return self._as_given(np.exp(_NEPERS_PER_DB * levels + 1j * np.arctan2(sines, cosines)))

    def stds(self, curves: np.ndarray, stds: np.ndarray) -> np.ndarray:
        """The root mean square size of the errors in `spectra`, from the `stds` of the curves."""
        if not self.is_complex:
            return self._as_given(stds)
        levels, _, _ = np.split(curves, 3, axis=1)
        of_levels, of_cosines, of_sines = np.split(stds, 3, axis=1)
        shares = np.sqrt(np.expm1(_NEPERS_PER_DB * of_levels) ** 2 + of_cosines**2 + of_sines**2)
        return self._as_given(shares * np.exp(_NEPERS_PER_DB * levels))

    def frequencies_first(self, spectra: np.ndarray) -> np.ndarray:
        """Spectra in this layout, as (designs, frequencies) or (designs, frequencies, sensors)."""
        return spectra.swapaxes(1, 2) if self.sensors_first else spectra

    def _as_given(self, spectra: np.ndarray) -> np.ndarray:
        return spectra if self.sensors_first else spectra.swapaxes(1, 2).reshape(-1, *self.shape)
