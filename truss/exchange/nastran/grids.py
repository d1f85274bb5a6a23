"""Grid points and coordinate systems, resolved into the basic system."""

from collections.abc import Sequence
from math import atan2, cos, hypot, radians, sin
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.exchange.nastran.cards import Card
from truss.exchange.nastran.deck import Deck
from truss.model.table import DOFS

SYSTEM_CARDS = ("CORD1R", "CORD1C", "CORD1S", "CORD2R", "CORD2C", "CORD2S")
MAX_NESTING = 100
ALIGNED = 1e-6  # What is left of a zero after eight-column fields and a rotation.


class System(NamedTuple):
    kind: str
    """R, C or S: rectangular, cylindrical or spherical."""
    origin: NDArray
    axes: NDArray
    """As rows."""

    def position(self, coordinates: NDArray) -> NDArray:
        r, a, b = coordinates[0], radians(coordinates[1]), radians(coordinates[2])
        if self.kind == "C":
            coordinates = np.array([r * cos(a), r * sin(a), coordinates[2]])
        elif self.kind == "S":
            coordinates = r * np.array([sin(a) * cos(b), sin(a) * sin(b), cos(a)])
        return self.origin + coordinates @ self.axes

    def directions(self, position: NDArray) -> NDArray:
        """The system's three directions at a point, as rows."""
        if self.kind == "R":
            return self.axes
        x, y, z = self.axes @ (position - self.origin)
        around, down = atan2(y, x), atan2(hypot(x, y), z)
        out, along, up = np.array([[cos(around), sin(around), 0], [-sin(around), cos(around), 0], [0, 0, 1]])
        if self.kind == "C":
            return np.array([out, along, up]) @ self.axes
        return np.array([sin(down) * out + cos(down) * up, cos(down) * out - sin(down) * up, along]) @ self.axes


def triad(first: NDArray, towards: NDArray, card: Card) -> NDArray:
    """Unit rows along `first`, across it towards `towards`, and normal to both."""
    normal = np.cross(first, towards)
    if np.linalg.norm(normal) <= 1e-6 * np.linalg.norm(first) * np.linalg.norm(towards):
        raise card.error("its points or its orientation vector lie on one line, so they give no axes")
    rows = np.array([first, np.cross(normal, first), normal])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Grids:
    """Every method takes the card that refers to a grid or system, and the field that holds its number."""

    def __init__(self, deck: Deck) -> None:
        self.cards = deck.numbered("GRID")
        self._defaults = next(iter(deck.cards("GRDSET")), Card("GRDSET", deck.cards("GRID")[0].line))
        self._definitions: dict[int, tuple[Card, int]] = {}
        for card in deck.cards(*SYSTEM_CARDS):
            for first in (0, 4) if card.name[4] == "1" and card.text(4) else (0,):
                if self._definitions.setdefault(card.integer(first), (card, first))[0].fields != card.fields:
                    raise card.error("another coordinate system has this number")
        self._systems = {0: System("R", np.zeros(3), np.eye(3))}
        self._positions: dict[int, NDArray] = {}
        self._nesting = 0
        self.joints: dict[int, NDArray] = {}
        """The grids that carry part of the structure or its loads."""

    def number(self, card: Card, field: int) -> int:
        if (number := card.integer(field)) not in self.cards:
            raise card.error(f"there is no GRID {number}", field)
        return number

    def joint(self, card: Card, field: int) -> str:
        """The name of a grid that thereby becomes a joint."""
        number = self.number(card, field)
        self.joints[number] = self.position(number)
        return str(number)

    def position(self, number: int) -> NDArray:
        if number not in self._positions:
            card = self.cards[number]
            self._positions[number] = self.system(self._source(card, 1), 1).position(card.reals(2))
            self._source(card, 7).refuse("a superelement", 7)
        return self._positions[number]

    def directions(self, number: int) -> NDArray:
        """The directions in which a grid's components 1 to 3, and 4 to 6, are measured."""
        return self.system(self._source(self.cards[number], 5), 5).directions(self.position(number))

    def motions(self, number: int, dofs: Sequence[str]) -> NDArray:
        """Some of a grid's own degrees of freedom, as rows over the global ones."""
        return np.kron(np.eye(2), self.directions(number))[[DOFS[3].index(dof) for dof in dofs]]

    def permanently_held(self, number: int) -> tuple[Card, list[str]]:
        card = self._source(self.cards[number], 6)
        return card, card.dofs(6)

    def global_dofs(self, number: int, dofs: Sequence[str], card: Card) -> list[str]:
        """The global degrees of freedom that make up the same motions as some of a grid's own."""
        shares = np.sum(self.motions(number, dofs) ** 2, axis=0)
        if np.any(np.minimum(shares, 1 - shares) > ALIGNED**2):
            raise card.error(f"at GRID {number} this is skew to the basic axes, which is not supported")
        return [dof for dof, share in zip(DOFS[3], shares, strict=True) if share > 0.5]

    def system(self, card: Card, field: int) -> System:
        number = card.integer(field, 0)
        if number not in self._systems:
            if number not in self._definitions:
                raise card.error(f"there is no coordinate system {number}", field)
            if self._nesting > MAX_NESTING:
                raise card.error(f"coordinate system {number} is defined in terms of itself", field)
            self._nesting += 1
            self._systems[number] = self._define(*self._definitions[number])
            self._nesting -= 1
        return self._systems[number]

    def _define(self, card: Card, first: int) -> System:
        if card.name[4] == "1":
            origin, on_z, in_xz = (self.position(self.number(card, first + n)) for n in (1, 2, 3))
        else:
            origin, on_z, in_xz = (self.system(card, 1).position(card.reals(field)) for field in (2, 5, 8))
            card.finish()
        return System(card.name[5], origin, triad(on_z - origin, in_xz - origin, card)[[1, 2, 0]])

    def _source(self, card: Card, field: int) -> Card:
        return card if card.text(field) else self._defaults
