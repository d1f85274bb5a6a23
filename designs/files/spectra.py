"""Spectra as CSV."""

import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from designs.tables import write_csv
from truss.files import atomic_path


def write_spectra(frequencies_hz: ArrayLike, spectra: Mapping[str, ArrayLike], path: str | os.PathLike[str]) -> None:
    """Write a row a frequency and a column a name; a complex spectrum gets its size and its phase."""
    header, columns = ["frequency_hz"], [np.asarray(frequencies_hz, float)]
    for name, values in spectra.items():
        values = np.asarray(values)
        if values.shape != (len(columns[0]),):
            raise ValueError(
                f"{name!r} has shape {values.shape}, not one value for each of {len(columns[0])} frequencies"
            )
        header += [name, f"{name} phase_deg"] if np.iscomplexobj(values) else [name]
        columns += [np.abs(values), np.angle(values, deg=True)] if np.iscomplexobj(values) else [values]
    with atomic_path(path) as temporary, temporary.open("w", newline="", encoding="utf-8-sig") as file:
        write_csv(file, header, np.transpose(columns).tolist())
