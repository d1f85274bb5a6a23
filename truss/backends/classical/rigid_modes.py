"""The motions of a mesh that strain nothing: its rigid-body modes and mechanisms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.classical import refusals
from truss.backends.classical.coordinates import Coordinates
from truss.errors import ModelError

MAX_MECHANISMS = 2_000
UNRESISTED = 1e-13  # The share of its terms that rounding leaves of a mass that is zero.


class RigidModes(NamedTuple):
    """Columns over the loose coordinates: `modes` of unit mass, and `massless` motions that only dashpots resist."""

    modes: NDArray
    massless: NDArray


def rigid_modes(coordinates: Coordinates) -> RigidModes:
    """Raises `ModelError` for a motion that neither stiffness, mass nor a dashpot resists."""
    count = len(coordinates.loose)
    if not count:
        return RigidModes(np.zeros((0, 0)), np.zeros((0, 0)))
    if count > MAX_MECHANISMS:
        raise ModelError(f"the frame has {count:,} mechanisms, more than the limit of {MAX_MECHANISMS:,}")
    mesh = coordinates.mesh
    motions = coordinates.to_plain[:, coordinates.loose]
    found = _weighed(motions, mesh.mass)
    if found.massless.size:
        dashpots = mesh.strain.T @ (mesh.strain * mesh.viscosities[:, None])
        unresisted = _weighed(motions, _normalised(mesh.mass) + _normalised(dashpots)).massless
        if unresisted.size:
            raise refusals.massless_mechanism(coordinates, unresisted[:, 0])
    return found


def _weighed(motions: sparse.csr_array, mass: sparse.csr_array) -> RigidModes:
    sizes = np.sqrt(motions.power(2).T @ mass.diagonal())
    sizes[sizes == 0] = 1
    products = (motions.T @ (mass @ motions)).toarray()
    masses, mixes = np.linalg.eigh(products / np.outer(sizes, sizes))
    mixes /= sizes[:, None]
    has_mass = masses > UNRESISTED
    return RigidModes(mixes[:, has_mass] / np.sqrt(masses[has_mass]), mixes[:, ~has_mass])


def _normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    return matrix / (matrix.trace() or 1.0)
