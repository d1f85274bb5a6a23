"""Spectra as CSV."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from designs.tables import write_csv
from truss.files import FilePath, atomic_path


def write_spectra(frequencies_hz: ArrayLike, spectra: Mapping[str, ArrayLike], path: FilePath) -> None:
    """Write spectra as CSV, with a row for each frequency.

    Parameters
    ----------
    frequencies_hz
        The first column: (frequencies,).
    spectra
        Values, each (frequencies,), under the header of their column. A complex spectrum gets two columns: its
        size, and its phase in degrees.
    path
        A file that exists is replaced whole, or not at all.

    Raises
    ------
    ValueError
        If a spectrum has not one value for each frequency.
    """
    frequencies = np.asarray(frequencies_hz, float)
    header = ["frequency_hz"]
    columns = [frequencies]
    for name, spectrum in spectra.items():
        values = np.asarray(spectrum)
        if values.shape != (len(frequencies),):
            raise ValueError(
                f"{name!r} has shape {values.shape}, not one value for each of {len(frequencies)} frequencies"
            )
        if np.iscomplexobj(values):
            header += [name, f"{name} phase_deg"]
            columns += [np.abs(values), np.angle(values, deg=True)]
        else:
            header.append(name)
            columns.append(values)
    # Without the byte-order mark, Excel garbles units such as m/s².
    with atomic_path(path) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
        write_csv(file, header, np.transpose(columns).tolist())
