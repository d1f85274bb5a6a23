import numpy as np
import pytest

import designs
from surrogates import InterveningKriging, Kriging, Polynomial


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


@pytest.mark.parametrize("criterion", ["error", "entropy"])
def test_intervening_kriging_asks_for_the_gap_in_its_data(criterion):
    x = np.r_[1:4:8j, 8:11:8j][:, None]
    model = InterveningKriging(random_state=0).fit(x, np.sin(x[:, 0]) + np.sin(2.3 * x[:, 0]))
    [[point]] = designs.next_points(model, [(1, 11)], criterion=criterion)
    assert 4.5 < point < 7.5


def test_a_model_without_a_covariance_is_refused_before_any_evaluation():
    with pytest.raises(ValueError, match="Polynomial predicts no covariance"):
        designs.active_learning(None, [(0, 1)], 10, Polynomial())


def test_bad_bounds_are_refused_before_any_evaluation():
    with pytest.raises(ValueError, match="bounds"):
        designs.active_learning(None, [(1, 0)], 10)
