"""Scalar springs, dampers and bushes, as springs and dashpots."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from truss.exchange.nastran.cards import ROW, Card
from truss.exchange.nastran.deck import Deck
from truss.exchange.nastran.grids import ALIGNED, Grids, triad
from truss.model.attachments import Dashpot, Spring
from truss.model.members import Member
from truss.model.sections import Section
from truss.model.table import DOFS

LINK_CARDS = ("CELAS1", "CELAS2", "PELAS", "CDAMP2", "CBUSH", "PBUSH")
ARM_STIFFNESS = 1e7  # How many times stiffer than its bush a rigid arm is.


class Links:
    """Fills the tables of a frame. `loss_factor` is PARAM G, which adds to each element's own."""

    def __init__(self, deck: Deck, grids: Grids, tables: dict[str, Any], loss_factor: float) -> None:
        self._grids, self._tables, self._loss_factor = grids, tables, loss_factor
        springs = {
            card.integer(first): (card, first) for card in deck.cards("PELAS") for first in (0, 4) if card.text(first)
        }
        bushes = deck.numbered("PBUSH")
        for number, card in deck.numbered("CELAS1", "CELAS2", "CDAMP2", "CBUSH").items():
            with card.blame():
                if card.name in ("CELAS2", "CDAMP2"):
                    self._scalar(card, card.real(1), card.real(6) if card.name == "CELAS2" else 0.0)
                    card.skip(7)
                elif (key := card.integer(1, number)) not in (bushes if card.name == "CBUSH" else springs):
                    raise card.error(f"there is no {'PBUSH' if card.name == 'CBUSH' else 'PELAS'} {key}", 1)
                elif card.name == "CBUSH":
                    self._bush(card, bushes[key])
                else:
                    source, first = springs[key]
                    self._scalar(card, source.real(first + 1), source.real(first + 2))
            card.finish()

    def _scalar(self, card: Card, constant: float, loss_factor: float) -> None:
        joints, motions = [], []
        card.skip(3, 5)
        for field in (field for field in (2, 4) if card.integer(field, 0)):
            joints.append(self._grids.joint(card, field))
            if (component := card.integer(field + 1, 0)) not in range(1, 7):
                raise card.error("a component must be from 1 to 6; scalar points are not supported", field + 1)
            motions.append(self._grids.motions(int(joints[-1]), DOFS[3])[component - 1])
        if not joints or np.abs(motions[0] - motions[-1]).max() > ALIGNED:
            raise card.error("it must join a grid to the ground, or two grids in one direction")
        turning = int(motions[0][3:].any())
        axis = motions[0].reshape(2, 3)[turning]
        self._add(card, joints, turning, [axis], np.array([constant]), None if card.name == "CDAMP2" else loss_factor)

    def _bush(self, card: Card, properties: Card) -> None:
        grids = self._grids
        joints = [grids.joint(card, 2), *([grids.joint(card, 3)] if card.integer(3, 0) else [])]
        ends = [grids.position(int(joint)) for joint in joints]
        stiffnesses, dampers, losses = _read_pbush(properties)
        acting = (stiffnesses != 0) | (dampers != 0)
        axes = self._bush_axes(card, ends, acting)
        centre = ends[0] + card.real(8, 0.5) * (ends[-1] - ends[0])
        if card.integer(9, -1) >= 0:
            centre = ends[0] + card.reals(10) @ grids.system(card, 9).directions(ends[0])
        card.skip(10, 11, 12)

        for side, (joint, end) in enumerate(zip(joints, ends, strict=True)):
            arm = centre - end
            if np.abs(np.cross(axes[acting[:3]], arm)).max(initial=0) > ALIGNED * np.linalg.norm(arm):
                if not stiffnesses.any():
                    raise card.error("dampers with no springs must act along the line between their grids")
                joints[side] = self._arm(f"CBUSH {card.text(0)}{'AB'[side]}", joint, arm, centre, stiffnesses)
        for turning, part in enumerate((slice(3), slice(3, 6))):
            for loss in set(losses[part].tolist()):
                self._add(card, joints, turning, axes, stiffnesses[part] * (losses[part] == loss), loss)
            self._add(card, joints, turning, axes, dampers[part], None)

    def _bush_axes(self, card: Card, ends: list[NDArray], acting: NDArray) -> NDArray:
        span, grids = ends[-1] - ends[0], self._grids
        if card.text(7):
            card.skip(4, 5, 6)
            return grids.system(card, 7).directions(ends[0])
        if not span.any():
            raise card.error("a grounded bush, or one between coincident grids, needs CID")
        if any(map(card.text, (4, 5, 6))):
            return triad(span, orientation(card, card, grids, card.integer(2), basic=False), card)
        if acting[[1, 2, 4, 5]].any():
            raise card.error("a bush that acts across its line needs an orientation or CID")
        return triad(span, np.eye(3)[np.abs(span).argmin()], card)

    def _arm(self, name: str, joint: str, arm: NDArray, centre: NDArray, stiffnesses: NDArray) -> str:
        """A stiff, massless member from a grid to the point where its bush acts."""
        length = float(np.linalg.norm(arm))
        EA = ARM_STIFFNESS * max(stiffnesses[:3].max() * length, stiffnesses[3:].max() / length)
        EI = EA * length**2
        self._tables["joints"][name] = centre.tolist()
        self._tables["sections"][name] = Section(EA=EA, EI=EI, EIy=EI, GJ=EI, mass_per_length=0)
        self._tables["members"][name] = Member(joints=(joint, name), section=name)
        return name

    def _add(
        self, card: Card, joints: list[str], turning: int, axes: Any, constants: NDArray, loss: float | None
    ) -> None:
        """Springs along or about some axes; or dashpots, which have no `loss`."""
        if (constants < 0).any():
            raise card.error("a negative stiffness or damping is not supported")
        matrix = np.transpose(axes) @ np.diag(constants) @ axes
        if np.abs(np.triu(matrix, 1)).max() <= ALIGNED * constants.min(initial=constants.max(), where=constants > 0):
            acts = [({"dof": dof}, matrix[n, n]) for n, dof in enumerate(DOFS[3][3 * turning :][:3])]
        elif turning:
            raise card.error("a rotational spring or damper about a skew axis is not supported")
        else:
            acts = [({"direction": axis.tolist()}, constant) for axis, constant in zip(axes, constants, strict=True)]
        ends = {"joints": joints} if len(joints) == 2 else {"joint": joints[0]}
        for way, constant in acts:
            if constant <= ALIGNED**2 * constants.max():
                continue
            if loss is None:
                self._tables["dashpots"].append(Dashpot(**ends, **way, coefficient=constant))
            else:
                total = loss + self._loss_factor if loss else None
                self._tables["springs"].append(Spring(**ends, **way, stiffness=constant, loss_factor=total))


def orientation(card: Card, defaults: Card, grids: Grids, start: int, *, basic: bool) -> NDArray:
    """The vector in fields 6 to 8, or the one towards the grid that field 6 names."""
    source = card if any(map(card.text, (4, 5, 6))) else defaults
    if source.text(4).lstrip("+").isdigit() and not (source.text(5) or source.text(6)):
        return grids.position(grids.number(source, 4)) - grids.position(start)
    gives_vector = "." in "".join(map(defaults.text, (4, 5, 6)))
    vector = np.array([card.real(field, defaults.real(field) if gives_vector else 0.0) for field in (4, 5, 6)])
    return vector if basic else vector @ grids.directions(start)


def _read_pbush(card: Card) -> tuple[NDArray, NDArray, NDArray]:
    rows = {"K": np.zeros(6), "B": np.zeros(6), "GE": np.zeros(6), "RCV": np.zeros(6)}
    for first in range(1, len(card.fields), ROW):
        if (flag := card.text(first)) in rows:
            rows[flag] = card.reals(first + 1, 6)
            if flag == "GE" and not any(map(card.text, range(first + 2, first + 7))):
                rows[flag][:] = rows[flag][0]  # One value serves all directions.
        elif flag:
            raise card.error(f"{flag} is not supported", first)
    card.finish()
    return rows["K"], rows["B"], rows["GE"]
