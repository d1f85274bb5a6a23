"""A point that was observed several times, in every kriging model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from surrogates import GroupedKriging, InterveningKriging, Kriging, SpectrumSurrogate
from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import Hyperparameters, condition, condition_to_predict

INTERPOLATORS = [Kriging(nugget=0), InterveningKriging(nugget=0, sweeps=1, random_state=0)]
OTHERS = [
    Kriging(),
    Kriging(nugget=1e-10),
    Kriging(theta=1, tune=False),
    InterveningKriging(),
    SpectrumSurrogate(),
    GroupedKriging(),
]


@pytest.mark.parametrize("model", INTERPOLATORS + OTHERS, ids=repr)
@pytest.mark.parametrize("weights", [None, [5, 1, 0.5, 2, 0, 1]])
def test_a_lone_point_predicts_its_mean(model, weights):
    y = [1, 2, 2, 3, 4, 6]
    predicted = clone(model).fit(np.full((6, 2), 0.3), y, weights).predict([[0.3, 0.3]])
    assert predicted == pytest.approx(np.average(y, weights=weights), abs=1e-9)


@pytest.mark.parametrize("model", [*INTERPOLATORS, Kriging("gaussian", "linear", nugget=0)], ids=repr)
@pytest.mark.parametrize(("points", "inputs"), [(8, 1), (40, 1), (20, 2)])
@pytest.mark.parametrize("rounding", [0, 1e-15])
def test_without_a_nugget_each_points_weighted_mean_is_met(model, points, inputs, rounding):
    rng = np.random.default_rng(0)
    X = rng.random((points, inputs))
    readings = 2 + np.sin(5 * X.sum(axis=1)) + 0.1 * rng.normal(size=(3, points))
    weights = rng.uniform(0.5, 3, readings.shape)
    repeated = np.vstack([X, X * (1 + rounding), X])
    predicted = clone(model).fit(repeated, readings.ravel(), weights.ravel()).predict(X)
    np.testing.assert_allclose(predicted, np.average(readings, axis=0, weights=weights), atol=1e-5)


def test_the_scatter_of_repeats_shows_the_noise():
    rng = np.random.default_rng(0)
    X = np.repeat(np.linspace(0, 1, 5), 20)[:, None]
    model = Kriging().fit(X, np.sin(6 * X[:, 0]) + 0.1 * rng.normal(size=100))
    assert model.noise_std_ == pytest.approx(0.1, rel=0.2)
    np.testing.assert_allclose(
        model.predict(X, return_std=True)[1] / model.widening_, model.noise_std_ / 20**0.5, rtol=0.05
    )


@given(st.integers(0, 1000))
def test_merging_changes_nothing_where_the_nugget_keeps_rounding_harmless(seed):
    rng = np.random.default_rng(seed)
    U = rng.random((6, 2))[rng.integers(6, size=15)]
    data = ProcessData(U, rng.normal(size=(15, 2)), rng.uniform(0.5, 2, 15))
    hyperparameters = Hyperparameters("matern52", rng.normal(size=2), nugget=0.1)
    merged = condition_to_predict(hyperparameters, data).process
    whole = condition(hyperparameters, data).process
    new = rng.random((5, 2))
    assert len(merged.Z) <= 6
    np.testing.assert_allclose(merged.mean(new), whole.mean(new), atol=1e-9)
    np.testing.assert_allclose(merged.std(new), whole.std(new), atol=1e-9)
