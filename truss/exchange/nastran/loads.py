"""FORCE, MOMENT, GRAV, PLOAD1 and LOAD: static load sets, as load cases."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.coordinates import ALIGNED
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import Grids
from truss.model.frame import Frame
from truss.model.loads import DEFAULT_CASE, DistributedLoad, Force, Gravity, Load
from truss.model.table import FORCES

SINGLE_LOADS = ("FORCE", "MOMENT", "GRAV", "PLOAD1")
CARDS = (*SINGLE_LOADS, "LOAD")
TABLES = {Force: "forces", DistributedLoad: "distributed_loads", Gravity: "gravity"}
MAX_LOADS = 1_000_000  # LOAD cards multiply the loads of their sets.

SID = 0
FORCE_GRID, FORCE_CID, FORCE_SIZE, FORCE_VECTOR = range(1, 5)
GRAV_CID, GRAV_SIZE, GRAV_VECTOR, GRAV_MB = 1, 2, 3, 6
EID, TYPE, SCALE, X1, P1, X2, P2 = range(1, 8)  # Of PLOAD1.
LOAD_SCALE, LOAD_PAIRS = 1, 2


class _Scaled(NamedTuple):
    factor: float
    card: Card


class _MemberGeometry(NamedTuple):
    axes: NDArray
    length: float


def read_loads(deck: Deck, grids: Grids, structure: Frame) -> dict[str, tuple[Load, ...]]:
    """The frame's tables of loads. Each set is a case, named by its number unless it is the only one."""
    tables: dict[str, list[Load]] = {table: [] for table in TABLES.values()}
    cases = _read_cases(deck)
    geometry = _geometry(structure) if deck.cards("PLOAD1") else {}
    for number, parts in cases.items():
        case = str(number) if len(cases) > 1 else DEFAULT_CASE
        for factor, card in parts:
            with card.blame():
                if card.name == "PLOAD1":
                    load = _on_member(card, factor, case, geometry)
                elif card.name == "GRAV":
                    load = _gravity(card, factor, case, grids)
                else:
                    load = _on_grid(card, factor, case, grids)
                load.check_in(structure)
            tables[TABLES[type(load)]].append(load)
            card.finish()
    return {table: tuple(loads) for table, loads in tables.items()}


def _geometry(structure: Frame) -> dict[str, _MemberGeometry]:
    return dict(zip(structure.members, map(_MemberGeometry, structure.axes, structure.lengths), strict=True))


def _read_cases(deck: Deck) -> dict[int, list[_Scaled]]:
    """A set that a LOAD card combines is a case only if the case control asks for it too."""
    sets: dict[int, list[Card]] = defaultdict(list)
    for card in deck.cards(*SINGLE_LOADS):
        sets[card.integer(SID)].append(card)
    combinations = deck.numbered("LOAD")
    requested = deck.requested("LOAD", sets.keys() | combinations.keys())

    cases = {number: [_Scaled(1.0, card) for card in cards] for number, cards in sets.items()}
    total = 0
    for number, combination in combinations.items():
        if number in sets:
            raise combination.error("a load set has this number too")
        cases[number] = []
        for field in range(LOAD_PAIRS, len(combination.fields), 2):
            if not (combination.text(field) or combination.text(field + 1)):
                continue
            factor = combination.real(LOAD_SCALE, default=None) * combination.real(field, default=None)
            part = combination.integer(field + 1)
            if part not in sets:
                raise combination.error(f"there is no load set {part}", field + 1)
            total += len(sets[part])
            if total > MAX_LOADS:
                raise combination.error(f"the combinations have more than the limit of {MAX_LOADS:,} loads")
            cases[number] += [_Scaled(factor, card) for card in sets[part]]
            if part not in requested:
                cases.pop(part, None)
        if not cases[number]:
            raise combination.error("it combines no load set")
    return cases


def _gravity(card: Card, factor: float, case: str, grids: Grids) -> Load:
    system = grids.system(card, GRAV_CID)
    if system.kind != "R":
        raise card.error("gravity needs a rectangular coordinate system", GRAV_CID)
    card.integer(GRAV_MB, 0)  # For superelements only.
    acceleration = factor * _vector(card, GRAV_SIZE, GRAV_VECTOR) @ system.axes
    return Gravity(acceleration=acceleration.tolist(), case=case)


def _on_grid(card: Card, factor: float, case: str, grids: Grids) -> Load:
    grid = grids.number(card, FORCE_GRID)
    if grid not in grids.joints:
        raise card.error(f"nothing is connected to GRID {grid}", FORCE_GRID)
    directions = grids.system(card, FORCE_CID).directions(grids.position(grid))
    vector = factor * _vector(card, FORCE_SIZE, FORCE_VECTOR) @ directions
    return Force(joint=str(grid), case=case, **_components(vector, is_moment=card.name == "MOMENT"))


def _vector(card: Card, size_field: int, direction_field: int) -> NDArray:
    """A load's size times its direction. With one of them left out, the load would vanish."""
    size = card.real(size_field, default=None)
    direction = card.reals(direction_field)
    if size and not direction.any():
        raise card.error("it has a size but no direction", direction_field)
    return size * direction


def _on_member(card: Card, factor: float, case: str, geometry: dict[str, _MemberGeometry]) -> Load:
    member = str(card.integer(EID))
    if member not in geometry:
        raise card.error(f"there is no CBAR or CBEAM {member}", EID)
    component = card.text(TYPE).lower().removesuffix("e")
    if component not in FORCES or card.text(SCALE) not in ("FR", "LE"):
        raise card.error("the type must be FX to MZ or FXE to MZE, and the scale FR or LE", TYPE)
    is_moment = component.startswith("m")
    axes = geometry[member].axes if card.text(TYPE).endswith("E") else np.eye(3)
    vector = factor * card.real(P1) * axes["xyz".index(component[1])]
    components = _components(vector, is_moment=is_moment)

    whole = geometry[member].length if card.text(SCALE) == "LE" else 1.0
    start = card.real(X1) / whole
    end = card.real(X2, card.real(X1)) / whole
    if start == end:
        card.skip_reals(P2)
        at = 1.0 if 1 < start < 1 + ALIGNED else start
        return Force(member=member, at=at, case=case, **components)
    is_whole_length = max(abs(start), abs(end - 1)) <= ALIGNED
    if is_moment or not is_whole_length or card.real(P2) != card.real(P1):
        raise card.error("only a point load, or a uniform force along the whole element, is supported", X1)
    return DistributedLoad(member=member, case=case, **components)


def _components(vector: NDArray, *, is_moment: bool) -> dict[str, float]:
    return dict(zip(FORCES[3:] if is_moment else FORCES[:3], vector.tolist(), strict=True))
