"""What every regressor in `surrogates` promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import RegressorMixin, clone
from sklearn.utils.estimator_checks import check_estimator

import surrogates
from surrogates import Kriging, Polynomial
from surrogates.capabilities import PredictsStd, Refittable

# Each regressor is found by itself. These settings only cut the effort of its search.
EFFORT = {
    "Bagging": {"members": 3},
    "BestOf": {"candidates": {"linear": Polynomial(1), "radial": surrogates.RadialBasis()}, "folds": 3},
    "Boosting": {"members": 3},
    "InterveningKriging": {
        "operators": ["+", "-", "*", "/"],
        "response": "none",
        "kernel": "matern32",
        "nugget": 1e-6,
        "population_size": 12,
        "generations": 2,
        "sweeps": 1,
    },
    "InterveningVariables": {
        "population_size": 20,
        "generations": 2,
        "sweeps": 1,
        "starts": 1,
        "max_terms": 3,
        "response": "none",
    },
    "Kriging": {"kernel": "gaussian", "nugget": 1e-4},
    "MultilayerPerceptron": {"layers": (6,), "decay": 0.01, "steps": 30},
    "SpectrumSurrogate": {"windows": 0},
    "SymbolicRegression": {"population_size": 1500},
    "PowerVariables": {"exponents": 1},
    "Subset": {"estimator": Kriging("gaussian", nugget=1e-3, theta=0.5, tune=False), "size": 100},
    "SupportVectors": {"C": 10.0, "gamma": 0.15},
}
PUBLIC = {name: getattr(surrogates, name) for name in surrogates.__all__}
REGRESSORS = {name: c for name, c in PUBLIC.items() if isinstance(c, type) and issubclass(c, RegressorMixin)}

X = np.random.default_rng(0).uniform(1, 2, (140, 2))
Y = 3 * X[:, 0] + X[:, 1] ** 2
RIDGE = 0.2 * np.sin(5 * (X[:, 0] - X[:, 1]))
TRAIN, TEST = slice(40), slice(40, None)


@pytest.fixture(params=REGRESSORS)
def model(request):
    model = REGRESSORS[request.param](**EFFORT.get(request.param, {}))
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.fixture
def y(model):
    """InterveningKriging keeps an evolved variable only where one pays, so its response has a ridge."""
    return Y + RIDGE if isinstance(model, surrogates.InterveningKriging) else Y


def test_the_effort_given_to_intervening_kriging_is_enough_to_evolve():
    model = surrogates.InterveningKriging(**EFFORT["InterveningKriging"], random_state=0).fit(
        X[TRAIN], (Y + RIDGE)[TRAIN]
    )
    assert max(len(variable.free_symbols) for variable in model.variables_) == 2


def test_scikit_learn_accepts_it(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(("x_unit", "y_unit"), [([1, 1], 1), ([1e-6, 1e9], -1e-9)])
def test_it_learns_a_smooth_function_in_any_units(model, y, x_unit, y_unit):
    model.fit(X[TRAIN] * x_unit, y[TRAIN] * y_unit)
    assert model.score(X[TEST] * x_unit, y[TEST] * y_unit) > 0.97


def test_a_refit_and_a_pickle_predict_the_same_and_leave_global_state_alone(model, y):
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    predicted = model.fit(X[TRAIN], y[TRAIN]).predict(X)
    np.testing.assert_array_equal(clone(model).fit(X[TRAIN], y[TRAIN]).predict(X), predicted)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), predicted)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


def test_numpys_error_settings_change_nothing(model):
    rough = np.sin(9 * X[TRAIN, 0]) * 1e-3 ** X[TRAIN, 1]
    points = np.vstack([X, [[90, 70]]])
    expected = clone(model).fit(X[TRAIN], rough).predict(points)
    with np.errstate(all="raise"):
        np.testing.assert_array_equal(model.fit(X[TRAIN], rough).predict(points), expected)
        assert set(np.geterr().values()) == {"raise"}


def test_it_does_what_it_declares(model, y):
    predicted = model.fit(X[TRAIN], y[TRAIN]).predict(X)
    if isinstance(model, PredictsStd):
        assert PredictsStd in type(model).__mro__
        mean, std = model.predict(X, return_std=True)
        np.testing.assert_allclose(mean, predicted)
        assert std.shape == mean.shape
        assert (std >= 0).all()
    else:
        with pytest.raises(TypeError, match="return_std"):
            model.predict(X, return_std=True)
    if isinstance(model, Refittable):
        assert model.refit(X[TEST], -y[TEST]).score(X[TRAIN], -y[TRAIN]) > 0.97


def test_a_constant_input_has_no_effect(model, y):
    model.fit(np.c_[X[TRAIN], np.full(40, 0.1)], y[TRAIN])
    np.testing.assert_allclose(*(model.predict(np.c_[X, np.full(len(X), value)]) for value in (0.1, 7.0)))


def test_a_constant_response_is_predicted(model):
    np.testing.assert_allclose(model.fit(X[TRAIN], np.full(40, 2.5)).predict(X), 2.5)


def test_a_row_of_no_weight_has_no_effect(model, y):
    spoilt, weights = np.r_[1e6, y[1:40]], np.r_[0, np.ones(39)]
    assert model.fit(X[TRAIN], spoilt, sample_weight=weights).score(X[TEST], y[TEST]) > 0.97


def test_a_value_that_is_not_finite_is_named(model, y):
    table = pd.DataFrame(X.copy(), columns=["span", "load"])
    table.loc[3, "load"] = np.inf
    with pytest.raises(ValueError, match="row 3, column 'load'"):
        model.fit(table, y)
    with pytest.raises(ValueError, match="NaN in row 2"):
        model.fit(X[:4], [0, 1, np.nan, 3])


@pytest.mark.parametrize(("weight", "cause"), [(-1, "negative in row 2"), (np.nan, "NaN in row 2")])
def test_a_bad_weight_is_named(model, y, weight, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X[:4], y[:4], sample_weight=[1, 1, weight, 1])


def test_reordered_columns_are_refused(model, y):
    table = pd.DataFrame(X[TRAIN], columns=["wing span", "load_%"])
    model.fit(table, y[TRAIN])
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["load_%", "wing span"]])
