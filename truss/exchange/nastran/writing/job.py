"""The whole deck: its solution and settings, and then each part of the frame."""

from math import ceil

from numpy.typing import ArrayLike

from truss.backends.classical.finite_elements import MeshModel
from truss.exchange.nastran.cards import ROW
from truss.exchange.nastran.freedoms import adrift
from truss.exchange.nastran.source import UNITS_COMMENT
from truss.exchange.nastran.writing.attachments import write_attachments, write_constraints
from truss.exchange.nastran.writing.draft import DeckDraft
from truss.exchange.nastran.writing.loads import write_loads
from truss.exchange.nastran.writing.members import write_members
from truss.files import FilePath, write_text
from truss.measures.quadrature import as_bands
from truss.model.frame import Frame

MODES_WITHOUT_A_BAND = 20
MESH_ERROR = 1e-3  # The deck's frequencies may be this much too high.


def write_nastran(frame: Frame, path: FilePath, band_hz: ArrayLike | None = None) -> list[str]:
    """Write a frame as a complete Nastran run of normal modes (SOL 103), with its static loads.

    Comments in the deck give the numbers of each joint, member, section and load case.

    Parameters
    ----------
    frame
        Its numbers are written as they are, in its own units.
    path
        A file that exists is replaced whole, or not at all.
    band_hz
        `[low, high]`, or several such bands. The mesh gives frequencies within 0.1 % up to the highest. By default
        it does so for the first 20 modes.

    Returns
    -------
    list of str
        Notes on what the cards cannot state, such as a load's phase.

    Raises
    ------
    ModelError
        Names an attachment that Nastran cannot state; or if the mesh needs more than 100,000 elements.
    """
    top_hz = _default_top_hz(frame) if band_hz is None else float(as_bands(band_hz)[-1][1])
    draft = DeckDraft(frame)
    _write_settings(draft, top_hz)
    for name, point in frame.joints.items():
        draft.comment(f"GRID {draft.grids[name]}", "joint", name)
        draft.grid(draft.grids[name], point)
    chains = write_members(draft, top_hz)
    write_attachments(draft)
    write_constraints(draft)
    write_loads(draft, chains)

    comments = [f"$ Written by quietframe, with a mesh for frequencies up to {top_hz:.6g} Hz."]
    if "units" in frame.model_fields_set:
        comments.append(UNITS_COMMENT + frame.units)
    lines = [*comments, "SOL 103", "CEND", *draft.control, "BEGIN BULK", *draft.bulk, "ENDDATA"]
    write_text(path, "\n".join(lines) + "\n")
    return draft.notes


def _default_top_hz(frame: Frame) -> float:
    """A coarse mesh is enough, since its frequencies are too high and never too low."""
    elements = ceil(MODES_WITHOUT_A_BAND / 2 / max(len(frame.members), 1))
    frequencies = MeshModel(frame, elements, bubbles=2).lowest_frequencies(MODES_WITHOUT_A_BAND)
    return float((1 + MESH_ERROR) * frequencies.max(initial=0)) or 1.0


def _write_settings(draft: DeckDraft, top_hz: float) -> None:
    draft.select("METHOD = 1")
    draft.select("DISPLACEMENT = ALL")
    draft.card("EIGRL", 1, None, top_hz, None, None, None, None, "MASS")
    draft.card("PARAM", "COUPMASS", 1)
    if adrift(draft.frame):
        draft.card("PARAM", "AUTOSPC", "NO")

    damping = draft.frame.damping
    for name, coefficient in zip(("ALPHA1", "ALPHA2"), damping.coefficients, strict=True):
        if coefficient:
            draft.card("PARAM", name, coefficient, 0.0)
    if ratio := damping.modal_ratio:
        draft.select("SDAMPING = 1")
        first_row = [1, "CRIT", *[None] * (ROW - 2)]
        draft.card("TABDMP1", *first_row, 0.0, ratio, top_hz, ratio, "ENDT")
    if damping.modes:
        draft.notes.append(f"the deck does not cut the modal sum at {damping.modes} modes")
