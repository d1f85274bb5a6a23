"""Natural frequencies by counting, and mode shapes by inverse iteration.

On a mesh without poles, there are as many negative pivots as natural frequencies below the trial one
(Wittrick and Williams), so bisection on that count can miss none.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from truss.backends.exact.fields import SolvedPart, reaction_gauges
from truss.backends.exact.kernels.adjoint import differentiate_mode
from truss.backends.exact.kernels.arrays import Setting
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.mechanisms import find_mechanisms, inertia_rows, null_space, stiffness_rows
from truss.backends.exact.mesh import STIFF_PARTS, longest_elements
from truss.backends.exact.properties import PropertyTable
from truss.backends.exact.solver import SLACK, Solver
from truss.backends.exact.sparsity import check_memory
from truss.backends.exact.system import System
from truss.errors import ModelError
from truss.model.frame import Frame

MAX_MODES = 10_000
BRACKET = 1e-9  # Bisection stops at this relative width, and Rayleigh's quotient does the rest.
CLUSTER = 1e-6  # Frequencies this close are found together.
SETTLED = 1e-7


class Cluster(NamedTuple):
    """Modes of about one frequency, with mass-normalised shapes as columns."""

    frequencies_hz: NDArray
    system: System
    shapes: NDArray


class Counter:
    """Counts natural frequencies up to `top_hz`."""

    def __init__(self, solver: Solver, moved: Frame, top_hz: float) -> None:
        self.system = solver.system(moved, top_hz, STIFF_PARTS)
        self.xy, self.properties = moved.xy, PropertyTable(moved).nominal
        self._setting = _lossless(self.system, top_hz, self.properties)
        self._random = np.random.default_rng(0)

    def below(self, frequencies_hz: NDArray) -> NDArray:
        """The count below each of eight frequencies."""
        system, work = self.system, self.system.borrow_work()
        for shift in (1, 1 + 1e-13, 1 + 1e-11):  # A pivot of exactly zero spoils those after it.
            self._setting.frequencies[0, 0] = 2 * np.pi * shift * frequencies_hz
            system.sweep(self._setting, False, self.xy[None], work=work)
            pivots = work.Pivots[:, 1, 0].copy()
            if np.isfinite(pivots).all():
                break
        system.return_work(work)
        return (pivots < 0).sum(axis=0)

    def at(self, frequency_hz: float) -> int:
        return int(self.below(np.full(WIDTH, frequency_hz))[0])

    def locate(self, modes: range, low_hz: float, high_hz: float) -> NDArray:
        """The frequencies of modes, numbered from 0, that lie between two frequencies."""
        number = np.array(modes)[:, None]
        low, high = np.full(len(modes), low_hz), np.full(len(modes), high_hz)
        while len(open_ := np.flatnonzero(high - low > BRACKET * np.maximum(high, 1e-12 * high_hz))):
            brackets = open_[np.unique(low[open_], return_index=True)[1][:WIDTH]]
            place, which = np.divmod(np.arange(WIDTH), len(brackets))
            fraction = (place + 1) / (np.bincount(which)[which] + 1)
            trial = low[brackets[which]] + fraction * (high - low)[brackets[which]]
            beyond = self.below(trial) > number
            inside = (low[:, None] < trial) & (trial < high[:, None])
            high = np.where(beyond & inside, trial, high[:, None]).min(axis=1)
            low = np.where(~beyond & inside & (trial < high[:, None]), trial, low[:, None]).max(axis=1)
        return np.sort((low + high) / 2)

    def shapes(self, frequencies_hz: NDArray) -> Iterator[Cluster]:
        g, parameters = self.system.place(self.xy, self.properties)
        g = g[:, self.system.unknowns]
        gaps = np.flatnonzero(np.diff(frequencies_hz) > CLUSTER * frequencies_hz[1:])
        for close in np.split(frequencies_hz, gaps + 1) if len(frequencies_hz) else ():
            square = (2 * np.pi * close[0]) ** 2 * (1 - 10 * BRACKET)
            stiffness, mass = _linearise(self.system, parameters, square)
            factor = splu(sparse.csc_array(g.T @ (stiffness + 1e-12j * square * mass) @ g))
            shapes, offsets = self._random.standard_normal((g.shape[1], len(close))), np.zeros(len(close))
            shapes = factor.solve(g.T @ (mass @ (g @ shapes))).real
            for _ in range(12):
                shapes = np.linalg.qr(shapes)[0]
                q, previous = g @ shapes, offsets
                forces, momenta = stiffness @ q, mass @ q
                offsets, mix = scipy.linalg.eigh(q.T @ forces, q.T @ momenta)
                shapes = shapes @ mix
                if previous.any() and np.abs(offsets - previous).max() <= SETTLED * square:
                    break
                # A correction by the residual, unlike a plain solve, sheds the matrix's rounding errors.
                shapes = shapes - factor.solve(g.T @ (forces @ mix - momenta @ mix * offsets)).real
            else:
                offsets = np.full(len(close), np.inf)
            if np.abs(offsets).max() > 0.05 * square:
                raise ModelError(
                    f"rounding errors swamp the mode near {close[0]:.3g} Hz: the frame is nearly a "
                    "mechanism, or a beam is cut into thousands of members (one exact member will do)"
                )
            yield Cluster(np.sqrt(square + offsets) / (2 * np.pi), self.system, shapes)


def _lossless(system: System, frequency_hz: float, properties: NDArray) -> Setting:
    setting = system.setting(np.array([frequency_hz]), np.zeros((1, 0)), properties, poles=False)
    return setting._replace(damping=np.zeros_like(setting.damping))


def _linearise(system: System, parameters: NDArray, square: float) -> tuple[sparse.csr_array, sparse.csr_array]:
    """D and its mass matrix −dD/dω², by a complex step in ω²."""
    step = 1e-30 * (square or 1.0)
    d = system.dynamic_stiffness(parameters, np.sqrt(complex(square, step)), damped=False)
    return d.real, -d.imag / step


class ModeFinder:
    """Finds the undamped modes of a frame, or of the same frame moved."""

    def __init__(self, frame: Frame, *, with_reactions: bool = False) -> None:
        self.frame = frame
        gauges = reaction_gauges(frame) if with_reactions else []
        self._solver = Solver(_undamped(frame), gauges=gauges, joint_rows=True)
        self.properties = self._solver.properties

    def lowest(self, moved: Frame, count: float, below_hz: float = np.inf) -> list[Cluster]:
        """The first `count` modes, those of zero frequency included, or as many as lie below a frequency."""
        moved = _undamped(moved)
        zeros, existing = self._census(moved)
        if below_hz < np.inf:
            count = min(count, max(zeros, Counter(self._solver, moved, below_hz).at(below_hz)))
        count = min(count, existing)
        if count > MAX_MODES:
            raise ModelError(f"{count:,} modes are more than the limit of {MAX_MODES:,}")
        rigid = self._rigid(moved)
        check_memory(32.0 * count * rigid.system.columns, f"keeping {count:,} mode shapes")
        elastic = self._elastic(moved, range(len(rigid.frequencies_hz), int(count)))
        return [Cluster(rigid.frequencies_hz[: int(count)], rigid.system, rigid.shapes[:, : int(count)]), *elastic]

    def elastic_mode(self, moved: Frame, mode: int) -> Cluster:
        """The `mode`-th of those above zero, counted from 1."""
        moved, (zeros, existing) = _undamped(moved), self._usual_census
        if zeros or ((PropertyTable(moved).nominal == 0) != (self.properties.nominal == 0)).any():
            zeros, existing = self._census(moved)
        if zeros + mode > existing:
            raise ModelError(f"the frame has no mode {mode}: only {existing - zeros} have a frequency above zero")
        return next(self._elastic(moved, range(zeros + mode - 1, zeros + mode)))

    def between(self, moved: Frame, low_hz: float, high_hz: float) -> NDArray:
        """The frequencies in a band, without their shapes."""
        counter = Counter(self._solver, _undamped(moved), high_hz)
        low_hz = max(low_hz, 1e-6 * high_hz)
        return counter.locate(range(counter.at(low_hz), counter.at(high_hz)), low_hz, high_hz)

    def gradient(self, moved: Frame, mode: Cluster) -> tuple[NDArray, NDArray]:
        """The derivatives of a simple frequency by the coordinates and by the properties."""
        system, xy, properties = mode.system, moved.xy, PropertyTable(moved).nominal
        setting = _lossless(system, mode.frequencies_hz[0], properties)
        work, by = system.borrow_work(), (np.empty_like(xy), np.zeros_like(properties))
        work.X[:] = 0
        work.X[0, 0, system.unknowns, 0, 0] = mode.shapes[:, 0]
        system.sweep(setting, True, xy[None], work=work)
        differentiate_mode(system.geometry, system.waves, work, *by)
        system.return_work(work)
        slope = 1 / (8 * np.pi**2 * mode.frequencies_hz[0])  # of f by ω²
        return slope * by[0], slope * by[1]

    def _census(self, moved: Frame) -> tuple[int, float]:
        """How many modes are at zero, and how many there are."""
        system, properties = self._solver.system(moved, 0.0), PropertyTable(moved).nominal
        if found := find_mechanisms(system, moved.xy, properties, massless=True):
            raise ModelError(f"the frame is a mechanism with no mass: {found[0].description}")
        return len(self._rigid(moved).frequencies_hz), self._existing(moved)

    @cached_property
    def _usual_census(self) -> tuple[int, float]:
        return self._census(self._solver.frame)

    def _elastic(self, moved: Frame, modes: range) -> Iterator[Cluster]:
        """Climb through the spectrum, each stretch on a mesh just fine enough for it."""
        members = self.properties.of_members(PropertyTable(moved).nominal)
        low, high = 0.0, 1e-3
        while high < 1e9 and (longest_elements(members, 4 * high, 0, poles=False) >= SLACK * moved.lengths).all():
            high *= 4
        while modes:
            counter = Counter(self._solver, moved, high)
            here = range(modes.start, max(modes.start, min(modes.stop, counter.at(high))))
            yield from counter.shapes(counter.locate(here, low, high))
            modes, low, high = range(here.stop, modes.stop), high, 4 * high

    def _rigid(self, moved: Frame) -> Cluster:
        system = self._solver.system(moved, 0.0)
        g, parameters = system.place(moved.xy, PropertyTable(moved).nominal)
        g = g[:, system.unknowns]
        shapes = null_space(g[stiffness_rows(system, parameters)])
        q = g @ shapes
        masses, mix = np.linalg.eigh(q.T @ (_linearise(system, parameters, 0.0)[1] @ q))
        return Cluster(np.zeros(len(masses)), system, shapes @ mix / np.sqrt(masses))

    def _existing(self, moved: Frame) -> float:
        """The rank of the mass matrix, which is finite only where all members are massless."""
        properties = PropertyTable(moved).nominal
        if self.properties.of_members(properties)[:, 0, 1].any():
            return np.inf
        system = self._solver.system(moved, 0.0)
        g, parameters = system.place(moved.xy, properties)
        g = g[inertia_rows(system, parameters)][:, system.unknowns]
        count, groups = connected_components(abs(g) @ abs(g).T)
        blocks = (g[groups == group] for group in range(count))
        return sum(np.linalg.matrix_rank(b[:, np.unique(b.indices)].toarray()) for b in blocks if b.nnz)


def modal_parts(frame: Frame, count: float, below_hz: float) -> tuple[NDArray, list[SolvedPart]]:
    """The lowest modes' frequencies, and the parts that hold their shapes."""
    finder = ModeFinder(frame, with_reactions=True)
    parts: list[SolvedPart] = []
    placed: dict = {}
    found = np.empty(0)
    for frequencies, system, shapes in finder.lowest(frame, count, below_hz):
        if len(frequencies):
            g, parameters = placed[system] = placed.get(system) or system.place(frame.xy, finder.properties.nominal)
            omega, x = 2 * np.pi * frequencies, np.zeros((system.columns, len(frequencies)))
            x[system.unknowns] = shapes
            reactions = g.T @ (system.dynamic_stiffness(parameters, omega[0], damped=False) @ (g @ x))
            indices = len(found) + np.arange(len(omega))
            parts.append(SolvedPart(indices, 1.0, omega, system, g, parameters, x, reactions, damped=False))
            found = np.r_[found, frequencies]
    return np.maximum.accumulate(found), parts


def lowest_frequencies(frame: Frame, count: float, below_hz: float) -> NDArray:
    """The lowest modes' frequencies."""
    return modal_parts(frame, count, below_hz)[0]


def _undamped(frame: Frame) -> Frame:
    dashpots = tuple(dashpot.model_copy(update={"coefficient": 0.0}) for dashpot in frame.dashpots)
    return frame.at_rest().model_copy(update={"dashpots": dashpots})
