"""From the files of a frame's tables to a frame, or to a model's tables."""

import re
from collections.abc import Sequence

from designs.files.frame_tables import columns
from designs.files.frame_tables.conversion import convert_units
from designs.files.frame_tables.draft import Draft
from designs.files.frame_tables.parts import KINDS, PartsTable
from designs.files.frame_tables.rows import ROW_READERS
from designs.files.models import tables_of
from designs.files.parsing import Tables
from designs.tables.reading import read_sheets
from truss.errors import ModelError, within
from truss.exchange.imported import Imported
from truss.files import FilePath
from truss.model.frame import Frame

# A sheet with such a title is meant to be read, so a fault in it is an error and not a note.
_TITLE_OF_PARTS = re.compile("joint|node|member|element|section|support", re.IGNORECASE)


def read_frame_tables(*paths: FilePath, base: Frame | None = None, decimal: str | None = None) -> Imported:
    """Read a frame from tables of joints, members, sections and supports, each known by its columns.

    Parameters
    ----------
    *paths
        CSV files, or xlsx workbooks of which every sheet is read.
    base
        A frame to which the tables add. A row restates the part of its name, which keeps whatever the table has no
        column for. Units in the headers, as in `x (mm)`, are converted to the `units` that the frame states.
    decimal
        "." or ",". It is needed only if no cell shows which is the decimal mark.

    Returns
    -------
    Imported
        The frame, and notes on what was ignored, kept or converted.

    Raises
    ------
    ValueError
        Names the file, row and column at fault.
    """
    tables, notes = merge_tables(paths, tables_of(base) if base else {}, decimal)
    with within(", ".join(map(str, paths))):
        return Imported(Frame(**tables), notes)


def merge_tables(paths: Sequence[FilePath], base: Tables, decimal: str | None) -> tuple[Tables, list[str]]:
    """A model file's tables with the files' rows in them, and notes on what was ignored, kept or converted."""
    if not paths:
        raise ModelError("give at least one table")
    draft = Draft(base)
    tables, notes = _read_files(paths, decimal, draft.names)
    units, unit_notes = convert_units(tables, base)
    if units not in (None, Frame.model_fields["units"].default):
        draft.tables["units"] = units

    for parts in sorted(tables, key=lambda parts: KINDS.index(parts.kind)):
        ROW_READERS[parts.kind](parts, draft)
        notes += [f"{parts.source}: {note}" for note in parts.table.notes]
        if parts.unused:
            notes.append(f"{parts.source}: ignored the columns {', '.join(map(repr, parts.unused))}")
    if not draft.tables["members"]:
        raise ModelError("; ".join([f"{paths[0]} has no table of members; add its file with --with", *notes]))
    return draft.tables, notes + unit_notes + draft.notes


def _read_files(paths: Sequence[FilePath], decimal: str | None, names: list[str]) -> tuple[list[PartsTable], list[str]]:
    """The tables of parts, and notes on the sheets that hold something else."""
    tables = []
    notes = []
    for path in paths:
        sheets = read_sheets(path, columns.EXPECTED)
        for sheet in sheets:
            try:
                tables.append(PartsTable(sheet.table(columns.EXPECTED, decimal), names))
            except ValueError as error:
                if len(sheets) == 1 or _TITLE_OF_PARTS.search(str(sheet.title)):
                    raise
                notes.append(f"ignored the sheet {sheet.title!r}: {error}")
    return tables, notes
