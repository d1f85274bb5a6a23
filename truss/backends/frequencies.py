"""Checks the frequencies that a user asks for, before any back end sees them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.errors import ModelError

MAX_FREQUENCIES = 5_000_000


def as_frequencies(frequencies_hz: ArrayLike) -> NDArray:
    """One frequency or a list of them, as a new array (frequencies,). Raises `ModelError` for anything else."""
    try:
        frequencies = np.array(frequencies_hz, float, ndmin=1)
    except (TypeError, ValueError):
        raise ModelError(f"frequencies_hz must be a number or a list of numbers, not {frequencies_hz!r}") from None
    if frequencies.ndim > 1:
        raise ModelError(f"frequencies_hz must be a list, not an array of shape {frequencies.shape}")
    if len(frequencies) > MAX_FREQUENCIES:
        raise ModelError(f"{len(frequencies):,} frequencies are more than the limit of {MAX_FREQUENCIES:,}")
    bad = frequencies[~(np.isfinite(frequencies) & (frequencies >= 0))]
    if len(bad):
        raise ModelError(f"frequencies_hz must be finite and not negative, but holds {bad[0]}")
    return frequencies
