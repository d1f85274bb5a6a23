"""A first look at a model: its mass, its first frequencies, and what is probably a mistake."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from truss.backends.classical.waves import wavenumbers
from truss.backends.exact.solver import mechanisms
from truss.errors import ModelError
from truss.measures.quadrature import as_bands
from truss.model.frame import Frame
from truss.responses.response import natural_frequencies

COINCIDENT = 1e-4  # As a share of the median member's length.
STOCKY = 0.02  # The share by which shear and rotary inertia would lower a frequency.
SHEAR_SOFTNESS = 3.1  # E/kG of a solid metal section; hollow ones are softer still.
MOST_NAMES_SHOWN = 6


class Finding(NamedTuple):
    kind: str
    names: tuple[str, ...]
    """The joints or members concerned."""
    message: str


class Check(NamedTuple):
    total_mass: float
    frequencies_hz: NDArray
    findings: tuple[Finding, ...]


def check_frame(frame: Frame, band_hz: ArrayLike | None = None, count: int = 6) -> Check:
    """Weigh a frame, find its first `count` frequencies, and name what looks wrong.

    Members are judged for stockiness at the top of `band_hz` or, without a band, at the first frequency.
    """
    top_hz = None if band_hz is None else as_bands(band_hz)[-1][1]
    findings = [Finding("mechanism", (m.joint,), f"mechanism: {m.description}") for m in mechanisms(frame)]
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Fewer modes may exist.
            frequencies = natural_frequencies(frame, count)
    except ModelError as error:
        frequencies = np.empty(0)
        findings.append(Finding("unsolvable", (), f"the modes cannot be found: {error}"))
    near = COINCIDENT * float(np.median(frame.lengths)) if frame.members else 0.0
    findings += [*_loose(frame), *_coincident(frame, near), *_unjoined(frame, near), *_doubled(frame)]
    findings += _stocky(frame, top_hz or next(filter(None, frequencies), 0.0))
    return Check(frame.total_mass, frequencies, tuple(findings))


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(map(repr, names[:MOST_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def _connections(frame: Frame) -> list[tuple[str, ...]]:
    """The joints of every member, link and tie."""
    parts = [member.joints for member in frame.members.values()] + [tie.joints for tie in frame.ties]
    return parts + [link.attached_to for link in frame.springs + frame.dashpots]


def _loose(frame: Frame) -> Iterator[Finding]:
    used = {joint for joints in _connections(frame) for joint in joints}
    for joint in frame.joints:
        if joint not in used:
            yield Finding("loose joint", (joint,), f"joint {joint!r} is loose: nothing is connected to it")


def _coincident(frame: Frame, near: float) -> Iterator[Finding]:
    """Joints at one point, unless links, ties or members join them there."""
    # Joints exactly on top of each other count as one spot, so that a heap of them makes no more pairs.
    spots, spot_of = np.unique(frame.xy, axis=0, return_inverse=True)
    place = _components(KDTree(spots).query_pairs(near, output_type="ndarray"), len(spots))[spot_of]
    names, index = list(frame.joints), {name: i for i, name in enumerate(frame.joints)}
    pairs = np.reshape([(index[js[0]], index[j]) for js in _connections(frame) for j in js], (-1, 2)).astype(int)
    piece = _components(pairs[place[pairs[:, 0]] == place[pairs[:, 1]]], len(names))
    heaps = defaultdict(list)
    for joint, label in enumerate(place):
        heaps[label].append(joint)
    for heap in heaps.values():
        if len(set(piece[heap])) > 1:
            joints = tuple(names[joint] for joint in heap)
            yield Finding("coincident joints", joints, f"joints {_listed(joints)} coincide but are not connected")


def _components(pairs: NDArray, count: int) -> NDArray:
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _unjoined(frame: Frame, near: float) -> Iterator[Finding]:
    """Joints that lie on a member between its ends, where they look connected to it."""
    xy, names = frame.xy, list(frame.joints)
    tree = KDTree(xy)
    for member, (start, end), length in zip(frame.members, xy[frame.connectivity], frame.lengths, strict=True):
        inside = np.array(tree.query_ball_point((start + end) / 2, max(length / 2 - 2 * near, 0)), int)
        if len(inside):
            offsets, along = xy[inside] - start, (end - start) / length
            gaps = np.linalg.norm(offsets - np.outer(offsets @ along, along), axis=1)
            for joint in (names[i] for i in inside[gaps <= near]):
                message = f"joint {joint!r} lies on member {member!r} but is not connected to it"
                yield Finding("joint on a member", (joint, member), message)


def _doubled(frame: Frame) -> Iterator[Finding]:
    between = defaultdict(list)
    for name, member in frame.members.items():
        between[frozenset(member.joints)].append(name)
    for names in between.values():
        if len(names) > 1:
            yield Finding("doubled members", tuple(names), f"members {_listed(names)} join the same two joints")


def _stocky(frame: Frame, hertz: float) -> Iterator[Finding]:
    users = defaultdict(list)
    for name, member in frame.members.items():
        users[member.section].append(name)
    for name, members in users.items():
        p = frame.sections[name].properties
        if frame.sections[name].theory == "timoshenko":
            continue
        # The stiffest plane has the longest waves, yet is the one that shear softens most.
        EI = max([p.EIz, p.EIy][: frame.dimension - 1])
        stockiness = wavenumbers(p._replace(EIz=EI), 2 * pi * hertz, 2).bending ** 2 * EI / p.EA
        lowering = 1 - (1 + (1 + SHEAR_SOFTNESS) * stockiness) ** -0.5
        if lowering > STOCKY:
            yield Finding(
                "stocky members",
                tuple(members),
                f"section {name!r} is too stocky for Euler–Bernoulli theory at {hertz:.4g} Hz, where "
                f"shear and rotary inertia would lower bending frequencies by about {lowering:.0%} "
                f'(members {_listed(members)}); give it theory = "timoshenko"',
            )
