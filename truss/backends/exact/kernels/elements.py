"""The waves' formulas as kernels over a frame's table of waves."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from truss.backends.exact.kernels import inlined, kernel
from truss.backends.exact.kernels.arrays import ENDS_SLOT, KIND, MEDIUM, ROW, SLOT
from truss.backends.exact.kernels.lanes import lanes, slots, squared, traced_for_each
from truss.backends.exact.kernels.tracing import derivatives
from truss.backends.exact.kernels.waves import KINDS, PARAMETERS, Medium, Wave

MEDIUM_SLOTS = len(Medium._fields)


def _read(memory: Any, count: int) -> list[Any]:
    return [memory[i] for i in range(count)]


def _write(memory: Any, values: Iterable[Any]) -> None:
    for i, value in enumerate(values):
        memory[i] = value


def _apply(kind: type[Wave], stiffness: Any, q: list[Any]) -> list[Any]:
    forces: list[Any] = [0.0] * kind.coordinates
    for slot, (i, j) in enumerate(kind.couplings):
        forces[i] += stiffness[slot] * q[j]
        if i != j:
            forces[j] += stiffness[slot] * q[i]
    return forces


def _wave(kind: type[Wave], parameters: list[Any], medium: Any) -> Wave:
    return kind(parameters, Medium(*_read(medium, MEDIUM_SLOTS)))


@traced_for_each(KINDS)
def _stiffness(kind: Any, parameters: Any, medium: Any, out: Any) -> None:
    _write(out, _wave(kind, _read(parameters, PARAMETERS), medium).stiffness())


@traced_for_each(KINDS)
def _stiffness_between_ends(kind: Any, parameters: Any, medium: Any, out: Any) -> None:
    _write(out, kind.between_ends(_wave(kind, _read(parameters, PARAMETERS), medium).stiffness()))


@traced_for_each(KINDS)
def _convert_to_ends(kind: Any, stiffness: Any, out: Any) -> None:
    _write(out, kind.between_ends(_read(stiffness, len(kind.couplings))))


@traced_for_each(KINDS)
def _add_forces(kind: Any, stiffness: Any, q: Any, out: Any) -> None:
    for row, force in enumerate(_apply(kind, stiffness, _read(q, kind.coordinates))):
        out[row] += force


@traced_for_each(KINDS)
def _add_inertia(kind: Any, parameters: Any, medium: Any, q: Any, out: Any) -> None:
    out[0] += _wave(kind, _read(parameters, PARAMETERS), medium).inertia_integral(_read(q, kind.coordinates))


@traced_for_each(KINDS)
def _differentiate_inertia(
    kind: Any, parameters: Any, medium: Any, q: Any, weight: Any, by_parameter: Any, by_q: Any
) -> None:
    p, q = _read(parameters, PARAMETERS), _read(q, kind.coordinates)
    by = derivatives(weight.real * _wave(kind, p, medium).inertia_integral(q), p + q)
    for i in range(PARAMETERS):
        by_parameter.accumulate(i, by[i])
    _write(by_q, by[PARAMETERS:])


@traced_for_each(KINDS)
def _differentiate_work(kind: Any, parameters: Any, medium: Any, q: Any, adjoint: Any, out: Any) -> None:
    p, q, adjoint = (_read(parameters, PARAMETERS), _read(q, kind.coordinates), _read(adjoint, kind.coordinates))
    work = sum(
        value * (q[i] * adjoint[j] + (q[j] * adjoint[i] if i != j else 0.0))
        for value, (i, j) in zip(_wave(kind, p, medium).stiffness(), kind.couplings, strict=True)
    )
    for i, derivative in enumerate(derivatives(work.real, p)):
        out.accumulate(i, derivative)


@traced_for_each(KINDS)
def _add_strain(kind: Any, parameters: Any, medium: Any, q: Any, out: Any) -> None:
    static = _wave(kind, _read(parameters, PARAMETERS), medium).static_stiffness()
    out[0] += sum(k * squared(q[row]) for k, row in zip(static, kind.deformations, strict=True))


@kernel
def fill_stiffness(table: NDArray, parameters: NDArray, media: Any, d: Any, only_to_assemble: bool) -> None:
    for w in range(len(table)):
        kind, medium, ends = table[w, KIND], media + table[w, MEDIUM], table[w, ENDS_SLOT]
        if only_to_assemble and ends:
            _stiffness_between_ends(kind, parameters[w], medium, d + ends)
        else:
            _stiffness(kind, parameters[w], medium, d + table[w, SLOT])
            if ends:
                _convert_to_ends(kind, d + table[w, SLOT], d + ends)


@kernel
def to_coordinates(row_start: NDArray, columns: NDArray, g: NDArray, x: Any, q: Any) -> None:
    """q = G·x."""
    for row in range(len(row_start) - 1):
        value = lanes(0.0)
        for entry in range(row_start[row], row_start[row + 1]):
            value += g[entry] * x[columns[entry]]
        q[row] = value


@kernel
def add_to_unknowns(row_start: NDArray, columns: NDArray, g: NDArray, forces: Any, out: Any) -> None:
    """out += Gᵀ·forces."""
    for row in range(len(row_start) - 1):
        force = forces[row]
        for entry in range(row_start[row], row_start[row + 1]):
            out[columns[entry]] += g[entry] * force


@kernel
def add_forces(table: NDArray, d: Any, q: Any, forces: Any) -> None:
    """forces += D·q."""
    for w in range(len(table)):
        _add_forces(table[w, KIND], d + table[w, SLOT], q + table[w, ROW], forces + table[w, ROW])


@inlined
def inertia(table: NDArray, chosen: NDArray, parameters: NDArray, media: Any, q: Any, sums: NDArray) -> Any:
    """∫ m |u|² over the chosen waves."""
    out = slots(sums)
    out[0] = lanes(0.0)
    for w in chosen:
        _add_inertia(table[w, KIND], parameters[w], media + table[w, MEDIUM], q + table[w, ROW], out)
    return out[0]


@inlined
def differentiate_inertia(
    table: NDArray,
    chosen: NDArray,
    parameters: NDArray,
    media: Any,
    q: Any,
    weight: Any,
    by_parameter: NDArray,
    by_q: Any,
) -> None:
    for w in chosen:
        medium, row = media + table[w, MEDIUM], table[w, ROW]
        _differentiate_inertia(table[w, KIND], parameters[w], medium, q + row, weight, by_parameter[w], by_q + row)


@inlined
def differentiate_work(
    table: NDArray, parameters: NDArray, media: Any, q: Any, adjoint: Any, by_parameter: NDArray
) -> None:
    """Add the derivatives of Re(adjointᵀ·D·q) by the waves' parameters."""
    for w in range(len(table)):
        medium, row = media + table[w, MEDIUM], table[w, ROW]
        _differentiate_work(table[w, KIND], parameters[w], medium, q + row, adjoint + row, by_parameter[w])


@kernel
def strain(table: NDArray, parameters: NDArray, media: Any, q: Any, sums: NDArray) -> Any:
    """Twice the energy that the deformations would store at rest."""
    out = slots(sums)
    out[0] = lanes(0.0)
    for w in range(len(table)):
        _add_strain(table[w, KIND], parameters[w], media + table[w, MEDIUM], q + table[w, ROW], out)
    return out[0]
