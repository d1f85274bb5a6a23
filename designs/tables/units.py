"""Units as they are typed in a column's header, such as `mm`, `kN·m²` or `kg/m3`."""

import math
import re
from typing import NamedTuple

from truss.model.units import INCH, POUND_FORCE, UnitSystem

STANDARD_GRAVITY = 9.80665  # m/s²
FOOT = 12 * INCH
MAX_LENGTH = 30  # Characters in a unit.


class Dimension(NamedTuple):
    """The powers of length, mass and time in a quantity."""

    length: int = 0
    mass: int = 0
    time: int = 0

    def size_in(self, system: UnitSystem) -> float:
        """The size in SI of this quantity's unit in `system`."""
        return system.metres**self.length * system.kilograms**self.mass


PURE_NUMBER = Dimension()
LENGTH = Dimension(length=1)
MASS = Dimension(mass=1)
FORCE = Dimension(length=1, mass=1, time=-2)
STRESS = Dimension(length=-1, mass=1, time=-2)

# The size in SI of each symbol. Headers are often typed in capitals, so letter case is ignored.
_SIZES = {
    LENGTH: {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 1e-3, "μm": 1e-6, "um": 1e-6, "km": 1e3}
    | dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0)
    | dict.fromkeys(("centimetres", "centimeters"), 0.01)
    | dict.fromkeys(("millimetres", "millimeters"), 1e-3)
    | dict.fromkeys(("in", "inch", "inches"), INCH)
    | dict.fromkeys(("ft", "feet"), FOOT),
    MASS: {"kg": 1.0, "g": 1e-3, "t": 1e3, "tonne": 1e3, "tonnes": 1e3}
    | {"lbm": POUND_FORCE / STANDARD_GRAVITY, "slug": POUND_FORCE / FOOT},
    FORCE: {"n": 1.0, "dan": 10.0, "kn": 1e3, "mn": 1e6, "gn": 1e9, "kgf": STANDARD_GRAVITY}
    | {"lbf": POUND_FORCE, "kip": 1e3 * POUND_FORCE, "kips": 1e3 * POUND_FORCE},
    STRESS: {"pa": 1.0, "kpa": 1e3, "mpa": 1e6, "gpa": 1e9}
    | {"psi": POUND_FORCE / INCH**2, "ksi": 1e3 * POUND_FORCE / INCH**2},
    Dimension(time=1): {"s": 1.0},
}
_SYMBOLS = {symbol: (size, dimension) for dimension, sizes in _SIZES.items() for symbol, size in sizes.items()}
_LONGEST_FIRST = "|".join(sorted(_SYMBOLS, key=len, reverse=True))
_FACTOR = re.compile(rf"({_LONGEST_FIRST})(?:\^|\*\*)?(-?\d)?[\s·⋅*.×-]*")
_PLAIN_POWERS = str.maketrans("¹²³⁴⁻", "1234-")
_MILLI = re.compile(r"(?<![A-Za-z])m(N|Pa)")  # Would pass for mega once its case is ignored.
_POUND = re.compile(r"lbs?(?![fm])")
_BETWEEN_PHRASES = re.compile(r"[()\[\],;:=_]|\b(?:in|and|units?)\s", re.IGNORECASE)


def unit_sizes(text: str) -> dict[Dimension, float]:
    """The size in SI of a unit, by what it measures. Empty if it is unknown; `lb` is both a mass and a force."""
    if len(text) > MAX_LENGTH or _MILLI.search(text):
        return {}
    plain = text.casefold().translate(_PLAIN_POWERS)
    sizes = {}
    for pound in ("lbm", "lbf"):
        sizes.update(_product(_POUND.sub(pound, plain)))
    return sizes


def same_unit(first: str, second: str) -> bool:
    """Whether two texts surely mean one unit, as `N/mm2` and `MPa` do."""
    first_sizes = unit_sizes(first)
    second_sizes = unit_sizes(second)
    if first_sizes and second_sizes:
        return any(math.isclose(size, second_sizes.get(kind, 0)) for kind, size in first_sizes.items())
    # Letter case is all that tells milli from mega.
    return _spelling(first) == _spelling(second) and re.findall("[mM]", first) == re.findall("[mM]", second)


def _spelling(unit: str) -> str:
    return re.sub(r"[\s^]", "", unit.casefold().translate(_PLAIN_POWERS))


def units_named(caption: str) -> list[str]:
    """The units in a text such as `All sizes in mm`, `Joints (mm)` or `Units: kN, m`."""
    phrases = [phrase.strip(" .") for phrase in _BETWEEN_PHRASES.split(caption)]
    return [phrase for phrase in phrases if unit_sizes(phrase)]


def _product(text: str) -> dict[Dimension, float]:
    """Everything after the first slash divides."""
    size = 1.0
    powers = list(PURE_NUMBER)
    for index, part in enumerate(map(str.strip, text.split("/"))):
        if not part or _FACTOR.sub("", part):
            return {}
        for symbol, exponent in _FACTOR.findall(part):
            power = int(exponent or 1) * (-1 if index else 1)
            symbol_size, dimension = _SYMBOLS[symbol]
            size *= symbol_size**power
            powers = [total + power * own for total, own in zip(powers, dimension, strict=True)]
    return {Dimension(*powers): size}
