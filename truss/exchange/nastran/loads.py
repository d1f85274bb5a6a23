"""Static load sets, as load cases."""

from collections import defaultdict
from typing import Any

import numpy as np

from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import Grids
from truss.model.frame import Frame
from truss.model.loads import DEFAULT_CASE, DistributedLoad, Force, Gravity, Load
from truss.model.table import FORCES

LOAD_CARDS = ("FORCE", "MOMENT", "GRAV", "PLOAD1", "LOAD")
TABLES = {Force: "forces", DistributedLoad: "distributed_loads", Gravity: "gravity"}


def read_loads(deck: Deck, grids: Grids, structure: Frame) -> dict[str, list[Load]]:
    """Each set is a case, named by its number unless it is the only one.

    A set that a LOAD card combines is a case only if the case control asks for it too.
    """
    sets: dict[int, list[tuple[float, Card]]] = defaultdict(list)
    for card in deck.cards(*LOAD_CARDS[:-1]):
        sets[card.integer(0)].append((1.0, card))
    cases, requested = dict(sets), deck.requested("LOAD")
    for number, card in deck.numbered("LOAD").items():
        if number in sets:
            raise card.error("a load set has this number too")
        cases[number] = []
        for field in (field for field in range(2, len(card.fields), 2) if card.text(field) or card.text(field + 1)):
            if (part := card.integer(field + 1)) not in sets:
                raise card.error(f"there is no load set {part}", field + 1)
            cases[number] += [(card.real(1, None) * card.real(field, None), load) for _, load in sets[part]]
            if part not in requested:
                cases.pop(part, None)

    tables: dict[str, list[Load]] = {table: [] for table in TABLES.values()}
    geometry = dict(zip(structure.members, zip(structure.axes, structure.lengths, strict=True), strict=True))
    for number, parts in cases.items():
        case = str(number) if len(cases) > 1 else DEFAULT_CASE
        for scale, card in parts:
            with card.blame():
                load = (
                    _on_member(card, scale, case, geometry)
                    if card.name == "PLOAD1"
                    else _vector(card, scale, case, grids)
                )
                load.check_in(structure)
            tables[TABLES[type(load)]].append(load)
            card.finish()
    return tables


def _vector(card: Card, scale: float, case: str, grids: Grids) -> Load:
    if card.name == "GRAV":
        if (system := grids.system(card, 1)).kind != "R":
            raise card.error("gravity needs a rectangular coordinate system", 1)
        card.skip(6)
        return Gravity(acceleration=(scale * card.real(2) * card.reals(3) @ system.axes).tolist(), case=case)
    number = grids.number(card, 1)
    if number not in grids.joints:
        raise card.error(f"nothing is connected to GRID {number}", 1)
    vector = scale * card.real(3) * card.reals(4) @ grids.system(card, 2).directions(grids.position(number))
    names = FORCES[:3] if card.name == "FORCE" else FORCES[3:]
    return Force(joint=str(number), case=case, **dict(zip(names, vector.tolist(), strict=True)))


def _on_member(card: Card, scale: float, case: str, geometry: dict[str, Any]) -> Load:
    member, kind = str(card.integer(1)), card.text(2).lower()
    if member not in geometry:
        raise card.error(f"there is no CBAR or CBEAM {member}", 1)
    if kind.removesuffix("e") not in FORCES or card.text(3) not in ("FR", "LE"):
        raise card.error("the type must be FX to MZ or FXE to MZE, and the scale FR or LE", 2)
    axes, length = geometry[member]
    moment, axis = divmod(FORCES.index(kind[:2]), 3)
    vector = scale * card.real(5) * (axes if kind.endswith("e") else np.eye(3))[axis]
    keys = dict(zip(FORCES[3 * moment :], vector.tolist(), strict=False))
    start, end = np.array([card.real(4), card.real(6, card.real(4))]) / (length if card.text(3) == "LE" else 1)
    if start == end:
        card.skip(7)
        return Force(member=member, at=min(start, 1.0) if start < 1 + 1e-6 else start, case=case, **keys)
    if moment or max(abs(start), abs(end - 1)) > 1e-6 or card.real(7) != card.real(5):
        raise card.error("only a point load, or a uniform force along the whole element, is supported", 4)
    return DistributedLoad(member=member, case=case, **keys)
