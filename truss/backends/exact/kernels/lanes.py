"""numba types for eight complex numbers (`Lanes`) and for memory full of them (`Slots`).

LLVM lowers the explicit vectors to the machine's own width; numba does not vectorise plain loops as well.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from truss.backends.exact.kernels import kernel
from truss.backends.exact.kernels.tracing import VECTOR, WIDTH, Complex, Real, as_vector

_PAIR = ir.ArrayType(VECTOR, 2)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    pass


class _Slots(types.Type):
    pass


LANES, SLOTS = _Lanes("Lanes"), _Slots("Slots")
register_model(_Lanes)(lambda manager, type_: models.PrimitiveModel(manager, type_, _PAIR))
register_model(_Slots)(lambda manager, type_: models.PrimitiveModel(manager, type_, VECTOR.as_pointer()))


def _broadcast(builder: ir.IRBuilder, scalar: ir.Value) -> Real:
    first = builder.insert_element(ir.Constant(VECTOR, None), scalar, _INDEX(0))
    return Real(builder, builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INDEX, WIDTH), None)))


class _TracedSlots:
    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value) -> None:
        self.builder, self.pointer = builder, pointer

    def address(self, slot: Any, part: int = 0) -> ir.Value:
        slot = ir.IntType(64)(slot) if isinstance(slot, int) else slot
        return self.builder.gep(self.pointer, [self.builder.add(self.builder.add(slot, slot), slot.type(part))])

    def __getitem__(self, slot: Any) -> Complex:
        return Complex(*(Real(self.builder, self.builder.load(self.address(slot, p), align=8)) for p in (0, 1)))

    def __setitem__(self, slot: Any, number: Any) -> None:
        for part, value in enumerate((number.real, number.imag)):
            self.builder.store(as_vector(value), self.address(slot, part), align=8)


class _TracedArray:
    """A float array, whose entries are read into every lane."""

    def __init__(self, builder: ir.IRBuilder, data: ir.Value) -> None:
        self.builder, self.data = builder, data

    def __getitem__(self, index: int) -> Real:
        return _broadcast(self.builder, self.builder.load(self.builder.gep(self.data, [_INDEX(index)])))

    def accumulate(self, index: int, number: Any) -> None:
        """Add the sum of the lanes' real parts to an entry."""
        if isinstance(number.real, Real):
            address = self.builder.gep(self.data, [_INDEX(index)])
            total = self.builder.fadd(self.builder.load(address), number.real.across(operator.add))
            self.builder.store(total, address)


def _trace(context: Any, builder: ir.IRBuilder, type_: types.Type, value: ir.Value) -> Any:
    if type_ == LANES:
        return Complex(*(Real(builder, builder.extract_value(value, part)) for part in (0, 1)))
    if type_ == SLOTS:
        return _TracedSlots(builder, value)
    if isinstance(type_, types.Array):
        return _TracedArray(builder, context.make_array(type_)(context, builder, value).data)
    if isinstance(type_, types.Complex):
        return Complex(*(_broadcast(builder, builder.extract_value(value, part)) for part in (0, 1)))
    if isinstance(type_, types.Float):
        return _broadcast(builder, value)
    return context.cast(builder, value, type_, types.int64)


def _define(
    function: Any, returns: types.Type, formula: Callable[..., Any], *patterns: tuple[Any, ...]
) -> Callable[..., Any]:
    """Let kernels call `function` with arguments that match a pattern; `formula` is traced in its place."""

    def matches(pattern: tuple[Any, ...], args: tuple[types.Type, ...]) -> bool:
        return len(pattern) == len(args) and all(map(isinstance, args, pattern))

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            return returns(*args) if not patterns or any(matches(p, args) for p in patterns) else None

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Sequence[ir.Value]) -> ir.Value:
        result = formula(*(_trace(context, builder, *typed) for typed in zip(signature.args, args, strict=True)))
        if returns == LANES:
            half = builder.insert_value(ir.Constant(_PAIR, None), as_vector(result.real), 0)
            return builder.insert_value(half, as_vector(result.imag), 1)
        return context.get_dummy_value() if returns == types.void else result

    infer_global(function, types.Function(Template))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(emit)
    return function


def traced(returns: types.Type) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a formula on lanes, slots, float arrays and scalars callable from kernels."""
    return lambda formula: _define(formula, returns, formula)


def traced_for_each(kinds: Sequence[Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Make `formula(kind, *memory)` callable from kernels, which pass the kind's index."""

    def decorate(formula: Callable[..., None]) -> Callable[..., None]:
        def switch(index: ir.Value, *memory: Any) -> None:
            builder = memory[0].builder
            for number, kind in enumerate(kinds):
                with builder.if_then(builder.icmp_signed("==", index, index.type(number))):
                    formula(kind, *memory)

        return _define(formula, types.void, switch)

    return decorate


_MIXED = [(_Lanes, _Lanes), *(p for s in (types.Float, types.Complex) for p in ((_Lanes, s), (s, _Lanes)))]
for _plain, _in_place in (
    (operator.add, operator.iadd),
    (operator.sub, operator.isub),
    (operator.mul, operator.imul),
    (operator.truediv, operator.itruediv),
):
    _define(_plain, LANES, _plain, *_MIXED)
    _define(_in_place, LANES, _plain, *_MIXED)
_define(operator.getitem, LANES, operator.getitem, (_Slots, types.Integer))
_define(operator.setitem, types.void, operator.setitem, (_Slots, types.Integer, _Lanes))
_define(operator.add, SLOTS, _TracedSlots.address, (_Slots, types.Integer))


@traced(SLOTS)
def slots(array: Any) -> Any:
    """View a float array of shape (n, 2, WIDTH) as n slots. Adding an integer moves the view along."""
    return array.builder.bitcast(array.data, VECTOR.as_pointer())


@traced(LANES)
def lanes(scalar: Any) -> Any:
    return scalar


@traced(LANES)
def conjugate(z: Any) -> Any:
    return z.conjugate()


@traced(LANES)
def real(z: Any) -> Any:
    return z.real


@traced(LANES)
def root(z: Any) -> Any:
    """The square root of the real part."""
    return z.real.intrinsic("sqrt")


@traced(LANES)
def pair(a: Any, b: Any) -> Any:
    """Two real parts in one value."""
    return Complex(a.real, b.real)


@traced(LANES)
def size(z: Any) -> Any:
    """Within a factor √2 of the modulus, without a square root."""
    return abs(z.real) + abs(z.imag)


@traced(LANES)
def squared(z: Any) -> Any:
    """The squared modulus."""
    return z.real * z.real + z.imag * z.imag


@traced(LANES)
def ratio(a: Any, b: Any) -> Any:
    """The quotient of two real parts that are not negative, with 0/0 taken as 0."""
    return a.real / b.real.maximum(1e-300)


@traced(LANES)
def larger(a: Any, b: Any) -> Any:
    return a.real.maximum(b.real)


@traced(types.float64)
def total(z: Any) -> Any:
    """The sum of the lanes' real parts."""
    return z.real.across(operator.add)


@traced(types.float64)
def largest(z: Any) -> Any:
    return z.real.across(Real.maximum)


@kernel
def clear(memory: Any, count: int) -> None:
    for slot in range(count):
        memory[slot] = lanes(0.0)
