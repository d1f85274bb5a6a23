"""The way back from the axis that a model is fitted on to the frequencies that were given."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogates.kriging.spectra.resonances import Resonance
from surrogates.kriging.spectra.training import TrainingSpectra
from surrogates.kriging.spectra.warps import FrequencyWarp


@dataclass(frozen=True)
class ResonanceAlignment:
    """Resonances, and the warp that lines them up. With none, there is no warp and nothing changes."""

    resonances: tuple[Resonance, ...] = ()
    warp: FrequencyWarp | None = None

    def places(self, U: np.ndarray) -> np.ndarray:
        """Where the resonances lie in each design: (designs, resonances)."""
        return np.reshape([resonance.predict(U) for resonance in self.resonances], (-1, len(U))).T

    def left_out(self, designs: int) -> np.ndarray:
        """`places` for each of the training designs, from the others."""
        return np.reshape([resonance.left_out() for resonance in self.resonances], (-1, designs)).T

    def gaps(self, spectra: TrainingSpectra) -> np.ndarray:
        """Where the lined-up curves of these spectra are unknown: (designs, n)."""
        if self.warp is None:
            return np.zeros((len(spectra.U), spectra.curves.shape[-1]), dtype=bool)
        return self.warp.is_beyond(self.places(spectra.U))

    def restored(self, curves: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Lined-up curves (designs, channels, n) at the given frequencies."""
        return curves if self.warp is None else self.warp.restored(curves, places)

    def restored_variances(
        self, curves: np.ndarray, variances: np.ndarray, places: np.ndarray, remoteness: np.ndarray
    ) -> np.ndarray:
        """The variances of the errors in `restored`, with what the doubt in the places adds.

        `variances` (channels, n) are those of the lined-up curves, for a design whose `remoteness` is 1.
        """
        own = self.restored(remoteness[:, None, None] * variances, places)
        if self.warp is None:
            return own
        place_stds = np.outer(np.sqrt(remoteness), [resonance.error() for resonance in self.resonances])
        centre = self.restored(curves, places)
        shifts = [self.restored(curves, places + side * place_stds) - centre for side in (-1, 1)]
        return own + np.mean(np.square(shifts), axis=0) + self.warp.unknown_changes(curves, places) ** 2
