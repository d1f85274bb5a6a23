"""Where a frame's vibration is, and the way that it travels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import NDArray

from truss.errors import ModelError
from truss.plots import canvas
from truss.plots.layout import draw_supports
from truss.responses import curves as results
from truss.responses.curves import Result

RANGE_DB = 80  # The colours span at most this much below the highest level.


def plot_energy(
    response: Result, index: int | None = None, ax: Axes | None = None, *, unit: str = "m", energy_unit: str = "J"
) -> Axes:
    """Colour each member by its energy at frequency number `index`, or by its mean over the frequencies."""
    values, when = _at(response, index, [response.energy(name) for name in response.frame.members])
    return _colour_members(response, ax, unit, values, f"Energy (dB re 1 {energy_unit})", f"Energy {when}")


def plot_power_flow(
    response: Result, index: int | None = None, ax: Axes | None = None, *, unit: str = "m", power_unit: str = "W"
) -> Axes:
    """Colour each member by the power that passes its middle, with an arrow for the direction."""
    if not results.is_harmonic(response):
        raise ModelError("power flows only in a harmonic response")
    frame = response.frame
    values, when = _at(response, index, [response.power_flow(name, 0.5) for name in frame.members])
    ax = _colour_members(response, ax, unit, values, f"Power (dB re 1 {power_unit})", f"Power flow {when}")
    ends = canvas.segments(frame)
    arrows = frame.axes[:, 0, : frame.dimension] * (0.4 * np.median(frame.lengths) * np.sign(values))[:, None]
    canvas.draw_arrows(ax, ends.mean(axis=1)[values != 0], arrows[values != 0], "middle", canvas.INK)
    return ax


def _at(response: Result, index: int | None, by_member: list[NDArray]) -> tuple[NDArray, str]:
    if results.is_static(response) or not by_member:
        raise ModelError("this plot needs members that vibrate")
    values, hertz = np.array(by_member), results.hertz(response)
    if index is None and results.is_harmonic(response) and np.ptp(hertz):
        order = np.argsort(hertz)
        mean = np.trapezoid(values[:, order], hertz[order]) / np.ptp(hertz)
        return mean, f"averaged over {hertz.min():.5g}–{hertz.max():.5g} Hz"
    index = results.checked_index(response, index or 0)
    return values[:, index], f"at {hertz[index]:.5g} Hz"


def _colour_members(response: Result, ax: Any, unit: str, values: NDArray, label: str, title: str) -> Axes:
    frame = response.frame
    ax = canvas.frame_axes(frame, ax, unit)
    levels = 10 * np.log10(np.maximum(np.abs(values), 1e-300))
    norm = Normalize(np.clip(levels.min(), levels.max() - RANGE_DB, levels.max() - 1), levels.max())
    kind = LineCollection if frame.dimension == 2 else Line3DCollection
    lines = kind(list(canvas.segments(frame)), array=levels, norm=norm, cmap="plasma", linewidths=4, capstyle="round")
    ax.add_collection(lines, autolim=False)
    draw_supports(ax, frame)
    canvas.fit(ax, frame.xy)
    ax.figure.colorbar(lines, ax=ax, shrink=0.9, pad=0.02 if frame.dimension == 2 else 0.1).set_label(
        label, parse_math=False
    )
    ax.set_title(title)
    return ax
