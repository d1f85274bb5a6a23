"""Exact elements, one for each way that a member can carry a wave. docs/theory.md derives them.

An element spans ξ = x/h from −1 to 1. Its coordinates `q` are the symmetric and antisymmetric parts of its
ends' motion, then its distributed load. Static stiffness acts on the deformations alone, so no inertia is
lost to cancellation however short the element. The formulas use plain arithmetic: they run on NumPy arrays,
and are traced into the kernels.
"""

from collections.abc import Sequence
from math import factorial
from typing import Any, ClassVar, NamedTuple

import numpy as np

PARAMETERS = 5  # The half-length h, then four properties.


class Medium(NamedTuple):
    """What frequency and damping make of unit stiffness, mass and viscosity."""

    stiffness: Any  # 1 + iη + iβω
    inertia: Any  # ω² − iαω
    viscosity: Any  # iω
    flexibility: Any  # 1 / stiffness
    softness: Any  # inertia / stiffness


def medium(omega: Any, loss: Any, alpha: Any, beta: Any) -> Medium:
    stiffness, inertia = 1 + 1j * (loss + beta * omega), omega * omega - 1j * (alpha * omega)
    flexibility = 1 / stiffness
    return Medium(stiffness, inertia, 1j * omega, flexibility, inertia * flexibility)


class Wave:
    """`couplings` lists the pair of coordinates that each value of `stiffness()` joins."""

    coordinates: ClassVar[int]
    couplings: ClassVar[tuple[tuple[int, int], ...]]
    deformations: ClassVar[tuple[int, ...]] = ()
    end_couplings: ClassVar[tuple[tuple[tuple[int, int], ...], ...]] = ()

    def __init__(self, parameters: Sequence[Any], medium: Medium) -> None:
        self.h, self.rigidity, self.mass, self.third, self.fourth = parameters
        self.medium = medium

    def stiffness(self) -> tuple[Any, ...]:
        raise NotImplementedError

    @staticmethod
    def between_ends(stiffness: Sequence[Any]) -> tuple[Any, ...]:
        """The same stiffness between the ends' own motions: a value for each group of `end_couplings`."""
        return ()

    def static_stiffness(self) -> tuple[Any, ...]:
        """The undamped stiffness of each of the `deformations` at rest."""
        return ()

    def inertia_integral(self, q: Sequence[Any]) -> Any:
        """∫ m |u|² along a member's element, with rotary inertia if it has any."""
        return 0.0


class Port(Wave):
    """Makes a prescribed number a force on a motion. Its reaction is then minus that motion."""

    coordinates, couplings = 2, ((0, 1),)

    def stiffness(self) -> tuple[Any, ...]:
        return (-1.0,)


class Lump(Wave):
    """A spring, a mass or a dashpot."""

    coordinates, couplings, deformations = 1, ((0, 0),), (0,)

    def stiffness(self) -> tuple[Any, ...]:
        m = self.medium
        return (self.rigidity * m.stiffness - self.mass * m.inertia + self.third * m.viscosity,)

    def static_stiffness(self) -> tuple[Any, ...]:
        return (self.rigidity,)


class Rod(Wave):
    """Stretching or twisting. The coordinates are (u₁ + u₂)/2, (u₂ − u₁)/2 and the load."""

    coordinates, couplings, deformations = 3, ((0, 0), (1, 1), (0, 2)), (1,)
    end_couplings = ((0, 0), (1, 1)), ((0, 1),)
    reach = 1.2  # The largest kh at which the series hold to rounding error.

    def __init__(self, parameters: Sequence[Any], medium: Medium) -> None:
        super().__init__(parameters, medium)
        self.compliance = self.h * self.h / self.rigidity
        self.z = self.compliance * self.mass * medium.softness
        self.powers = _powers(-self.z, 8)

    def static_stiffness(self) -> tuple[Any, ...]:
        return (2 * self.rigidity / self.h,)

    def stiffness(self) -> tuple[Any, ...]:
        cos, sinc = (_series(self.powers, 1.0, first) for first in (0, 1))
        scale, both = self.static_stiffness()[0] * self.medium.stiffness, 1 / (cos * sinc)
        tan = sinc * sinc * both
        return -scale * self.z * tan, scale * cos * cos * both, -2 * self.h * tan

    @staticmethod
    def between_ends(stiffness: Sequence[Any]) -> tuple[Any, ...]:
        return stiffness[0] + stiffness[1], stiffness[0] - stiffness[1]  # on u₁/2 and u₂/2

    def centre(self, q: Sequence[Any]) -> tuple[Any, ...]:
        """The displacement and its first two derivatives at ξ = 0."""
        cos, sinc, versine = (_series(self.powers, 1.0, first) for first in range(3))
        load = q[2] * self.compliance * self.medium.flexibility
        u = (q[0] + load * versine) / cos
        return u, q[1] / sinc, -self.z * u - load

    def state(self, q: Sequence[Any], xi: Any) -> tuple[Any, ...]:
        """The displacement, and the force on the face that looks towards the second end."""
        u, slope, curvature = self.centre(q)
        cos, sin, versine = (_series(self.powers, xi, first) for first in range(3))
        force = self.rigidity / self.h * self.medium.stiffness * (slope * cos + curvature * sin)
        return u + slope * sin + curvature * versine, force

    def inertia_integral(self, q: Sequence[Any]) -> Any:
        u, slope, curvature = self.centre(q)
        integral: Any = 0.0
        for xi, weight in _half_gauss(8):
            sin, versine = (_series(self.powers, xi, first) for first in (1, 2))
            integral = integral + weight * (_squared(u + curvature * versine) + _squared(slope * sin))
        return self.h * self.mass * integral


class ThickBeam(Wave):
    """Timoshenko bending, in the scaled state W = w, Θ = hθ, M = h²·moment/EI, V = h³·shear/EI:

        W' = Θ + sV,  Θ' = M,  M' = −V − rΘ,  V' = −zW − load.

    The coordinates are (W₁ + W₂)/2, (Θ₂ − Θ₁)/2, (W₂ − W₁ − Θ₁ − Θ₂)/2, (Θ₁ + Θ₂)/2 and the load.
    """

    coordinates, deformations = 5, (1, 2)
    couplings = (0, 0), (1, 1), (2, 2), (3, 3), (0, 1), (2, 3), (0, 4), (1, 4)
    end_couplings = (*(((0, 0), (2, 2)), ((0, 1), (2, 3)), ((1, 1), (3, 3))), *(((0, 2),), ((0, 3), (1, 2)), ((1, 3),)))
    reach = 6.0

    def __init__(self, parameters: Sequence[Any], medium: Medium) -> None:
        super().__init__(parameters, medium)
        h2 = self.h * self.h
        self.rotary_inertia = self.fourth / h2
        self.compliance = h2 * h2 / self.rigidity
        s = self.s = self.third * self.rigidity / h2
        z = self.z = self.compliance * self.mass * medium.softness
        r = self.r = self.compliance * self.rotary_inertia * medium.softness
        # Every part of the state obeys y⁗ = trace·y″ + excess·y, but for the load.
        self.trace, self.excess = -(s * z + r), z * (1 - s * r)
        self.powers = self._recurrence(17)

        c1, s1, c2, s2 = (_series(self.powers, 1.0, first) for first in range(2, 6))
        c0, s0, sz = 1 + self.excess * c2, 1 + self.excess * s2, s * z
        C11, C22, S11, S22 = c0 - sz * c1, c0 - r * c1, s0 - sz * s1, s0 - r * s1
        # Each half of the problem has two unknowns at the centre, which give the end's motion and forces.
        self.symmetric = _inverse(C11, c1, z * s1, S22)
        self.symmetric_forces = (-S11, -s1), (z * c1, C22)  # V/z and M from W₀ and M₀
        self.symmetric_load = (1 - s * r) * c2 - s * c1, s1
        lag = self.excess * (s2 - c2)  # s0 − c0 without their constant terms
        self.antisymmetric = _inverse(lag + self.trace * s1 + r * c1, s * S11 + c1 - s1, C22, -c1)
        self.antisymmetric_forces = (  # V and M + V from Θ₀ and V₀
            (-z * c1, C11),
            (z * (s1 - c1) - r * S22, sz * (s1 - c1) + r * s1 - lag),
        )

    def _recurrence(self, count: int) -> list[Any]:
        terms = [1.0, self.trace]
        while len(terms) < count:
            terms.append(self.trace * terms[-1] + self.excess * terms[-2])
        return terms

    def static_stiffness(self) -> tuple[Any, ...]:
        scale = 2 * self.rigidity / (self.h * self.h * self.h)
        return scale, 3 * scale / (1 + 3 * self.s)

    def stiffness(self) -> tuple[Any, ...]:
        (ww, wt), (_, tt) = _product(self.symmetric_forces, self.symmetric)
        (gg, ga), (_, aa) = _product(self.antisymmetric_forces, self.antisymmetric)
        k = self.static_stiffness()[0] * self.medium.stiffness
        kz, length = k * self.z, 2 * self.h
        return kz * ww, k * tt, k * gg, k * aa, kz * wt, k * ga, length * ww, length * wt

    @staticmethod
    def between_ends(stiffness: Sequence[Any]) -> tuple[Any, ...]:
        ww, tt, gg, aa, wt, ga = stiffness[:6]
        halves = (ww, gg), (wt, ga - gg), (tt, aa - 2 * ga + gg)
        return *(a + b for a, b in halves), *(a - b for a, b in halves)  # on W₁/2, −Θ₁/2, W₂/2 and Θ₂/2

    def taylor(self, q: Sequence[Any]) -> list[tuple[Any, ...]]:
        """For each of W, Θ, V and M, its factors on 1, ξ and the four series."""
        load = q[4] * self.compliance * self.medium.flexibility
        ends = [q[i] - load * self.symmetric_load[i] for i in (0, 1)]
        W, M = (a * ends[0] + b * ends[1] for a, b in self.symmetric)
        T, V = (a * q[2] + b * q[3] for a, b in self.antisymmetric)
        derivatives = [(W, T, V, M)]
        for _ in range(5):
            W, T, V, M, load = T + self.s * V, M, -self.z * W - load, -V - self.r * T, 0.0
            derivatives.append((W, T, V, M))
        t = self.trace
        return [(*y[:4], y[4] - t * y[2], y[5] - t * y[3]) for y in zip(*derivatives, strict=True)]

    def basis(self, xi: Any) -> tuple[Any, ...]:
        return 1.0, xi, *(_series(self.powers, xi, first) for first in range(2, 6))

    def state(self, q: Sequence[Any], xi: Any) -> tuple[Any, ...]:
        """Deflection and rotation, then shear force and moment on the face towards the second end."""
        basis = self.basis(xi)
        W, T, V, M = (_dot(factors, basis) for factors in self.taylor(q))
        k = self.static_stiffness()[0] / 2 * self.medium.stiffness
        return W, T / self.h, k * V, k * self.h * M

    def inertia_integral(self, q: Sequence[Any]) -> Any:
        W, T, _, _ = self.taylor(q)
        integral: Any = 0.0
        for xi, weight in _half_gauss(16):
            basis = self.basis(xi)
            for factors, inertia in ((W, self.mass), (T, self.rotary_inertia)):
                even, odd = (_dot(factors[parity::2], basis[parity::2]) for parity in (0, 1))
                integral = integral + weight * inertia * (_squared(even) + _squared(odd))
        return self.h * integral


class ThinBeam(ThickBeam):
    """Euler–Bernoulli bending."""

    def __init__(self, parameters: Sequence[Any], medium: Medium) -> None:
        super().__init__((*parameters[:3], 0.0, 0.0), medium)

    def _recurrence(self, count: int) -> list[Any]:
        return [term for power in _powers(self.z, (count + 1) // 2) for term in (power, 0.0)]


KINDS: tuple[type[Wave], ...] = (Port, Lump, Rod, ThinBeam, ThickBeam)


def _powers(z: Any, count: int) -> list[Any]:
    powers = [1.0, z]
    for n in range(2, count):
        powers.append(powers[n // 2] * powers[n - n // 2])  # A shallow tree keeps the processor's pipes full.
    return powers


def _series(terms: Sequence[Any], xi: Any, first: int) -> Any:
    """Σ termsₙ · ξ^(2n + first) / (2n + first)!"""
    powers = range(first, first + 2 * len(terms), 2)
    return _dot(terms, [xi**power / float(factorial(power)) for power in powers])


def _dot(a: Sequence[Any], b: Sequence[Any]) -> Any:
    return sum(x * y for x, y in zip(a, b, strict=True))


def _inverse(a: Any, b: Any, c: Any, d: Any) -> tuple[tuple[Any, Any], ...]:
    scale = 1 / (a * d - b * c)
    return (d * scale, -b * scale), (-c * scale, a * scale)


def _product(left: Sequence[Sequence[Any]], right: Sequence[Sequence[Any]]) -> list[list[Any]]:
    return [[_dot(row, column) for column in zip(*right, strict=True)] for row in left]


def _squared(z: Any) -> Any:
    return z.real * z.real + z.imag * z.imag


def _half_gauss(count: int) -> list[tuple[float, float]]:
    """Gauss's rule on −1…1, folded for an even integrand."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return [(float(xi), 2 * float(weight)) for xi, weight in zip(nodes, weights, strict=True) if xi > 0]
