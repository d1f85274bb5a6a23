import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy

from surrogates import Formula, InterveningVariables
from surrogates.evolution.criterion import Criterion
from surrogates.evolution.shrinkage import ShrunkPolynomial
from surrogates.sample import Sample


def brief(**settings):
    return InterveningVariables(**{"sweeps": 3, "starts": 1, "random_state": 0, **settings})


def uniform(rows, inputs, low=1.0, high=3.0, seed=0):
    return np.random.default_rng(seed).uniform(low, high, (rows, inputs))


def printed(model, X):
    """The printed formula, in plain NumPy."""
    return eval(str(model.expression_), vars(np) | {f"x{j}": column for j, column in enumerate(X.T)})


@pytest.mark.parametrize(
    "law",
    [
        lambda a, b: 3 / a - 2 * b**2,
        lambda a, b: np.exp(-1.7 * a) + np.sin(4.3 * b),
        lambda a, b: 5 * a**1.37 / b**2.2,
        lambda a, b: a * b - 4,
        lambda a, b: 1 / (a + 2 * b),
    ],
)
def test_simple_laws_are_recovered(law):
    X, fresh = uniform(30, 2), uniform(200, 2, seed=1)
    model = InterveningVariables(random_state=0).fit(X, law(*X.T))
    np.testing.assert_allclose(model.predict(fresh), law(*fresh.T), atol=1e-5 * np.ptp(law(*X.T)))
    np.testing.assert_allclose(printed(model, fresh), model.predict(fresh), atol=1e-9)


def test_the_response_is_transformed_when_that_helps():
    X = uniform(60, 5)
    assert brief().fit(X, np.exp(X @ [1, -2, 0.5, 1, 1])).formula_.power == 0
    assert brief().fit(X, X @ [1, 2, 0.5, 1, 1]).formula_.power == 1


def test_sixteen_points_of_noise_do_not_overfit():
    errors = []
    for seed in range(9):
        y = np.random.default_rng(seed).normal(size=16)
        model = InterveningVariables(random_state=seed).fit(uniform(16, 2, seed=seed + 50), y)
        errors.append(np.mean(model.predict(uniform(500, 2, seed=99)) ** 2))
    assert np.median(errors) < 0.25  # The mean alone would give 1/16, and an interpolant about 1.


def test_only_the_chosen_operators_appear():
    X = uniform(30, 1, 0, 6)
    model = brief(operators=("+", "*")).fit(X, np.sin(X[:, 0]))
    assert model.expression_.is_polynomial()
    assert model.score(X, np.sin(X[:, 0])) > 0.999


@pytest.mark.parametrize("law", [np.exp, np.sqrt, np.reciprocal])
def test_the_response_brings_in_no_other_operator(law):
    X = uniform(30, 2)
    assert brief(operators=("+", "*")).fit(X, law(X.sum(axis=1))).expression_.is_polynomial()


def test_inputs_far_from_zero_keep_the_printed_formula_accurate():
    X = 1e6 + uniform(30, 1)
    y = np.exp(0.7 * (X[:, 0] - 1e6))
    model = brief().fit(X, y)
    np.testing.assert_allclose([model.predict(X), printed(model, X)], [y, y], rtol=1e-7)


def test_the_paper_gives_each_input_one_variable_with_a_factor_of_itself():
    X = uniform(16, 2)
    y = X[:, 0] ** 2 + X[:, 1] * np.sin(X[:, 1])
    model = InterveningVariables.paper(random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9999
    assert len(model.formula_.terms) == 2
    assert model.candidates_ == 2 * 2500 * 10
    for j, term in enumerate(model.formula_.terms):
        assert term.inputs == (j,)
        assert term(np.zeros((1, 2))) == 0 or not term.is_finite(np.zeros((2, 2)))


@pytest.mark.parametrize("settings", [{"fitness": "kfold"}, {"fitness": "training"}, {"repair": True}])
def test_other_settings_learn(settings):
    X = uniform(30, 2)
    y = np.log(X[:, 0]) - X[:, 1] ** 2
    assert brief(**settings).fit(X, y).score(X, y) > 0.9999


def test_ridge_shrinks_a_slope_by_the_known_factor():
    X = uniform(30, 1)
    model = brief(operators=(), response="none", ridge=0.25, max_terms=1).fit(X, 2 * X[:, 0])
    np.testing.assert_allclose(model.gradient(X), 2 / 1.25)


def test_the_quick_setting_is_additive_and_goes_on_from_its_terms():
    X = uniform(1200, 14)  # Enough of both for candidates to be screened.
    y = np.sin(3 * X).sum(axis=1) + X[:, 0] * X[:, 1]
    model = InterveningVariables.quick(bounds=[(1, 3)] * 14, random_state=0)
    first = model.fit(X[:100], y[:100]).score(X, y)
    later = [model.fit(X, y).score(X, y) for _ in range(3)]
    assert first < later[0] < later[-1] > 0.98
    variables = model.transform(X)
    np.testing.assert_allclose(variables.sum(axis=1) + model.formula_.intercept, model.predict(X))
    np.testing.assert_array_equal(model.transform(np.c_[X[:, :1], X[::-1, 1:]])[:, 0], variables[:, 0])


def test_one_heavy_row_does_not_silence_the_others():
    X = uniform(30, 2)
    y = X[:, 0] ** 2 - 5 / X[:, 1]
    assert brief().fit(X, y, sample_weight=np.r_[1e6, np.ones(29)]).score(X, y) > 0.9999


def test_too_many_inputs_are_refused():
    with pytest.raises(ValueError, match="limit is 500"):
        brief().fit(uniform(3, 501), [1, 2, 3])


def test_weights_can_be_refitted_alone():
    X = uniform(30, 2)
    y = X[:, 0] ** 2 + 1 / X[:, 1]
    model = brief(response="none").fit(X, y)
    terms = model.formula_.terms
    np.testing.assert_allclose(model.refit_weights(X[:15], 7 - 2 * y[:15]).predict(X), 7 - 2 * y, atol=1e-5)
    assert model.formula_.terms == terms


@pytest.mark.parametrize("response", ["none", "reciprocal", 2])
def test_a_model_is_finite_within_wider_bounds_even_after_a_warm_start(response):
    X = uniform(20, 1)
    model = brief(response=response, warm_start=True).fit(X, 1 / X[:, 0])
    model.set_params(bounds=[(-5, 5)]).fit(X, 1 / X[:, 0])
    assert np.isfinite(printed(model, np.arange(-5000, 5001)[:, None] / 1000)).all()


def test_beyond_its_bounds_an_undefined_formula_warns_and_gives_the_nearest_value():
    X = uniform(20, 1)
    model = brief(operators=["log"], bounds=[(1, 3)]).fit(X, np.log(X[:, 0]) - 1)
    with pytest.warns(RuntimeWarning, match="undefined at row 1"):
        np.testing.assert_allclose(model.predict([[2], [-1]]), [np.log(2) - 1, -1])


def test_the_front_trades_size_for_accuracy():
    X = uniform(40, 2)
    y = np.sin(2 * X[:, 0]) * X[:, 1] + X[:, 1] ** 2
    sizes, errors, formulas = zip(*brief(response="none").fit(X, y).front_, strict=True)
    assert len(sizes) > 3
    assert list(sizes) == sorted({formula.size for formula in formulas})
    assert np.all(np.diff(errors) < 0)
    assert errors[0] == pytest.approx(y.var() * (40 / 39) ** 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"operators": ("+", "tan")}, "Unknown operator 'tan'"),
        ({"bounds": [(0, 1)]}, "each of 2 inputs"),
        ({"bounds": [(0, 1), (2, np.nan)]}, "column 1"),
        ({"response": "log"}, "needs a positive y"),
        ({"fitness": "aic"}, "fitness"),
        ({"operators": ("+", "sqr")}, "Did you mean 'sqrt'"),
        ({"operators": "+-"}, "list of names"),
        ({"response": 5}, "response must be a number from -4 to 4"),
        ({"ridge": np.nan}, "ridge"),
        ({"sweeps": 1.5}, "sweeps must be a whole number"),
        ({"interactions": "no"}, "True or False"),
        ({"population_size": 10**9}, "population_size"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        InterveningVariables(**settings).fit(uniform(5, 2), np.arange(5))


class TestInputsThatBrokeOtherTools:
    @pytest.mark.parametrize("make", [InterveningVariables, InterveningVariables.paper])
    def test_a_parabola_through_zero_is_finite_everywhere(self, make):
        X, grid = np.linspace(-1, 1, 11)[:, None], np.linspace(-1, 1, 10001)[:, None]
        for seed in range(20):
            model = make(population_size=200, random_state=seed).fit(X, X[:, 0] ** 2)
            assert np.abs(model.predict(grid) - grid[:, 0] ** 2).max() < 0.5

    @pytest.mark.parametrize("seed", range(5))
    def test_a_step_gets_no_pole_between_the_points(self, seed):
        X = np.linspace(0, 1, 10)[:, None]
        model = InterveningVariables(random_state=seed).fit(X, X[:, 0] > 0.5)
        assert np.abs(model.predict(np.linspace(0, 1, 10001)[:, None]) - 0.5).max() < 1

    @pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
    def test_a_value_that_is_not_finite_is_named(self, bad, word):
        with pytest.raises(ValueError, match=f"X holds {word} in row 1, column 0"):
            brief().fit([[0, 1], [bad, 2]], [1, 2])
        with pytest.raises(ValueError, match=f"y holds {word} in row 1"):
            brief().fit([[0, 1], [1, 2]], [1, bad])

    def test_the_printed_formula_of_a_cusp_is_the_model(self):
        X, grid = np.linspace(-2, 2, 41)[:, None], np.linspace(-2, 2, 1001)[:, None]
        model = InterveningVariables(random_state=0).fit(X, np.sqrt(np.abs(X[:, 0])))
        np.testing.assert_allclose(printed(model, grid), model.predict(grid), atol=1e-9)
        assert model.score(grid, np.sqrt(np.abs(grid[:, 0]))) > 0.99

    def test_reported_errors_are_those_of_predict(self):
        X = uniform(25, 1)
        y = 4000 + 100 * X[:, 0] + np.random.default_rng(1).normal(size=25)
        model = brief().fit(X, y)
        assert model.training_mse_ == pytest.approx(np.mean((model.predict(X) - y) ** 2))
        reported = model.held_out_mse_
        held_out = [model.refit_weights(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] for i in range(25)]
        assert reported == pytest.approx(np.mean((held_out - y) ** 2))

    @pytest.mark.parametrize("names", [["N", "E", "I", "lambda", "sin"], ["wing span", "load_%", "a b", "a_b", "x0"]])
    def test_any_column_names_fit_and_export(self, names):
        X = uniform(40, 5)
        y = X[:, :4] @ [1, 2, 3, 4] + np.sin(X[:, 4])
        table = pd.DataFrame(X, columns=names)
        model = brief(interactions=False, response="none").fit(table, y)
        formula, expected = model.formula_, model.predict(table)
        np.testing.assert_array_equal(brief(interactions=False, response="none").fit(X, y).predict(X), expected)
        assert model.expression_.free_symbols == {sympy.Symbol(name) for name in names}
        np.testing.assert_allclose(formula.numpy_function()(*X.T), expected)
        exec(formula.numpy_source(), module := {})
        np.testing.assert_allclose(module["predict"](X), expected)
        assert rf"\mathrm{{{names[2]}}}".replace(" ", r"\ ") in formula.latex()
        np.testing.assert_array_equal(formula.predict(table[names[::-1]]), expected)
        with pytest.raises(ValueError, match="same order"):
            model.predict(table[names[::-1]])

    def test_a_constant_column_gets_no_term(self):
        X = np.c_[np.full(20, 0.3), uniform(20, 1)]
        for model in (brief(), InterveningVariables.paper(population_size=100, random_state=0)):
            assert model.fit(X, np.cos(X[:, 1])).expression_.free_symbols == {sympy.Symbol("x1")}

    def test_a_new_process_loads_the_same_model_and_finds_the_same_formula(self, tmp_path):
        X = uniform(30, 3)
        y = np.abs(X[:, 0] - X[:, 1]) + X[:, 2] ** 3
        model = brief().fit(X, y)
        model.formula_.save(tmp_path / "model.json")
        (tmp_path / "model.pickle").write_bytes(pickle.dumps((model, X, y)))
        script = (
            "import pickle, sys, surrogates\n"
            "model, X, y = pickle.load(open('model.pickle', 'rb'))\n"
            "saved = model.predict(X), surrogates.Formula.load('model.json').predict(X)\n"
            "sys.stdout.buffer.write(pickle.dumps((saved, str(model.fit(X, y).formula_))))"
        )
        others = {"PYTHONHASHSEED": "123", "OPENBLAS_NUM_THREADS": "2", "NUMBA_NUM_THREADS": "2"}
        output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | others)
        saved, text = pickle.loads(output)
        np.testing.assert_array_equal(saved, [model.predict(X)] * 2)
        assert text == str(model.formula_) == str(Formula.load(tmp_path / "model.json"))


class TestFallback:
    def test_it_predicts_better_where_rows_are_too_few_for_any_short_formula(self):
        ratios, fresh = [], uniform(500, 2, seed=99)
        for seed in range(7):
            waves, X = np.random.default_rng(seed).normal(0, 1.2, (3, 30)), uniform(16, 2, seed=seed)
            y, truth = (np.cos(points @ waves[:2] + 9 * waves[2]).sum(axis=1) for points in (X, fresh))
            errors = [1 - brief(fallback=on).fit(X, y).score(fresh, truth) for on in (True, False)]
            ratios.append(errors[0] / errors[1])
        assert np.median(ratios) < 0.8

    def test_a_noisy_line_stays_a_line(self):
        X = uniform(25, 1)
        noise = np.random.default_rng(0).normal(size=(9, 25))
        assert np.median([brief().fit(X, 5 * X[:, 0] - 9 + row).formula_.size for row in noise]) == 1

    def test_with_exact_data_its_coefficients_are_the_true_ones(self):
        X = uniform(200, 2)
        y = X[:, 0] ** 3 * X[:, 1] - 2 * X[:, 1] ** 2
        polynomial = ShrunkPolynomial.fit(Criterion(Sample.of(X, y, X[:, 0])), most=14, interactions=True)
        np.testing.assert_allclose(polynomial.formula(("a", "b")).predict(X), y, atol=1e-3 * y.std())
        assert polynomial.held_out_mse() < 1e-6 * y.var()
