"""Spectra in decibels."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from truss.plots.canvas import ORANGE, WIDTH

HEIGHT = 4  # inches


def plot_spectra(
    frequencies_hz: ArrayLike,
    spectra: Mapping[str, ArrayLike] | ArrayLike,
    ax: Axes | None = None,
    *,
    band_hz: ArrayLike | None = None,
    quantity: str = "Energy",
    unit: str = "J",
) -> Axes:
    """Draw one spectrum, or several by name, in decibels.

    Parameters
    ----------
    frequencies_hz
        (frequencies,).
    spectra
        Values at those frequencies, or a mapping from names to values. Real ones are energies or mean squares,
        drawn as 10·log10. Complex ones are peak amplitudes, drawn as 20·log10. A zero leaves a gap.
    ax
        The axes to draw on. By default a new figure is made.
    band_hz
        A band `[low, high]` to shade, or a list of them.
    quantity, unit
        What the values are, for the label; 0 dB is one `unit`. A frame's own are in `frame.unit_system`.

    Returns
    -------
    Axes
        Those drawn on.
    """
    if ax is None:
        _, ax = plt.subplots(figsize=(WIDTH, HEIGHT), layout="constrained")
    if band_hz is not None:
        for low, high in np.reshape(band_hz, (-1, 2)):
            ax.axvspan(low, high, color=ORANGE, alpha=0.15, linewidth=0)

    listed = spectra.values() if isinstance(spectra, Mapping) else [spectra]
    arrays = [np.asarray(values) for values in listed]
    lines = []
    for values in arrays:
        lines += ax.plot(frequencies_hz, _decibels(values), linewidth=1.3)
    if isinstance(spectra, Mapping):
        _name_lines(ax, lines, list(spectra))

    if all(map(np.iscomplexobj, arrays)):
        quantity += ", peak amplitude"
    ax.set_xlabel("Frequency (Hz)")
    ax.set_ylabel(f"{quantity} (dB re 1 {unit})", parse_math=False)
    ax.margins(x=0)
    ax.grid(alpha=0.3)
    return ax


def _decibels(values: NDArray) -> NDArray:
    per_decade = 20 if np.iscomplexobj(values) else 10
    return per_decade * np.log10(np.where(values != 0, np.abs(values), np.nan))


def _name_lines(ax: Axes, lines: list[Line2D], names: list[str]) -> None:
    # The names are set afterwards, because a legend would hide one that starts with an underscore.
    legend = ax.legend(lines, ["name"] * len(lines), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
