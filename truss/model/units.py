"""Systems of consistent units. The solver needs none; they say what its numbers mean."""

from typing import Literal, NamedTuple

Units = Literal["m-kg-s", "mm-t-s", "in-lbf-s"]


class UnitSystem(NamedTuple):
    """The symbols of a system's units, and the size of its units of length and mass. Time is in seconds."""

    length: str
    mass: str
    force: str
    stress: str
    energy: str
    power: str
    metres: float
    kilograms: float

    @property
    def moment(self) -> str:
        """The symbol of a moment."""
        return f"{self.force}·{self.length}"

    @property
    def newtons(self) -> float:
        """The size of the unit of force."""
        return self.kilograms * self.metres


INCH = 0.0254  # m
POUND_FORCE = 4.4482216152605  # N

UNIT_SYSTEMS: dict[Units, UnitSystem] = {
    "m-kg-s": UnitSystem("m", "kg", "N", "Pa", "J", "W", metres=1.0, kilograms=1.0),
    "mm-t-s": UnitSystem("mm", "t", "N", "MPa", "mJ", "mW", metres=1e-3, kilograms=1e3),
    "in-lbf-s": UnitSystem(
        "in", "lbf·s²/in", "lbf", "psi", "in·lbf", "in·lbf/s", metres=INCH, kilograms=POUND_FORCE / INCH
    ),
}
