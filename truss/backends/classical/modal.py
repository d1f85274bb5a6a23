"""The modal sum, refined in mesh and in modes until its answer settles."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil, pi, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.eigensolver import DENSE_SIZE, Spectrum
from truss.backends.classical.fields import MeshFields
from truss.backends.classical.mesh import Mesh
from truss.backends.classical.solvers import ModalSolver, Solver, checked_frequencies
from truss.backends.classical.waves import wavenumbers
from truss.errors import ModelError
from truss.model.frame import Frame

# Each level's bubbles, and the radians of the shortest wave that one element spans.
LEVELS = ((4, 4.0), (6, 4.0), (8, 4.0), (8, 2.0), (8, 1.0), (8, 0.5))
SHORTEST_PIECE = 1e-3  # A load closer than this fraction to a node gets no node of its own.
NEGLIGIBLE = 1e-7  # Rounding keeps a motion this much below the largest from settling further.


def modal_fields(frame: Frame, frequencies_hz: ArrayLike, case: str | None = None, rtol: float = 1e-4) -> MeshFields:
    """The harmonic response as a sum of modes, as `modal_ratio` needs. Other damping adds to that.

    The mesh and the modes grow until no member's or joint's motion changes by more than `rtol` of its size.
    `damping.modes` cuts the sum at that many modes instead, with no correction for the rest.
    """
    hertz = checked_frequencies(frequencies_hz)
    size = float(np.ptp(frame.xy, axis=0).max()) or 1.0
    # A rotation counts as the motion that it would cause across the frame.
    arms = np.where(np.arange(len(frame.dofs)) < frame.dimension, 1.0, size)

    def samples(solvers: list[Solver]) -> NDArray:
        response = solvers[0](hertz)
        places = np.linspace(0, 1, 5)
        joints = np.repeat(response.joint_motions()[:, :, None], len(places), axis=2)
        members = [response.member_motion(name, places)[:, None] for name in frame.members]
        return (np.concatenate([joints, *members], axis=1) * arms).reshape(len(hertz), -1, len(places) * len(arms))

    def change(before: NDArray, after: NDArray) -> float:
        sizes = np.linalg.norm(after, axis=2)
        floor = NEGLIGIBLE / rtol * sizes.max(axis=1, keepdims=True)
        return float(np.max(np.linalg.norm(after - before, axis=2) / np.maximum(np.maximum(sizes, floor), 1e-300)))

    return refine(frame, [frame.case(case)], hertz.max(), rtol, samples, change)[0][0](hertz)


def refine(
    frame: Frame,
    cases: list[str],
    highest_hz: float,
    rtol: float,
    result: Callable[[list[Solver]], NDArray],
    change: Callable[[NDArray, NDArray], float],
    floor: Callable[[list[Solver]], NDArray] | None = None,
) -> tuple[list[Solver], NDArray]:
    """The solvers, one a case, and the `result` of the first level within `rtol` of the one before.

    A result that should be zero never settles, so one below its `floor` of rounding error is accepted too.
    """
    if not 0 < rtol < 1:
        raise ModelError(f"rtol must lie between 0 and 1, not {rtol}")
    before, changed = None, np.inf
    for level in range(len(LEVELS)):
        solvers = modal_solvers(frame, cases, highest_hz, level)
        after = result(solvers)
        if before is not None and (changed := change(before, after)) <= rtol:
            return solvers, after
        if before is not None and floor and np.all(np.abs(after) <= np.abs(floor(solvers)).max()):
            return solvers, after
        before = after
    raise ModelError(
        f"the modal sum still changes by {changed:.1e} on its finest mesh, more than rtol = {rtol:g}: "
        "raise rtol, or add damping if the frame is at an undamped resonance"
    )


def modal_solvers(frame: Frame, cases: list[str], highest_hz: float, level: int) -> list[Solver]:
    bubbles, span = LEVELS[level]
    spectrum = Spectrum(Mesh(frame, _division(frame, highest_hz, span, level), bubbles))
    proportional, anchors_hz = spectrum.mesh.has_proportional_damping, np.empty(0)
    if frame.damping.modes:
        modes = spectrum.lowest_whole(frame.damping.modes)
    elif proportional and spectrum.size <= DENSE_SIZE:
        modes = spectrum.lowest(spectrum.size)
    else:
        top = max(2 * pi * highest_hz, sqrt(spectrum.shift))
        in_reach = spectrum.count_below((2 * top) ** 2)
        modes = spectrum.lowest(ceil((in_reach + 8) * 1.6**level))
        # The other modes' share is smooth in frequency, unless local damping ties it to each resonance.
        anchors = 8 + 2 * level + (0 if proportional else in_reach)
        anchors_hz = top / (2 * pi) * np.sin(pi / 2 * (np.arange(anchors) + 0.5) / anchors)
    return [ModalSolver(spectrum, case, modes, anchors_hz) for case in cases]


def _division(frame: Frame, highest_hz: float, span: float, level: int) -> dict[str, list[float]]:
    """Nodes under the point loads, and between them enough for the waves."""
    loaded: dict[str | None, list[float]] = {}
    for load in frame.forces + frame.unbalances:
        loaded.setdefault(load.member, []).append(load.at or 0.0)
    waves = {
        name: max(wavenumbers(frame.sections[name].properties, 2 * pi * highest_hz, frame.dimension)[:2])
        for name in {member.section for member in frame.members.values()}
    }
    division = {}
    for (name, member), length in zip(frame.members.items(), frame.lengths, strict=True):
        cuts = [0.0]
        for at in sorted(loaded.get(name, [])):
            if min(at - cuts[-1], 1 - at) >= SHORTEST_PIECE:
                cuts.append(at)
        # Late levels cut every member, so that no level repeats the one before.
        elements = max(waves[member.section] * length / span, 2.0 ** (level - 2))
        pieces = [np.linspace(a, b, ceil((b - a) * elements), endpoint=False) for a, b in pairwise([*cuts, 1.0])]
        division[name] = np.concatenate(pieces)[1:].tolist()
    return division


def __getattr__(name: str) -> object:  # Until nothing imports modal_response from here.
    if name == "modal_response":
        return vars(__import__("truss.responses.finite_elements", fromlist=[name]))[name]
    raise AttributeError(name)
