"""What kernels can do with lanes, beyond arithmetic. Each function acts on every lane by itself, unless it says."""

import operator

from truss.backends.exact.kernels.compiler import FLOAT, LANES, SLOTS, Lanes, Slots, kernel, traced
from truss.backends.exact.kernels.tracing import VECTOR, Complex, Number, Real

TINY = 1e-300


@traced(SLOTS)
def slots(array: Number) -> Slots:
    """View a float array of shape (..., 2, WIDTH) as slots."""
    return array.builder.bitcast(array.data, VECTOR.as_pointer())


@traced(LANES)
def lanes(scalar: complex) -> Lanes:
    """A scalar in every lane."""
    return scalar


@traced(LANES)
def conjugate(z: Lanes) -> Lanes:
    """The complex conjugate."""
    return z.conjugate()


@traced(LANES)
def real(z: Lanes) -> Lanes:
    """The real part."""
    return z.real


@traced(LANES)
def root(z: Lanes) -> Lanes:
    """The square root of the real part."""
    return z.real.intrinsic("sqrt")


@traced(LANES)
def pair(a: Lanes, b: Lanes) -> Lanes:
    """Two real parts in one value: Re a + i·Re b."""
    return Complex(a.real, b.real)


@traced(LANES)
def size(z: Lanes) -> Lanes:
    """Within a factor √2 of the modulus, without a square root."""
    return abs(z.real) + abs(z.imag)


@traced(LANES)
def squared(z: Lanes) -> Lanes:
    """The squared modulus."""
    return z.real * z.real + z.imag * z.imag


@traced(LANES)
def ratio(a: Lanes, b: Lanes) -> Lanes:
    """The quotient of two real parts that are not negative, with 0/0 taken as 0."""
    return a.real / b.real.maximum(TINY)


@traced(LANES)
def larger(a: Lanes, b: Lanes) -> Lanes:
    """The larger real part; NaN wins."""
    return a.real.maximum(b.real)


@traced(FLOAT)
def total(z: Lanes) -> float:
    """The sum of the real parts over the lanes."""
    return z.real.across(operator.add)


@traced(FLOAT)
def largest(z: Lanes) -> float:
    """The largest real part among the lanes; NaN wins."""
    return z.real.across(Real.maximum)


@kernel
def clear(memory: Slots, count: int) -> None:
    """Set the first `count` slots to zero."""
    for slot in range(count):
        memory[slot] = lanes(0.0)
