"""Noise that is given or found, and error bars that hold."""

import numpy as np
import pytest

from surrogates import InterveningKriging, Kriging


def smooth(X):
    return 500 * np.exp(X[:, 0]) + 300 * X[:, 1] ** 2


def noisy_rows(rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 2))
    return X, smooth(X) + noise * rng.normal(size=rows)


def test_a_given_noise_gives_the_textbook_posterior_at_the_likeliest_variance():
    X, y = noisy_rows(25, 20)
    model = Kriging("gaussian", noise_std=20, calibrate=False).fit(X, y)
    assert model.noise_std_ == 20
    Z = X / np.ptp(X, axis=0) * np.sqrt(model.theta_)
    correlation = np.exp(-((Z[:, None] - Z) ** 2).sum(axis=2))

    def posterior_and_cost(variance):
        covariance = variance * correlation + 20**2 * np.eye(len(y))
        inverse = np.linalg.inv(covariance)
        level = (inverse @ y).sum() / inverse.sum()
        cost = np.linalg.slogdet(covariance)[1] + np.log(inverse.sum()) + (y - level) @ inverse @ (y - level)
        return level + variance * correlation @ inverse @ (y - level), cost

    variance = 20**2 / model.nugget_
    mean, cost = posterior_and_cost(variance)
    assert model.predict(X) == pytest.approx(mean)
    assert cost < min(posterior_and_cost(variance * factor)[1] for factor in (0.3, 3))


@pytest.mark.parametrize(
    "model", [Kriging(), InterveningKriging(sweeps=0), InterveningKriging(sweeps=0, response="log")]
)
def test_noise_is_found_or_taken_and_is_smoothed_away(model):
    X, y = noisy_rows(60, 20)
    assert model.fit(X, y).noise_std_ == pytest.approx(20, rel=0.3)
    assert model.set_params(noise_std=20).fit(X, y).noise_std_ == 20
    assert np.std(model.predict(X) - smooth(X)) < 10
    assert model.set_params(noise_std=0).fit(X[:15], y[:15]).predict(X[:15]) == pytest.approx(y[:15], rel=1e-5)


@pytest.mark.parametrize("model", [Kriging(), InterveningKriging(sweeps=0)])
def test_intervals_cover_about_what_they_claim(model):
    fresh, _ = noisy_rows(200, 0, seed=99)
    covered = []
    for seed in range(8):
        mean, std = model.fit(*noisy_rows(20, 15, seed)).predict(fresh, return_std=True)
        covered.append(abs(mean - smooth(fresh)) < 1.96 * std)
    assert np.mean(covered) > 0.9
    assert np.mean(std) < 30


@pytest.mark.parametrize("settings", [{"noise_std": -1}, {"noise_std": "auto"}, {"noise_std": 1, "nugget": 0.1}])
def test_a_bad_noise_is_refused(settings):
    with pytest.raises(ValueError, match="noise_std"):
        Kriging(**settings).fit(*noisy_rows(8, 1))
