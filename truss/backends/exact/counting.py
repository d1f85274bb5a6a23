"""Natural frequencies by counting.

On a mesh without poles, there are as many negative pivots as natural frequencies below the trial one
(Wittrick and Williams), so bisection on that count can miss none.
"""

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import Setting
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.matrices import SparseEquations
from truss.backends.exact.slots import frequency_slots

BRACKET = 1e-9  # Bisection stops at this relative width.
LOWEST = 1e-12  # A bracket below this share of the range's top counts as lying there.
SHIFTS = 1, 1 + 1e-13, 1 + 1e-11  # A pivot of exactly zero spoils those after it, so the count moves off it.


class ModeCounter:
    """Counts a design's natural frequencies, on a mesh that has no poles up to `top_hz`."""

    def __init__(self, matrices: SparseEquations, top_hz: float) -> None:
        self.matrices = matrices
        self._setting = lossless_setting(matrices, top_hz)

    def below(self, frequency_hz: float) -> int:
        """How many lie below a frequency."""
        return int(self._counts(np.array([frequency_hz]))[0])

    def locate(self, modes: range, low_hz: float, high_hz: float) -> NDArray:
        """The frequencies of modes, numbered from 0, that lie between two frequencies."""
        numbers = np.array(modes)[:, None]
        low = np.full(len(modes), low_hz)
        high = np.full(len(modes), high_hz)
        while True:
            is_open = high - low > BRACKET * np.maximum(high, LOWEST * high_hz)
            if not is_open.any():
                return np.sort((low + high) / 2)
            trials = _trials(low[is_open], high[is_open])
            # Each trial narrows every bracket that holds it. The arrays are (modes, trials).
            is_above = self._counts(trials) > numbers
            is_inside = (low[:, None] < trials) & (trials < high[:, None])
            high = np.where(is_above & is_inside, trials, high[:, None]).min(axis=1)
            is_inside &= trials < high[:, None]  # Rounding can make the counts fall as the frequency rises.
            low = np.where(~is_above & is_inside, trials, low[:, None]).max(axis=1)

    def _counts(self, frequencies_hz: NDArray) -> NDArray:
        """The count below each of up to eight frequencies."""
        for shift in SHIFTS:
            setting = self._setting._replace(frequencies=frequency_slots(shift * frequencies_hz))
            pivots = self.matrices.system.pivots(setting, self.matrices.snapshot.xy)
            if np.isfinite(pivots).all():
                break
        return (pivots < 0).sum(axis=0)


def lossless_setting(matrices: SparseEquations, frequency_hz: float) -> Setting:
    """A setting of one frequency, with no load case and no loss factor."""
    no_cases = np.zeros((1, 0))
    setting = matrices.system.setting(np.array([frequency_hz]), no_cases, matrices.snapshot.properties, poles=False)
    return setting._replace(loss_factors=np.zeros_like(setting.loss_factors))


def _trials(low: NDArray, high: NDArray) -> NDArray:
    """Eight frequencies, shared among the lowest distinct brackets and spread evenly within each."""
    _, distinct = np.unique(low, return_index=True)
    brackets = distinct[:WIDTH]
    place, which = np.divmod(np.arange(WIDTH), len(brackets))
    fractions = (place + 1) / (np.bincount(which)[which] + 1)
    chosen = brackets[which]
    return low[chosen] + fractions * (high[chosen] - low[chosen])
