import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, rosen, rosen_der
from scipy.stats.mstats import hdquantiles

import designs

SQUARE = designs.FunctionProblem(lambda x: x @ x, [(-1, 1)] * 2, gradient=lambda x: 2 * x)
LINE = designs.FunctionProblem(lambda x: x[0], [(0, 1)])


def two_wells(x):
    """A deep, narrow well at -0.5, and a shallower, wide one at 0.5."""
    return -2 * np.exp(-(((x[0] + 0.5) / 0.03) ** 2)) - np.exp(-(((x[0] - 0.5) / 0.4) ** 2))


def test_the_mean_of_a_square_is_its_closed_form():
    robust = designs.RobustProblem(SQUARE, [0.3, 0], samples=64)
    assert robust([0.5, 0.2]) == pytest.approx(0.29 + 0.3**2 / 3, rel=1e-3)


@given(st.floats(1, 99))
def test_a_percentile_is_that_of_harrell_and_davis(q):
    values = []
    problem = designs.FunctionProblem(lambda x: values.append(x @ x) or values[-1], SQUARE.bounds)
    assert designs.RobustProblem(problem, 0.1, q)([0.3, 0.4]) == pytest.approx(hdquantiles(values, q / 100)[0])


def test_the_hundredth_percentile_is_the_worst_build():
    assert designs.RobustProblem(LINE, 0.1, 100, samples=100)([1.0]) == pytest.approx(1.1, abs=0.002)


@pytest.mark.parametrize("statistic", ["mean", 95])
def test_the_gradient_matches_differences(statistic):
    problem = designs.FunctionProblem(rosen, [(-2, 2)] * 3, gradient=rosen_der)
    robust, x = (pickle.loads(pickle.dumps(designs.RobustProblem(problem, 0.1, statistic))), np.array([0.3, 1, -1]))
    value, gradient = robust.frozen_at(x).value_and_gradient(x)
    assert value == pytest.approx(robust(x))
    np.testing.assert_allclose(gradient, approx_fprime(x, robust, 1e-7), rtol=1e-5)


def test_errors_need_not_be_in_the_variables():
    built = designs.FunctionProblem(lambda z: z[0] * (1 + z[1] ** 2), [(0, 1), (-1, 1)])
    assert designs.RobustProblem(LINE, 0.6, samples=64, built=built)([0.5]) == pytest.approx(0.56, rel=1e-3)
    assert designs.tolerance_spread(LINE, [0.5], 0.6, built=built).mean == pytest.approx(0.56, rel=0.01)


@pytest.mark.parametrize("statistic", ["mean", 95])
def test_the_robust_optimum_is_the_wide_well_and_pays_for_its_samples(statistic):
    calls = []
    problem = designs.FunctionProblem(lambda x: calls.append(x) or two_wells(x), [(-1, 1)], start=[-0.5])
    result = designs.minimize(designs.RobustProblem(problem, 0.15, statistic, samples=16), budget=330)
    assert len(calls) == result.nfev == 320
    assert result.x == pytest.approx(0.5, abs=0.02)
    sturdy, sharp = (designs.tolerance_spread(problem, x, 0.15) for x in (result.x, [-0.5]))
    assert sharp.nominal < sturdy.nominal < sturdy.percentile(95) < sharp.percentile(95)


def test_the_spread_of_a_line_is_uniform_even_past_the_bounds():
    summary = designs.tolerance_spread(LINE, [1.0], 0.1, samples=2500).summary()
    expected = {"nominal": 1, "mean": 1, "median": 1, "percentile_95": 1.09, "worst": 1.1}
    assert summary == pytest.approx(expected | {"samples": 2500, "failures": 0}, abs=0.006)


def test_failed_builds_are_counted():
    problem = designs.FunctionProblem(lambda x: np.nan if x[0] > 0.55 else x[0], [(0, 1)])
    assert designs.tolerance_spread(problem, [0.5], 0.1).failures == pytest.approx(250, abs=45)
    assert np.isnan(designs.RobustProblem(problem, 0.1, 5)([0.5]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"tolerance": [1, 2, 3]}, "one half-width or 2"),
        ({"statistic": 0.95}, "percentile from 1 to 100"),
        ({"statistic": "median"}, "median"),
        ({"samples": 10**9}, "samples"),
        ({"problem": rosen}, "FunctionProblem"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        designs.RobustProblem(**{"problem": SQUARE, "tolerance": 0.1} | settings)


def test_a_spread_counts_the_builds_that_meet_each_limit_and_all():
    limits = {"first": lambda x: x[0] - 0.05, "second": lambda x: x[1]}
    spread = designs.tolerance_spread(SQUARE.amended(constraints=limits), [0, 0], 0.1, samples=4000)
    assert spread.shares == pytest.approx({"first": 0.75, "second": 0.5}, abs=0.03)
    assert spread.share_of_all == pytest.approx(0.375, abs=0.03)


def test_a_failed_build_passes_nothing_and_is_the_worst():
    problem = designs.FunctionProblem(lambda x: np.nan if x[0] < 0.42 else x[0], [(0, 1)], constraints=[lambda x: -1])
    spread = designs.tolerance_spread(problem, [0.5], 0.1)
    assert spread.shares["g0"] == spread.share_of_all == pytest.approx(0.9, abs=0.03)
    assert spread.percentile(50) == pytest.approx(0.52, abs=0.01)
    assert spread.percentile(95) == np.inf


@pytest.mark.parametrize(("statistic", "margin"), [(95, 0.09), ("mean", 0.09), (75, 0.05)])
def test_any_method_keeps_a_limit_in_the_stated_share_of_builds(statistic, margin):
    line = designs.FunctionProblem(lambda x: x[0], [(0, 1)], gradient=np.ones_like)
    floor = designs.Constraint("floor", lambda x: 0.5 - x[0], lambda x: -1)
    robust = designs.RobustProblem(line, 0.1, statistic, samples=40)
    result = designs.minimize(robust, constraints=[floor], method="gradient", budget=40 * 40)
    assert result.x[0] == pytest.approx(0.5 + margin, abs=0.005)
