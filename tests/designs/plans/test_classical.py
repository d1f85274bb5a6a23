import itertools

import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

import designs


def information(plan, degree=2):
    terms = PolynomialFeatures(degree).fit_transform(2 * np.asarray(plan) - 1)
    return terms.T @ terms


def test_full_factorial_holds_every_combination():
    assert sorted(map(tuple, designs.full_factorial([2, 3]))) == list(itertools.product([0, 1], [0, 0.5, 1]))


@pytest.mark.parametrize(
    ("k", "levels", "points"),
    [(1, 2, 4), (11, 2, 12), (25, 2, 32), (33, 2, 40), (42, 2, 48), (4, 3, 9), (13, 3, 27), (5, 4, 16), (10, 9, 81)],
)
def test_orthogonal_arrays_have_strength_two(k, levels, points):
    plan = np.rint(designs.orthogonal_array(k, levels) * (levels - 1)).astype(int)
    assert plan.shape == (points, k)
    for a, b in itertools.combinations(plan.T, 2):
        assert (np.bincount(a * levels + b, minlength=levels**2) == points // levels**2).all()


def test_a_rotatable_plan_predicts_equally_well_in_every_direction():
    plan = designs.central_composite(3)
    assert (len(plan), plan.min(), plan.max()) == (15, 0, 1)
    directions = np.random.default_rng(0).normal(size=(10, 3))
    terms = PolynomialFeatures(2).fit_transform(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    variance = (terms @ np.linalg.inv(information(plan)) * terms).sum(axis=1)
    np.testing.assert_allclose(variance, variance[0])


def test_a_faced_plan_of_two_inputs_is_the_three_level_grid():
    plan = designs.central_composite(2, star="faced")
    assert sorted(map(tuple, plan)) == sorted(map(tuple, designs.full_factorial([3, 3])))


def test_box_behnken_is_the_edge_midpoints_and_the_centre():
    assert sorted((designs.box_behnken(3) == 0.5).sum(axis=1)) == [1] * 12 + [3]


def test_d_optimal_plans_match_the_known_optima():
    np.testing.assert_allclose(information(designs.d_optimal(8, 5, degree=1), 1), 8 * np.eye(6), atol=1e-9)
    cubic = np.sort(2 * designs.d_optimal(4, 1, degree=3).ravel() - 1)
    np.testing.assert_allclose(cubic, [-1, -(5**-0.5), 5**-0.5, 1])
    grid = np.linalg.det(information(designs.full_factorial([3, 3])))
    assert np.linalg.det(information(designs.d_optimal(9, 2))) == pytest.approx(grid)


@pytest.mark.parametrize(
    ("plan", "arguments", "cause"),
    [
        ("full_factorial", ([3] * 36,), "limit"),
        ("full_factorial", ([3, 1],), "levels"),
        ("orthogonal_array", (3, 6), "prime"),
        ("central_composite", (36,), "limit"),
        ("central_composite", (3, "round"), "star"),
        ("box_behnken", (2,), "from 3 to"),
        ("d_optimal", (5, 2), "6 terms"),
    ],
)
def test_impossible_plans_are_refused(plan, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(designs, plan)(*arguments)
