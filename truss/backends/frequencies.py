"""The one check on frequencies that a caller asks for. The back ends take only what has passed it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.errors import ModelError

MAX_FREQUENCIES = 5_000_000


def as_frequencies(frequencies_hz: ArrayLike) -> NDArray:
    """One frequency or a list, as a flat array. Raises `ModelError` unless all are finite and not negative."""
    frequencies = np.atleast_1d(np.asarray(frequencies_hz, float))
    if frequencies.ndim > 1:
        raise ModelError(f"frequencies_hz must be a list, not an array of shape {frequencies.shape}")
    if len(frequencies) > MAX_FREQUENCIES:
        raise ModelError(f"{len(frequencies):,} frequencies are more than the limit of {MAX_FREQUENCIES:,}")
    bad = frequencies[~(np.isfinite(frequencies) & (frequencies >= 0))]
    if len(bad):
        raise ModelError(f"frequencies_hz must be finite and not negative, but holds {bad[0]}")
    return frequencies
