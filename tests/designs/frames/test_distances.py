from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designs.frames.geometry.distances import BoxGaps, Gaps, Lengths, SphereGaps
from designs.frames.geometry.pairs import near_members

ALONG = np.linspace(0, 1, 401)[:, None]
PAIR, MEMBER = np.array([[0, 1, 2, 3]]), np.array([[0, 1]])
seeds, dimensions = st.integers(0, 10**6), st.sampled_from([2, 3])


def dense(a, b):
    return a + ALONG * (b - a)


def box(dimension):
    return BoxGaps(MEMBER, np.full(dimension, -0.3), np.full(dimension, 0.5))


@given(seeds, dimensions)
def test_gap_between_members_is_the_least_over_their_points(seed, dimension):
    xy = np.random.default_rng(seed).uniform(-1, 1, (4, dimension))
    least = np.linalg.norm(dense(*xy[:2])[:, None] - dense(*xy[2:]), axis=2).min()
    assert max(Gaps(PAIR)(xy)[0], 0) == pytest.approx(least, abs=5e-3)


@pytest.mark.parametrize(
    ("xy", "gap"),
    [
        ([[0, 0], [2, 0], [1, -0.25], [1, 3]], -0.25),
        ([[0, 0], [2, 0], [1, 0.25], [1, 3]], 0.25),
        ([[0, 0], [1, 0], [3, 0], [4, 0]], 2),
        ([[0, 0, 0], [2, 0, 0], [1, 0.5, 0], [3, 0.5, 0]], 0.5),
        ([[0, 0, 0], [2, 0, 0], [1, -1, 0.1], [1, 1, 0.1]], 0.1),
        ([[1, 1], [1, 1], [0, 0], [2, 0]], 1),
    ],
)
def test_crossed_parallel_and_collinear_members(xy, gap):
    assert Gaps(PAIR)(np.array(xy, float)) == pytest.approx([gap])


@given(seeds, dimensions)
def test_gaps_to_regions_are_the_least_along_the_member(seed, dimension):
    xy = np.random.default_rng(seed).uniform(-1, 1, (2, dimension))
    points = dense(*xy)
    assert box(dimension)(xy)[0] == pytest.approx(np.maximum(points - 0.5, -0.3 - points).max(1).min(), abs=3e-3)
    sphere = SphereGaps(MEMBER, np.full(dimension, 0.1), 0.4)
    assert sphere(xy)[0] == pytest.approx(np.linalg.norm(points - 0.1, axis=1).min() - 0.4, abs=3e-3)


def test_a_member_through_a_box_is_inside_though_its_ends_are_not():
    assert box(2)(np.array([[-2, 0.0], [2, 0.0]])) == pytest.approx([-0.3])


@given(seeds, dimensions)
def test_derivatives_match_central_differences(seed, dimension):
    xy = np.random.default_rng(seed).uniform(-1, 1, (4, dimension))
    steps = 1e-7 * np.eye(xy.size).reshape(-1, *xy.shape)
    for distances in Lengths(MEMBER), Gaps(PAIR), box(dimension), SphereGaps(MEMBER, xy[3].copy(), 0.4):
        differences = [(distances(xy + step) - distances(xy - step))[0] / 2e-7 for step in steps]
        slopes = distances.measure(xy[distances.joints]).slopes
        gradient = np.bincount(distances.coordinates(dimension).ravel(), slopes.ravel(), xy.size)
        assert gradient == pytest.approx(differences, abs=1e-6)


@given(seeds, dimensions)
def test_no_pair_that_can_meet_is_left_out(seed, dimension):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 4, (12, 1, dimension))
    xy = (starts + rng.normal(size=(12, 2, dimension)) * rng.uniform(0, 1, (12, 1, 1))).reshape(24, dimension)
    ends = np.arange(24).reshape(12, 2)
    wanted = rng.random(12) < 0.6
    every = np.array([pair for pair in combinations(range(12), 2) if wanted[list(pair)].any()], int).reshape(-1, 2)
    kept = near_members(ends, xy - 0.2, xy + 0.2, 0.3, wanted).tolist()
    close = every[Gaps(ends[every].reshape(-1, 4))(xy + rng.choice([-0.2, 0.2], xy.shape)) < 0.3]
    assert all(row in kept for row in close.tolist())
    assert len(kept) <= len(every)
    assert len(kept) < 66
