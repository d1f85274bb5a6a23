"""Supports and ties, and the freedoms that Nastran holds or omits by itself."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from truss.exchange.nastran import freedoms
from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import ALIGNED, Grids
from truss.model.attachments import Tie
from truss.model.frame import Frame
from truss.model.table import DOFS

CONSTRAINT_CARDS = ("SPC", "SPC1", "SPCADD", "MPC", "OMIT", "OMIT1")
SUPPORT_WORDS: dict[tuple[str, ...], str] = {DOFS[3]: "clamped", DOFS[3][:3]: "pinned"}


def read_ties(deck: Deck, grids: Grids) -> Iterator[Tie]:
    chosen = deck.selected("MPC", deck.cards("MPC"))
    for card in deck.cards("MPC"):
        if card.integer(0) != chosen:
            continue
        joints = [grids.joint(card, field) for field in (1, 4)]
        terms = np.vstack([card.real(n + 2) * grids.motions(card.integer(n), card.dofs(n + 1)) for n in (1, 4)])
        if card.filled(7) or len(terms) != 2 or np.abs(terms.sum(axis=0)).max() >= ALIGNED * np.abs(terms).max():
            raise card.error("only an MPC that makes two grids move equally in one direction is supported")
        yield Tie(joints=joints, dofs=grids.global_dofs(card.integer(1), card.dofs(2), card))


def read_supports(deck: Deck, grids: Grids) -> dict[str, Any]:
    held = {number: [grids.permanently_held(number)] for number in grids.joints}
    for card in _applied(deck):
        for number, dofs in _listed(card, grids):
            held.get(number, []).append((card, dofs))
    supports = {}
    for number, sources in sorted(held.items()):
        if own := sorted({dof for _, listed in sources for dof in listed}):
            turned = tuple(grids.global_dofs(number, own, sources[-1][0]))
            supports[str(number)] = SUPPORT_WORDS.get(turned, turned)
    return supports


def with_automatic_supports(deck: Deck, frame: Frame) -> Frame:
    card = deck.parameter("AUTOSPC")
    if card and card.text(1) == "NO":
        return frame
    for find, what in (
        (freedoms.adrift, "freedoms with mass but no stiffness"),
        (freedoms.kinked, "twists of straight members with no J"),
        (freedoms.spinning, "twists with neither stiffness nor inertia"),
    ):
        count = 0
        while found := find(frame):  # Holding one axis can leave a skew twist free about another.
            held = {joint: frame.held(joint) for joint, _ in found}
            for joint, dof in found:
                held[joint] += (dof,)
            frame, count = frame.replace(supports=frame.supports | held), count + len(found)
        if count:
            deck.notes.append(f"like AUTOSPC, held {what}: {count}, such as {dof} of GRID {joint}")
    return frame


def check_omitted(deck: Deck, grids: Grids, frame: Frame, beams: Collection[str]) -> None:
    """Condensing a freedom is exact only if it has no mass. `beams` names the members that are CBEAMs."""
    if not (cards := deck.cards("OMIT", "OMIT1")):
        return
    coupled = deck.parameter("COUPMASS")
    massive = freedoms.with_mass(frame, frame.members if coupled and coupled.real(1) > 0 else beams)
    for card in cards:
        for number, dofs in _listed(card, grids):
            for dof, share in zip(DOFS[3], np.abs(grids.motions(number, dofs)).sum(axis=0), strict=True):
                if share > ALIGNED and (str(number), dof) in massive and dof not in frame.held(str(number)):
                    raise card.error(f"GRID {number} has mass in {dof}, so omitting it would change the answer")


def _applied(deck: Deck) -> list[Card]:
    """The SPC and SPC1 cards of the chosen set, or of the sets that it joins."""
    cards, unions = deck.cards("SPC", "SPC1"), deck.cards("SPCADD")
    parts = {card.integer(field): card for card in unions for field in card.filled(1)}
    for number in parts.keys() - {card.integer(0) for card in cards}:
        raise parts[number].error(f"there is no SPC set {number}")
    choices = cards if deck.has_case_control else [card for card in cards if card.integer(0) not in parts]
    chosen = deck.selected("SPC", choices + unions)
    sets = {card.integer(field) for card in unions if card.integer(0) == chosen for field in card.filled(1)}
    return [card for card in cards if card.integer(0) in sets or card.integer(0) == chosen]


def _listed(card: Card, grids: Grids) -> Iterator[tuple[int, list[str]]]:
    """The grids and components of an SPC, SPC1, OMIT or OMIT1."""
    first = int(card.name.startswith("SPC"))  # These begin with the number of their set.
    if card.name in ("SPC", "OMIT"):
        card.refuse("an enforced displacement", *(3, 6) * first)
        for field in (1, 4) if first else (0, 2, 4, 6):
            if card.text(field) or card.text(field + 1):
                yield grids.number(card, field), card.dofs(field + 1)
    elif card.text(first + 2) == "THRU":
        span, dofs = range(card.integer(first + 1), card.integer(first + 3) + 1), card.dofs(first)
        for number in span if len(span) < len(grids.cards) else grids.cards:
            if number in span and number in grids.cards:
                yield number, dofs
    else:
        for field in card.filled(first + 1):
            yield grids.number(card, field), card.dofs(first)
    card.finish()
