"""One mesh's equations, ready for the kernels, and the same equations as SciPy matrices."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.exact.assembly import Topology
from truss.backends.exact.kernels.arrays import (
    ENDS_ROW,
    ENDS_SLOT,
    KIND,
    MEDIUM,
    MEMBER_FEATURES,
    ROW,
    SLOT,
    Geometry,
    Pattern,
    Setting,
    Task,
    Waves,
    Work,
)
from truss.backends.exact.kernels.elements import MEDIUM_SLOTS
from truss.backends.exact.kernels.geometry import place
from truss.backends.exact.kernels.sweep import sweep
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.kernels.waves import KINDS, PARAMETERS, medium
from truss.backends.exact.mesh import longest_elements
from truss.backends.exact.sparsity import analyse, elimination_order, indices
from truss.backends.exact.unknowns import Unknowns


class Product(NamedTuple):
    """Re(phase · a · conj b) of two gauges' readings."""

    a: int
    b: int
    phase: complex = 1


def new_slots(*shape: int) -> NDArray:
    """Zeroed slots that start on a cache line."""
    size = prod(shape) * 2 * WIDTH
    memory = np.zeros(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(*shape, 2, WIDTH)


def to_slots(values: NDArray) -> NDArray:
    """(frequencies, ...) to (blocks, ..., 2, WIDTH), with the last frequency repeated to fill its block."""
    blocks = -(-len(values) // WIDTH)
    padded = values[np.minimum(np.arange(blocks * WIDTH), len(values) - 1)]
    lanes = np.moveaxis(padded.reshape(blocks, WIDTH, *values.shape[1:]), 1, -1)
    return np.ascontiguousarray(np.stack([lanes.real, lanes.imag], axis=-2))


def from_slots(slots: NDArray, count: int) -> NDArray:
    values = np.empty((len(slots), WIDTH, *slots.shape[1:-2]), complex)
    values.real, values.imag = (np.moveaxis(slots[..., part, :], -1, 1) for part in (0, 1))
    return values.reshape(len(slots) * WIDTH, *values.shape[2:])[:count]


NO_SPECTRUM, NO_STATES = new_slots(0, 0), new_slots(0, 0, 0, 0)


def _couplings(table: NDArray, *, to_assemble: bool) -> NDArray:
    """D as rows of (slot, row, column), both triangles."""
    found, by_ends = [], (table[:, ENDS_SLOT] > 0) & to_assemble
    for number, kind in enumerate(KINDS):
        for chosen, groups, origin in (
            (by_ends, kind.end_couplings, [ENDS_SLOT, ENDS_ROW, ENDS_ROW]),
            (~by_ends, [[pair] for pair in kind.couplings], [SLOT, ROW, ROW]),
        ):
            local = {(slot, *pair[::way]) for slot, group in enumerate(groups) for pair in group for way in (1, -1)}
            origins = table[chosen & (table[:, KIND] == number)][:, None, origin]
            found.append((origins + np.array(sorted(local), int).reshape(-1, 3)).reshape(-1, 3))
    return np.concatenate(found)


class System:
    """Columns are the `unknowns` in their order of elimination, padded to blocks of three, then the ports."""

    def __init__(
        self,
        topology: Topology,
        parents: dict[int, int],
        cases: int,
        measured_members: Sequence[str],
        products: Sequence[Product],
    ) -> None:
        self.topology, self.cases, mesh, frame = topology, cases, topology.mesh, topology.frame
        unknowns = Unknowns(topology, parents)
        self.fits_any_geometry = unknowns.fit_any_geometry
        table, all_rows = np.reshape(topology.waves, (-1, 9)).astype(np.int64), len(topology.rows)
        topology.rows, topology.resisting = [], []  # The largest part of it, and not needed again.
        self.rows, recipe = topology.first_ends_row, _couplings(table, to_assemble=True)

        row, freedom = unknowns.terms[:, :2].T
        ports = np.array(sorted(topology.ports), int)
        is_free = ~np.isin(freedom, ports)
        node, dof = np.divmod(freedom[is_free], 6)
        block, place = np.divmod(len(topology.active) * node + np.searchsorted(topology.active, dof), 3)
        blocks, block = np.unique(block, return_inverse=True)
        shape = sparse.csr_array((np.ones(len(block)), (row[is_free], block)), shape=(all_rows, len(blocks)))
        self.first_port, self.columns = 3 * len(blocks), 3 * len(blocks) + len(ports)
        self.column = column = np.full(topology.freedoms, -1)
        column[freedom[is_free]] = 3 * elimination_order(recipe, shape)[block] + place
        column[ports] = np.arange(self.first_port, self.columns)
        self.unknowns = np.unique(column[freedom[is_free]])
        padding = np.isin(np.arange(self.first_port), self.unknowns, invert=True).reshape(-1, 3).astype(float)

        stride = max(self.columns, 1)
        keys, entry = np.unique(row * stride + column[freedom], return_inverse=True)
        row_start, columns = np.searchsorted(keys // stride, np.arange(all_rows + 1)), keys % stride
        self.geometry = Geometry(
            ends=indices(frame.connectivity),
            y_axes=np.reshape([member.y_axis or (0.0,) * 3 for member in frame.members.values()], (-1, 3)),
            monomials=indices(np.c_[entry, unknowns.terms[:, 2:]]),
            coefficients=unknowns.coefficients.copy(),
        )
        self.waves = Waves(
            indices(table), np.array(topology.half_lengths), indices(row_start[: self.rows + 1]), indices(columns)
        )
        self.pattern: Pattern = analyse(recipe, row_start, columns, padding)

        expanded = [
            (index, column[a], column[b], product.phase * share_a * share_b)
            for index, product in enumerate(products)
            for a, share_a in topology.readings[product.a]
            for b, share_b in topology.readings[product.b]
        ]
        self.products, self.product_of = len(products), np.array([term[0] for term in expanded], int)
        elements = (element for member in measured_members for element in mesh.elements_of(member))
        drives = [(d.case, column[d.port], d.power + 2, d.scale) for d in topology.drives]
        self.task = Task(
            drives=indices(drives).reshape(-1, 4),
            amplitudes=np.array([drive.amplitude for drive in topology.drives], complex),
            measured_waves=indices([w for e in elements for w in topology.element_waves[e].values()]),
            products=indices([term[1:3] for term in expanded]).reshape(-1, 2),
            phases=np.array([term[3] for term in expanded], complex),
        )
        self._longest_piece = np.zeros(len(frame.members))
        for member, start, end, _ in mesh.elements:
            self._longest_piece[member] = max(self._longest_piece[member], end - start)
        self._spare_work: list[Work] = []

    def __getstate__(self) -> dict:
        return vars(self) | {"_spare_work": []}

    def setting(self, frequencies_hz: NDArray, weights: NDArray, properties: NDArray, poles: bool) -> Setting:
        """`weights` is (frequencies, cases)."""
        omega, damping = 2 * np.pi * frequencies_hz, self.topology.frame.damping.coefficients
        return Setting(
            properties=properties,
            longest=self.longest(properties, frequencies_hz.max(), poles),
            damping=np.array([*damping, *self.topology.loss_factors]),
            frequencies=to_slots(omega + 1j * (omega > 0)),
            weights=to_slots(np.pad(weights, ((0, -len(weights) % WIDTH), (0, 0)))),
            product_weights=np.ones(len(self.product_of)),
        )

    def longest(self, properties: NDArray, frequency_hz: float, poles: bool) -> NDArray:
        """How long each member may be on this mesh."""
        members, alpha = (self.topology.properties.of_members(properties), self.topology.frame.damping.coefficients[0])
        return longest_elements(members, frequency_hz, alpha, poles=poles) / self._longest_piece

    def borrow_work(self) -> Work:
        """Scratch memory that no other thread has; `return_work` keeps it for the next call."""
        try:
            return self._spare_work.pop()
        except IndexError:
            frame, entries = self.topology.frame, len(self.waves.columns)
            features = 1 + 3 * len(frame.joints) + MEMBER_FEATURES * len(frame.members)
            return Work(
                features=np.zeros(features),
                g=np.zeros(entries),
                term_weights=np.zeros(len(self.pattern.term_factors)),
                parameters=np.zeros((len(self.waves.table), PARAMETERS)),
                position=indices(np.zeros(len(self.pattern.padding))),
                product_means=np.zeros(len(self.product_of)),
                feature_gradient=np.zeros(features),
                g_gradient=np.zeros(entries),
                parameter_gradient=np.zeros((len(self.waves.table), PARAMETERS)),
                Media=new_slots(MEDIUM_SLOTS * len(self.topology.loss_factors)),
                D=new_slots(self.topology.slots),
                Factor=new_slots(9 * len(self.pattern.rows) + len(self.pattern.border) + 9),
                Pivots=new_slots(self.first_port, 2),
                X=new_slots(self.cases + 2, 2, self.columns),
                Q=new_slots(6, self.rows),
                Sums=new_slots(1),
            )

    def return_work(self, work: Work) -> None:
        self._spare_work.append(work)

    def sweep(
        self,
        setting: Setting,
        careful: bool,
        xy: NDArray,
        *,
        spectrum: NDArray = NO_SPECTRUM,
        states: NDArray = NO_STATES,
        gradient: tuple[NDArray, NDArray] | None = None,
        product_means: NDArray | None = None,
        work: Work | None = None,
    ) -> NDArray:
        """A row of summary for each geometry in `xy`. The keywords are filled in."""
        own, summary = work or self.borrow_work(), np.empty((len(xy), 4))
        equations = self.geometry, self.waves, self.pattern, self.task
        sweep(*equations, setting, own, careful, xy, summary, spectrum, states, gradient)
        if product_means is not None:
            product_means[:] = np.bincount(self.product_of, own.product_means, self.products)
        if work is None:
            self.return_work(own)
        return summary

    def place(self, xy: NDArray, properties: NDArray) -> tuple[sparse.csr_array, NDArray]:
        """G, and each wave's parameters."""
        work = self.borrow_work()
        g, parameters = np.empty_like(work.g), np.empty_like(work.parameters)
        place(self.geometry, self.waves, xy, properties, work.features, g, parameters)
        self.return_work(work)
        structure = self.waves.columns.astype(int), self.waves.row_start.astype(int)
        return sparse.csr_array((g, *structure), shape=(self.rows, self.columns)), parameters

    def dynamic_stiffness(self, parameters: NDArray, omega: complex, *, damped: bool) -> sparse.csr_array:
        """D at one frequency."""
        table, values = self.waves.table, np.zeros(self.topology.slots, complex)
        losses = np.array(list(self.topology.loss_factors))[table[:, MEDIUM] // MEDIUM_SLOTS]
        for number, kind in enumerate(KINDS):
            if (chosen := table[:, KIND] == number).any():
                if damped:
                    air = medium(omega, losses[chosen] * (omega != 0), *self.topology.frame.damping.coefficients)
                else:
                    air = medium(omega, 0.0, 0.0, 0.0)._replace(viscosity=0.0)
                for slot, value in enumerate(kind(parameters[chosen].T, air).stiffness()):
                    values[table[chosen, SLOT] + slot] = value
        slots, i, j = _couplings(table.astype(np.int64), to_assemble=False).T
        return sparse.csr_array((values[slots], (i, j)), shape=(self.rows, self.rows))
