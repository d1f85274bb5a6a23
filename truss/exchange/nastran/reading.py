"""A frame from Nastran bulk data. What would change the answer is either read or refused, never skipped."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from truss.errors import ModelError
from truss.exchange.nastran import freedoms
from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import SYSTEM_CARDS, Grids, triad
from truss.exchange.nastran.links import LINK_CARDS, Links, orientation
from truss.exchange.nastran.loads import LOAD_CARDS, read_loads
from truss.exchange.nastran.planes import flattened
from truss.exchange.nastran.properties import make_section, read_material, read_profile
from truss.model.attachments import Mass, Tie
from truss.model.frame import MAX_MEMBERS, Frame, Member
from truss.model.table import DOFS

PROPERTIES = {"CBAR": ("PBAR", "PBARL"), "CBEAM": ("PBEAM", "PBEAML"), "CROD": ("PROD",), "CONROD": ()}
KNOWN_CARDS = {
    *("GRID", "GRDSET", "BAROR", "BEAMOR", "MAT1", "CONM2", "TABDMP1"),
    *("SPC", "SPC1", "SPCADD", "MPC", "OMIT", "OMIT1"),
    *(*SYSTEM_CARDS, *LINK_CARDS, *LOAD_CARDS),
    *(name for element, properties in PROPERTIES.items() for name in (element, *properties)),
}


class Imported(NamedTuple):
    frame: Frame
    notes: list[str]
    """What was ignored, and what was assumed."""


def read_nastran(
    path: str | os.PathLike[str], include_root: str | os.PathLike[str] | None = None
) -> Imported:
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
        self.tables: dict[str, Any] = {
            "joints": {},
            "sections": {},
            "members": {},
            "springs": [],
            "dashpots": [],
        }
        self.mass_scale, self.loss_factor = self._parameter("WTMASS", 1.0), self._parameter("G", 0.0)
        self.beams: list[str] = []

    def frame(self) -> Frame:
        deck, grids, tables = self.deck, self.grids, self.tables
        self._read_members()
        Links(deck, grids, tables, self.loss_factor)
        tables["masses"] = [self._mass(card) for card in deck.numbered("CONM2").values()]
        tables["ties"] = list(self._ties())
        if not grids.joints:
            raise ModelError(f"{deck.path} has no elements")
        tables["joints"] = {str(n): grids.joints[n].tolist() for n in sorted(grids.joints)} | tables["joints"]
        if unused := [str(number) for number in grids.cards if number not in grids.joints]:
            more = " and more" * (len(unused) > 20)
            deck.notes.append(
                f"left out, since nothing is connected to them: GRID {', '.join(unused[:20])}{more}"
            )
        try:
            frame = Frame(**tables, supports=self._supports(), damping=self._damping())
        except ModelError as error:
            raise (
                error if str(error).startswith(str(deck.path)) else ModelError(f"{deck.path}: {error}")
            ) from None
        frame = self._with_automatic_supports(frame)
        self._check_omitted(frame)
        frame = frame.replace(**read_loads(deck, grids, frame))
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
            raise ModelError(
                f"{deck.path}: {len(elements):,} elements are more than the limit of {MAX_MEMBERS:,}"
            )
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
                self.beams += [card.text(0)] * is_beam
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
        with card.blame():
            mass = Mass(
                joint=joint,
                mass=self.mass_scale * card.real(3),
                inertia=inertia[: 6 if inertia[3:].any() else 3 if inertia.any() else 1].tolist(),
                offset=offset.tolist() if offset.any() else None,
            )
        card.finish()
        return mass

    def _ties(self) -> Iterator[Tie]:
        cards, grids = self.deck.cards("MPC"), self.grids
        chosen = self.deck.selected("MPC", cards)
        for card in (card for card in cards if card.integer(0) == chosen):
            joints = [grids.joint(card, field) for field in (1, 4)]
            first, second = (
                card.real(field + 2)
                * np.kron(np.eye(2), grids.directions(card.integer(field)))[
                    [DOFS[3].index(dof) for dof in card.dofs(field + 1)]
                ]
                for field in (1, 4)
            )
            if (
                card.filled(7)
                or {len(first), len(second)} != {1}
                or not first.any()
                or not np.allclose(first, -second, atol=1e-9 * np.abs(first).max(), rtol=0)
            ):
                raise card.error(
                    "only an MPC that makes two grids move equally in one direction is supported"
                )
            yield Tie(joints=joints, dofs=grids.global_dofs(card.integer(1), card.dofs(2), card))

    def _supports(self) -> dict[str, Any]:
        deck, grids = self.deck, self.grids
        cards, unions = deck.cards("SPC", "SPC1"), deck.cards("SPCADD")
        parts = {card.integer(field): card for card in unions for field in card.filled(1)}
        for number in parts.keys() - {card.integer(0) for card in cards}:
            raise parts[number].error(f"there is no SPC set {number}")
        loose = cards if deck.has_case_control else [card for card in cards if card.integer(0) not in parts]
        chosen = {deck.selected("SPC", loose + unions)}
        chosen |= {
            card.integer(field) for card in unions if card.integer(0) in chosen for field in card.filled(1)
        }

        held = {number: [grids.permanently_held(number)] for number in grids.joints}
        for card in (card for card in cards if card.integer(0) in chosen):
            for number, dofs in self._listed(card, 1):
                held.get(number, []).append((card, dofs))
        supports: dict[str, Any] = {}
        for number, sources in sorted(held.items()):
            if dofs := [dof for dof in DOFS[3] if any(dof in listed for _, listed in sources)]:
                dofs = grids.global_dofs(number, dofs, sources[-1][0])
                supports[str(number)] = {DOFS[3]: "clamped", DOFS[3][:3]: "pinned"}.get(tuple(dofs), dofs)
        return supports

    def _listed(self, card: Card, first: int) -> Iterator[tuple[int, list[str]]]:
        """The grids and components of an SPC, SPC1, OMIT or OMIT1."""
        if not card.name.endswith("1"):
            for field in (
                field
                for field in ((1, 4) if first else (0, 2, 4, 6))
                if card.text(field) or card.text(field + 1)
            ):
                if first:
                    card.refuse("an enforced displacement", field + 2)
                yield self.grids.number(card, field), card.dofs(field + 1)
        elif card.text(first + 2) == "THRU":
            low, high, dofs = card.integer(first + 1), card.integer(first + 3), card.dofs(first)
            span = range(low, high + 1)
            candidates = span if len(span) < len(self.grids.cards) else self.grids.cards
            yield from (
                (number, dofs) for number in candidates if number in span and number in self.grids.cards
            )
        else:
            yield from (
                (self.grids.number(card, field), card.dofs(first)) for field in card.filled(first + 1)
            )
        card.finish()

    def _damping(self) -> dict[str, Any]:
        damping: dict[str, Any] = {"loss_factor": self.loss_factor}
        damping["mass_proportional"] = self._parameter("ALPHA1", 0.0)
        damping["stiffness_proportional"] = self._parameter("ALPHA2", 0.0)
        tables = self.deck.numbered("TABDMP1")
        if (chosen := self.deck.selected("SDAMPING", list(tables.values()))) is not None:
            card = tables[chosen]
            values = {
                card.real(field) for field in card.filled(9) if field % 2 and card.text(field) != "ENDT"
            }
            if len(values) != 1 or min(values) <= 0 or card.text(1) not in ("", "G", "CRIT", "Q"):
                raise card.error(
                    "only one positive damping for all frequencies is supported, as G, CRIT or Q"
                )
            (value,) = values
            damping["modal_ratio"] = {"CRIT": value, "Q": 1 / (2 * value)}.get(card.text(1), value / 2)
        return damping

    def _with_automatic_supports(self, frame: Frame) -> Frame:
        card = self.deck.parameter("AUTOSPC")
        if (card and card.text(1) == "NO") or not (adrift := freedoms.adrift(frame)):
            return frame
        supports: dict[str, Any] = dict(frame.supports)
        for joint, dof in adrift:
            supports[joint] = (
                *(supports[joint] if isinstance(supports.get(joint), tuple) else frame.held(joint)),
                dof,
            )
        example = "{1} of GRID {0}".format(*adrift[0])
        self.deck.notes.append(
            f"held {len(adrift)} freedoms with mass but no stiffness, as AUTOSPC does, such as {example}"
        )
        return frame.replace(supports=supports)

    def _check_omitted(self, frame: Frame) -> None:
        if not (cards := self.deck.cards("OMIT", "OMIT1")):
            return
        coupled = self.deck.parameter("COUPMASS")
        massive = freedoms.with_mass(
            frame, frame.members if coupled and coupled.real(1) > 0 else set(self.beams)
        )
        for card in cards:
            for number, dofs in self._listed(card, 0):
                shares = np.kron(np.eye(2), self.grids.directions(number))[
                    [DOFS[3].index(dof) for dof in dofs]
                ]
                for dof, share in zip(DOFS[3], np.abs(shares).sum(axis=0), strict=True):
                    if share > 1e-9 and (str(number), dof) in massive and dof not in frame.held(str(number)):
                        raise card.error(
                            f"GRID {number} has mass in {dof}, so omitting it would change the answer"
                        )
