"""MAT1, and the parameters that act on every material."""

from typing import NamedTuple

from truss.exchange.nastran.cards import Card

# The fields of MAT1. Thermal expansion and the stress limits have no effect here.
MID, YOUNG, SHEAR, NU, RHO, EXPANSION, TREF, GE, ST, SC, SS, MCSID = range(12)


class Scales(NamedTuple):
    """PARAM WTMASS, a factor on every mass; and PARAM G, a loss factor that adds to each element's own."""

    mass: float
    loss_factor: float


class Mat1(NamedTuple):
    """A material, with the `Scales` in its density and its loss factor."""

    E: float
    G: float
    density: float
    loss_factor: float


def read_material(card: Card, scales: Scales) -> Mat1:
    """A blank modulus follows from the other and from Poisson's ratio, if that is given."""
    E = card.real(YOUNG)
    G = card.real(SHEAR)
    if card.text(NU):
        poisson = card.real(NU)
        if not poisson > -1:
            raise card.error("NU must be above -1", NU)
        if not card.text(YOUNG):
            E = 2 * (1 + poisson) * G
        elif not card.text(SHEAR):
            G = E / (2 + 2 * poisson)
    material = Mat1(E, G, density=scales.mass * card.real(RHO), loss_factor=scales.loss_factor + card.real(GE))
    card.skip_reals(EXPANSION, TREF, ST, SC, SS)
    card.skip(MCSID)
    card.finish()
    return material
