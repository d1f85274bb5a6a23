"""From one format of a model to another, or to the model's results. File names give the formats."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import truss
from designs.files.frame_tables import merge_tables
from designs.files.models import load, read_tables, save
from designs.files.spectra import write_spectra
from designs.frames.model import Model, by_name
from designs.frames.quantities import Quantity
from truss.errors import ModelError, within
from truss.files import atomic_path
from truss.measures.quadrature import as_bands

MODELS, NASTRAN = (".toml", ".json"), (".bdf", ".dat", ".nas", ".inp", ".blk", ".bulk", ".fem")
TABLES, UFF, VTK = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm"), (".uff", ".unv"), (".vtu", ".vtk")
READABLE, WRITABLE = MODELS + NASTRAN + TABLES, (*MODELS, *NASTRAN, *UFF, *VTK, ".csv")


def suffix(path: Path, known: Sequence[str], verb: str) -> str:
    if path.suffix.lower() not in known:
        raise ValueError(f"cannot {verb} {path}: its name must end in one of {', '.join(known)}")
    return path.suffix.lower()


def read_model(paths: Sequence[Path], include_root: Path | None, decimal: str | None) -> tuple[Model, list[str]]:
    """The model that tables state, with at most one model file or deck; and notes on what was ignored."""
    tables = [path for path in paths if suffix(path, READABLE, "read") in TABLES]
    wholes = [path for path in paths if path not in tables]
    if len(wholes) > 1:
        raise ValueError(f"only tables can be added to a model, and {wholes[1]} is not one")
    base: dict[str, Any] = {}
    notes: list[str] = []
    if wholes and wholes[0].suffix.lower() in NASTRAN:
        frame, notes = truss.read_nastran(wholes[0], include_root)
        base = frame.to_dict()
    elif not tables:
        return load(wholes[0]), notes
    elif wholes:
        base = read_tables(wholes[0])  # It need not be whole: its supports and loads may name the tables' joints.
    if tables:
        base, more = merge_tables(tables, base, decimal)
        notes += more
    with within(", ".join(map(str, paths))):
        return Model.from_tables(base), notes


def write_model(
    model: Model, path: Path, band_hz: Sequence[float] | None, points: int, modes: int, frequency_hz: Sequence[float]
) -> list[str]:
    """Returns notes on what the format cannot state."""
    kind, frame = suffix(path, WRITABLE, "write"), model.frame
    quantities = _banded(model)
    bands = as_bands(band_hz) if band_hz else sorted({band for q in quantities.values() for band in q.band_hz or ()})
    span = (bands[0][0], max(high for _, high in bands)) if bands else None
    hertz = _frequencies(span, points) if span else np.empty(0)
    hertz = np.unique(frequency_hz) if len(frequency_hz) else hertz

    if kind in MODELS:
        save(model, path)
        return []
    if kind == ".csv":
        if not quantities:
            raise ModelError("a spectrum needs an objective or a result with band_hz")
        spectra = {_heading(name, q, frame): q.measure(frame).spectrum(hertz) for name, q in quantities.items()}
        write_spectra(hertz, spectra, path)
        return []
    with atomic_path(path) as temporary:
        if kind in NASTRAN:
            return truss.write_nastran(frame, temporary, span)
        if kind in UFF:
            excited = len(hertz) and (frame.forces or frame.unbalances or frame.base_motions)
            truss.write_uff(frame, temporary, modes=modes, frequencies_hz=hertz if excited else None)
            return [] if excited else ["no transfer functions: they need a force or base motion, and a band"]
        if len(frequency_hz):
            solve = truss.modal_response if frame.damping.modal_ratio else truss.harmonic_response
            truss.write_vtk(solve(frame, hertz), temporary)
        else:
            truss.write_vtk(truss.natural_modes(frame, modes) if modes else frame, temporary)
    return []


def _banded(model: Model) -> dict[str, Quantity]:
    listed = [model.objective, model.pareto, *model.results, *model.constraints]
    return by_name(quantity for quantity in listed if quantity and quantity.band_hz)


def _frequencies(span: tuple[float, float], points: int) -> NDArray:
    """A free frame has no response at 0 Hz, so a band from there starts one step later."""
    return np.linspace(*span, points + (span[0] == 0))[-points:]


def _heading(name: str, quantity: Quantity, frame: truss.Frame) -> str:
    """Says what a spectrum holds, with its SI unit."""
    random = any(frame.spectral_density(frame.case(case)) for case in quantity.case or [None])
    unit = quantity.unit
    if quantity.is_rms:
        unit = f"{unit}²" if unit.isalpha() else f"({unit})²"
    what = quantity.name or name.replace("RMS ", "").replace("band ", "")
    return f"{'mean square ' * quantity.is_rms}{what} [{unit}{'/Hz' * random}]"
