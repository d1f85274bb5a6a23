"""SPC, SPC1, SPCADD and MPC, as supports and ties; and OMIT, which must change nothing."""

from collections.abc import Collection, Iterator

import numpy as np

from truss.exchange.nastran import freedoms
from truss.exchange.nastran.cards import Card, as_number
from truss.exchange.nastran.coordinates import ALIGNED
from truss.exchange.nastran.deck import VALUE, Deck
from truss.exchange.nastran.grids import Grids
from truss.model.attachments import Tie
from truss.model.frame import Frame
from truss.model.table import DOFS

CARDS = ("SPC", "SPC1", "SPCADD", "MPC", "OMIT", "OMIT1")
SUPPORT_WORDS: dict[tuple[str, ...], str] = {DOFS[3]: "clamped", DOFS[3][:3]: "pinned"}

SID = 0
#: Where each pair of a grid and its components starts. In SPC and MPC, a real number follows each pair.
PAIRS = {"SPC": (1, 4), "MPC": (1, 4), "OMIT": (0, 2, 4, 6)}
MPC_FURTHER_TERMS = 7
#: The field that gives the components for a list of grids.
LIST_COMPONENTS = {"SPC1": 1, "OMIT1": 0}


def read_ties(deck: Deck, grids: Grids) -> list[Tie]:
    """A tie for each MPC of the chosen set."""
    cards = deck.cards("MPC")
    chosen = deck.selected("MPC", cards)
    if chosen is not None:
        deck.note_unused("MPC", {card.integer(SID) for card in cards} - {chosen})
    return [_read_tie(card, grids) for card in cards if card.integer(SID) == chosen]


def read_supports(deck: Deck, grids: Grids) -> dict[str, str | tuple[str, ...]]:
    """What the grids' own cards and the chosen set hold, by joint."""
    held: dict[int, set[str]] = {}
    last_card = {}
    for grid in grids.joints:
        last_card[grid], dofs = grids.permanently_held(grid)
        held[grid] = set(dofs)
    for card in _applied_cards(deck):
        for grid, dofs in _listed(card, grids):
            if grid in held:
                held[grid].update(dofs)
                last_card[grid] = card

    supports = {}
    for grid in sorted(held):
        if held[grid]:
            global_dofs = tuple(grids.global_dofs(grid, sorted(held[grid]), last_card[grid]))
            supports[str(grid)] = SUPPORT_WORDS.get(global_dofs, global_dofs)
    return supports


def check_omitted(deck: Deck, grids: Grids, frame: Frame, beams: Collection[str]) -> None:
    """Condensing a freedom is exact only if it has no mass. `beams` names the members that are CBEAMs."""
    cards = deck.cards("OMIT", "OMIT1")
    if not cards:
        return
    coupling = deck.parameter("COUPMASS")
    is_coupled = coupling is not None and (as_number(coupling.text(VALUE)) or 0) > 0
    massive = freedoms.with_mass(frame, turning=frame.members if is_coupled else beams)
    for card in cards:
        for grid, dofs in _listed(card, grids):
            joint = str(grid)
            shares = np.abs(grids.motions(grid, dofs)).sum(axis=0)
            for dof, share in zip(DOFS[3], shares, strict=True):
                if share > ALIGNED and (joint, dof) in massive and dof not in frame.held(joint):
                    raise card.error(f"GRID {grid} has mass in {dof}, so omitting it would change the answer")


def _read_tie(card: Card, grids: Grids) -> Tie:
    joints = [grids.joint(card, field) for field in PAIRS["MPC"]]
    terms = np.vstack(
        [card.real(field + 2) * grids.motions(card.integer(field), card.dofs(field + 1)) for field in PAIRS["MPC"]]
    )
    is_difference = len(terms) == 2 and np.abs(terms.sum(axis=0)).max() < ALIGNED * np.abs(terms).max()
    if card.filled(MPC_FURTHER_TERMS) or not is_difference:
        raise card.error("only an MPC that makes two grids move equally in one direction is supported")
    first = PAIRS["MPC"][0]
    return Tie(joints=joints, dofs=grids.global_dofs(joints[0], card.dofs(first + 1), card))


def _applied_cards(deck: Deck) -> list[Card]:
    """The SPC and SPC1 cards of the chosen set, or of the sets that it joins."""
    cards = deck.cards("SPC", "SPC1")
    defined = {card.integer(SID) for card in cards}
    unions = deck.cards("SPCADD")
    joined: dict[int, set[int]] = {}
    for union in unions:
        for field in union.filled(SID + 1):
            if union.integer(field) not in defined:
                raise union.error(f"there is no SPC set {union.integer(field)}", field)
            joined.setdefault(union.integer(SID), set()).add(union.integer(field))
        if union.integer(SID) not in joined:
            raise union.error("it joins no SPC set")

    # With no case control, a set that is part of a union is no rival to it.
    parts = set() if deck.control.is_active else set().union(*joined.values())
    chosen = deck.selected("SPC", [card for card in cards if card.integer(SID) not in parts] + unions)
    if chosen is None:
        return []
    if chosen in joined and chosen in defined - joined[chosen]:
        raise next(union for union in unions if union.integer(SID) == chosen).error("an SPC set has this number too")
    applied = joined.get(chosen, {chosen})
    deck.note_unused("SPC", defined - applied)
    return [card for card in cards if card.integer(SID) in applied]


def _listed(card: Card, grids: Grids) -> Iterator[tuple[int, list[str]]]:
    """The grids and components of an SPC, SPC1, OMIT or OMIT1."""
    if card.name in PAIRS:
        for field in PAIRS[card.name]:
            if card.name == "SPC":
                card.refuse("an enforced displacement", field + 2)
            if card.text(field) or card.text(field + 1):
                yield grids.number(card, field), _components(card, field + 1)
    else:
        field = LIST_COMPONENTS[card.name]
        dofs = _components(card, field)
        for grid in _grid_list(card, field + 1, grids):
            yield grid, dofs
    card.finish()


def _components(card: Card, field: int) -> list[str]:
    dofs = card.dofs(field)
    if not dofs:
        raise card.error("it names no component; give digits from 1 to 6", field)
    return dofs


def _grid_list(card: Card, first: int, grids: Grids) -> list[int]:
    """Grids one by one; or `A THRU B`, in which not all need exist."""
    if not card.filled(first):
        raise card.error("it names no grid")
    if card.text(first + 1) != "THRU":
        return [grids.number(card, field) for field in card.filled(first)]
    span = range(card.integer(first), card.integer(first + 2) + 1)
    if not span:
        raise card.error("THRU must run from a lower number to a higher", first)
    shorter = min(span, grids.cards, key=len)
    return [grid for grid in shorter if grid in span and grid in grids.cards]
