"""What a property card states, and the section that behaves as Nastran's element does with it."""

from typing import NamedTuple

from truss.errors import ModelError
from truss.exchange.nastran.materials import Mat1, Scales
from truss.model.sections import Section
from truss.model.shapes import Shape

RIGID = 1e12  # The shear coefficient of a plane that does not shear, when the other one does.
STRAIGHT = 100  # I/AL² of a member with no bending stiffness: pinned, and this stiff, it stays straight.
#: The stress points of a section whose extreme fibres are not known.
NO_FIBRES = (0.0, 0.0)


class StatedProperty(NamedTuple):
    """A property card's numbers. A shear coefficient of 0 means no shear deformation."""

    moments: Shape
    #: NSM and NSI, per length.
    added_mass: float
    added_torsional_inertia: float = 0.0
    #: A section's keys for the same shape, if there is one.
    shape: dict[str, object] | None = None


def make_section(
    stated: StatedProperty, material: Mat1, scales: Scales, *, is_beam: bool, longest: float
) -> tuple[Section, list[str]]:
    """The section, and the rotations to release at both ends because nothing resists them.

    As in Nastran, only a CBEAM has torsional inertia. A CBAR may shear, but has no rotary inertia.
    """
    if stated.added_torsional_inertia and not material.density:
        raise ModelError("NSI needs a material with density")
    A, Iy, Iz, J, shear_coefficients, fibres = stated.moments
    rigidities = {"rx": material.G * J, "ry": Iy, "rz": Iz}
    limp = [dof for dof, rigidity in rigidities.items() if rigidity == 0]
    added_mass = scales.mass * stated.added_mass
    keys: dict[str, object] = {
        "E": material.E,
        "G": material.G or material.E / 2,
        "density": material.density,
        "loss_factor": material.loss_factor or None,
        "added_mass_per_length": added_mass,
    }
    if is_beam and stated.shape and not limp:
        return Section(**keys, **stated.shape, theory="timoshenko"), limp

    stand_in = STRAIGHT * A * longest**2
    keys |= {"A": A, "Iy": Iy or stand_in, "Iz": Iz or stand_in, "J": J or stand_in, "Ip": 0.0}
    if all(fibres) and Iy and Iz:
        keys["extreme_fibre"] = fibres
    if is_beam and material.density:
        keys["Ip"] = max(Iy + Iz + scales.mass * stated.added_torsional_inertia / material.density, 0.0)
    if material.G and any(shear_coefficients) and (Iy or Iz):
        keys["theory"] = "timoshenko"
        keys["shear_coefficient"] = [coefficient or RIGID for coefficient in shear_coefficients]
        if not (is_beam and Iy and Iz):  # Added mass has no rotary inertia.
            keys["density"] = 0.0
            keys["added_mass_per_length"] = added_mass + material.density * A
    return Section(**keys), limp
