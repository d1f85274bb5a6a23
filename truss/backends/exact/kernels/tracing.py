"""Numbers that emit SIMD instructions when used, and remember enough to be differentiated.

A formula written for NumPy arrays runs unchanged on these, eight frequencies at a time. Products with a
literal zero vanish, so Euler–Bernoulli's element falls out of Timoshenko's at no cost.
"""

from __future__ import annotations

import heapq
import itertools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numpy.typing import NDArray

Number: TypeAlias = Any  # Whatever has arithmetic: a Python number, a NumPy array, a `Real` or a `Complex`.
Numbers: TypeAlias = Sequence[Number] | NDArray  # An array counts as the list of its rows.

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)
_LANE_INDICES = ir.VectorType(_INDEX, WIDTH)
_FUSE = ("contract",)  # Allows fused multiply-add and, unlike fastmath, keeps NaN and infinity.
_birth_order = itertools.count()


class _Arithmetic(ABC):
    """The operators that follow from sum, product and reciprocal."""

    __array_ufunc__ = None  # NumPy's scalars then leave a mixed operation to us.

    @abstractmethod
    def __add__(self, other: Number) -> Number: ...

    @abstractmethod
    def __mul__(self, other: Number) -> Number: ...

    @abstractmethod
    def reciprocal(self) -> Number: ...

    def __radd__(self, other: Number) -> Number:
        return self + other

    def __rmul__(self, other: Number) -> Number:
        return self * other

    def __neg__(self) -> Number:
        return self * -1.0

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __truediv__(self, other: Number) -> Number:
        return self * (1 / other)

    def __rtruediv__(self, other: Number) -> Number:
        return self.reciprocal() * other


class Real(_Arithmetic):
    """Eight real numbers. `partials` holds each operand with the derivative by it."""

    imag = 0.0

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, *partials: tuple[Number, Number]) -> None:
        self.builder = builder
        self.value = value
        self.partials = partials
        self.order = next(_birth_order)

    @property
    def real(self) -> Real:
        """Itself."""
        return self

    def __add__(self, other: Number) -> Number:
        if isinstance(other, Complex | complex):
            return Complex(self + other.real, other.imag)
        if other == 0:
            return self
        value = self.builder.fadd(self.value, as_vector(other, self.value.type), flags=_FUSE)
        return Real(self.builder, value, (self, 1.0), (other, 1.0))

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, Complex | complex):
            return Complex(self * other.real, self * other.imag)
        if other == 0:
            return 0.0
        if other == 1:
            return self
        value = self.builder.fmul(self.value, as_vector(other, self.value.type), flags=_FUSE)
        return Real(self.builder, value, (self, other), (other, self))

    def reciprocal(self) -> Real:
        """One over each lane."""
        result = Real(self.builder, self.builder.fdiv(as_vector(1, self.value.type), self.value))
        result.partials = ((self, -(result * result)),)
        return result

    def __abs__(self) -> Real:
        return self.intrinsic("fabs")

    def intrinsic(self, name: str) -> Real:
        """One of LLVM's functions of a vector. Derivatives do not pass through it."""
        module = self.builder.module
        vector = self.value.type
        full_name = f"llvm.{name}.v{vector.count}f64"
        if full_name not in module.globals:
            ir.Function(module, ir.FunctionType(vector, [vector]), full_name)
        return Real(self.builder, self.builder.call(module.globals[full_name], [self.value]))

    def maximum(self, other: Number) -> Real:
        """The larger in each lane; NaN wins."""
        builder = self.builder
        theirs = as_vector(other, self.value.type)
        is_larger = builder.fcmp_ordered(">=", self.value, theirs)
        is_nan = builder.fcmp_unordered("uno", self.value, self.value)
        return Real(builder, builder.select(builder.or_(is_larger, is_nan), self.value, theirs))

    def across(self, combine: Callable[[Real, Real], Real]) -> ir.Value:
        """All lanes combined into one scalar, pairwise."""
        result = self
        distance = WIDTH // 2
        while distance:
            partners = ir.Constant(_LANE_INDICES, [lane ^ distance for lane in range(WIDTH)])
            swapped = self.builder.shuffle_vector(result.value, result.value, partners)
            result = combine(result, Real(self.builder, swapped))
            distance //= 2
        return self.builder.extract_element(result.value, _INDEX(0))


class Complex(_Arithmetic):
    """Eight complex numbers, with the real and imaginary parts apart."""

    def __init__(self, real: Number, imag: Number) -> None:
        self.real = real
        self.imag = imag

    def __add__(self, other: Number) -> Complex:
        return Complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: Number) -> Complex:
        real = self.real * other.real - self.imag * other.imag
        imag = self.real * other.imag + self.imag * other.real
        return Complex(real, imag)

    def conjugate(self) -> Complex:
        """The complex conjugate of each lane."""
        return Complex(self.real, -self.imag)

    def reciprocal(self) -> Complex:
        """One over each lane."""
        if self.imag == 0:
            return Complex(1 / self.real, 0.0)
        return self.conjugate() / (self.real * self.real + self.imag * self.imag)


class TracedSlots:
    """Slots as a formula sees them. Each is a vector of real parts and then one of imaginary parts."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value) -> None:
        self.builder = builder
        self.pointer = pointer
        self.vector = VECTOR

    def narrow(self, vector: ir.VectorType, group: ir.Value) -> None:
        """Show only one `group` of the lanes, which fills a shorter `vector`."""
        groups = self.builder.bitcast(self.pointer, vector.as_pointer())
        self.pointer = self.builder.bitcast(self.builder.gep(groups, [group]), VECTOR.as_pointer())
        self.vector = vector

    def address(self, slot: int | ir.Value, part: int = 0) -> ir.Value:
        """Where a slot's real (0) or imaginary (1) part lies."""
        index = ir.IntType(64)(slot) if isinstance(slot, int) else slot
        vector = self.builder.add(self.builder.add(index, index), index.type(part))
        return self.builder.gep(self.pointer, [vector])

    def __getitem__(self, slot: int | ir.Value) -> Complex:
        return Complex(self._load(slot, 0), self._load(slot, 1))

    def __setitem__(self, slot: int | ir.Value, number: Number) -> None:
        self._store(slot, 0, number.real)
        self._store(slot, 1, number.imag)

    def add_to_real(self, slot: int, number: Real) -> None:
        """Add to a slot's real part, without touching the other."""
        self._store(slot, 0, self._load(slot, 0) + number)

    def _lanes_at(self, slot: int | ir.Value, part: int) -> ir.Value:
        return self.builder.bitcast(self.address(slot, part), self.vector.as_pointer())

    def _load(self, slot: int | ir.Value, part: int) -> Real:
        return Real(self.builder, self.builder.load(self._lanes_at(slot, part), align=8))

    def _store(self, slot: int | ir.Value, part: int, number: Real | float) -> None:
        self.builder.store(as_vector(number, self.vector), self._lanes_at(slot, part), align=8)


class TracedRealSlots(TracedSlots):
    """Slots that hold real parts alone. A formula's imaginary arithmetic on them vanishes as it is traced."""

    def address(self, slot: int | ir.Value, part: int = 0) -> ir.Value:
        """Where a slot lies."""
        return self.builder.gep(self.pointer, [ir.IntType(64)(slot) if isinstance(slot, int) else slot])

    def __getitem__(self, slot: int | ir.Value) -> Complex:
        return Complex(self._load(slot, 0), 0.0)

    def __setitem__(self, slot: int | ir.Value, number: Number) -> None:
        self._store(slot, 0, number.real)


class TracedArray:
    """A float array as a formula sees it. An entry is read into every lane."""

    def __init__(self, builder: ir.IRBuilder, data: ir.Value) -> None:
        self.builder = builder
        self.data = data

    def __getitem__(self, index: int) -> Real:
        return broadcast(self.builder, self.builder.load(self._address(index)))

    def accumulate(self, index: int, number: Number) -> None:
        """Add the sum of the lanes' real parts to an entry."""
        if isinstance(number.real, Real):  # Anything else is a literal zero.
            address = self._address(index)
            total = self.builder.fadd(self.builder.load(address), number.real.across(operator.add))
            self.builder.store(total, address)

    def _address(self, index: int) -> ir.Value:
        return self.builder.gep(self.data, [_INDEX(index)])


def as_vector(number: Real | float, vector: ir.VectorType = VECTOR) -> ir.Value:
    """LLVM's vector for a traced number or a constant."""
    return number.value if isinstance(number, Real) else ir.Constant(vector, [float(number)] * vector.count)


def broadcast(builder: ir.IRBuilder, scalar: ir.Value) -> Real:
    """A scalar in every lane."""
    first = builder.insert_element(ir.Constant(VECTOR, None), scalar, _INDEX(0))
    return Real(builder, builder.shuffle_vector(first, first, ir.Constant(_LANE_INDICES, None)))


def derivatives(output: Real | float, inputs: Sequence[Number]) -> list[Complex]:
    """The derivatives of a real `output` by reverse accumulation: d(output) = Σ Re(derivative · d(input))."""
    sensitivity: dict[Real | float, Number] = {output: 1.0}
    # The youngest number comes first, so that all its uses have been counted before it is passed on.
    pending = [(-output.order, output)] if isinstance(output, Real) else []
    while pending:
        _, number = heapq.heappop(pending)
        for operand, partial in number.partials:
            if isinstance(operand, Real):
                if operand not in sensitivity:
                    heapq.heappush(pending, (-operand.order, operand))
                sensitivity[operand] = sensitivity.get(operand, 0.0) + sensitivity[number] * partial
    return [Complex(sensitivity.get(x.real, 0.0), -sensitivity.get(x.imag, 0.0)) for x in inputs]
