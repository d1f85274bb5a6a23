"""The peaks of a spectrum, found to rounding error from a grid that is fine enough to show each of them.

A peak on the grid is bracketed by its neighbours. A polynomial through eight samples says where in that window the
top can be, and the window shrinks to that part until the polynomial is exact. Two rounds usually do.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from truss.measures.quadrature import NEAR_ZERO, Band

#: From frequencies (n,), the heights (n, rivals) of some smooth spectra. The highest of them counts.
Heights = Callable[[NDArray], NDArray]

FLAT = 1e-9  # A grid node that stands out by less than this share is no peak of its own.
EXACT = 1e-8  # A polynomial's last terms are then this small, and its own error is far smaller.
CONTENDING = 0.2  # A rival whose samples stay this share below the best cannot win within a window.
MAX_ROUNDS = 10
WINDOWS_PER_PEAK = 4  # Only rounding noise would need more of either.

SAMPLES = 8  # One block of the exact solver's kernels.
FINE_POINTS = 257
SAMPLED_AT = (1 + chebyshev.chebpts2(SAMPLES)) / 2
TO_TERMS = np.linalg.inv(chebyshev.chebvander(2 * SAMPLED_AT - 1, SAMPLES - 1))
TO_FINE = chebyshev.chebvander(np.linspace(-1, 1, FINE_POINTS), SAMPLES - 1) @ TO_TERMS
TO_LAST_TERMS = TO_TERMS[-2:]


class Peak(NamedTuple):
    """A local maximum, or a band's edge towards which the spectrum rises."""

    height: float
    frequency_hz: float
    rival: int


class PeakGrid(NamedTuple):
    """Rising frequencies, and the index of each one's neighbours. At a band's edge, a node is its own neighbour."""

    frequencies_hz: NDArray
    below: NDArray
    above: NDArray


class Window(NamedTuple):
    """Where the peak that was seen at a grid `node` may be."""

    node: int
    low: float
    high: float


class WindowFit(NamedTuple):
    """The top of a window's polynomials, how far that may be out, and the part of the window that could hold it."""

    peak: Peak
    error: float
    window: Window
    narrowed: Window


def peak_grid(frequencies_hz: NDArray, bands: Sequence[Band]) -> PeakGrid:
    """The given frequencies that lie in the bands, and the bands' edges."""
    rising = np.unique(frequencies_hz)
    by_band = []
    for low, high in bands:
        start = low or NEAR_ZERO * high
        by_band.append(np.r_[start, rising[(start < rising) & (rising < high)], high])
    ends = np.cumsum([len(nodes) for nodes in by_band])
    below = np.arange(ends[-1]) - 1
    above = below + 2
    below[np.r_[0, ends[:-1]]] += 1
    above[ends - 1] -= 1
    return PeakGrid(np.concatenate(by_band), below, above)


def find_peaks(heights: Heights, grid: PeakGrid, share: float | None, at_once: int) -> list[Peak]:
    """The peaks, highest first: those that reach a `share` of the highest on the grid, or all if it is None.

    `heights` is asked for about `at_once` frequencies at a time.
    """
    hertz = grid.frequencies_hz
    nodes = _peak_nodes(heights, grid, share, at_once)
    windows = [Window(node, hertz[grid.below[node]], hertz[grid.above[node]]) for node in nodes]
    found: dict[int, Peak] = {}
    for rounds_left in reversed(range(MAX_ROUNDS)):
        fits = _fit_all(heights, windows, max(at_once // SAMPLES, 1))
        windows = []
        for fit in _still_possible(fits):
            node = fit.window.node
            if rounds_left and fit.error > EXACT * abs(fit.peak.height):
                windows += _next_windows(fit)
            else:
                found[node] = max(fit.peak, found.get(node, fit.peak))
        if not windows:
            break
    return sorted(found.values(), reverse=True)


def _peak_nodes(heights: Heights, grid: PeakGrid, share: float | None, at_once: int) -> list[int]:
    """The nodes at which some rival stands above its neighbours."""
    count = len(grid.frequencies_hz)
    highest = np.empty(count)
    peaks = np.empty(count)
    for start in range(0, count, at_once):
        own = slice(start, min(start + at_once, count))
        first = max(start - 1, 0)  # Each chunk takes one neighbour on either side.
        chunk = heights(grid.frequencies_hz[first : own.stop + 1])
        here = chunk[start - first : own.stop - first]
        below = chunk[grid.below[own] - first]
        above = chunk[grid.above[own] - first]
        stands_out = (here >= np.maximum(below, above)) & (here - np.minimum(below, above) > FLAT * np.abs(here))
        highest[own] = here.max(axis=1)
        peaks[own] = np.where(stands_out, here, -np.inf).max(axis=1)
    best = highest.argmax()
    is_wanted = peaks > (-np.inf if share is None else share * highest[best])
    is_wanted[best] = True
    return np.flatnonzero(is_wanted).tolist()


def _fit_all(heights: Heights, windows: list[Window], at_once: int) -> list[WindowFit]:
    fits: list[WindowFit] = []
    for start in range(0, len(windows), at_once):
        some = windows[start : start + at_once]
        hertz = np.concatenate([window.low * (1 - SAMPLED_AT) + window.high * SAMPLED_AT for window in some])
        fits += map(_fit, some, heights(hertz).reshape(len(some), SAMPLES, -1))
    return fits


def _fit(window: Window, samples: NDArray) -> WindowFit:
    """`samples` is (SAMPLES, rivals)."""
    tops = samples.max(axis=0)
    best = tops.max()
    rivals = np.flatnonzero(tops >= best - CONTENDING * abs(best))
    contending = samples[:, rivals]
    error = float(np.abs(TO_LAST_TERMS @ contending).max())
    fine = TO_FINE @ contending
    point, winner = divmod(int(fine.argmax()), len(rivals))
    position, height = _vertex(fine[:, winner], point)
    could_win = np.flatnonzero(fine.max(axis=1) >= fine[point, winner] - error)

    def frequency(position: float) -> float:
        fraction = min(max(position / (FINE_POINTS - 1), 0.0), 1.0)
        return float(min(window.low * (1 - fraction) + window.high * fraction, window.high))

    narrowed = Window(window.node, frequency(could_win[0] - 1), frequency(could_win[-1] + 1))
    return WindowFit(Peak(height, frequency(position), int(rivals[winner])), error, window, narrowed)


def _vertex(fine: NDArray, point: int) -> tuple[float, float]:
    """The position and height of the top of a parabola through the highest `point` and those beside it."""
    middle = min(max(point, 1), FINE_POINTS - 2)
    before, here, after = fine[middle - 1 : middle + 2].tolist()
    slope = (after - before) / 2
    curvature = before - 2 * here + after
    if abs(slope) >= -curvature:
        return point, float(fine[point])
    offset = -slope / curvature
    return middle + offset, here + slope * offset / 2


def _still_possible(fits: list[WindowFit]) -> list[WindowFit]:
    """The fits that no other window of the same peak has beaten."""
    by_node: dict[int, list[WindowFit]] = {}
    for fit in fits:
        by_node.setdefault(fit.window.node, []).append(fit)
    kept = []
    for alike in by_node.values():
        assured = max(fit.peak.height - fit.error for fit in alike)
        possible = [fit for fit in alike if fit.peak.height + fit.error >= assured]
        kept += sorted(possible, reverse=True)[:WINDOWS_PER_PEAK]
    return kept


def _next_windows(fit: WindowFit) -> list[Window]:
    """The narrowed window; in two halves if it is hardly narrower, as when it holds two tops."""
    node, low, high = fit.narrowed
    if high - low < (fit.window.high - fit.window.low) / 2:
        return [fit.narrowed]
    middle = (low + high) / 2
    return [Window(node, low, middle), Window(node, middle, high)]
