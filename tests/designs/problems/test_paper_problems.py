"""The paper's problems, and the figures of its tables."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import truss
from designs import paper_problem
from surrogates import InterveningVariables, PowerVariables, SymbolicRegression, error_measures

NO_WAVES = ("+", "-", "*", "/", "exp")
F1 = paper_problem("f1")


def median_test_mse(name, make, seeds):
    problem, errors = paper_problem(name), []
    fresh = problem.test_points()
    for seed in range(seeds):
        X = problem.training_points(seed)
        model = make(seed).fit(X, problem(X))
        errors.append(error_measures(problem(fresh), model.predict(fresh)).mse)
    return np.median(errors)


@pytest.mark.parametrize(
    ("variable", "exponent", "published", "largest"),
    [
        (lambda x: x, 1, (0.2647, 0.2225, 0.4216, 0.6859), 0.6859),
        (lambda x: x, None, (0.2587, 0.2166, 0.4155, 0.7019), 0.7395),
        (lambda x: x * (x - 4) * (x - 6), 1, (0.0422, 0.0301, 0.1388, 0.3024), 0.4550),
    ],
)
def test_table_1_to_four_decimals(variable, exponent, published, largest):
    X, fresh = F1.training_points(), F1.test_points()
    model = PowerVariables(exponent).fit(variable(X), F1(X))
    errors = error_measures(F1(fresh), model.predict(variable(fresh)))
    ours = model.training_mse_, errors.mse, errors.mean_absolute, errors.overshoot, errors.largest
    assert ours == pytest.approx((*published, largest), abs=5e-5)
    assert model.exponents_ == pytest.approx([exponent or 1.2854], abs=5e-5)


@pytest.mark.parametrize(
    ("name", "settings", "published"),
    [
        ("f1", {"operators": NO_WAVES, "population_size": 10_000}, 0.0301),
        ("f2", {"operators": NO_WAVES}, 0.0692),
        ("f3", {"fitness": "loo"}, 0.426),
    ],
)
def test_the_papers_algorithm_matches_its_errors(name, settings, published):
    assert median_test_mse(name, lambda s: InterveningVariables.paper(random_state=s, **settings), 5) < published


@pytest.mark.parametrize(
    ("name", "settings", "limit"),
    [("f1", {"operators": NO_WAVES}, 3e-4), ("f2", {"operators": NO_WAVES}, 7e-4), ("f3", {}, 0.15)],
)
def test_the_defaults_beat_the_paper(name, settings, limit):
    assert median_test_mse(name, lambda s: InterveningVariables(random_state=s, **settings), 3) < limit


def test_exponents_are_found_on_both_sides_of_zero():
    X = np.random.default_rng(0).uniform(1, 3, (30, 2))
    model = PowerVariables().fit(X, X[:, 0] ** 2.5 - 4 / X[:, 1] ** 1.5)
    assert model.exponents_ == pytest.approx([2.5, -1.5], abs=1e-4)


def test_symbolic_regression_finds_a_whole_law_but_fits_no_weight():
    X = np.random.default_rng(0).uniform(1, 3, (30, 2))
    y = X[:, 0] * X[:, 1] - X[:, 0]
    np.testing.assert_allclose(SymbolicRegression(random_state=0).fit(X, y).predict(X), y)
    assert SymbolicRegression(random_state=0).fit(X, 0.777 * y).formula_.weights.tolist() == [1]


def test_ackley_is_lowest_at_its_centre():
    assert paper_problem("f3")([[0, 0], [1, 1]]) == pytest.approx([5.7, 25.7 - 20 * np.exp(-0.2)])


@pytest.mark.parametrize(
    ("name", "x", "moves"),
    [("f4", [1, 0], {11: (0.15, -0.15)}), ("f5", [0, 0.5, 1, 0.5], {8: (0, -0.15), 12: (0, 0.15)})],
)
def test_the_boom_problems_move_the_right_joints(name, x, moves):
    energy, xy = truss.boom_energy(), truss.boom().xy.copy()
    xy[list(moves)] += list(moves.values())
    assert paper_problem(name)(x) == pytest.approx(10 * np.log10(energy(xy) / 3.15117e-7), abs=1e-3)


def test_an_unknown_problem_is_named():
    with pytest.raises(ValueError, match="'f6'"):
        paper_problem("f6")


def test_the_example_rebuilds_the_tables_and_figures(tmp_path):
    main = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "paper_tables.py"))["main"]
    tables = main(tmp_path, seeds=1, effort=0.1)
    linear = tables[1].query("method == 'linear'").iloc[0]
    assert linear.ours == pytest.approx(float(linear.paper), abs=5e-5)
    f5 = tables[3].query("function == 'f5' and measure == 'test MSE over linear'").set_index("method")
    assert f5.paper["evolved"] == "0.87"
    assert f5.ours["default"] < 0.98
    assert len(list(tmp_path.glob("figure-*.png"))) == 6
