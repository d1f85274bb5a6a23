"""The waves' formulas as kernels over a frame's table of waves, and the products with G.

Each private function here is traced once for each kind of wave, and a kernel calls it with the kind's number.
"""

from collections.abc import Iterable, Sequence

from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import ENDS_SLOT, KIND, MEDIUM, ROW, SLOT
from truss.backends.exact.kernels.beam import ThickBeam, ThinBeam
from truss.backends.exact.kernels.compiler import Lanes, Slots, inlined, kernel, traced_for_each
from truss.backends.exact.kernels.lanes import lanes, squared
from truss.backends.exact.kernels.rod import Rod
from truss.backends.exact.kernels.tracing import Number, TracedArray, TracedSlots, derivatives
from truss.backends.exact.kernels.waves import MEDIUM_SLOTS, PARAMETERS, LumpWave, Medium, PortWave, Wave

KINDS: tuple[type[Wave], ...] = (PortWave, LumpWave, Rod, ThinBeam, ThickBeam)


def _read(memory: TracedSlots | TracedArray, count: int) -> list[Number]:
    return [memory[i] for i in range(count)]


def _write(memory: TracedSlots, values: Iterable[Number]) -> None:
    for i, value in enumerate(values):
        memory[i] = value


def _wave(kind: type[Wave], parameters: Sequence[Number], medium: TracedSlots) -> Wave:
    return kind(parameters, Medium(*_read(medium, MEDIUM_SLOTS)))


@traced_for_each(KINDS)
def _stiffness(kind: type[Wave], parameters: TracedArray, medium: TracedSlots, out: TracedSlots) -> None:
    wave = _wave(kind, _read(parameters, PARAMETERS), medium)
    _write(out, wave.stiffness())


@traced_for_each(KINDS)
def _stiffness_between_ends(kind: type[Wave], parameters: TracedArray, medium: TracedSlots, out: TracedSlots) -> None:
    wave = _wave(kind, _read(parameters, PARAMETERS), medium)
    _write(out, kind.between_ends(wave.stiffness()))


@traced_for_each(KINDS)
def _convert_to_ends(kind: type[Wave], stiffness: TracedSlots, out: TracedSlots) -> None:
    _write(out, kind.between_ends(_read(stiffness, len(kind.couplings))))


@traced_for_each(KINDS)
def _add_forces(kind: type[Wave], stiffness: TracedSlots, coordinates: TracedSlots, out: TracedSlots) -> None:
    q = _read(coordinates, kind.coordinates)
    forces: list[Number] = [0.0] * kind.coordinates
    for slot, (i, j) in enumerate(kind.couplings):
        forces[i] += stiffness[slot] * q[j]
        if i != j:
            forces[j] += stiffness[slot] * q[i]
    for row, force in enumerate(forces):
        out[row] += force


@traced_for_each(KINDS)
def _add_inertia(
    kind: type[Wave], parameters: TracedArray, medium: TracedSlots, coordinates: TracedSlots, out: TracedSlots
) -> None:
    wave = _wave(kind, _read(parameters, PARAMETERS), medium)
    out[0] += wave.inertia_integral(_read(coordinates, kind.coordinates))


@traced_for_each(KINDS)
def _add_strain(
    kind: type[Wave], parameters: TracedArray, medium: TracedSlots, coordinates: TracedSlots, out: TracedSlots
) -> None:
    wave = _wave(kind, _read(parameters, PARAMETERS), medium)
    by_row = zip(kind.deformations, wave.static_stiffness(), strict=True)
    out[0] += sum(stiffness * squared(coordinates[row]) for row, stiffness in by_row)


@traced_for_each(KINDS)
def _differentiate_inertia(
    kind: type[Wave],
    parameters: TracedArray,
    medium: TracedSlots,
    coordinates: TracedSlots,
    weight: Lanes,
    by_parameter: TracedArray,
    by_coordinate: TracedSlots,
) -> None:
    p = _read(parameters, PARAMETERS)
    q = _read(coordinates, kind.coordinates)
    slopes = derivatives(weight.real * _wave(kind, p, medium).inertia_integral(q), p + q)
    for i, slope in enumerate(slopes[:PARAMETERS]):
        by_parameter.accumulate(i, slope)
    _write(by_coordinate, slopes[PARAMETERS:])


@traced_for_each(KINDS)
def _differentiate_work(
    kind: type[Wave],
    parameters: TracedArray,
    medium: TracedSlots,
    coordinates: TracedSlots,
    adjoint_coordinates: TracedSlots,
    by_parameter: TracedArray,
) -> None:
    p = _read(parameters, PARAMETERS)
    q = _read(coordinates, kind.coordinates)
    adjoint = _read(adjoint_coordinates, kind.coordinates)
    work: Number = 0.0
    for stiffness, (i, j) in zip(_wave(kind, p, medium).stiffness(), kind.couplings, strict=True):
        mirrored = q[j] * adjoint[i] if i != j else 0.0
        work = work + stiffness * (q[i] * adjoint[j] + mirrored)
    for i, slope in enumerate(derivatives(work.real, p)):
        by_parameter.accumulate(i, slope)


@kernel
def fill_stiffness(table: NDArray, parameters: NDArray, media: Slots, d: Slots, only_to_assemble: bool) -> None:
    """Fill in D. If it is `only_to_assemble`, a wave that has a form between its ends gets that form alone."""
    for w in range(len(table)):
        kind = table[w, KIND]
        medium = media + table[w, MEDIUM]
        ends_slot = table[w, ENDS_SLOT]
        if only_to_assemble and ends_slot:
            _stiffness_between_ends(kind, parameters[w], medium, d + ends_slot)
        else:
            _stiffness(kind, parameters[w], medium, d + table[w, SLOT])
            if ends_slot:
                _convert_to_ends(kind, d + table[w, SLOT], d + ends_slot)


@kernel
def to_coordinates(row_start: NDArray, columns: NDArray, g: NDArray, x: Slots, q: Slots) -> None:
    """q = G·x."""
    for row in range(len(row_start) - 1):
        value = lanes(0.0)
        for entry in range(row_start[row], row_start[row + 1]):
            value += g[entry] * x[columns[entry]]
        q[row] = value


@kernel
def add_to_unknowns(row_start: NDArray, columns: NDArray, g: NDArray, forces: Slots, out: Slots) -> None:
    """out += Gᵀ·forces."""
    for row in range(len(row_start) - 1):
        force = forces[row]
        for entry in range(row_start[row], row_start[row + 1]):
            out[columns[entry]] += g[entry] * force


@kernel
def add_forces(table: NDArray, d: Slots, q: Slots, forces: Slots) -> None:
    """forces += D·q."""
    for w in range(len(table)):
        _add_forces(table[w, KIND], d + table[w, SLOT], q + table[w, ROW], forces + table[w, ROW])


@inlined
def inertia(table: NDArray, chosen: NDArray, parameters: NDArray, media: Slots, q: Slots, scratch: Slots) -> Lanes:
    """∫ m |u|² over the chosen waves."""
    scratch[0] = lanes(0.0)
    for w in chosen:
        _add_inertia(table[w, KIND], parameters[w], media + table[w, MEDIUM], q + table[w, ROW], scratch)
    return scratch[0]


@kernel
def strain(table: NDArray, parameters: NDArray, media: Slots, q: Slots, scratch: Slots) -> Lanes:
    """Twice the energy that the deformations would store at rest."""
    scratch[0] = lanes(0.0)
    for w in range(len(table)):
        _add_strain(table[w, KIND], parameters[w], media + table[w, MEDIUM], q + table[w, ROW], scratch)
    return scratch[0]


@inlined
def differentiate_inertia(
    table: NDArray,
    chosen: NDArray,
    parameters: NDArray,
    media: Slots,
    q: Slots,
    weight: Lanes,
    by_parameter: NDArray,
    by_q: Slots,
) -> None:
    """Add the derivatives of `weight` times `inertia` by the waves' parameters, and write those by q."""
    for w in chosen:
        medium = media + table[w, MEDIUM]
        row = table[w, ROW]
        _differentiate_inertia(table[w, KIND], parameters[w], medium, q + row, weight, by_parameter[w], by_q + row)


@inlined
def differentiate_work(
    table: NDArray, parameters: NDArray, media: Slots, q: Slots, adjoint: Slots, by_parameter: NDArray
) -> None:
    """Add the derivatives of Re(adjointᵀ·D·q) by the waves' parameters."""
    for w in range(len(table)):
        medium = media + table[w, MEDIUM]
        row = table[w, ROW]
        _differentiate_work(table[w, KIND], parameters[w], medium, q + row, adjoint + row, by_parameter[w])
