"""A frame's motion and forces anywhere, under harmonic or static loads or in its natural modes."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.exact.assembly import ACTIVE
from truss.backends.exact.fields import Part, dissipated_power
from truss.backends.exact.modes import ModeFinder, reaction_gauges
from truss.backends.exact.solver import Solver, as_frequencies
from truss.backends.exact.system import System
from truss.errors import ModelError, unknown
from truss.measures.readings import STRESS_FORCES, check_grounded, stress_factors
from truss.model.frame import Frame


class Response:
    """Complex peak amplitudes, for a time factor exp(+iωt). Every result's first axis is the frequency.

    `at` is a fraction of a member's length, or an array of them, which adds an axis. The last axis holds
    `frame.dofs`, or the forces that go with them.
    """

    def __init__(self, frame: Frame, frequencies_hz: NDArray, parts: Sequence[Part]) -> None:
        self.frame, self.frequencies_hz, self._parts = frame, frequencies_hz, parts
        self._active, self._axes = list(ACTIVE[frame.dimension]), frame.axes
        self._members = {name: index for index, name in enumerate(frame.members)}

    @property
    def joint_displacements(self) -> NDArray:
        """(frequencies, joints, dofs) in global axes."""
        shape = len(self.frame.joints), len(self._active)
        return self._gather(lambda part: (part.g[part.system.topology.first_joint_row :] @ part.x).T, shape)

    def displacement(
        self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None
    ) -> NDArray:
        """Of a joint, or of points along a member, in global axes."""
        return self._motion(0, joint, member, at)

    def velocity(self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None) -> NDArray:
        return self._motion(1, joint, member, at)

    def acceleration(
        self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None
    ) -> NDArray:
        return self._motion(2, joint, member, at)

    def reaction(self, joint: str) -> NDArray:
        """What a joint's support, and its links to the ground, exert on the frame, in global axes."""
        check_grounded(self.frame, joint)
        gauges = [i for i, gauge in enumerate(reaction_gauges(self.frame)) if gauge.place.joint == joint]

        def read(part: Part) -> NDArray:
            readings, column = part.system.topology.readings, part.system.column
            nothing = np.zeros(len(part.omega))
            return np.transpose([sum((s * part.reactions[column[p]] for p, s in readings[i]), nothing) for i in gauges])

        return self._gather(read, (len(gauges),))

    def member_force(self, member: str, at: ArrayLike) -> NDArray:
        """In the member's axes, on the cut face that looks towards its second joint: tension is positive."""
        return self._along(
            self._forces_known(member), at, lambda _, fields: fields[..., 1, self._active], len(self._active)
        )

    def stress(self, member: str, at: ArrayLike) -> NDArray:
        """The amplitude of normal stress, from axial force and bending, at the worst fibre."""
        factors = stress_factors(self.frame, self.frame.members[self._forces_known(member)].section)
        return self._along(member, at, lambda _, f: np.abs(f[..., 1, STRESS_FORCES] @ factors.T).max(axis=-1)).real

    def power_flow(self, member: str, at: ArrayLike) -> NDArray:
        """The mean power that passes towards the member's second joint."""

        def power(omega: NDArray, fields: NDArray) -> NDArray:
            return 0.5j * omega[:, None] * np.sum(fields[..., 1, :] * fields[..., 0, :].conj(), axis=-1)

        return self._along(self._forces_known(member), at, power).real

    def energy(self, member: str) -> NDArray:
        """Peak kinetic energy."""
        self._known(member)
        return self._gather(lambda p: p.omega**2 / 2 * p.integral(member, lambda w, q: w.inertia_integral(q))).real

    def dissipation(self, member: str) -> NDArray:
        """The mean power that the member's damping takes."""
        self._known(member)
        return self._gather(lambda part: part.integral(member, dissipated_power)).real

    def _motion(self, order: int, joint: str | None, member: str | None, at: ArrayLike | None) -> NDArray:
        dofs = len(self._active)
        if joint is None and member is not None and at is not None:
            turn = np.kron(np.eye(2), self._axes[self._members[self._known(member)]])[:, self._active]
            return self._along(member, at, lambda w, f: (1j * w[:, None, None]) ** order * f[..., 0, :] @ turn, dofs)
        if joint is None or member is not None or at is not None:
            raise ModelError("give a joint, or else member and at")
        if joint not in self.frame.joints:
            raise unknown("joint", joint, self.frame.joints)

        def read(part: Part) -> NDArray:
            first = part.system.topology.first_joint_row + dofs * part.system.topology.mesh.joint_index[joint]
            return ((1j * part.omega) ** order * (part.g[first : first + dofs] @ part.x)).T

        return self._gather(read, (dofs,))

    def _along(self, member: str, at: ArrayLike, read: Callable[[NDArray, NDArray], NDArray], *shape: int) -> NDArray:
        at, member = np.asarray(at, float), self._known(member)
        if not ((at >= 0) & (at <= 1)).all():
            raise ModelError(f"at is a fraction of member {member!r}, from 0 to 1, not {at}")
        return self._gather(lambda part: read(part.omega, part.fields(member, at.ravel())), at.shape + shape)

    def _known(self, member: str) -> str:
        if member not in self._members:
            raise unknown("member", member, self._members)
        return member

    def _forces_known(self, member: str) -> str:
        for part in self._parts:
            part.check_forces(self._known(member))
        return self._known(member)

    def _gather(self, read: Callable[[Part], NDArray], shape: tuple[int, ...] = ()) -> NDArray:
        result = np.zeros((len(self.frequencies_hz), *shape), complex)
        for part in self._parts:
            np.add.at(result, part.indices, part.share * read(part).reshape(len(part.indices), *shape))
        return result


class StaticSolution(Response):
    """Real results, with no axis for the frequency."""

    def _gather(self, read: Callable[[Part], NDArray], shape: tuple[int, ...] = ()) -> NDArray:
        return super()._gather(read, shape)[0].real


class Modes(Response):
    """Undamped natural modes in rising order, each scaled to unit modal mass. The first axis is the mode."""

    def _gather(self, read: Callable[[Part], NDArray], shape: tuple[int, ...] = ()) -> NDArray:
        return np.real_if_close(super()._gather(read, shape), tol=1e-300)


@overload
def harmonic_response(frame: Frame, frequencies_hz: ArrayLike, case: str | None = None) -> Response: ...
@overload
def harmonic_response(frame: Frame, frequencies_hz: ArrayLike, case: list[str]) -> list[Response]: ...
def harmonic_response(frame: Frame, frequencies_hz: ArrayLike, case: Any = None) -> Any:
    """The steady response to a load case; or to each of a list of them, from one factorisation.

    A spectral density is not applied: this is the transfer function from its signal.
    """
    frequencies = as_frequencies(frequencies_hz)
    responses = [
        Response(frame, frequencies, parts) for parts in _solve(frame, frequencies, frame.vibration_cases(case))
    ]
    return responses[0] if case is None or isinstance(case, str) else responses


@overload
def static_response(frame: Frame, case: str | None = None) -> StaticSolution: ...
@overload
def static_response(frame: Frame, case: list[str]) -> list[StaticSolution]: ...
def static_response(frame: Frame, case: Any = None) -> Any:
    """The response to a load case that acts without change; or to each of a list of them."""
    cases = [frame.case(name) for name in ([case] if case is None or isinstance(case, str) else case)]
    solved = _solve(frame.at_rest(), np.zeros(1), cases, static=True) if cases else []
    responses = [StaticSolution(frame, np.zeros(1), parts) for parts in solved]
    return responses[0] if case is None or isinstance(case, str) else responses


def _solve(frame: Frame, frequencies_hz: NDArray, asked: list[str], static: bool = False) -> list[list[Part]]:
    cases = list(dict.fromkeys(asked))
    solver = Solver(frame, cases, gauges=reaction_gauges(frame), joint_rows=True, static=static)
    parts: dict[str, list[Part]] = {name: [] for name in cases}
    for indices, frequencies, system, _, _, states, share in solver.solutions(frame, frequencies_hz, states=True):
        placed = system.place(frame.xy, solver.properties.nominal)
        for name, state in zip(cases, states.transpose(1, 2, 3, 0), strict=True):
            parts[name].append(Part(indices, share, 2 * np.pi * frequencies, system, *placed, state[0], state[1]))
    return [parts[name] for name in asked]


def natural_modes(frame: Frame, count: int | None = None, *, below_hz: float | None = None) -> Modes:
    """The lowest `count` modes (10 by default), or all below a frequency. A count proves that none is missed.

    A free frame's rigid-body modes and any mechanisms come first, at 0 Hz. Massless members give a finite
    number of modes; if you ask for more, you get those and a warning.
    """
    if count is None and below_hz is None:
        count = 10
    if count is not None and not (count >= 1 and count % 1 == 0):
        raise ModelError(f"count must be a whole number of at least 1, not {count}")
    if below_hz is not None and not 0 < below_hz < np.inf:
        raise ModelError(f"below_hz must be positive and finite, not {below_hz}")
    finder = ModeFinder(frame, with_reactions=True)
    parts: list[Part] = []
    placed: dict[System, Any] = {}
    found = np.empty(0)
    for frequencies, system, shapes in finder.lowest(frame, count or np.inf, below_hz or np.inf):
        if len(frequencies):
            g, parameters = placed[system] = placed.get(system) or system.place(frame.xy, finder.properties.nominal)
            omega, x = 2 * np.pi * frequencies, np.zeros((system.columns, len(frequencies)))
            x[system.unknowns] = shapes
            reactions = g.T @ (system.dynamic_stiffness(parameters, omega[0], damped=False) @ (g @ x))
            indices = len(found) + np.arange(len(omega))
            parts.append(Part(indices, 1.0, omega, system, g, parameters, x, reactions, damped=False))
            found = np.r_[found, frequencies]
    if below_hz is None and count and len(found) < count:
        warnings.warn(f"only {len(found)} modes exist, since no member has mass", stacklevel=2)
    return Modes(frame, np.maximum.accumulate(found), parts)


def natural_frequencies(frame: Frame, count: int | None = None, *, below_hz: float | None = None) -> NDArray:
    """The frequencies of `natural_modes` in hertz, ascending."""
    return natural_modes(frame, count, below_hz=below_hz).frequencies_hz
