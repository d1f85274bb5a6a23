"""Load cases as static load sets."""

import numpy as np

from truss.exchange.nastran.writing.draft import DeckDraft, vector
from truss.exchange.nastran.writing.members import Chain
from truss.model.loads import DistributedLoad, Force, Gravity, Load
from truss.model.table import FORCES


def write_loads(draft: DeckDraft, chains: dict[str, Chain]) -> None:
    """Write each load case as the set of its number, counting from 1. One that is not static gets a note instead."""
    frame = draft.frame
    cases = frame.cases
    for number, case in enumerate(cases, 1):
        loads = [load for load in frame.loads if load.case == case]
        if not all(map(_is_static, loads)):
            draft.notes.append(f"load case {case!r} is left out: static cards state no phase, unbalance or base motion")
            continue
        if frame.spectral_density(case):
            draft.notes.append(f"load case {case!r} is written without its spectral density")
        draft.comment(f"Set {number}", "load case", case)

        weights = [load for load in loads if isinstance(load, Gravity)]
        force_set = weight_set = number
        if weights and len(weights) < len(loads):  # Gravity may not share a set with other loads.
            force_set = number + len(cases)
            weight_set = number + 2 * len(cases)
            draft.card("LOAD", number, 1.0, 1.0, force_set, 1.0, weight_set)
        if weights:
            total = np.sum([np.multiply(load.phasor.real, load.acceleration) for load in weights], axis=0)
            draft.card("GRAV", weight_set, None, 1.0, *vector(total))
        for load in loads:
            if isinstance(load, Force):
                _write_force(draft, force_set, load, chains)
            elif isinstance(load, DistributedLoad):
                for element in chains[load.member].elements:
                    _write_on_element(draft, force_set, load, element, start=0.0, end=1.0)


def _is_static(load: Load) -> bool:
    return isinstance(load, Force | DistributedLoad | Gravity) and load.phase_deg % 180 == 0


def _signed_components(load: Load) -> list[float]:
    return [load.phasor.real * component for component in load.components]


def _write_force(draft: DeckDraft, load_set: int, force: Force, chains: dict[str, Chain]) -> None:
    at = force.at or 0.0
    if force.member is not None and at in (0, 1):  # On the element, since its end may be released from the grid.
        elements = chains[force.member].elements
        _write_on_element(draft, load_set, force, elements[-1] if at else elements[0], start=at, end=at)
        return
    grid = draft.grids[str(force.joint)] if force.member is None else chains[force.member].grids[at]
    components = _signed_components(force)
    for name, part in (("FORCE", components[:3]), ("MOMENT", components[3:])):
        if any(part):
            draft.card(name, load_set, grid, None, 1.0, *part)


def _write_on_element(draft: DeckDraft, load_set: int, load: Load, element: int, start: float, end: float) -> None:
    for name, value in zip(FORCES, _signed_components(load), strict=True):
        if value:
            draft.card("PLOAD1", load_set, element, name.upper(), "FR", start, value, end, value)
