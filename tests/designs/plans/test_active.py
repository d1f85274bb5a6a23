import numpy as np
import pytest

import designs
from surrogates import Kriging


def wave(x):
    return np.sin(x[..., 0] / 2) * np.cos(x[..., 1])


@pytest.mark.parametrize("criterion", ["error", "entropy"])
def test_new_points_fill_the_gaps_one_each(criterion):
    x = np.r_[0:3:7j, 7:9:5j, 13:16:7j][:, None]
    model = Kriging("matern52", nugget=0, theta=30, tune=False).fit(x, np.sin(x[:, 0]))
    assert np.sort(designs.next_points(model, [(0, 16)], 2, criterion)[:, 0]) == pytest.approx([5, 11], abs=0.3)


def test_active_learning_beats_random_points_and_survives_a_failure():
    bounds, calls = [(0, 10), (-2, 2)], []

    def failing_once(x):
        calls.append(x)
        return np.nan if len(calls) == 3 else wave(x)

    model, X, y = designs.active_learning(failing_once, bounds, 30, Kriging("gaussian"))
    points = np.random.default_rng(0).uniform(*np.transpose(bounds), (530, 2))
    random = Kriging("gaussian").fit(points[:30], wave(points[:30]))
    np.testing.assert_array_equal(X, calls)
    assert (len(y), np.isnan(y).sum()) == (30, 1)
    assert np.std(model.predict(points) - wave(points)) < np.std(random.predict(points) - wave(points))


def test_bad_bounds_are_refused_before_any_evaluation():
    with pytest.raises(ValueError, match="bounds"):
        designs.active_learning(None, [(1, 0)], 10)
