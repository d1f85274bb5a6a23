"""Shape functions and matrices of beam elements, for all elements at once.

An element's coefficients are its two ends' local motions and then its bubbles: polynomials that vanish at
both ends. Without bubbles it is the textbook element, cubic in bending and linear in stretch and twist.
Polynomials are Legendre series on [0, 1], so that integrals of their products are weighted sums.
"""

from functools import cache, cached_property

import numpy as np
from numpy.polynomial import Legendre, Polynomial, legendre
from numpy.typing import ArrayLike, NDArray

from truss.model.sections import Properties
from truss.model.table import DOFS

# By powers of ξ, the static shapes for (w, Lθ) at each end: (bending + φ·shear)/(1 + φ), φ = 12EI/(kGA·L²).
BENDING_DEFLECTION = ((1, 0, -3, 2), (0, 1, -2, 1), (0, 0, 3, -2), (0, 0, -1, 1))
SHEAR_DEFLECTION = ((1, -1), (0, 0.5, -0.5), (0, 1), (0, -0.5, 0.5))
SHEAR_ROTATION = ((0,), (1, -1), (0,), (0, 1))


class Elements:
    """`motion` and `force` are indexed by element, local direction, Legendre degree and coefficient."""

    def __init__(self, dimension: int, lengths: NDArray, properties: NDArray, bubbles: int) -> None:
        self.lengths, self.bubbles = lengths, bubbles
        self._dofs = DOFS[dimension]
        self._shear_bubbles = bubbles + 1 if bubbles and properties[:, 6:8].any() else 0
        self.size = 2 * len(self._dofs) + (dimension - 1) * (2 * bubbles + self._shear_bubbles)
        self._spare = iter(range(2 * len(self._dofs), self.size))

        shape = (len(lengths), len(self._dofs), bubbles + 4, self.size)
        self.motion, self._strain, self.force = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        self.inertia = np.zeros(shape[:2])
        p = Properties(*properties.T)
        self._add_rod("ux", p.EA, p.mass)
        self._add_beam("uy", "rz", 1, p.EIz, p.shear_flexibility_y, p.mass, p.rotary_inertia_z)
        if dimension == 3:
            self._add_rod("rx", p.GJ, p.torsional_inertia)
            self._add_beam("uz", "ry", -1, p.EIy, p.shear_flexibility_z, p.mass, p.rotary_inertia_y)
        del self._spare

    @cached_property
    def stiffness(self) -> NDArray:
        matrices = self._integral(self._strain, self.force)
        return (matrices + matrices.transpose(0, 2, 1)) / 2

    @cached_property
    def mass(self) -> NDArray:
        return self._integral(self.motion, self.inertia[:, :, None, None] * self.motion)

    def at(self, field: NDArray, elements: ArrayLike, fractions: ArrayLike) -> NDArray:
        """`motion` or `force` at a fraction of each of `elements`: (points, directions, coefficients)."""
        polynomials = legendre.legvander(2 * np.asarray(fractions) - 1, self.bubbles + 3)
        return np.einsum("nk,ndkc->ndc", polynomials, field[np.asarray(elements)])

    def _integral(self, left: NDArray, right: NDArray) -> NDArray:
        count, directions, degrees, size = left.shape
        weights = self.lengths[:, None, None, None] / (2 * np.arange(degrees)[:, None] + 1)
        flat = (count, directions * degrees, size)
        return (weights * left).reshape(flat).transpose(0, 2, 1) @ right.reshape(flat)

    def _slope(self, series: NDArray) -> NDArray:
        return _derivative(self.bubbles + 4) @ series / self.lengths[:, None, None]

    def _take(self, count: int) -> list[int]:
        return [next(self._spare) for _ in range(count)]

    def _add_rod(self, dof: str, rigidity: ArrayLike, inertia: ArrayLike) -> None:
        u, degrees, rigidity = self._dofs.index(dof), self.bubbles + 4, np.reshape(rigidity, (-1, 1, 1))
        motion = self.motion[:, u]
        motion[..., [u, u + len(self._dofs)]] = _series(((1, -1), (0, 1)), degrees)
        motion[..., self._take(self.bubbles)] = _bubbles(1, self.bubbles, degrees)
        motion *= rigidity > 0  # A member that cannot twist has no torsional inertia either.
        self._strain[:, u] = self._slope(motion)
        self.force[:, u] = rigidity * self._strain[:, u]
        self.inertia[:, u] = inertia

    def _add_beam(self, across: str, about: str, sign: int, *properties: ArrayLike) -> None:
        """Bending in one plane, where a slope turns the section by `sign` times as much."""
        EI, flexibility, mass, rotary_inertia = (np.reshape(value, (-1, 1, 1)) for value in properties)
        w, r, degrees = self._dofs.index(across), self._dofs.index(about), self.bubbles + 4
        deflection, rotation, L = self.motion[:, w], self.motion[:, r], self.lengths[:, None, None]
        shears, phi = flexibility > 0, 12 * EI * flexibility / L**2

        ends = [w, r, w + len(self._dofs), r + len(self._dofs)]
        scale = np.where([False, True, False, True], sign * L, 1) / (1 + phi)
        cubics = _series(BENDING_DEFLECTION, degrees)
        deflection[..., ends] = scale * (cubics + phi * _series(SHEAR_DEFLECTION, degrees))
        rotation[..., ends] = scale * (self._slope(cubics) + phi / L * _series(SHEAR_ROTATION, degrees))
        bending = self._take(self.bubbles)
        deflection[..., bending] = _bubbles(2, self.bubbles, degrees)
        rotation[..., bending] = self._slope(deflection[..., bending])
        if self._shear_bubbles:
            deflection[..., self._take(self.bubbles)] = shears * _bubbles(1, self.bubbles, degrees)
            rotation[..., self._take(1)] = shears * _bubbles(1, 1, degrees) / L

        shear, curvature = shears * (self._slope(deflection) - rotation), self._slope(rotation)
        self._strain[:, w], self._strain[:, r] = shear, sign * curvature
        self.force[:, w] = np.where(shears, shear / np.where(shears, flexibility, 1), -EI * self._slope(curvature))
        self.force[:, r] = sign * EI * curvature
        self.inertia[:, w], self.inertia[:, r] = mass.ravel(), rotary_inertia.ravel()
        rotation *= sign


def _columns(series: list, degrees: int) -> NDArray:
    return np.reshape([np.pad(s.coef, (0, degrees - len(s.coef))) for s in series], (-1, degrees)).T


@cache
def _series(powers: tuple[tuple[float, ...], ...], degrees: int) -> NDArray:
    return _columns([Polynomial(row).convert(domain=[0, 1], kind=Legendre) for row in powers], degrees)


@cache
def _bubbles(order: int, count: int, degrees: int) -> NDArray:
    """Polynomials that vanish to `order` at both ends, and whose derivatives of that order are orthogonal."""
    bases = (Legendre.basis(order + n, domain=[0, 1]) for n in range(count))
    return _columns([basis.integ(order, lbnd=0) for basis in bases], degrees)


@cache
def _derivative(degrees: int) -> NDArray:
    return _columns([Legendre.basis(n, domain=[0, 1]).deriv() for n in range(degrees)], degrees)
