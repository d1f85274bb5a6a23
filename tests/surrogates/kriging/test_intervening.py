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
    model = InterveningKriging(random_state=0).fit(X, noisy)
    mean, std = model.predict(NEW, return_std=True)
    assert 0.4 < np.sqrt(np.mean(((mean - deflection(NEW)) / std) ** 2)) < 2.5
    assert model.noise_std_ == pytest.approx(0.02 * np.sqrt(np.mean(deflection(X) ** 2)), rel=0.3)


@pytest.mark.parametrize("rows", [9, 12, 40])  # With few, plain kriging keeps a say.
def test_the_covariance_is_one_and_has_the_error_bars_on_its_diagonal(rows):
    y = np.exp(X[:rows, 0] / 2) + np.sin(X[:rows, 1]) * X[:rows, 2]
    model = InterveningKriging(sweeps=1, random_state=0).fit(X[:rows], y)
    mean, std = model.predict(NEW[:50], return_std=True)
    same_mean, covariance = model.predict(NEW[:50], return_cov=True)
    np.testing.assert_array_equal(same_mean, mean)
    np.testing.assert_allclose(covariance.diagonal(), std**2, rtol=1e-4)
    assert np.linalg.eigvalsh(covariance).min() > -1e-6 * covariance.max()


def test_with_nothing_to_evolve_the_covariance_is_that_of_plain_kriging():
    y = np.sin(X[:6]).sum(axis=1)  # Too few rows for a search.
    model = InterveningKriging(kernel="matern32", nugget=0.1).fit(X[:6], y)
    theta = np.exp(model._predictors[0].warping.hyperparameters.log_theta) * np.ptp(X[:6], axis=0) ** 2
    plain = Kriging("matern32", nugget=0.1, theta=theta / (12 * X[:6].var(axis=0)), tune=False).fit(X[:6], y)
    np.testing.assert_allclose(
        *(m.predict(NEW[:9], return_cov=True)[1] / m.widening_**2 for m in (model, plain)), atol=1e-9
    )
    assert model.noise_std_ == pytest.approx(plain.noise_std_)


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
