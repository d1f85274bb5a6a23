import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from designs import latin_hypercube
from surrogates import InterveningKriging, Kriging
from surrogates.kriging.response import ResponseTransform

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(1, 5, (40, 3)), RNG.uniform(1.2, 4.8, (500, 3))


def deflection(X):
    length, depth, load = X.T
    return load * length**3 / depth**3 * (1 + 0.1 * (depth / length) ** 2)


def error(model, function):
    return np.mean((model.fit(X, function(X)).predict(NEW) - function(NEW)) ** 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_power_law_is_found_and_beats_plain_kriging(sign):
    model = InterveningKriging(random_state=0)
    assert error(model, lambda X: sign * deflection(X)) < 1e-3 * error(Kriging(), deflection)
    assert model.response_.startswith("log")


def test_evolution_finds_a_ridge_that_no_power_of_one_input_gives():
    def ridge(X):
        return np.tanh(2 * (X[:, 0] - X[:, 1])) + 0.1 * X[:, 2]

    model = InterveningKriging(random_state=0)
    assert error(model, ridge) < 0.1 * error(InterveningKriging(sweeps=0), ridge)
    assert max(len(variable.free_symbols) for variable in model.variables_) > 1


def test_a_variable_on_slight_evidence_does_not_run_wild():
    def lim(X):
        return (30 + 5 * X[:, 0] * np.sin(5 * X[:, 0])) * (4 + np.exp(-5 * X[:, 1]))

    # With 14 rows, 1/x often looks likelier than x, and errs ten times as much as plain kriging.
    new = np.random.default_rng(1).random((500, 2))
    for seed in range(5):
        plan = latin_hypercube(14, 2, seed)
        model = InterveningKriging(random_state=0).fit(plan, lim(plan))
        assert model.score(new, lim(new)) > 0.95
        np.testing.assert_allclose(model.predict(plan), lim(plan), rtol=1e-5)


def test_noise_gets_no_transforms():
    noise = np.random.default_rng(1).normal(size=40)
    model = InterveningKriging(random_state=0).fit(pd.DataFrame(X, columns=["N", "E", "lambda"]), noise)
    assert (model.response_, model.variables_) == ("y", [sympy.Symbol(n) for n in ("N", "E", "lambda")])


def test_error_bars_are_in_the_units_of_the_response():
    noisy = deflection(X) * np.exp(0.02 * np.random.default_rng(1).normal(size=40))
    mean, std = InterveningKriging(random_state=0).fit(X, noisy).predict(NEW, return_std=True)
    assert 0.4 < np.sqrt(np.mean(((mean - deflection(NEW)) / std) ** 2)) < 2.5


def test_predictions_stay_finite_and_grow_unsure_far_outside():
    model = InterveningKriging(random_state=0).fit(X, deflection(X))
    mean, std = model.predict([[3, 3, 3], [3, 0, 3], [-1e3, -5, 1e6]], return_std=True)
    assert np.isfinite([mean, std]).all()
    assert std[1:].min() > 100 * std[0]


def test_many_rows_are_searched_on_a_part_and_all_fitted():
    many = np.random.default_rng(1).uniform(1, 5, (260, 3))
    model = InterveningKriging(kernel="gaussian", sweeps=0, response="log").fit(many, deflection(many))
    np.testing.assert_allclose(model.predict(NEW), deflection(NEW), rtol=1e-4)


@given(st.floats(-3, 3), st.sampled_from([0.0, -3.0, -9.0]))
def test_the_response_transform_is_undone_exactly_and_never_overflows(power, shift):
    y = X[:, 0] + shift
    response = ResponseTransform.of(y)
    np.testing.assert_allclose(response.restore(response.transformed(power), power)[0], y, atol=1e-9)
    far = response.restore(np.linspace(-1e3, 1e3, 101), power)[0]
    assert (np.diff(far) * response.unit > 0).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"response": "log"}, "one side of zero"), ({"response": "ln"}, "'ln'"), ({"operators": ["tan"]}, "tan")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        InterveningKriging(**settings).fit(X, X[:, 0] - 3)
