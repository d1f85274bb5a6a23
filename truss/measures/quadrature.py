"""Frequencies and weights that average a response over bands, within a tolerance."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil, log, pi

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import eval_legendre, roots_jacobi, roots_legendre

from truss.backends.exact.kernels.tracing import WIDTH
from truss.errors import ModelError

Band = tuple[float, float]
MAX_NODES = 4_000_000
MARGIN = 8  # A lone peak errs by up to 2·exp(−π · nodes per bandwidth); peaks that crowd together by more.
PANEL_NODES = 512
ADAPTIVE_NODES = 8
MAX_HALVINGS = 60


def as_bands(band_hz: ArrayLike) -> tuple[Band, ...]:
    """One band or several, as sorted pairs."""
    try:
        edges = np.atleast_2d(np.asarray(band_hz, float))
    except (TypeError, ValueError):
        edges = np.empty(0)
    if edges.ndim != 2 or edges.shape[1] != 2 or not len(edges):
        raise ModelError(f"band_hz must be [low, high] or a list of such bands, not {band_hz!r}")
    bands = tuple(sorted((low, high) for low, high in edges.tolist()))
    for low, high in bands:
        if not 0 <= low < high < np.inf:
            raise ModelError(f"band_hz [{low:g}, {high:g}] is empty or not finite: it needs 0 ≤ low < high")
    if any(first[1] > second[0] for first, second in pairwise(bands)):
        raise ModelError("the bands of band_hz overlap")
    return bands


def cut(bands: Iterable[Band], frequencies_hz: Iterable[float]) -> list[Band]:
    cuts = sorted(set(frequencies_hz))
    return [piece for low, high in bands for piece in pairwise([low, *(f for f in cuts if low < f < high), high])]


def node_count(bands_hz: Iterable[Band], bandwidth: Sequence[float], rtol: float) -> float:
    """How many nodes `band_rule` takes; infinite where the damping bounds no peak's width."""
    if min(low for low, _ in bands_hz) == 0 or not any(bandwidth):
        return np.inf
    return sum(_count(*stretch, rtol) for stretch in _stretches(bands_hz, bandwidth))


def check_node_count(needed: float) -> None:
    if needed > MAX_NODES:
        raise ModelError(
            f"the damping is so light that the band needs {needed:,.0f} frequencies, more than the limit of "
            f"{MAX_NODES:,}: narrow the band, or check the damping"
        )


def band_rule(
    bands_hz: Iterable[Band], bandwidth: Sequence[float], rtol: float, density: int = 1
) -> tuple[NDArray, NDArray]:
    """Gauss nodes spread evenly over half-power bandwidths, and weights that sum to one.

    No peak at f hertz is narrower than b₀ + b₁f + b₂f², the three numbers in `bandwidth`. The rule ignores
    where the peaks lie, so its result is smooth in the design and no peak can hide between nodes.
    """
    check_node_count(density * node_count(bands_hz, bandwidth, rtol))
    nodes, weights = [], []
    for low, high, first, last in _stretches(bands_hz, bandwidth):
        count = density * _count(low, high, first, last, rtol)
        panels = ceil(count / PANEL_NODES)
        t, dt = _panels(np.linspace(0, 1, panels + 1), *_even_gauss(WIDTH * ceil(count / panels / WIDTH), rtol))
        growth = log(last / first) or 1e-100  # The width grows by a factor exp(growth · t).
        nodes.append(low + (high - low) * np.expm1(growth * t.ravel()) / np.expm1(growth))
        weights.append((high - low) * (dt * growth * np.exp(growth * t)).ravel() / np.expm1(growth))
    return np.concatenate(nodes), np.concatenate(weights) / sum(high - low for low, high in bands_hz)


def adaptive_rule(
    integrand: Callable[[NDArray], NDArray], bands_hz: Sequence[Band], rtol: float
) -> tuple[NDArray, NDArray]:
    """Halve panels until Gauss's and Lobatto's rules agree. Cut the bands at the peaks first.

    Lobatto's rule samples each panel's ends, so it sees a peak there however narrow it is.
    """
    gauss, lobatto = _gauss(ADAPTIVE_NODES), _lobatto(ADAPTIVE_NODES + 1)
    panels, new = np.empty((0, 4)), np.array(bands_hz)  # low, high, integral, error
    for _ in range(MAX_HALVINGS):
        f, df = _panels(new, *np.hstack([gauss, lobatto]))
        f = np.where(f > 0, f, 1e-6 * new[:, 1:])  # A free frame has no response at exactly 0 Hz.
        by_gauss, by_lobatto = np.add.reduceat(df * integrand(f.ravel()).reshape(f.shape), [0, ADAPTIVE_NODES], 1).T
        panels = np.r_[panels, np.c_[new, by_gauss, np.abs(by_gauss - by_lobatto)]]
        allowed = rtol / 4 * max(abs(panels[:, 2].sum()), 1e-3 * np.abs(panels[:, 2]).sum())
        if panels[:, 3].sum() <= allowed:
            f, df = _panels(np.sort(panels[:, :2], axis=0), *gauss)
            return f.ravel(), df.ravel() / df.sum()
        rough = panels[:, 3] > allowed / len(panels)
        worst, (low, high), panels = panels[panels[:, 3].argmax(), 0], panels[rough, :2].T, panels[~rough]
        new = np.r_[np.c_[low, (low + high) / 2], np.c_[(low + high) / 2, high]]
        if len(new) * f.shape[1] > MAX_NODES:
            break
    raise ModelError(f"the response is unbounded near {worst:.6g} Hz: a motion there has no damping")


def _stretches(bands_hz: Iterable[Band], bandwidth: Sequence[float]) -> list[tuple[float, float, float, float]]:
    """Pieces of the bands, with a peak's least width at both ends; a straight line bounds it between."""
    b0, b1, b2 = bandwidth
    octaves = [2.0**n for n in range(-30, 60) if b2]
    # A free frame's pole at 0 Hz is as near as a peak of width f. A chord overstates f² by up to 9/8.
    return [
        (low, high, min(low, b0 + b1 * low + 8 / 9 * b2 * low**2), min(high, b0 + b1 * high + 8 / 9 * b2 * high**2))
        for low, high in cut(bands_hz, [b0, *octaves])
    ]


def _count(low: float, high: float, first: float, last: float, rtol: float) -> int:
    growth = log(last / first) or 1e-100
    bandwidths = (high - low) / first * growth / np.expm1(growth)
    return ceil((bandwidths / pi + 1) * log(MARGIN / rtol))


def _panels(edges: NDArray, nodes: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """A rule on −1…1 repeated between successive edges, or on each row of (low, high)."""
    low, high = (edges[:-1], edges[1:]) if edges.ndim == 1 else edges.T
    half = (high - low)[:, None] / 2
    return low[:, None] + half * (1 + nodes), half * weights


@lru_cache
def _gauss(count: int) -> tuple[NDArray, NDArray]:
    return roots_legendre(count)


def _even_gauss(count: int, rtol: float) -> tuple[NDArray, NDArray]:
    """Gauss's nodes crowd at the ends. Kosloff and Tal-Ezer's map evens them out, as far as `rtol` allows."""
    nodes, weights = _gauss(count)
    stretch = 1 / np.cosh(log(MARGIN / rtol) / count)
    slope = stretch / np.sqrt(1 - (stretch * nodes) ** 2)
    return np.arcsin(stretch * nodes) / np.arcsin(stretch), weights * slope / np.arcsin(stretch)


def _lobatto(count: int) -> tuple[NDArray, NDArray]:
    nodes = np.r_[-1, roots_jacobi(count - 2, 1, 1)[0], 1]
    return nodes, 2 / (count * (count - 1) * eval_legendre(count - 1, nodes) ** 2)
