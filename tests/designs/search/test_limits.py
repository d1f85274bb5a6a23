"""Thin feasible sets, vector constraints and creases. Every optimum here is known in closed form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designs import minimize
from designs.search.facets import find_facets, heights_of
from designs.search.folds import unfolded

from ..studies.toys import Counted, assert_same

BOX = [(-2, 2)] * 3
TARGET = np.array([1, 0.5, 0])
SEEDS = st.integers(0, 1000)


def distance(x):
    return float(np.sum((x - TARGET) ** 2))


def gap(x):
    return x[0] - x[2]


WAYS_TO_WRITE_A_BAND = {
    "vector": lambda width: lambda x: [gap(x) - width, -gap(x) - width],
    "abs": lambda width: lambda x: abs(gap(x)) - width,
    "square": lambda width: lambda x: gap(x) ** 2 - width**2,
    "lopsided": lambda width: lambda x: max(gap(x) - width, 5 * (-gap(x) - width)),
}


@pytest.mark.parametrize(("width", "seed"), [(0.1, 0), (0.001, 1)])
@pytest.mark.parametrize("way", WAYS_TO_WRITE_A_BAND)
def test_a_narrow_band_is_searched_however_it_is_written(way, width, seed):
    band = WAYS_TO_WRITE_A_BAND[way](width)
    result = minimize(distance, BOX, constraints=[band], budget=40, seed=seed)
    assert result.fun == pytest.approx((1 - width) ** 2 / 2, abs=2e-4)  # 0.405 and 0.499


def test_a_thin_curved_shell_is_searched():
    result = minimize(distance, BOX, constraints=[lambda x: abs(x @ x - 2.5) - 0.001], budget=60)
    assert result.fun == pytest.approx((np.sqrt(2.499) - np.linalg.norm(TARGET)) ** 2, abs=1e-4)


def test_a_thin_tube_with_four_flat_sides_is_searched():
    result = minimize(distance, BOX, constraints=[lambda x: abs(x[:2]).max() - 0.01], budget=50)
    assert result.fun == pytest.approx(0.99**2 + 0.49**2, abs=1e-3)


def test_a_study_with_a_vector_constraint_resumes_exactly(tmp_path):
    settings = {"constraints": [WAYS_TO_WRITE_A_BAND["vector"](0.1)], "budget": 14, "fingerprint": "distance"}
    minimize(Counted(distance, interrupt_at=10), BOX, store=tmp_path / "study.db", **settings)
    resumed = minimize(distance, BOX, store=tmp_path / "study.db", **settings)
    assert_same(resumed, minimize(distance, BOX, **settings))


@given(SEEDS, st.sampled_from([1, 2]))
def test_a_fold_is_undone(seed, power):
    rng = np.random.default_rng(seed)
    points = rng.random((30, 3))
    smooth = (points - 0.5) @ rng.normal(size=3)
    fold = unfolded(points, abs(smooth) ** power - 0.05**power)
    clear = abs(abs(smooth) - 0.05) > 0.01
    np.testing.assert_array_equal((abs(fold.heights) < fold.tolerance)[clear], (abs(smooth) < 0.05)[clear])
    assert abs(np.corrcoef(fold.heights, smooth)[0, 1]) > 0.999


@given(SEEDS, st.integers(8, 40))
def test_neither_a_smooth_function_nor_noise_has_creases(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.random((count, 3))
    for levels in np.sum((points - rng.random(3)) ** 2, axis=1), points @ rng.normal(size=3), rng.normal(size=count):
        assert unfolded(points, levels) is None
        assert find_facets(points, levels) is None


@given(SEEDS)
def test_every_facet_found_is_a_true_one(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((40, 3))
    planes = rng.normal(size=(3, 4))
    planes[:, -1] = -planes[:, :-1].sum(axis=1) / 2  # They meet at the centre.
    facets = find_facets(points, heights_of(planes, points).max(axis=1))
    assert facets.explained.mean() > 0.6
    for found in facets.planes:
        assert abs(planes - found).max(axis=1).min() < 1e-6
