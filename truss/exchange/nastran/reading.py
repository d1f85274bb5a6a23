"""A frame from Nastran bulk data. What would change the answer is either read or refused, never skipped."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from truss.errors import ModelError
from truss.exchange.nastran import constraints
from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import SYSTEM_CARDS, Grids, triad
from truss.exchange.nastran.links import LINK_CARDS, Links, orientation
from truss.exchange.nastran.loads import LOAD_CARDS, read_loads
from truss.exchange.nastran.planes import flattened
from truss.exchange.nastran.properties import make_section, read_material, read_profile
from truss.model.attachments import Mass
from truss.model.frame import MAX_MEMBERS, Frame
from truss.model.members import Member
from truss.model.table import DOFS

PROPERTIES = {"CBAR": ("PBAR", "PBARL"), "CBEAM": ("PBEAM", "PBEAML"), "CROD": ("PROD",), "CONROD": ()}
KNOWN_CARDS = {
    *("GRID", "GRDSET", "BAROR", "BEAMOR", "MAT1", "CONM2", "TABDMP1"),
    *constraints.CONSTRAINT_CARDS,
    *(*SYSTEM_CARDS, *LINK_CARDS, *LOAD_CARDS),
    *(name for element, properties in PROPERTIES.items() for name in (element, *properties)),
}


class Imported(NamedTuple):
    frame: Frame
    notes: list[str]
    """What was ignored, and what was assumed."""


def read_nastran(path: str | os.PathLike[str], include_root: str | os.PathLike[str] | None = None) -> Imported:
    """Read a beam model. Joints and members are named by their numbers.

    INCLUDE may name files in the deck's folder and below it, or in `include_root` if that is given.
    """
    deck = Deck(Path(path), None if include_root is None else Path(include_root))
    deck.refuse_unknown(KNOWN_CARDS)
    if not deck.cards("GRID"):
        raise ModelError(f"{path} has no GRID cards")
    frame = _Reader(deck).frame()
    ignored = deck.ignored()
    return Imported(frame, deck.notes + [f"ignored cards: {', '.join(ignored)}"] * bool(ignored))


class _Reader:
    def __init__(self, deck: Deck) -> None:
        self.deck, self.grids = deck, Grids(deck)
        self.tables: dict[str, Any] = {"joints": {}, "sections": {}, "members": {}, "springs": [], "dashpots": []}
        self.mass_scale, self.loss_factor = self._parameter("WTMASS", 1.0), self._parameter("G", 0.0)
        self.beams: set[str] = set()

    def frame(self) -> Frame:
        deck, grids, tables = self.deck, self.grids, self.tables
        self._read_members()
        Links(deck, grids, tables, self.loss_factor)
        tables["masses"] = [self._mass(card) for card in deck.numbered("CONM2").values()]
        tables["ties"] = list(constraints.read_ties(deck, grids))
        if not grids.joints:
            raise ModelError(f"{deck.path} has no elements")
        tables["joints"] = {str(n): grids.joints[n].tolist() for n in sorted(grids.joints)} | tables["joints"]
        if unused := [str(number) for number in grids.cards if number not in grids.joints]:
            more = " and more" * (len(unused) > 20)
            deck.notes.append(f"left out, since nothing is connected to them: GRID {', '.join(unused[:20])}{more}")
        frame = Frame(**tables, supports=constraints.read_supports(deck, grids), damping=self._damping())
        frame = constraints.with_automatic_supports(deck, frame.replace(**read_loads(deck, grids, frame)))
        constraints.check_omitted(deck, grids, frame, self.beams)
        for card in grids.cards.values():
            card.skip(*range(8))
            card.finish()
        return flattened(frame, set(map(str, grids.joints)))

    def _parameter(self, name: str, default: float) -> float:
        if not (card := self.deck.parameter(name)):
            return default
        card.refuse("an imaginary part", 2)
        if card.real(1, None) < 0:
            raise card.error("a negative value is not supported")
        return card.real(1)

    def _read_members(self) -> None:
        deck, grids = self.deck, self.grids
        elements = deck.numbered(*PROPERTIES)
        if len(elements) > MAX_MEMBERS:
            raise ModelError(f"{deck.path}: {len(elements):,} elements are more than the limit of {MAX_MEMBERS:,}")
        properties = deck.numbered(*(name for names in PROPERTIES.values() for name in names))
        materials = deck.numbered("MAT1")
        defaults = {"CBAR": deck.cards("BAROR"), "CBEAM": deck.cards("BEAMOR")}

        users: dict[Card, list[tuple[Card, dict[str, Any]]]] = defaultdict(list)
        longest: dict[Card, float] = defaultdict(float)
        for number, card in elements.items():
            usual = next(iter(defaults.get(card.name, ())), Card("", card.line))
            source, first = card, 1
            if card.name != "CONROD":
                key, first = card.integer(1, usual.integer(1, number)), 2
                if key not in properties or properties[key].name not in PROPERTIES[card.name]:
                    raise card.error(f"there is no {' or '.join(PROPERTIES[card.name])} {key}", 1)
                source = properties[key]
            joints = grids.joint(card, first), grids.joint(card, first + 1)
            span = grids.position(int(joints[1])) - grids.position(int(joints[0]))
            if not span.any():
                raise card.error("its two grids coincide")
            keys = {"joints": joints} | (self._bending(card, usual, span) if card.name in defaults else {})
            users[source].append((card, keys))
            longest[source] = max(longest[source], float(np.linalg.norm(span)))

        members = {}
        for source, uses in users.items():
            field, is_beam = 3 if source.name == "CONROD" else 1, source.name in PROPERTIES["CBEAM"]
            if source.integer(field) not in materials:
                raise source.error(f"there is no MAT1 {source.text(field)}", field)
            material = read_material(materials[source.integer(field)], self.mass_scale, self.loss_factor)
            name, profile = f"{source.name} {source.integer(0)}", read_profile(source, material)
            if profile.added_torsional_inertia and not material.density:
                raise source.error("NSI needs a material with density")
            with source.blame():
                section, limp = make_section(
                    profile, material, self.mass_scale, is_beam=is_beam, longest=longest[source]
                )
            self.tables["sections"][name] = section
            for card, keys in uses:
                ends = {
                    end: sorted({*keys.get(end, ()), *limp}, key=DOFS[3].index)
                    for end in ("release_start", "release_end")
                }
                members[card.integer(0)] = Member(**keys | ends, section=name)
                if is_beam:
                    self.beams.add(str(card.integer(0)))
                card.finish()
        self.tables["members"] = {str(number): members[number] for number in elements}

    def _bending(self, card: Card, usual: Card, span: np.ndarray) -> dict[str, Any]:
        flags = card.text(7) or usual.text(7)
        if flags not in ("", "1", "2") and not (len(flags) == 3 and set(flags) <= set("BGO")):
            raise card.error(f"{flags!r} in field 9 is not supported", 7)
        towards = orientation(card, usual, self.grids, card.integer(2), basic=flags.startswith("B"))
        triad(span, towards, card)
        card.refuse("an offset end", *range(10, 16))
        return {"y_axis": towards.tolist(), "release_start": card.dofs(8), "release_end": card.dofs(9)}

    def _mass(self, card: Card) -> Mass:
        joint = self.grids.joint(card, 1)
        position = self.grids.position(int(joint))
        if card.integer(2, 0) == -1:
            axes, offset = np.eye(3), card.reals(4) - position
        else:
            axes = self.grids.system(card, 2).directions(position)
            offset = card.reals(4) @ axes
        xx, yx, yy, zx, zy, zz = self.mass_scale * card.reals(8, 6)
        tensor = axes.T @ [[xx, -yx, -zx], [-yx, yy, -zy], [-zx, -zy, zz]] @ axes
        inertia = tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]] + 0.0
        vectors = {"inertia": inertia[: 6 if inertia[3:].any() else 3], "offset": offset}
        given = {key: vector.tolist() for key, vector in vectors.items() if vector.any()}
        with card.blame():
            mass = Mass(joint=joint, mass=self.mass_scale * card.real(3), **given)
        card.finish()
        return mass

    def _damping(self) -> dict[str, Any]:
        damping: dict[str, Any] = {"loss_factor": self.loss_factor}
        damping["mass_proportional"] = self._parameter("ALPHA1", 0.0)
        damping["stiffness_proportional"] = self._parameter("ALPHA2", 0.0)
        tables = self.deck.numbered("TABDMP1")
        if (chosen := self.deck.selected("SDAMPING", list(tables.values()))) is not None:
            card = tables[chosen]
            values = {card.real(field) for field in card.filled(9) if field % 2 and card.text(field) != "ENDT"}
            if len(values) != 1 or min(values) <= 0 or card.text(1) not in ("", "G", "CRIT", "Q"):
                raise card.error("only one positive damping for all frequencies is supported, as G, CRIT or Q")
            (value,) = values
            damping["modal_ratio"] = {"CRIT": value, "Q": 1 / (2 * value)}.get(card.text(1), value / 2)
        return damping
