"""The formats of files, which their names give."""

from collections.abc import Collection
from pathlib import Path

MODELS = (".toml", ".json")
NASTRAN = (".bdf", ".dat", ".nas", ".inp", ".blk", ".bulk", ".fem")
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
UFF = (".uff", ".unv")
VTK = (".vtu", ".vtk")
SPECTRA = (".csv",)


def known_suffix(path: Path, known: Collection[str], verb: str) -> str:
    """The end of a file's name, in lower case. Raises `ValueError` if it is not among `known`."""
    suffix = path.suffix.lower()
    if suffix not in known:
        raise ValueError(f"cannot {verb} {path}: its name must end in one of {', '.join(known)}")
    return suffix
