import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from surrogates.kriging.grouped import GroupedCovariance, GroupedPrior
from surrogates.kriging.grouped_regressor import GroupedKriging
from surrogates.kriging.grouped_tuning import PriorTuner
from surrogates.kriging.incremental import IncrementalProcess

FAMILIES = [[[0], [1], [2]], [[0, 1], [1, 2]], [[0, 1, 2]]]
VARIANCES, LENGTHS = np.array([1.0, 0.7, 0.3]), np.array([0.4, 0.6, 1.5])
PRIOR = GroupedPrior(GroupedCovariance(FAMILIES, VARIANCES, LENGTHS), nugget=1e-6, knee=3.0, tuned=False)
SEEDS = st.integers(0, 1000)


def wave(X):
    return np.sin(9 * X[..., 0]) + X[..., 1] * X[..., 2]


def plain_covariance(A, B):
    squares = (A[:, None] - B) ** 2
    return sum(
        variance / len(family) / (1 + squares[..., term].sum(axis=-1) / length**2)
        for family, variance, length in zip(FAMILIES, VARIANCES, LENGTHS, strict=True)
        for term in family
    )


class Ripple:
    def __init__(self, rate):
        self.rate = rate

    def values(self, X):
        return np.sin(self.rate * X.sum(axis=1))

    def value_and_gradient(self, x):
        return np.sin(self.rate * x.sum()), np.full(3, self.rate * np.cos(self.rate * x.sum()))


def grown(X, y, trend=None):
    process = IncrementalProcess(X[:10], y[:10], PRIOR, len(X), trend)
    for x, value in zip(X[10:], y[10:], strict=True):
        process.add(x, value)
    return process


@given(SEEDS)
def test_a_grown_process_is_textbook_kriging(seed):
    X, new = np.split(np.random.default_rng(seed).random((30, 3)), [25])
    process = grown(X, wave(X))

    z = np.log1p((wave(X) - wave(X).min()) / PRIOR.knee)
    inverse = np.linalg.inv(plain_covariance(X, X) + PRIOR.nugget * np.eye(25))
    mean, cross = (inverse @ z).sum() / inverse.sum(), plain_covariance(new, X)
    variance = (z - mean) @ inverse @ (z - mean) / 25 * (2 - (cross @ inverse * cross).sum(axis=1))
    expected = mean + cross @ inverse @ (z - mean) - 2 * np.sqrt(variance)
    np.testing.assert_allclose(process.bounds(new, -2), expected, atol=1e-7)


@given(SEEDS)
def test_the_bound_has_the_right_gradient(seed):
    X = np.random.default_rng(seed).random((40, 3))
    process = grown(X[1:], Ripple(20).values(X[1:]) + X[1:, 0], Ripple(20))
    value, gradient = process.bound(X[0], -2)
    assert value == pytest.approx(process.bounds(X[:1], -2)[0])
    differences = approx_fprime(X[0], lambda x: process.bound(x, -2)[0], 1e-7)
    np.testing.assert_allclose(gradient, differences, atol=1e-3)


def test_reliance_follows_the_trends_worth_on_later_points():
    X = np.random.default_rng(0).random((60, 3))
    y = Ripple(40).values(X)
    assert grown(X, y, Ripple(40)).reliance == pytest.approx(1)
    assert grown(X, y, Ripple(23)).reliance == 0
    assert IncrementalProcess(X, y, PRIOR, 0, Ripple(40)).reliance == 0  # It has yet to predict a point.


def test_an_expected_point_removes_doubt_for_a_while_and_keeps_the_mean():
    X = np.random.default_rng(0).random((13, 3))
    process, new = grown(X[1:], wave(X[1:])), X[:1]
    mean, upper = process.bounds(new, 0), process.bounds(new, 1)
    with process.supposing():
        process.expect(new[0])
        assert process.bounds(new, 0) == pytest.approx(mean)
        assert process.bounds(new, 1) - mean < 0.02 * (upper - mean)
    assert process.bounds(new, 1) == upper


def test_the_likelihood_has_the_right_gradient():
    rng = np.random.default_rng(0)
    tuner = PriorTuner(3, FAMILIES[1])
    X = rng.random((20, 3))
    parameters = rng.normal(-1, 0.5, 13)
    heights = wave(X) - wave(X).min()
    differences = approx_fprime(parameters, lambda p: tuner.misfit(p, X, heights)[0], 1e-7)
    np.testing.assert_allclose(tuner.misfit(parameters, X, heights)[1], differences, atol=1e-4)


def test_tuning_is_kept_only_where_it_pays():
    rng = np.random.default_rng(0)
    X = rng.random((80, 10))
    smooth = ((X - 0.4) ** 2).sum(axis=1)
    assert PriorTuner(10, None).choose(X, smooth, prefer_broad=True).tuned
    assert not PriorTuner(10, None).choose(X, smooth + 0.3 * rng.normal(size=80), prefer_broad=True).tuned


def test_the_regressor_gains_from_groups_and_its_error_bars_cover_its_errors():
    X = np.random.default_rng(0).uniform(10, 12, (400, 8))
    y = np.sin(2 * (X[:, ::2] - 11) * (X[:, 1::2] - 11)).sum(axis=1)
    pairs = [[0, 1], [2, 3], [4, 5], [6, 7]]
    predicted, std = GroupedKriging(pairs).fit(X[:150], y[:150]).predict(X[150:], return_std=True)
    plain = GroupedKriging().fit(X[:150], y[:150]).predict(X[150:])
    assert np.std(predicted - y[150:]) < np.std(plain - y[150:]) / 3
    assert np.mean(abs(predicted - y[150:]) < 2 * std) > 0.85
    assert np.mean(abs(predicted - y[150:]) < std / 10) < 0.5


@pytest.mark.parametrize("groups", [[[0, 3]], [[]], [0, 1]])
def test_a_group_that_names_no_input_is_refused(groups):
    with pytest.raises(ValueError, match="inputs from 0 to 2"):
        GroupedKriging(groups).fit(np.eye(3), [1, 2, 3])
