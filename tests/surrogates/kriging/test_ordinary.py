import numpy as np
import pytest

from surrogates import Kriging

RNG = np.random.default_rng(0)
X, NEW, NOISE = RNG.random((80, 2)), RNG.random((300, 2)), RNG.normal(size=80)


def wave(X):
    return np.sin(6 * X[:, 0]) + X[:, 1]


def test_clean_data_are_interpolated_and_an_idle_input_drops_out():
    model = Kriging().fit(X[:20], np.sin(6 * X[:20, 0]))
    np.testing.assert_allclose(model.predict(X[:20]), np.sin(6 * X[:20, 0]), atol=1e-5)
    np.testing.assert_allclose(model.predict(NEW), np.sin(6 * NEW[:, 0]), atol=1e-3)
    assert model.theta_[1] < 1e-4 * model.theta_[0]


def test_noise_is_measured_and_the_error_bars_hold():
    model = Kriging().fit(X, wave(X) + 0.1 * NOISE)
    mean, std = model.predict(NEW, return_std=True)
    assert model.noise_std_ == pytest.approx(0.1, rel=0.25)
    assert 0.5 < np.sqrt(np.mean(((mean - wave(NEW)) / std) ** 2)) < 1.5


def test_repeats_that_disagree_are_averaged_by_weight():
    model = Kriging().fit(np.tile(X[:30], (2, 1)), np.r_[wave(X[:30]), wave(X[:30]) + 0.1], [3] * 30 + [1] * 30)
    assert np.mean(model.predict(X[:30]) - wave(X[:30])) == pytest.approx(0.025, abs=1e-3)


def test_a_trend_carries_on_far_from_the_data():
    model = Kriging(trend="quadratic").fit(X[:15], X[:15, 0] * X[:15, 1])
    assert model.predict([[30, -20]]) == pytest.approx(-600)


def test_chosen_settings_can_be_reused_without_a_search():
    model = Kriging().fit(X, wave(X) + 0.1 * NOISE)
    again = Kriging(model.kernel_, nugget=model.nugget_, theta=model.theta_, tune=False)
    np.testing.assert_allclose(again.fit(X, wave(X) + 0.1 * NOISE).predict(NEW), model.predict(NEW), atol=1e-8)


def test_a_refit_holds_the_length_scales_until_it_is_told_to_tune():
    model = Kriging().refit(X[:30], wave(X[:30]))
    first = model.theta_
    mirrored = wave(X[:, ::-1])
    np.testing.assert_allclose(model.refit(X, mirrored).theta_, first)
    assert first[0] > first[1]
    assert model.refit(X, mirrored, tune=True).theta_.argmax() == 1
    assert model.get_params() == Kriging().get_params()


def test_a_refit_never_tunes_a_theta_that_the_user_fixed():
    model = Kriging(theta=3, tune=False).fit(X, wave(X))
    np.testing.assert_allclose(model.refit(X, wave(X), tune=True).theta_, 3)


def test_more_rows_than_are_used_for_tuning_all_count():
    many = np.random.default_rng(1).random((700, 2))
    model = Kriging("matern32", nugget=0).fit(many, abs(wave(many)))
    np.testing.assert_allclose(model.predict(many), abs(wave(many)), atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "rows", "cause"),
    [
        ({"kernel": "gauss"}, 5, "kernel"),
        ({"nugget": -1}, 5, "nugget"),
        ({"theta": [1, 2, 3]}, 5, "theta"),
        ({"tune": False}, 5, "needs theta"),
        ({"trend": "quadratic"}, 5, "more rows"),
        ({}, 10_001, "Subset"),
    ],
)
def test_bad_settings_are_named(settings, rows, cause):
    points = np.random.default_rng(0).random((rows, 2))
    with pytest.raises(ValueError, match=cause):
        Kriging(**settings).fit(points, wave(points))
