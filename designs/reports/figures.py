"""Whole figures, made from the packages' plots without opening a window."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import surrogates
import truss
from designs.frames.keys import members_of
from designs.frames.model import Model
from designs.problems.problem import Array
from truss.files import atomic_path
from truss.plots.canvas import BLUE

WIDTH, DPI = 10, 110
SPECTRUM_POINTS = 600
MOST_MODES, MOST_VARIABLES = 24, 6


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=DPI)


def chart(draw: Callable[[Axes], Any]) -> Figure:
    figure = _figure(3.6)
    draw(figure.add_subplot())
    return figure


def designs_figure(model: Model, x: Array) -> Figure:
    """The frame as written with its joints' freedom, the new design over it, and both their spectra."""
    frame, space, objective = model.frame, model.design_map, model.objective
    assert objective is not None
    offsets = np.stack(space.reach(), axis=2) - space.xy[..., None]
    freedom = {joint: box for joint, box in zip(frame.joints, offsets, strict=True) if box.any()}
    columns, height = _layout(frame)
    heights = [height] * (2 // columns) + [3.2] * bool(objective.band_hz)
    figure = _figure(sum(heights))
    gap = 0.15 if frame.dimension == 3 else 0.02  # The layout overlooks the labels of 3-D axes.
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights, hspace=gap)
    before, after = (figure.add_subplot(grid[i], projection=_projection(frame)) for i in range(2))
    truss.plot_frame(frame, before, freedom=freedom, highlight=members_of(frame, objective.energy or ()))
    truss.plot_change(frame, model.frame_at(x), after)
    if objective.band_hz:
        low, high, measure = np.min(objective.band_hz), np.max(objective.band_hz), objective.measure(frame)
        shown = np.linspace(max(1.5 * low - high / 2, low / 2), 1.5 * high - low / 2, SPECTRUM_POINTS)
        frequencies = np.union1d(shown[shown > 0], measure.frequencies_hz)
        spectra = {
            "Before": abs(measure.spectrum(frequencies)),
            "After": abs(measure.spectrum(frequencies, space.coordinates(x), space.values(x))),
        }
        quantity = "Mean square" if objective.is_rms else objective.kind.capitalize()
        unit = objective.unit
        if objective.is_rms:
            unit = f"{unit}²" if unit.isalpha() else f"({unit})²"
        if any(frame.spectral_density(frame.case(case)) for case in objective.case or [None]):
            unit += "/Hz"
        ax = figure.add_subplot(grid[-1, :])
        ax.set_prop_cycle(color=["0.55", BLUE])  # As in the drawing above.
        ax.set_title(objective.label, fontsize="medium", parse_math=False)
        truss.plot_spectra(frequencies, spectra, ax, band_hz=objective.band_hz, quantity=quantity, unit=unit)
    return figure


def modes_figure(modes: "truss.Modes") -> Figure:
    count, (columns, height) = len(modes.frequencies_hz), _layout(modes.frame)
    if count > MOST_MODES:
        raise ValueError(f"one picture holds at most {MOST_MODES} modes, not {count}")
    rows = ceil(count / columns)
    figure = _figure(rows * height)
    for index in range(count):
        ax = figure.add_subplot(rows, columns, index + 1, projection=_projection(modes.frame))
        truss.plot_shape(modes, index, ax)
    return figure


def variables_figure(formula: "surrogates.Formula", units: dict[str, str], response_unit: str) -> Figure | None:
    """The intervening variables that change most over the designs seen."""
    low, high = formula.training_box.T
    spans = np.ptp(formula.transform(np.linspace(low, high, 50)), axis=0)
    shown = [int(index) for index in np.argsort(-spans)[:MOST_VARIABLES] if spans[index] > 0]
    if not shown:
        return None
    rows = ceil(len(shown) / 3)
    figure = _figure(2.6 * rows)
    for place, index in enumerate(shown, 1):
        unit = units.get(formula.names[formula.variables[index][0]], "")
        ax = figure.add_subplot(rows, 3, place)
        surrogates.plot_variable(formula, index, ax=ax, input_unit=unit, response_unit=response_unit)
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def _projection(frame: "truss.Frame") -> str | None:
    return "3d" if frame.dimension == 3 else None


def _layout(frame: "truss.Frame") -> tuple[int, float]:
    """How many drawings of a frame fit side by side, and how tall they are."""
    width, height = np.ptp(frame.xy, axis=0)[:2]
    if frame.dimension == 3 or width <= 2 * height:
        return 2, 4.6
    return 1, 1.9 + 8 * height / width
