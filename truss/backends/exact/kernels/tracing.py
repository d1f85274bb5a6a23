"""Numbers that emit SIMD instructions when used, and remember enough to be differentiated.

A formula written for NumPy arrays runs unchanged on these, eight frequencies at a time. Products with a
literal zero vanish, so Euler–Bernoulli's element falls out of Timoshenko's at no cost.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_FUSE = ("contract",)  # Allows fused multiply-add and, unlike fastmath, keeps NaN and infinity.
_birth_order = itertools.count()


def as_vector(number: Any) -> ir.Value:
    return number.value if isinstance(number, Real) else ir.Constant(VECTOR, [float(number)] * WIDTH)


class _Arithmetic:
    """The operators that follow from sum, product and reciprocal."""

    __array_ufunc__ = None

    def __radd__(self: Any, other: Any) -> Any:
        return self + other

    def __rmul__(self: Any, other: Any) -> Any:
        return self * other

    def __neg__(self: Any) -> Any:
        return self * -1.0

    def __sub__(self: Any, other: Any) -> Any:
        return self + -other

    def __rsub__(self: Any, other: Any) -> Any:
        return -self + other

    def __truediv__(self: Any, other: Any) -> Any:
        return self * (1 / other)

    def __rtruediv__(self: Any, other: Any) -> Any:
        return self.reciprocal() * other


class Real(_Arithmetic):
    """Eight real numbers. `partials` holds each operand with the derivative by it."""

    imag = 0.0

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, *partials: tuple[Any, Any]) -> None:
        self.builder, self.value, self.partials = builder, value, partials
        self.order = next(_birth_order)

    @property
    def real(self) -> Real:
        return self

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Complex | complex):
            return Complex(self + other.real, other.imag)
        if other == 0:
            return self
        value = self.builder.fadd(self.value, as_vector(other), flags=_FUSE)
        return Real(self.builder, value, (self, 1.0), (other, 1.0))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Complex | complex):
            return Complex(self * other.real, self * other.imag)
        if other in (0, 1):
            return self if other else 0.0
        value = self.builder.fmul(self.value, as_vector(other), flags=_FUSE)
        return Real(self.builder, value, (self, other), (other, self))

    def reciprocal(self) -> Real:
        result = Real(self.builder, self.builder.fdiv(as_vector(1), self.value))
        result.partials = ((self, -(result * result)),)
        return result

    def __abs__(self) -> Real:
        return self.intrinsic("fabs")

    def intrinsic(self, name: str) -> Real:
        """One of LLVM's functions of a vector. Derivatives do not pass through it."""
        signature = ir.FunctionType(VECTOR, [VECTOR])
        function = get_or_insert_function(self.builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return Real(self.builder, self.builder.call(function, [self.value]))

    def maximum(self, other: Any) -> Real:
        """The larger in each lane; NaN wins."""
        b, mine, theirs = self.builder, self.value, as_vector(other)
        keep = b.or_(b.fcmp_ordered(">=", mine, theirs), b.fcmp_unordered("uno", mine, mine))
        return Real(b, b.select(keep, mine, theirs))

    def across(self, combine: Any) -> ir.Value:
        """All lanes combined into one scalar, pairwise."""
        result, index = self, ir.IntType(32)
        for distance in (4, 2, 1):
            partners = ir.Constant(ir.VectorType(index, WIDTH), [lane ^ distance for lane in range(WIDTH)])
            swapped = self.builder.shuffle_vector(result.value, result.value, partners)
            result = combine(result, Real(self.builder, swapped))
        return self.builder.extract_element(result.value, index(0))


class Complex(_Arithmetic):
    """Eight complex numbers, with the real and imaginary parts apart."""

    def __init__(self, real: Any, imag: Any) -> None:
        self.real, self.imag = real, imag

    def __add__(self, other: Any) -> Complex:
        return Complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: Any) -> Complex:
        return Complex(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)

    def conjugate(self) -> Complex:
        return Complex(self.real, -self.imag)

    def reciprocal(self) -> Complex:
        return self.conjugate() / (self.real * self.real + self.imag * self.imag)


def derivatives(output: Any, inputs: Sequence[Any]) -> list[Any]:
    """The derivatives of a real `output` by reverse accumulation: d(output) = Σ Re(derivative · d(input))."""
    sensitivity: dict[Any, Any] = {output: 1.0}
    pending = [(-output.order, output)] if isinstance(output, Real) else []
    while pending:
        _, number = heapq.heappop(pending)
        for operand, partial in number.partials:
            if isinstance(operand, Real):
                if operand not in sensitivity:
                    heapq.heappush(pending, (-operand.order, operand))
                sensitivity[operand] = sensitivity.get(operand, 0.0) + sensitivity[number] * partial
    return [Complex(sensitivity.get(x.real, 0.0), -sensitivity.get(x.imag, 0.0)) for x in inputs]
