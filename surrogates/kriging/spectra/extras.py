"""What may be known of each design besides its spectra, and the merging of designs that repeat."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from surrogates.kriging.repeats import group_repeats
from surrogates.kriging.spectra.tracking import MOST_TRACKS
from surrogates.numerics import box_of, to_unit_box
from surrogates.sample import distinct_rows
from surrogates.validation import require_finite


def checked_natural_frequencies(given: ArrayLike, designs: int, frequencies_hz: np.ndarray) -> np.ndarray:
    """The lowest modes that come near the spectra's range: (designs, modes), ascending along each row."""
    modes = np.asarray(given, dtype=float)
    if modes.ndim not in (1, 2) or len(modes) != designs:
        raise ValueError(f"natural_frequencies_hz must be ({designs} designs, modes), not {modes.shape}")
    modes = modes.reshape(designs, -1)
    require_finite("natural_frequencies_hz", modes)
    modes = np.sort(modes, axis=1)
    lowest, highest = box_of(modes).T
    movement = highest - lowest
    is_near = (lowest > 0) & (highest + movement > frequencies_hz[0]) & (lowest - movement < frequencies_hz[-1])
    return modes[:, is_near][:, :MOST_TRACKS]


def checked_gradients(given: Mapping[tuple[float, float], ArrayLike], shape: tuple[int, ...]) -> list[np.ndarray]:
    """Each band's gradients, which must have this shape, as (designs, sensors, inputs)."""
    if not isinstance(given, Mapping):
        raise ValueError("band_gradients must be a dictionary, such as {(low_hz, high_hz): gradients}")
    checked = []
    for band, values in given.items():
        gradients = np.asarray(values, dtype=float)
        if gradients.shape != shape:
            raise ValueError(f"band_gradients for {band} must have the shape {shape}, not {gradients.shape}")
        require_finite(f"band_gradients for {band}", gradients.reshape(len(gradients), -1))
        checked.append(gradients.reshape(shape[0], -1, shape[-1]))
    return checked


def distinct_designs(
    X: np.ndarray, weights: np.ndarray, arrays: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The same three, sorted, and with one row for each design: the weighted mean of those that it had.

    Left apart, each repeat would vouch for its twin when held out.
    """
    tables = [array.reshape(len(X), -1) for array in (X, *arrays)]
    rows, weights = distinct_rows(np.hstack(tables), weights)
    inputs = rows[:, : X.shape[1]]
    if repeats := group_repeats(to_unit_box(inputs, box_of(inputs))):
        kept = np.argsort(repeats.first)
        inputs = inputs[repeats.first[kept]]
        rows = repeats.means(rows, weights)[kept]
        weights = repeats.totals(weights)[kept]
    _, *parts = np.hsplit(rows, np.cumsum([table.shape[1] for table in tables[:-1]]))
    merged = [part.reshape(len(rows), *array.shape[1:]) for part, array in zip(parts, arrays, strict=True)]
    return inputs, weights / weights.mean(), merged
