"""Spectra in decibels."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from truss.plots.canvas import ORANGE


def plot_spectra(
    frequencies_hz: ArrayLike,
    spectra: Mapping[str, ArrayLike] | ArrayLike,
    ax: Axes | None = None,
    *,
    band_hz: ArrayLike | None = None,
    quantity: str = "Energy",
    unit: str = "J",
) -> Axes:
    """Draw one spectrum, or several by name, in dB re one `unit`, and shade one or more bands.

    Real values are energies or mean squares, at 10·log10. Complex values are amplitudes, at 20·log10.
    """
    ax = ax or plt.subplots(figsize=(9, 4), layout="constrained")[1]
    for low, high in np.reshape([] if band_hz is None else band_hz, (-1, 2)):
        ax.axvspan(low, high, color=ORANGE, alpha=0.15, linewidth=0)
    lines = []
    for values in map(np.asarray, spectra.values() if isinstance(spectra, Mapping) else [spectra]):
        power = np.abs(values) ** (2 if np.iscomplexobj(values) else 1)
        lines += ax.plot(frequencies_hz, 10 * np.log10(np.where(power > 0, power, np.nan)), linewidth=1.3)
    if isinstance(spectra, Mapping):
        # Set afterwards, because a legend would hide a name that starts with an underscore.
        legend = ax.legend(lines, ["name"] * len(lines), frameon=False)
        for text, name in zip(legend.get_texts(), spectra, strict=True):
            text.set(text=name, parse_math=False)
    ax.set_xlabel("Frequency (Hz)")
    ax.set_ylabel(f"{quantity} (dB re 1 {unit})", parse_math=False)
    ax.margins(x=0)
    ax.grid(alpha=0.3)
    return ax
