"""Which variables act together, from a frame's connectivity."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import combinations
from math import dist
from typing import TypeVar

from designs.frames.variables import DesignMap
from truss.model.frame import Frame

Item = TypeVar("Item", bound=Hashable)
MAX_NEIGHBOURS = 32  # Around a busier hub, looking for panels costs much and finds nothing local.


def variable_groups(space: DesignMap) -> list[list[int]]:
    """The variables of each of the frame's panels."""
    frame = space.frame
    at_joint, of_section = defaultdict(set), defaultdict(set)
    for index, variable in enumerate(space.variables):
        for joint, _ in variable.moves:
            at_joint[joint].add(index)
        for table, entry, _ in variable.sets:
            if table == "sections":
                of_section[entry].add(index)
            else:
                part = getattr(frame, table)[entry]
                for joint in [part.joint] if part.joint is not None else part.joints:
                    at_joint[joint].add(index)
    along = {frozenset(member.joints): of_section[member.section] for member in frame.members.values()}

    groups = [frozenset([index]) for index in range(len(space.variables))]
    for panel in panels(frame):
        inside = [along.get(frozenset(pair), set()) for pair in combinations(panel, 2)]
        groups.append(frozenset().union(*(at_joint[joint] for joint in panel), *inside))
    return sorted(sorted(group) for group in _largest(groups))


def panels(frame: Frame) -> list[frozenset[str]]:
    """Compact sets of joints that between them hold every member and link: a boom's bays.

    A member's panels are the triangles on both its sides together, or else each quadrilateral through it.
    """
    edges = [member.joints for member in frame.members.values()]
    edges += [link.joints for link in (*frame.springs, *frame.dashpots) if link.joints]
    neighbours = defaultdict(set)
    for a, b in edges:
        neighbours[a].add(b)
        neighbours[b].add(a)

    candidates = []
    for a, b in edges:
        candidates.append(frozenset({a, b}))
        if max(len(neighbours[a]), len(neighbours[b])) > MAX_NEIGHBOURS:
            continue
        if apexes := neighbours[a] & neighbours[b]:
            candidates.append(frozenset({a, b, *apexes}))
        else:
            sides = [(c, d) for c in neighbours[a] - {b} for d in (neighbours[b] & neighbours[c]) - {a}]
            candidates += [frozenset({a, b, *side}) for side in sides]

    def width(panel: frozenset[str]) -> float:
        return max(dist(frame.joints[a], frame.joints[b]) for a, b in combinations(panel, 2))

    chosen, left = [], set(map(frozenset, edges))
    for panel in sorted(_largest(candidates), key=lambda panel: (width(panel), sorted(panel))):
        if held := left & set(map(frozenset, combinations(panel, 2))):
            chosen.append(panel)
            left -= held
    return chosen


def _largest(sets: Iterable[frozenset[Item]]) -> list[frozenset[Item]]:
    """Those that are neither empty nor inside another."""
    kept: list[frozenset[Item]] = []
    holding: dict[Item, list[frozenset[Item]]] = defaultdict(list)
    for candidate in sorted(filter(None, set(sets)), key=len, reverse=True):
        if not any(candidate <= other for other in min((holding[item] for item in candidate), key=len)):
            kept.append(candidate)
            for item in candidate:
                holding[item].append(candidate)
    return kept
