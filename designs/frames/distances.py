"""Lengths and gaps among a frame's members, with their derivatives by the joints' coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from designs.problems.problem import Array


@dataclass(frozen=True, eq=False)
class Distances(ABC):
    """One distance for each row of `joints`, which lists the joints that it depends on."""

    joints: NDArray

    @abstractmethod
    def measure(self, points: Array) -> tuple[Array, Array]:
        """The distances and their derivatives, for points of shape (rows, joints in a row, dimension)."""

    def __call__(self, xy: Array) -> Array:
        return self.measure(xy[self.joints])[0]

    def jacobian(self, xy: Array) -> csr_array:
        """The derivatives by the flattened coordinates."""
        slopes = self.measure(xy[self.joints])[1]
        columns = self.joints[..., None] * xy.shape[1] + np.arange(xy.shape[1])
        starts = np.arange(len(slopes) + 1) * self.joints.shape[1] * xy.shape[1]
        return csr_array((slopes.ravel(), columns.ravel(), starts), shape=(len(slopes), xy.size))


class Lengths(Distances):
    def measure(self, points: Array) -> tuple[Array, Array]:
        length, direction = _polar(points[:, 1] - points[:, 0])
        return length, np.stack([-direction, direction], axis=1)


class Gaps(Distances):
    """Between the segment of a row's first two joints and that of its last two.

    Where two cross in a plane, the gap is minus the least move of an end that would part them.
    """

    def measure(self, points: Array) -> tuple[Array, Array]:
        a, b, c, d = points.transpose(1, 0, 2)
        u, v, w = b - a, d - c, c - a
        uu, uv, vv, uw, vw = _dot(u, u), _dot(u, v), _dot(v, v), _dot(u, w), _dot(v, w)
        zero, one = np.zeros_like(uu), np.ones_like(uu)
        # Each end against the other segment, and then the lines' own nearest points.
        s = [zero, one, _fraction(uw, uu), _fraction(uw + uv, uu)]
        t = [_fraction(-vw, vv), _fraction(uv - vw, vv), zero, one]
        inner_s = _fraction(uw * vv - vw * uv, uu * vv - uv**2)
        inner_t = _fraction(inner_s * uv - vw, vv)
        sign = one
        if points.shape[2] == 3:
            s, t = [*s, inner_s], [*t, inner_t]
        else:
            crossed = (_cross(u, w) * _cross(u, w + v) < 0) & (_cross(v, w) * _cross(v, w - u) < 0)
            sign = np.where(crossed, -1.0, 1.0)

        along_u, along_v = np.array(s), np.array(t)
        between = along_u[..., None] * u - along_v[..., None] * v - w
        nearest = _dot(between, between).argmin(axis=0), np.arange(len(points))
        gap, direction = _polar(between[nearest])
        shares = np.stack([1 - along_u[nearest], along_u[nearest], along_v[nearest] - 1, -along_v[nearest]], 1)
        return sign * gap, (sign[:, None] * shares)[..., None] * direction[:, None]


@dataclass(frozen=True, eq=False)
class SphereGaps(Distances):
    """From each member to a sphere or circle; negative inside."""

    centre: Array
    radius: float

    def measure(self, points: Array) -> tuple[Array, Array]:
        start, span = points[:, 0] - self.centre, points[:, 1] - points[:, 0]
        along = _fraction(-_dot(start, span), _dot(span, span))
        distance, direction = _polar(start + along[:, None] * span)
        return distance - self.radius, _shared(along, direction)


@dataclass(frozen=True, eq=False)
class BoxGaps(Distances):
    """How far every face of a box could move outwards before it met each member; negative inside."""

    low: Array
    high: Array

    def measure(self, points: Array) -> tuple[Array, Array]:
        # The least, along the member, of its greatest height above a face. By duality, that is the greatest
        # of each face's height at its lower end and the height at which a falling and a rising one meet.
        normals = np.vstack([np.eye(len(self.low)), -np.eye(len(self.low))])
        heights = np.concatenate([points - self.high, self.low - points], axis=2)
        start, rise = heights[:, 0], heights[:, 1] - heights[:, 0]
        i, j = np.array(list(combinations(range(len(normals)), 2))).T
        opposed = rise[:, i] * rise[:, j] < 0
        closing = np.where(opposed, rise[:, j] - rise[:, i], 1.0)
        share, meeting = rise[:, j] / closing, (start[:, i] - start[:, j]) / closing
        met = np.where(opposed, share * start[:, i] + (1 - share) * start[:, j], -np.inf)

        gaps = np.hstack([heights.min(axis=1), met])
        along = np.hstack([rise < 0, meeting])
        blends = share[..., None] * normals[i] + (1 - share[..., None]) * normals[j]
        directions = np.concatenate([np.broadcast_to(normals, (len(points), *normals.shape)), blends], axis=1)
        best = np.arange(len(points)), gaps.argmax(axis=1)
        return gaps[best], _shared(along[best], directions[best])


def near_pairs(ends: NDArray, low: Array, high: Array, gap: float, same: Sequence[int]) -> NDArray:
    """Rows for `Gaps`: the pairs of members that can come within `gap`, with their joints in [low, high].

    Joints with one number in `same` count as one. For members that meet, each far end is paired with the
    other member instead, which keeps them from folding onto each other.
    """
    from scipy.spatial import KDTree

    lows, highs = low[ends].min(axis=1), high[ends].max(axis=1) + gap
    tree = KDTree((lows + highs) / 2)
    reach = tree.query_ball_point(tree.data, (highs - lows).max(axis=1) * (1 + 1e-9), p=np.inf)
    rows = set()
    for i, others in enumerate(reach):
        touching = np.all((lows[others] <= highs[i]) & (lows[i] <= highs[others]), axis=1)
        for j in np.array(others)[touching]:
            one, other = sorted([tuple(ends[i]), tuple(ends[j])])
            shared = {same[k] for k in one} & {same[k] for k in other}
            if not shared:
                rows.add((*one, *other))
            elif len(shared) == 1:
                rows.update((k, k, *b) for a, b in ((one, other), (other, one)) for k in a if same[k] not in shared)
    return np.array(sorted(rows), int).reshape(-1, 4)


def _dot(u: Array, v: Array) -> Array:
    return np.einsum("...i,...i->...", u, v)


def _cross(u: Array, v: Array) -> Array:
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]


def _fraction(numerator: Array, denominator: Array) -> Array:
    """The quotient, held within [0, 1]; the denominator is not negative."""
    denominator = np.maximum(denominator, 1e-300)
    return np.minimum(np.maximum(numerator, 0), denominator) / denominator


def _polar(vectors: Array) -> tuple[Array, Array]:
    length = np.sqrt(_dot(vectors, vectors))
    return length, vectors / np.maximum(length, 1e-300)[:, None]


def _shared(along: Array, direction: Array) -> Array:
    """Divides the derivative at a point along each member between its two ends."""
    return np.stack([1 - along, along], axis=1)[..., None] * direction[:, None]
