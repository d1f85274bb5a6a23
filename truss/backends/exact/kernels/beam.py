"""The exact elements for bending in one plane.

The scaled state is W = w, Θ = hθ, M = h²·moment/EI and V = h³·shear/EI. Along ξ it obeys

    W' = Θ + sV,   Θ' = M,   M' = −V − rΘ,   V' = −zW − load,

where z stands for inertia, r for rotary inertia and s for shear flexibility. In the code, Θ is `T`.
"""

from collections.abc import Sequence

from truss.backends.exact.kernels.series import dot, half_gauss, modulus_squared, powers_of, series
from truss.backends.exact.kernels.tracing import Number, Numbers
from truss.backends.exact.kernels.waves import Medium, MemberWave, WaveProperties

Matrix = Sequence[Sequence[Number]]  # 2 × 2

TERMS = 17
GAUSS_RULE = half_gauss(16)
# The coordinates. The first two are symmetric about the centre, and the next two antisymmetric.
(
    MEAN,  # (W₁ + W₂)/2
    BEND,  # (Θ₂ − Θ₁)/2
    SWAY,  # (W₂ − W₁ − Θ₁ − Θ₂)/2
    TURN,  # (Θ₁ + Θ₂)/2
    LOAD,
) = range(5)


class ThickBeam(MemberWave):
    """Timoshenko bending.

    The symmetric and the antisymmetric motion are separate problems. Each has two unknowns at the centre, W₀ and M₀
    or Θ₀ and V₀, which give its two coordinates and the two forces on them.
    """

    coordinates = 5
    couplings = (
        (MEAN, MEAN),
        (BEND, BEND),
        (SWAY, SWAY),
        (TURN, TURN),
        (MEAN, BEND),
        (SWAY, TURN),
        (MEAN, LOAD),
        (BEND, LOAD),
    )
    deformations = BEND, SWAY
    motions = MEAN, BEND, SWAY, TURN
    end_couplings = (  # on W₁/2, −Θ₁/2, W₂/2 and Θ₂/2: three groups within an end, and three between the ends
        ((0, 0), (2, 2)),
        ((0, 1), (2, 3)),
        ((1, 1), (3, 3)),
        ((0, 2),),
        ((0, 3), (1, 2)),
        ((1, 3),),
    )
    reach = 6.0

    def __init__(self, parameters: Numbers, medium: Medium) -> None:
        super().__init__(parameters, medium)
        properties = self.properties
        h2 = self.h * self.h
        self.rotary_inertia = properties.rotary_inertia / h2
        self.compliance = h2 * h2 / properties.rigidity
        s = self.s = properties.shear_flexibility * properties.rigidity / h2
        z = self.z = self.compliance * properties.mass * medium.softness
        r = self.r = self.compliance * self.rotary_inertia * medium.softness
        # Every part of the state obeys y⁗ = trace·y″ + excess·y, but for the load.
        self.trace = -(s * z + r)
        self.excess = z * (1 - s * r)
        self.terms = self._terms()

        # At the end, cₙ is the even solution that starts as ξ²ⁿ/(2n)!, and sₙ the odd one that is its integral.
        _, _, c1, s1, c2, s2 = self._basis(1.0)
        c0 = 1 + self.excess * c2
        s0 = 1 + self.excess * s2
        lag = self.excess * (s2 - c2)  # s0 − c0, without their constant terms
        sz = s * z
        cw = c0 - sz * c1  # W from W₀, and V from V₀
        ct = c0 - r * c1  # Θ from Θ₀, and M from M₀
        sw = s0 - sz * s1
        st = s0 - r * s1

        self.symmetric_centre = _inverse(cw, c1, z * s1, st)  # W₀ and M₀, from MEAN and BEND
        self.symmetric_forces = (-sw, -s1), (z * c1, ct)  # V/z and M, from W₀ and M₀
        self.symmetric_load = (1 - s * r) * c2 - s * c1, s1  # MEAN and BEND, from the load alone
        # Θ₀ and V₀, from SWAY and TURN
        self.antisymmetric_centre = _inverse(lag + self.trace * s1 + r * c1, s * sw + c1 - s1, ct, -c1)
        self.antisymmetric_forces = (  # V and M + V, from Θ₀ and V₀
            (-z * c1, cw),
            (z * (s1 - c1) - r * st, sz * (s1 - c1) + r * s1 - lag),
        )

    def static_stiffness(self) -> tuple[Number, ...]:
        """Of the bend and of the sway."""
        bend = 2 * self.properties.rigidity / (self.h * self.h * self.h)
        return bend, 3 * bend / (1 + 3 * self.s)

    def stiffness(self) -> tuple[Number, ...]:
        """A value for each of `couplings`."""
        (mean, mean_bend), (_, bend) = _product(self.symmetric_forces, self.symmetric_centre)
        (sway, sway_turn), (_, turn) = _product(self.antisymmetric_forces, self.antisymmetric_centre)
        static, _ = self.static_stiffness()
        k = static * self.medium.stiffness
        kz = k * self.z
        length = 2 * self.h
        return kz * mean, k * bend, k * sway, k * turn, kz * mean_bend, k * sway_turn, length * mean, length * mean_bend

    @staticmethod
    def between_ends(stiffness: Sequence[Number]) -> tuple[Number, ...]:
        """The symmetric plus the antisymmetric stiffness within an end, and their difference between the ends."""
        mean, bend, sway, turn, mean_bend, sway_turn, _, _ = stiffness
        halves = (mean, sway), (mean_bend, sway_turn - sway), (bend, turn - 2 * sway_turn + sway)
        within = [symmetric + antisymmetric for symmetric, antisymmetric in halves]
        between = [symmetric - antisymmetric for symmetric, antisymmetric in halves]
        return *within, *between

    def state(self, q: Numbers, xi: Number) -> tuple[Number, ...]:
        """The deflection, the rotation, the shear force and the moment."""
        basis = self._basis(xi)
        W, T, V, M = (dot(factors, basis) for factors in self._factors(q))
        static, _ = self.static_stiffness()
        k = static / 2 * self.medium.stiffness
        return W, T / self.h, k * V, k * self.h * M

    def strain_density(self, q: Numbers, xi: Number) -> Number:
        """|moment|²/EI + |shear|²/kGA."""
        _, _, shear, moment = self.state(q, xi)
        in_bending = modulus_squared(moment) / self.properties.rigidity
        return in_bending + self.properties.shear_flexibility * modulus_squared(shear)

    def inertia_integral(self, q: Numbers) -> Number:
        """∫ m |w|² + ρI |θ|², in which even and odd parts do not mix."""
        W, T, _, _ = self._factors(q)
        integral: Number = 0.0
        for xi, weight in GAUSS_RULE:
            basis = self._basis(xi)
            for factors, inertia in ((W, self.properties.mass), (T, self.rotary_inertia)):
                even = dot(factors[::2], basis[::2])
                odd = dot(factors[1::2], basis[1::2])
                integral = integral + weight * inertia * (modulus_squared(even) + modulus_squared(odd))
        return self.h * integral

    def _terms(self) -> list[Number]:
        """The coefficients that all four series share."""
        terms = [1.0, self.trace]
        while len(terms) < TERMS:
            terms.append(self.trace * terms[-1] + self.excess * terms[-2])
        return terms

    def _basis(self, xi: Number) -> tuple[Number, ...]:
        """1, ξ and the four series, which start as ξ², ξ³, ξ⁴ and ξ⁵. They are even and odd in turn."""
        return 1.0, xi, *(series(self.terms, xi, first) for first in range(2, 6))

    def _factors(self, q: Numbers) -> list[tuple[Number, ...]]:
        """For each of W, Θ, V and M, its factors on the basis. They follow from its derivatives at the centre."""
        load = q[LOAD] * self.compliance * self.medium.flexibility
        mean_by_load, bend_by_load = self.symmetric_load
        mean = q[MEAN] - load * mean_by_load
        bend = q[BEND] - load * bend_by_load
        W, M = (a * mean + b * bend for a, b in self.symmetric_centre)
        T, V = (a * q[SWAY] + b * q[TURN] for a, b in self.antisymmetric_centre)
        derivatives = [(W, T, V, M)]
        for _ in range(5):
            W, T, V, M = T + self.s * V, M, -self.z * W - load, -V - self.r * T
            derivatives.append((W, T, V, M))
            load = 0.0  # It is uniform, so it has no derivatives of its own.
        return [
            (y0, y1, y2, y3, y4 - self.trace * y2, y5 - self.trace * y3)
            for y0, y1, y2, y3, y4, y5 in zip(*derivatives, strict=True)
        ]


class ThinBeam(ThickBeam):
    """Euler–Bernoulli bending. Its literal zeros remove Timoshenko's terms from the compiled code."""

    def __init__(self, parameters: Numbers, medium: Medium) -> None:
        half_length, *properties = parameters
        thin = WaveProperties(*properties)._replace(shear_flexibility=0.0, rotary_inertia=0.0)
        super().__init__((half_length, *thin), medium)

    def _terms(self) -> list[Number]:
        terms = []
        for power in powers_of(self.z, (TERMS + 1) // 2):
            terms += [power, 0.0]
        return terms


def _inverse(a: Number, b: Number, c: Number, d: Number) -> Matrix:
    """Of the matrix with rows (a, b) and (c, d)."""
    scale = 1 / (a * d - b * c)
    return (d * scale, -b * scale), (-c * scale, a * scale)


def _product(left: Matrix, right: Matrix) -> Matrix:
    first, second = zip(*right, strict=True)
    return [(dot(row, first), dot(row, second)) for row in left]
