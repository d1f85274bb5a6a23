"""What plots and exported files need from a response, whichever solver made it."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.waves import wavenumbers
from truss.errors import ModelError
from truss.model.frame import Frame

POINTS_A_RADIAN = 4
FEWEST_POINTS, MOST_POINTS = 17, 401


class Result(Protocol):
    """A harmonic response, a static one, or a set of modes."""

    @property
    def frame(self) -> Frame: ...
    @property
    def frequencies_hz(self) -> Any: ...
    @property
    def joint_displacements(self) -> NDArray: ...
    def displacement(self, *, member: str, at: ArrayLike) -> NDArray: ...
    def energy(self, member: str) -> NDArray: ...
    def power_flow(self, member: str, at: ArrayLike) -> NDArray: ...


def is_static(result: Result) -> bool:
    return result.joint_displacements.ndim == 2


def is_harmonic(result: Result) -> bool:
    return np.iscomplexobj(result.joint_displacements)


def hertz(result: Result) -> NDArray:
    """The frequencies, with a single zero for a static response."""
    return np.zeros(1) if is_static(result) else np.asarray(result.frequencies_hz)


def checked_index(result: Result, index: int) -> int:
    count = len(hertz(result))
    if not -count <= index < count:
        raise ModelError(f"index {index} is beyond the {count} frequencies or modes of this result")
    return index % count


def curves(result: Result, index: int | None = None) -> tuple[NDArray, NDArray]:
    """Points along every member, enough for its waves, and their motions at one frequency or at all of them.

    The shapes are (members, points, dimension) and (frequencies, members, points, dofs).
    """
    frame, frequencies = result.frame, hertz(result)
    chosen = np.arange(len(frequencies)) if index is None else np.array([checked_index(result, index)])
    omega = 2 * np.pi * frequencies[chosen].max(initial=0)
    sections = {member.section for member in frame.members.values()}
    waves = {name: wavenumbers(frame.sections[name].properties, omega, frame.dimension).bending for name in sections}
    radians = np.max(frame.lengths * [waves[member.section] for member in frame.members.values()], initial=0)
    at = np.linspace(0, 1, int(np.clip(POINTS_A_RADIAN * radians, FEWEST_POINTS, MOST_POINTS)))
    points = np.column_stack([1 - at, at]) @ frame.xy[frame.connectivity]
    shape = (len(frequencies), len(at), len(frame.dofs))
    motions = [result.displacement(member=name, at=at).reshape(shape)[chosen] for name in frame.members]
    return points, np.reshape(motions, (len(points), len(chosen), *shape[1:])).swapaxes(0, 1)
