"""What can be done with a fitted formula."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure
from scipy import stats

from surrogates import Formula, InterveningVariables, plot_predictions, plot_tradeoffs, plot_variable
from surrogates.formulas.expression import Expression

FIXTURE = Path(__file__).parent / "data" / "formula-version-1.json"
a, b, c = map(Expression.input, range(3))
POINTS = np.random.default_rng(0).uniform(1, 2, (20, 3))


def formula(terms, weights, intercept=0.0, power=1.0, box=(1.0, 2.0)):
    bounds = np.array([box] * 3)
    return Formula(tuple(terms), np.array(weights, float), intercept, bounds, bounds, ("a", "b", "c"), power)


MIXED = formula([a.power(1.5), b.apply("exp", -2).join("/", c), c.apply("log").apply("cos", 3)], [2, 3, -1], 4.0)


@pytest.mark.parametrize("power", [1.0, 0.0, -1.0, 0.5, 2.0])
def test_values_and_derivatives_match_the_formula_written_by_hand(power):
    model, (p, q, r) = replace(MIXED, power=power), MIXED.symbols
    total = 4 + 2 * p**1.5 + 3 * sympy.exp(-2 * q) / r - sympy.cos(3 * sympy.log(r))
    truth = sympy.exp(total) if power == 0 else total ** (1 / power)
    expected = sympy.lambdify(model.symbols, [truth, *map(truth.diff, model.symbols)])(*POINTS.T)
    value, gradient = model.value_and_gradient(POINTS)
    np.testing.assert_allclose([value, *gradient.T], expected)
    symbolic = sympy.lambdify(model.symbols, [model.expression, *map(model.derivative, "abc")])
    np.testing.assert_allclose(symbolic(*POINTS.T), expected)


def test_scaling_is_gathered_into_raw_units():
    u = Expression.input(0, origin=10, scale=0.5)
    model = formula([u, u.power(4), Expression.input(1, scale=4).apply("log")], [2, 32, 1], 1 - np.log(4))
    assert model.text(6) == "a + 2*(a - 10)**4 + log(b) - 9"
    assert str(formula([u, u.power(2)], [40, 4], 100.0)) == "a**2"


def test_a_power_law_is_printed_as_one():
    model = formula([a.apply("log"), b.apply("log")], [1.5, -2], np.log(5), power=0.0)
    assert str(model) == "5*a**1.5/b**2"


@pytest.mark.parametrize(
    ("term", "X"),
    [
        (Expression.input(0, origin=1000.5).apply("exp", 2.5).join("*", b).power(2), POINTS + 999),
        (Expression.input(0, origin=1000.5).apply("exp", 2.5), POINTS + 999),
        (Expression.input(0, scale=5e8).power(6).power(2.5).join("*", b), POINTS * 1e-9),
    ],
)
def test_inputs_far_from_one_do_not_overflow_in_print(term, X):
    model = formula([term, c], [-1.5, 2], 3.0, box=(X.min(), X.max()))
    np.testing.assert_allclose(eval(str(model), vars(np) | dict(zip("abc", X.T, strict=True))), model.predict(X))
    np.testing.assert_allclose(sympy.lambdify(model.symbols, model.expression)(*X.T), model.predict(X))


def test_names_stay_text_in_exports():
    model = MIXED.renamed(["load_%", "\\input{x}", "c\nraise SystemExit"])
    assert r"\mathrm{load\_\%}" in model.latex()
    assert r"\input" not in model.latex()
    exec(model.numpy_source(), module := {})
    np.testing.assert_allclose(module["predict"](POINTS), MIXED.predict(POINTS))


def test_a_pole_of_the_undone_transform_is_found():
    assert formula([a.power(2), a], [1, -3], 2.3, power=-1.0).is_finite()
    assert not formula([a.power(2), a], [1, -3], 2.2, power=-1.0).is_finite()


def test_an_underflow_is_no_error_whatever_numpys_settings():
    model = formula([a], [-400], power=0.0)
    with np.errstate(all="raise"):
        value, gradient = model.value_and_gradient([[2, 1, 1]])
        assert value[0] == gradient[0, 0] == model.predict([[2, 1, 1]])[0] == model.numpy_function()(2, 1, 1) == 0
        assert model.propagate([stats.uniform(1.9, 0.1), 1, 1], samples=8).mean == 0


def test_rows_outside_the_training_box_are_marked():
    assert MIXED.outside([[1, 2, 1.5], [1, 2.01, 1.5]]).tolist() == [False, True]


class TestPropagation:
    def test_an_additive_formula_has_its_exact_moments(self):
        model = formula([a.power(2), b.apply("exp"), c], [3, 1, 2], 1.0)
        result = model.propagate({"c": 5, "a": stats.norm(1, 0.5), "b": stats.uniform(0, 1)})
        parts = np.array([9 * (4 * 0.25 + 2 * 0.5**4), (np.e**2 - 1) / 2 - (np.e - 1) ** 2, 0])
        assert result.method == "quadrature"
        assert (result.mean, result.variance) == pytest.approx((1 + 3.75 + np.e - 1 + 10, parts.sum()), 1e-8)
        assert list(result.shares.values()) == pytest.approx(parts / parts.sum(), 1e-8)

    def test_ishigami_has_its_known_indices(self):
        terms = [a.apply("sin"), b.apply("sin").power(2), a.apply("sin").join("*", c.power(4))]
        result = formula(terms, [1, 7, 0.1]).propagate([stats.uniform(-np.pi, 2 * np.pi)] * 3)
        assert result.method == "quasi-Monte Carlo"
        assert (result.mean, result.variance) == pytest.approx((3.5, 13.8446), 2e-3)
        assert list(result.shares.values()) == pytest.approx([0.3139, 0.4424, 0], abs=5e-3)
        assert list(result.total_shares.values()) == pytest.approx([0.5576, 0.4424, 0.2437], abs=5e-3)

    def test_a_transformed_response_is_lognormal(self):
        result = formula([a, b], [0.3, 0.4], power=0.0).propagate([stats.norm(), stats.norm(), 1.0])
        assert (result.mean, result.variance) == pytest.approx(stats.lognorm(0.5).stats(), 5e-3)

    @pytest.mark.parametrize(
        ("inputs", "message"),
        [
            ([1, 1, stats.norm(1.5, 1)], r"\['c'\] reach beyond"),
            ([1, stats.cauchy(), 1], "'b' has no finite mean"),
            ([1, "normal", 1], "'b' needs a number"),
            ([1, 1], "3 distributions"),
            ({"a": 1, "b": 1, "d": 1}, "'d'"),
        ],
    )
    def test_unusable_distributions_are_named(self, inputs, message):
        with pytest.raises(ValueError, match=message):
            MIXED.propagate(inputs)


class TestSavedForm:
    def test_version_1_still_opens(self):
        p, q, r = POINTS.T
        expected = np.exp(4 + 2 * p**1.5 + 3 * np.exp(-2 * q) / r - np.cos(3 * np.log(r)))
        np.testing.assert_allclose(Formula.load(FIXTURE).predict(POINTS), expected)

    def test_a_formula_evolved_and_saved_by_0_1_0_opens_whole(self, tmp_path):
        original = FIXTURE.with_name("formula-0.1.0.json")
        loaded = Formula.load(original)
        assert (loaded.names, loaded.target) == (("span (m)", "depth", "λ"), "sag (mm)")
        X = [[2.377, 2.721, 4.864], [3.249, 2.035, 1.967], [4.552, 1.903, 1.498]]
        predicted_then = [3.3544048175885437, 10.330540111130263, 22.533928582992825]
        np.testing.assert_allclose(loaded.predict(X), predicted_then, rtol=1e-13)
        loaded.save(tmp_path / "again.json")
        assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(original.read_bytes())

    @pytest.mark.parametrize("model", [MIXED.renamed(["é", "b c", "λ"], "dB"), formula([], [], 2.5)])
    def test_it_comes_back_as_it_went(self, model, tmp_path):
        path = tmp_path / "model.json"
        model.save(path)
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
        loaded = Formula.load(path)
        assert (loaded.names, loaded.target, str(loaded)) == (model.names, model.target, str(model))
        np.testing.assert_array_equal(loaded.predict(POINTS), model.predict(POINTS))

    @pytest.mark.parametrize(
        ("damage", "message"),
        [
            (lambda saved: saved.update(version=3, extra=1), "reads versions 1 to 2, not 3"),
            (lambda saved: saved.pop("format"), "format"),
            (lambda saved: saved.update(intercept=float("nan")), "intercept"),
            (lambda saved: saved["terms"][0]["postfix"][1].update(op="print"), "unknown operator 'print'"),
            (lambda saved: saved["terms"][1]["postfix"].pop(0), "terms.1: the nodes do not form"),
            (lambda saved: saved["inputs"].pop(), "beyond the 2 inputs"),
            (lambda saved: saved["inputs"][2].update(bounds=[-1, 2]), "pole"),
        ],
    )
    def test_a_damaged_file_is_refused(self, damage, message, tmp_path):
        damage(saved := json.loads(FIXTURE.read_text("utf-8")))
        (tmp_path / "model.json").write_text(json.dumps(saved))
        with pytest.raises(ValueError, match=message):
            Formula.load(tmp_path / "model.json")


class TestPlots:
    def test_a_variable_passes_through_exact_data(self):
        model = replace(MIXED, power=0.0).renamed(["$a_$", "b", "c"])
        ax = plot_variable(model, "$a_$", POINTS, model.predict(POINTS), Figure().add_subplot(), input_unit="m")
        assert len(ax.lines) == 2
        for line in ax.lines:
            np.testing.assert_allclose(line.get_ydata(), 2 * line.get_xdata() ** 1.5)
        assert ax.get_xlabel() == "$a_$ (m)"
        ax.figure.draw_without_rendering()

    def test_an_interaction_is_a_map(self):
        ax = plot_variable(MIXED, 3, ax=Figure().add_subplot())
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "c")
        assert ax.collections[0].zmax == pytest.approx(3 * np.exp(-2))

    def test_predictions_show_their_error(self):
        ax = plot_predictions([1, 2], [4, -1], Figure().add_subplot())
        assert ax.get_legend().texts[0].get_text() == "RMS error 3"

    def test_the_front_is_drawn(self):
        front = InterveningVariables.quick(random_state=0).fit(POINTS, MIXED.predict(POINTS)).front_
        ax = plot_tradeoffs(front, Figure().add_subplot())
        np.testing.assert_allclose(ax.lines[0].get_xydata(), [(size, mse**0.5) for size, mse, _ in front])
