"""A frame's undamped natural modes: how many there are, and which mesh finds each."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from truss.backends.exact.counting import ModeCounter, lossless_setting
from truss.backends.exact.fields import SolvedPart
from truss.backends.exact.gauges import reaction_gauges
from truss.backends.exact.limits import check_memory, check_mode_work
from truss.backends.exact.matrices import SparseEquations, undamped_medium
from truss.backends.exact.mechanisms import find_mechanisms
from truss.backends.exact.relative import Scope
from truss.backends.exact.shapes import ModeCluster, elastic_modes, rigid_modes
from truss.backends.exact.snapshot import Snapshot
from truss.backends.exact.solver import Solver
from truss.backends.exact.system import Gradient
from truss.backends.exact.wavelengths import SLACK, count_pieces, half_waves, longest_elements
from truss.errors import ModelError
from truss.model.frame import Frame

# The search climbs through the spectrum in stretches, each on a mesh just fine enough for its top.
LOWEST_TOP_HZ = 1e-3
HIGHEST_FIRST_TOP_HZ = 1e9
WIDE_STEP = 4.0  # The ratio of successive tops, while a new mesh costs more than the modes on it.
MANY_MODES = 100
NARROW_STEP = 1.5  # The ratio beyond so many modes, where a mesh finer than need be costs more. It has no slack.
ELEMENTS_A_MODE = 2  # Each further mode of members with mass needs about so many more elements, at most.
SHAPE_BYTES = 32  # for each column and mode
ABOVE_ZERO = 1e-6  # A band's bottom is at least this share of its top, which leaves out the modes at 0 Hz.


class Census(NamedTuple):
    """The modes at 0 Hz, and how many modes there are in all."""

    rigid: ModeCluster
    total: float  # It is finite only where all members are massless.

    @property
    def zeros(self) -> int:
        """How many modes are at 0 Hz."""
        return len(self.rigid.frequencies_hz)


class ModeFinder:
    """Finds the undamped modes of a frame, or of the same frame `moved`."""

    def __init__(self, frame: Frame, *, with_reactions: bool = False) -> None:
        self.frame = frame
        gauges = reaction_gauges(frame) if with_reactions else []
        self._solver = Solver(frame.at_rest(), gauges=gauges, joint_rows=True, viscous=False)
        self.properties = self._solver.properties

    @np.errstate(under="ignore")
    def lowest(self, moved: Frame, count: float, below_hz: float = np.inf) -> list[ModeCluster]:
        """The first `count` modes, those at 0 Hz included, or as many as lie below a frequency."""
        snapshot = self._snapshot(moved)
        if below_hz < np.inf:
            _check_band(snapshot, 0.0, below_hz, count)
        census = self._census(snapshot)
        if below_hz < np.inf:
            count = min(count, max(census.zeros, self._counter(snapshot, below_hz).below(below_hz)))
        count = min(count, census.total)
        _check_count(snapshot, count)
        frequencies_hz, matrices, shapes = census.rigid
        check_memory(SHAPE_BYTES * count * matrices.system.columns, f"keeping {count:,} mode shapes")
        wanted = int(count)
        rigid = ModeCluster(frequencies_hz[:wanted], matrices, shapes[:, :wanted])
        return [rigid, *self._elastic(snapshot, range(census.zeros, wanted))]

    @np.errstate(under="ignore")
    def elastic_mode(self, moved: Frame, mode: int) -> ModeCluster:
        """The `mode`-th of those above 0 Hz, counted from 1."""
        snapshot = self._snapshot(moved)
        census = self._written_census
        # A frame that is held stays so as it moves, but a mechanism may come and go.
        if census.zeros or snapshot.form != census.rigid.matrices.snapshot.form:
            census = self._census(snapshot)
        number = census.zeros + mode
        if number > census.total:
            above_zero = census.total - census.zeros
            raise ModelError(f"the frame has no mode {mode}: only {above_zero} have a frequency above zero")
        _check_count(snapshot, number)
        return next(self._elastic(snapshot, range(number - 1, number)))

    @np.errstate(under="ignore")
    def between(self, moved: Frame, low_hz: float, high_hz: float) -> NDArray:
        """The natural frequencies in a band, without their shapes."""
        snapshot = self._snapshot(moved)
        _check_band(snapshot, low_hz, high_hz, np.inf)
        counter = self._counter(snapshot, high_hz)
        low_hz = max(low_hz, ABOVE_ZERO * high_hz)
        return counter.locate(range(counter.below(low_hz), counter.below(high_hz)), low_hz, high_hz)

    @np.errstate(under="ignore")
    def gradient(self, moved: Frame, mode: ModeCluster) -> Gradient:
        """The derivatives of a simple frequency in hertz, by the coordinates and by the properties."""
        frequency_hz = mode.frequencies_hz[0]
        setting = lossless_setting(mode.matrices, frequency_hz)
        by_xy, by_property = mode.matrices.system.mode_gradient(setting, moved.xy, mode.shapes[:, 0])
        slope = 1 / (8 * np.pi**2 * frequency_hz)  # of f by ω²
        return slope * by_xy, slope * by_property

    def _snapshot(self, moved: Frame) -> Snapshot:
        return self._solver.snapshot(self._solver.frame if moved is self.frame else moved.at_rest())

    def _counter(self, snapshot: Snapshot, top_hz: float, slack: float = SLACK) -> ModeCounter:
        return ModeCounter(self._solver.matrices(snapshot.frame, top_hz, Scope.STIFF_PARTS, slack), top_hz)

    @cached_property
    def _written_census(self) -> Census:
        return self._census(self._snapshot(self.frame))

    def _census(self, snapshot: Snapshot) -> Census:
        matrices = self._solver.matrices(snapshot.frame)
        massless = find_mechanisms(matrices, massless=True)
        if massless:
            raise ModelError(f"the frame is a mechanism with no mass: {massless[0].description}")
        return Census(rigid_modes(matrices), np.inf if _has_heavy_members(snapshot) else _mass_rank(matrices))

    def _elastic(self, snapshot: Snapshot, modes: range) -> Iterator[ModeCluster]:
        """The modes with these numbers, counted from 0."""
        low_hz = 0.0
        high_hz = _first_top(snapshot)
        is_crowded = False
        while modes:
            counter = self._counter(snapshot, high_hz, 1.0 if is_crowded else SLACK)
            passed = counter.below(high_hz)
            here = modes[: max(passed - modes.start, 0)]
            yield from elastic_modes(counter.matrices, counter.locate(here, low_hz, high_hz))
            modes = modes[len(here) :]
            low_hz = high_hz
            is_crowded = passed >= MANY_MODES and len(here) >= MANY_MODES / 4
            high_hz *= NARROW_STEP if is_crowded else WIDE_STEP


def modal_parts(frame: Frame, count: float, below_hz: float) -> tuple[NDArray, list[SolvedPart]]:
    """The frequencies of `ModeFinder.lowest`, and the parts that hold those modes' shapes and reactions."""
    clusters = ModeFinder(frame, with_reactions=True).lowest(frame, count, below_hz)
    parts = []
    found = 0
    for cluster in clusters:
        if len(cluster.frequencies_hz):
            parts.append(_as_part(cluster, found))
            found += len(cluster.frequencies_hz)
    return _frequencies(clusters), parts


def lowest_frequencies(frame: Frame, count: float, below_hz: float) -> NDArray:
    """The frequencies of `ModeFinder.lowest`, in hertz."""
    return _frequencies(ModeFinder(frame).lowest(frame, count, below_hz))


def _frequencies(clusters: list[ModeCluster]) -> NDArray:
    # Polishing may leave two nearly equal frequencies out of order by a rounding error.
    return np.maximum.accumulate(np.concatenate([cluster.frequencies_hz for cluster in clusters]))


@np.errstate(under="ignore")
def _as_part(cluster: ModeCluster, first: int) -> SolvedPart:
    matrices = cluster.matrices
    omega = 2 * np.pi * cluster.frequencies_hz
    x = np.zeros((matrices.system.columns, len(omega)))
    x[matrices.system.unknowns] = cluster.shapes
    d = matrices.dynamic_stiffness(undamped_medium(omega[0]))
    reactions = matrices.g.T @ (d @ (matrices.g @ x))
    return SolvedPart(first + np.arange(len(omega)), 1.0, omega, matrices, x, reactions, damped=False)


def _check_count(snapshot: Snapshot, count: float) -> None:
    """Refuse the lowest `count` modes if the mesh that the last of them needs makes them too much work."""
    elements = len(snapshot.lengths) + len(snapshot.lumps)
    if _has_heavy_members(snapshot):
        elements += ELEMENTS_A_MODE * int(count)
    check_mode_work(elements, count)


def _check_band(snapshot: Snapshot, low_hz: float, high_hz: float, most: float) -> None:
    """Refuse a band, before any mesh is built, if it seems to hold too many modes. At `most` so many are wanted."""
    elements = sum(count_pieces(snapshot, high_hz, poles=False))
    check_mode_work(elements, min(most, half_waves(snapshot, high_hz) - half_waves(snapshot, low_hz)))


def _first_top(snapshot: Snapshot) -> float:
    """A high frequency at which no member needs to be cut yet."""
    top_hz = LOWEST_TOP_HZ
    while top_hz < HIGHEST_FIRST_TOP_HZ:
        longest = longest_elements(snapshot.table, snapshot.properties, WIDE_STEP * top_hz, poles=False)
        if (longest < SLACK * snapshot.lengths).any():
            break
        top_hz *= WIDE_STEP
    return top_hz


def _has_heavy_members(snapshot: Snapshot) -> bool:
    return bool(snapshot.table.beams(snapshot.properties).mass.any())


def _mass_rank(matrices: SparseEquations) -> int:
    """The rank of the mass matrix, found for each group of rows that share unknowns."""
    g = matrices.g_of_unknowns[matrices.inertia_rows()]
    count, groups = connected_components(abs(g) @ abs(g).T)
    rank = 0
    for group in range(count):
        block = g[groups == group]
        if block.nnz:
            rank += int(np.linalg.matrix_rank(block[:, np.unique(block.indices)].toarray()))
    return rank
