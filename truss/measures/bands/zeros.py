"""The frequencies at which smooth spectra change sign."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

NEGLIGIBLE = 1e-12  # A spectrum this much smaller than another is rounding error.
NEWTON_STEPS = 4  # With the spline's slope, each gains about two digits.


def sign_changes(spectra: Callable[[NDArray], NDArray], grid_hz: NDArray) -> list[float]:
    """The zeros of all the `spectra` (frequencies, n), within a rising grid that is fine enough to follow them."""
    samples = spectra(grid_hz)
    sizes = np.abs(samples).max(axis=0)
    starts: list[float] = []
    slopes: list[float] = []
    columns: list[int] = []
    for column in np.flatnonzero(sizes > NEGLIGIBLE * sizes.max()).tolist():
        spline = CubicSpline(grid_hz, samples[:, column] / sizes[column])
        for zero in spline.roots(extrapolate=False):
            slope = float(spline(zero, 1)) * sizes[column]
            if np.isfinite(zero) and slope:
                starts.append(zero)
                slopes.append(slope)
                columns.append(column)
    if not starts:
        return []

    zeros = np.array(starts)
    above = np.clip(np.searchsorted(grid_hz, zeros), 1, len(grid_hz) - 1)
    spacing = grid_hz[above] - grid_hz[above - 1]
    lowest = np.maximum(zeros - spacing, grid_hz[0])
    highest = np.minimum(zeros + spacing, grid_hz[-1])
    for _ in range(NEWTON_STEPS):
        residuals = spectra(zeros)[np.arange(len(zeros)), columns]
        zeros = np.clip(zeros - residuals / slopes, lowest, highest)
    return zeros.tolist()
