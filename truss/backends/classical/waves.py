"""How short the waves in a member are, which decides how finely it must be meshed."""

from math import hypot, sqrt
from typing import NamedTuple

from truss.model.sections import Properties


class Wavenumbers(NamedTuple):
    rod: float
    """The larger of stretch's and twist's."""
    bending: float
    """The larger of the two planes'."""
    shear_share: float
    """Roughly the share of a bending wave's flexibility that comes from shear."""


def wavenumbers(p: Properties, omega: float, dimension: int) -> Wavenumbers:
    rods = [(p.mass, p.EA), (p.torsional_inertia, p.GJ)][: dimension - 1]
    planes = [(p.EIz, p.shear_flexibility_y, p.rotary_inertia_z), (p.EIy, p.shear_flexibility_z, p.rotary_inertia_y)]
    bending = shear_share = 0.0
    for EI, flexibility, rotary_inertia in planes[: dimension - 1]:
        shear, rotary = omega**2 * p.mass * flexibility, omega**2 * rotary_inertia / EI
        squared = (shear + rotary) / 2 + hypot((shear - rotary) / 2, omega * sqrt(p.mass / EI))
        bending = max(bending, sqrt(squared))
        shear_share = max(shear_share, shear / squared if squared else 0.0)
    return Wavenumbers(omega * max(sqrt(inertia / rigidity) for inertia, rigidity in rods), bending, shear_share)
