"""What the plots share: axes for a frame, lines in two or three dimensions, and labels that stay text."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from truss.model.frame import Frame

INK, FAINT, BLUE, ORANGE, RED, GREEN = "#222222", "#b4b4b4", "#0072b2", "#e69f00", "#d55e00", "#009e73"


def frame_axes(frame: Frame, ax: Axes | None, unit: str) -> Axes:
    """Axes of the frame's dimension, labelled with the unit of length."""
    if ax is None:
        width, height = np.ptp(frame.xy, axis=0)[:2] + 1e-9 * extent(frame)
        tall = np.clip(2.5 + 7 * height / width, 3, 7) if frame.dimension == 2 else 6
        figure = plt.figure(figsize=(9, tall), layout="constrained")
        ax = figure.add_subplot(projection="3d" if frame.dimension == 3 else None)
    if (ax.name == "3d") != (frame.dimension == 3):
        needed = 'with projection="3d"' if frame.dimension == 3 else "that are plane"
        raise ValueError(f"a {frame.dimension}-D frame needs axes {needed}")
    for name in "xyz"[: frame.dimension]:
        getattr(ax, f"set_{name}label")(f"{name} ({unit})", parse_math=False)
    return ax


def fit(ax: Any, points: NDArray) -> None:
    """Show all of `points` at one scale on every axis."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low).max() or 1.0
    if len(low) == 2:
        ax.update_datalim([low - 0.03 * size, high + size * np.array([0.03, 0.08])])  # The legend goes on top.
        ax.set_aspect("equal", adjustable="datalim")
        ax.autoscale_view()
        return
    middle, half = (low + high) / 2, np.maximum(0.55 * (high - low), 0.12 * size)
    for name, centre, reach in zip("xyz", middle, half, strict=True):
        getattr(ax, f"set_{name}lim")(centre - reach, centre + reach)
        ax.locator_params(name, nbins=max(2, round(6 * reach / half.max())))
        getattr(ax, f"{name}axis").labelpad = 4 + 16 * (name != "z") * reach / half.max()
    ax.set_box_aspect(half, zoom=0.95)
    ax.computed_zorder = False  # Markers and arrows stay on top of the members.


def extent(frame: Frame) -> float:
    return float(np.ptp(frame.xy, axis=0).max()) or 1.0


def segments(frame: Frame) -> NDArray:
    """The two ends of every member: (members, 2, dimension)."""
    return frame.xy[frame.connectivity]


def joined(curves: NDArray) -> NDArray:
    """Curves of shape (curves, points, dimension) as one line with gaps: (dimension, points)."""
    gapped = np.pad(curves.astype(float), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    return gapped.reshape(-1, curves.shape[2]).T


def draw_curves(ax: Axes, curves: ArrayLike, **style: Any) -> Line2D:
    return ax.plot(*joined(np.asarray(curves)), solid_capstyle="round", **style)[0]


def draw_markers(ax: Axes, points: Iterable, **style: Any) -> None:
    if listed := list(points):
        ax.plot(*np.transpose(listed), linestyle="none", **style)


def draw_arrows(ax: Axes, places: NDArray, vectors: NDArray, pivot: str, color: str) -> None:
    plane: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.003}
    ax.quiver(*places.T, *vectors.T, pivot=pivot, color=color, zorder=4, **(plane if places.shape[1] == 2 else {}))


def draw_text(ax: Any, point: ArrayLike, text: str, **style: Any) -> None:
    ax.text(*np.asarray(point), text, parse_math=False, fontsize="x-small", **style)


def add_legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper center", ncols=5, frameon=False, fontsize="small", columnspacing=1.2)
