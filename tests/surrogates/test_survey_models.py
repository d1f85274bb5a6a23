import numpy as np
import pytest
import sympy
from scipy.interpolate import RBFInterpolator
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import surrogates
from surrogates import Polynomial, RadialBasis

RNG = np.random.default_rng(0)
X = np.vstack([[0, 0], [1, 1], RNG.random((78, 2))])
NEW, NOISE = RNG.random((300, 2)), RNG.normal(size=80)


def wave(X):
    return np.sin(5 * X[:, 0]) + X[:, 1]


def error(model, noise=0.0):
    return np.sqrt(np.mean((model.fit(X, wave(X) + noise * NOISE).predict(NEW) - wave(NEW)) ** 2))


@pytest.mark.parametrize("solver", ["least_squares", "gradient"])
def test_a_polynomial_is_the_weighted_least_squares_fit(solver):
    x, y, weights = 10 + X[:, :1], wave(X), 0.1 + X[:, 1]
    model = Polynomial(3, solver).fit(x, y, weights)
    expected = np.polynomial.Polynomial.fit(x[:, 0], y, 3, w=np.sqrt(weights))
    np.testing.assert_allclose(model.predict(10 + NEW[:, :1]), expected(10 + NEW[:, 0]), atol=1e-9)
    assert float(model.expression_.subs(sympy.Symbol("x0"), 10.3)) == pytest.approx(expected(10.3))


def test_a_quadratic_with_too_few_rows_still_finds_a_slope():
    points = np.random.default_rng(1).random((140, 12))
    assert Polynomial().fit(points[:40], points[:40, 0]).score(points[40:], points[40:, 0]) > 0.9


def test_the_interpolating_network_matches_scipy():
    expected = RBFInterpolator(X, wave(X), kernel="cubic")(NEW)
    np.testing.assert_allclose(RadialBasis().fit(X, wave(X)).predict(NEW), expected, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        RadialBasis(centres=20),
        RadialBasis(centres=20, normalised=True),
        RadialBasis(normalised=True),
        surrogates.MultilayerPerceptron(),
        surrogates.SupportVectors(),
    ],
    ids=repr,
)
def test_untuned_smoothers_err_by_less_than_the_noise(model):
    assert error(model, noise=0.2) < 0.15


def test_a_normalised_network_levels_off():
    near, far = RadialBasis(8, normalised=True).fit(X, wave(X)).predict([[1e4, 0.5], [1e6, 0.5]])
    assert near == pytest.approx(far)


def test_bagging_calms_an_interpolator_of_noise():
    bagging = surrogates.Bagging()
    assert error(bagging, noise=0.2) < 0.9 * error(RadialBasis(), noise=0.2)
    inside, outside = bagging.predict([[0.5, 0.5], [3, 3]], return_std=True)[1]
    assert outside > 3 * inside


def test_boosting_strengthens_a_weak_learner():
    weak = DecisionTreeRegressor(max_depth=3, random_state=0)
    assert error(surrogates.Boosting(weak)) < 0.8 * error(weak)


def test_the_comparison_reports_scikit_learns_errors_and_picks_the_least():
    points = np.unique(X, axis=0)
    y = points[:, 0] * points[:, 1]
    candidates = {"line": Polynomial(1), "neighbours": KNeighborsRegressor(), "quadratic": Polynomial(2)}
    model = surrogates.BestOf(candidates).fit(points, y)
    held_out = cross_val_predict(Polynomial(1), points, y, cv=KFold(5, shuffle=True, random_state=0))
    assert model.errors_["line"] == pytest.approx(np.sqrt(np.mean((held_out - y) ** 2)))
    assert model.name_ == "quadratic"
    assert model.predict([[2, 3]]) == pytest.approx(6)


def test_best_of_tries_the_evolved_models():
    points = np.random.default_rng(0).uniform(1, 4, (20, 2))
    model = surrogates.BestOf(folds=2).fit(points, points[:, 0] ** 3 / points[:, 1])
    assert set(list(model.errors_)[:2]) == {"intervening variables", "intervening kriging"}
    assert len(model.errors_) == 7


def test_a_chosen_subset_teaches_more_than_a_random_one():
    points = np.random.default_rng(1).random((2000, 2))
    y = np.exp(-60 * ((points - 0.3) ** 2).sum(axis=1))
    model = surrogates.Subset(RadialBasis(), size=60).fit(points, y)
    chosen, random = (np.std(m.predict(points) - y) for m in (model, RadialBasis().fit(points[:60], y[:60])))
    assert len(model.X_) == 60
    assert chosen < random / 3
