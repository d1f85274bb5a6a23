"""Picks the mesh, the coordinates and the care that an answer needs, and refuses what none can give."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.exact.assembly import Gauge, Topology
from truss.backends.exact.kernels.arrays import ERROR, PIVOT_ERROR, Setting
from truss.backends.exact.mechanisms import Mechanism, find_mechanisms
from truss.backends.exact.mesh import ABSOLUTE, STIFF_PARTS, WHOLE_BODIES, Mesh, count_pieces, longest_elements
from truss.backends.exact.properties import PropertyTable
from truss.backends.exact.sparsity import check_memory
from truss.backends.exact.system import NO_STATES, Product, System, from_slots, new_slots
from truss.errors import ModelError
from truss.model.frame import Frame

QUICK_TOLERANCE, TOLERANCE = 1e-8, 1e-7  # The quick estimate of error is the rougher of the two.
SLACK = 1.5  # A mesh still serves when its members grow by this factor.
LIGHT_DAMPING = 1e-5  # a loss factor
NUDGE = 1e-6
MAX_FREQUENCIES = 5_000_000
KEPT_SYSTEMS = 8


class Method(NamedTuple):
    system: System
    setting: Setting
    careful: bool

    @property
    def tolerance(self) -> float:
        return TOLERANCE if self.careful else QUICK_TOLERANCE


class Solution(NamedTuple):
    """The answer at some of the frequencies asked for, or a `share` of it."""

    indices: NDArray
    frequencies_hz: NDArray
    system: System
    values: NDArray  # (frequencies, cases)
    errors: NDArray
    states: NDArray  # (frequencies, cases, 2, columns): x and A·x
    share: float = 1.0


def bandwidth(frame: Frame) -> tuple[float, float, float]:
    """No mode at f hertz has a half-power bandwidth below b₀ + b₁f + b₂f²."""
    alpha, beta = frame.damping.coefficients
    loss = min(loss_factors(frame), default=0.0) + 2 * (frame.damping.modal_ratio or 0)
    return alpha / (2 * np.pi), loss, 2 * np.pi * beta


def is_damped(frame: Frame, frequencies_hz: NDArray | float) -> bool:
    """Whether damping blunts every pole and resonance at these frequencies."""
    widths = np.polynomial.polynomial.polyval(frequencies_hz, bandwidth(frame))
    return bool(np.all(widths > LIGHT_DAMPING * frequencies_hz))


def loss_factors(frame: Frame) -> set[float]:
    sections = (frame.sections[name] for name in {member.section for member in frame.members.values()})
    return {*map(frame.loss_factor, sections), *map(frame.loss_factor, frame.springs)}


def as_frequencies(frequencies_hz: ArrayLike) -> NDArray:
    frequencies = np.atleast_1d(np.asarray(frequencies_hz, float))
    if frequencies.ndim > 1:
        raise ModelError(f"frequencies_hz must be a list, not an array of shape {frequencies.shape}")
    if len(frequencies) > MAX_FREQUENCIES:
        raise ModelError(f"{len(frequencies):,} frequencies are more than the limit of {MAX_FREQUENCIES:,}")
    if len(bad := frequencies[~(np.isfinite(frequencies) & (frequencies >= 0))]):
        raise ModelError(f"frequencies_hz must be finite and not negative, but holds {bad[0]}")
    return frequencies


class Solver:
    """Solves some load cases of a frame, or of the same frame `moved`, and measures members and gauges."""

    def __init__(
        self,
        frame: Frame,
        cases: Sequence[str] = (),
        members: Sequence[str] = (),
        gauges: Sequence[Gauge] = (),
        products: Sequence[Product] = (),
        *,
        joint_rows: bool = False,
        static: bool = False,
    ) -> None:
        if cases and frame.damping.modal_ratio:
            raise ModelError("damping.modal_ratio has no exact equations: use the modal sum, or a loss_factor")
        self.frame, self.properties = frame, PropertyTable(frame)
        self.cases, self.members, self.gauges, self.products = cases, members, gauges, products
        self._options = {"joint_rows": joint_rows, "static": static}
        loads = [load for load in (*frame.forces, *frame.unbalances) if load.case in cases]
        self._places: list[Any] = [*loads, *(gauge.place for gauge in gauges)]
        self._systems: dict[tuple, System] = {}

    def __getstate__(self) -> dict:
        return vars(self) | {"_systems": {}}

    def check_work(self, moved: Frame, top_hz: float, frequencies: int) -> None:
        """Raise `ModelError` if so many frequencies up to `top_hz` are more work than the limit."""
        self.pieces(moved, top_hz, poles=True)

    def pieces(self, moved: Frame, frequency_hz: float, poles: bool) -> tuple[int, ...]:
        members, alpha = (self.properties.of_members(PropertyTable(moved).nominal), moved.damping.coefficients[0])
        longest = longest_elements(members, frequency_hz, alpha, poles=poles) / SLACK
        return count_pieces(moved.lengths, longest, frequency_hz)

    def system(self, moved: Frame, frequency_hz: float, scope: int = ABSOLUTE, *, poles: bool = False) -> System:
        """The equations up to a frequency. Without `poles`, no element resonates with its ends held."""
        pieces = self.pieces(moved, frequency_hz, poles)
        mesh = Mesh(moved, self._places, pieces)
        parents = mesh.parents(scope)
        properties = PropertyTable(moved)
        key = pieces, tuple(parents.items()), (properties.nominal == 0).tobytes()
        system = self._systems.get(key)
        if system is None or not (system.fits_any_geometry or system.topology.frame is moved):
            topology = Topology(mesh, properties, self.cases, self.gauges, by_ends=not parents, **self._options)
            system = System(topology, parents, len(self.cases), self.members, self.products)
            self._systems = dict([*self._systems.items(), (key, system)][-KEPT_SYSTEMS:])
        return system

    def method(self, moved: Frame, frequencies_hz: NDArray, weights: NDArray) -> tuple[Method, NDArray]:
        """The cheapest method that is trusted at all these frequencies, or else the best; and its summary."""
        properties, xy, damped = (PropertyTable(moved).nominal, moved.xy[None], is_damped(moved, frequencies_hz))
        tried: list[tuple[Method, NDArray]] = []
        for scope in (ABSOLUTE, STIFF_PARTS, WHOLE_BODIES):
            system = self.system(moved, frequencies_hz.max(), scope, poles=damped)
            if tried and system is tried[-1][0].system:
                continue
            setting = system.setting(frequencies_hz, weights, properties, poles=damped)
            for careful in (False, True) if damped else (True,):
                method = Method(system, setting, careful)
                summary = np.nan_to_num(system.sweep(setting, careful, xy)[0], nan=np.inf, posinf=np.inf)
                # Refinement cures the motions, but forces in stiff parts also need well-chosen coordinates.
                if summary[ERROR] <= method.tolerance and summary[PIVOT_ERROR] <= QUICK_TOLERANCE:
                    return method, summary
            tried.append((method, summary))
        return min(tried, key=lambda pair: (max(pair[1][ERROR], TOLERANCE), pair[1][PIVOT_ERROR]))

    def solutions(
        self, moved: Frame, frequencies_hz: NDArray, product_weights: NDArray | None = None, *, states: bool = False
    ) -> Iterator[Solution]:
        """Trusted solutions whose shares add up to one at every frequency."""
        left = np.arange(len(frequencies_hz))
        if (frequencies_hz == 0).any():
            self.check_static()
        while len(left):
            # A mesh fine enough for the top of a wide range would be ill-conditioned at its bottom.
            top = frequencies_hz[left].max()
            fine = max(self.pieces(moved, top, poles=True), default=1) > 4
            group = frequencies_hz[left] >= (top / 4 if fine else 0)
            solution = self._solve(moved, left[group], frequencies_hz[left[group]], product_weights, states)
            good = solution.errors <= TOLERANCE
            if good.all():
                yield solution
            else:
                kept = {key: getattr(solution, key)[good] for key in ("indices", "frequencies_hz", "values", "errors")}
                yield solution._replace(**kept, states=solution.states[good] if states else solution.states)
                doubtful = solution.indices[~good]
                yield from self._either_side(moved, doubtful, frequencies_hz[doubtful], product_weights)
            left = left[~group]

    def _solve(
        self,
        moved: Frame,
        indices: NDArray,
        frequencies_hz: NDArray,
        product_weights: NDArray | None,
        keep_states: bool,
    ) -> Solution:
        count, cases = len(indices), len(self.cases)
        if keep_states:
            columns = self.system(moved, frequencies_hz.max(), poles=is_damped(moved, frequencies_hz)).columns
            check_memory(64.0 * count * cases * columns, f"keeping the response at {count:,} frequencies")
        (system, setting, careful), _ = self.method(moved, frequencies_hz, np.zeros((count, cases)))
        if product_weights is not None:
            setting = setting._replace(product_weights=product_weights[system.product_of])
        spectrum = new_slots(len(setting.weights), cases)
        states = new_slots(len(setting.weights), cases, 2, system.columns) if keep_states else NO_STATES
        system.sweep(setting, careful, moved.xy[None], spectrum=spectrum, states=states)
        values = from_slots(spectrum, count)
        errors = np.where(np.isfinite(values.real), values.imag, np.inf).max(axis=1)
        return Solution(indices, frequencies_hz, system, values.real, errors, from_slots(states, count))

    def _either_side(
        self, moved: Frame, indices: NDArray, frequencies_hz: NDArray, product_weights: NDArray | None
    ) -> Iterator[Solution]:
        """At a zero pivot or an antiresonance the response is smooth: take the mean of its neighbours'."""
        nudged = np.outer([1 - NUDGE, 1 + NUDGE], frequencies_hz).ravel()
        both = self._solve(moved, np.tile(indices, 2), nudged, product_weights, keep_states=True)
        below, above = np.split(both.states[:, :, 0, both.system.unknowns], 2)
        jump, size = (np.abs(x).max(axis=2, initial=0) for x in (above - below, above + below))
        smooth = (jump <= 1e-3 * size).all(axis=1) & (both.errors.reshape(2, -1) <= TOLERANCE).all(axis=0)
        if not smooth.all():
            raise self.refusal(moved, frequencies_hz[~smooth][0])
        yield both._replace(share=0.5)

    def check_static(self) -> None:
        if any(base.case in self.cases and base.motion[1] for base in self.frame.base_motions):
            raise ModelError("base_motions: a velocity or an acceleration has no response at 0 Hz")

    def refusal(self, moved: Frame, frequency_hz: float) -> ModelError:
        """Why there is no answer at a frequency."""
        if found := mechanisms(moved, massless=frequency_hz > 0):
            kind = "a mechanism with no mass" if frequency_hz > 0 else "a mechanism, so it cannot carry a static load"
            return ModelError(f"the frame is {kind}: {'; '.join(m.description for m in found[:6])}")
        if frequency_hz > 0 and not is_damped(moved, frequency_hz):
            return ModelError(f"{frequency_hz:.9g} Hz is a resonance with no damping: the response is unbounded")
        shortest = f" (the shortest member is {list(moved.members)[moved.lengths.argmin()]!r})" if moved.members else ""
        return ModelError(
            f"rounding errors swamp the response at {frequency_hz:.9g} Hz: parts of the frame differ too "
            f"much in stiffness, or are nearly a mechanism{shortest}"
        )


def mechanisms(frame: Frame, *, massless: bool = False) -> list[Mechanism]:
    """The independent motions that strain nothing, rigid-body ones included; or those with no mass too."""
    solver = Solver(frame, joint_rows=True)
    return find_mechanisms(solver.system(frame, 0.0), frame.xy, solver.properties.nominal, massless=massless)
