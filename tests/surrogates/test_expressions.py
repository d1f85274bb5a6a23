"""The expression engine, against SymPy, finite differences, dense sampling and refitting."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.grammar import OPERATORS, Grammar
from surrogates.evolution.least_squares import LinearFit
from surrogates.evolution.model import TermModel
from surrogates.evolution.population import ExpressionPopulation
from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import ranges_of
from surrogates.formulas.symbolic import to_sympy
from surrogates.sample import Sample

SEEDS = st.integers(0, 2**32)
BOXES = st.sampled_from([[(-2.0, 3.0), (0.0, 1.0)], [(2e9, 7e9), (-4e-3, -1e-3)], [(1000.0, 1001.0), (-1.0, 1.0)]])
x = Expression.input(0)


def bred(box, rng, size=30):
    """A population that chance alone has shaped, so that its programs are long and odd."""
    population = ExpressionPopulation(Grammar.over(box, [0, 1]), size, rng)
    for _ in range(6):
        population.breed(rng.random(size) - population.sizes / 8)
    return population


def finite_expressions(box, rng, size=30):
    return [e for e in bred(box, rng, size) if e.inputs and e.is_finite(box)]


def points(box, rng, count):
    return np.vstack([box.T, rng.uniform(*box.T, (count, 2))])


@given(SEEDS, BOXES)
def test_values_lie_within_the_proven_range(seed, box):
    rng, box = np.random.default_rng(seed), np.array(box)
    for expression in finite_expressions(box, rng):
        low, high = ranges_of(expression.nodes, box)[-1]
        values, rounding = expression(points(box, rng, 500)), 1e-12 * max(abs(low), abs(high))
        assert low - rounding <= values.min() <= values.max() <= high + rounding


@given(SEEDS, BOXES)
def test_the_simplified_expression_has_the_same_values(seed, box):
    rng, box, symbols = np.random.default_rng(seed), np.array(box), sympy.symbols("a b")
    for expression in finite_expressions(box, rng, 8):
        scale = np.abs(ranges_of(expression.nodes, box)).max()
        if scale < 1e4:  # Beyond that, a sine of it is all rounding.
            X = points(box, rng, 5)[2:]
            printed = eval(str(to_sympy(expression, symbols)), vars(np) | {"a": X[:, 0], "b": X[:, 1]})
            np.testing.assert_allclose(printed, expression(X), atol=1e-8 * scale)


@pytest.mark.parametrize(
    ("expression", "truth", "arguments"),
    [
        (x.apply("exp"), np.exp, np.r_[np.linspace(-700, 700, 9999), -1e9, 1e9, np.nan]),
        (x.apply("log"), np.log, np.r_[np.geomspace(1e-300, 1e300, 9999), 1 + 1e-9, 0, -1, np.inf, np.nan]),
        (x.apply("sin"), np.sin, np.r_[np.linspace(-3e4, 3e4, 9999), 1e-200, np.inf]),
        (x.apply("cos"), np.cos, np.r_[np.linspace(-3e4, 3e4, 9999), 0, np.nan]),
        (x.power(0.3), lambda v: v**0.3, np.r_[np.linspace(0, 99, 9999), -1]),
    ],
)
def test_functions_are_as_accurate_as_numpys(expression, truth, arguments):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(expression(arguments[:, None]), truth(arguments), rtol=1e-15)


@given(SEEDS)
def test_derivatives_by_constants_match_differences(seed):
    rng, box = np.random.default_rng(seed), np.array([(0.5, 2.0), (-1.0, 1.0)])
    X = points(box, rng, 4)[2:]
    for expression in finite_expressions(box, rng):
        if np.abs(ranges_of(expression.nodes, box)).max() < 50:
            constants, (_, jacobian) = expression.constants, expression.jacobian(X)
            for slope, step in zip(jacobian.T, 1e-7 * np.eye(len(constants)), strict=True):
                ahead, behind = (expression.with_constants(constants + s)(X) for s in (step, -step))
                np.testing.assert_allclose(slope, (ahead - behind) / 2e-7, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("expression", "safe", "unsafe"),
    [
        (Expression.constant(1).join("/", x), (0.1, 9), (-1, 1)),
        (x.power(-2), (-9, -0.1), (-1, 1)),
        (x.apply("log"), (1e-9, 1), (0, 1)),
        (x.power(0.5), (0, 1), (-1e-9, 1)),
        (x.power(2).power(0.25).power(-1), (1, 2), (-1, 1)),
        (x.apply("exp").apply("exp"), (-9, 5), (0, 7)),
        (x.power(16).power(16), (-1, 1), (-1, 3)),
        (x.apply("cos").power(-1), (-1.5, 1.5), (1.5, 1.6)),
        (x.apply("sin").apply("log"), (6.3, 9.4), (0.1, 6.4)),
    ],
)
def test_poles_and_overflow_are_found(expression, safe, unsafe):
    assert expression.is_finite(np.array([safe], float))
    assert not expression.is_finite(np.array([unsafe], float))


def test_a_runaway_exponent_is_rejected():
    assert not x.power(8.6e7, free=True).is_finite(np.array([(0.0, 1.0)]))
    assert not Expression.input(0, scale=1e-10).power(6).power(6).is_finite(np.array([(0.0, 1e10)]))


@given(SEEDS, st.sets(st.sampled_from(OPERATORS)))
def test_breeding_keeps_programs_whole_and_the_best_alive(seed, operators):
    rng, box = np.random.default_rng(seed), np.array([(1.0, 2.0)])
    population = ExpressionPopulation(Grammar.over(box, [0], sorted(operators), repair=True), 20, rng)
    for _ in range(5):
        scores = rng.random(20)
        fittest = population[scores.argmin()]
        population.breed(scores)
        assert population[0].nodes.tolist() == fittest.nodes.tolist()
    for expression in population:
        ops = expression.nodes["op"]
        depth = np.cumsum(np.select([ops < 2, ops < 6], [1, -1]))
        assert (depth.min(), depth[-1], *ops[-2:]) == (1, 1, 0, 4)


def solve(Z, y, weights, ridge, rows):
    """Ridge regression on some rows by the normal equations. The penalty follows from all rows."""
    A, w = np.column_stack([np.ones(len(y)), Z]), weights / weights.sum()
    penalty = ridge * np.diag(w @ (A - w @ A) ** 2)
    coefficients = np.linalg.solve(A[rows].T * w[rows] @ A[rows] + penalty, A[rows].T * w[rows] @ y[rows])
    return coefficients, (y - A @ coefficients) * np.sqrt(w)


@given(SEEDS, st.sampled_from([0.0, 0.3]))
def test_an_updated_fit_equals_one_redone(seed, ridge):
    rng = np.random.default_rng(seed)
    Z, y, weights, rows = rng.normal(3, 2, (12, 4)), rng.normal(size=12), rng.uniform(1, 5, 12), np.arange(12)
    fit = LinearFit.intercept_only(y, weights, ridge)
    for column in Z.T[:3]:
        fit = fit.with_column(column)
    fit, Z = fit.without(1).with_column(Z[:, 3]), Z[:, [0, 2, 3]]
    np.testing.assert_allclose(fit.coefficients, solve(Z, y, weights, ridge, rows)[0])
    left_out = [solve(Z, y, weights, ridge, rows != i)[1][i] for i in rows]
    np.testing.assert_allclose(fit.held_out_residual(), left_out)
    folded = [solve(Z, y, weights, ridge, rows % 3 != i % 3)[1][i] for i in rows]
    np.testing.assert_allclose(fit.held_out_residual([rows[i::3] for i in range(3)]), folded, rtol=1e-5)


@pytest.mark.parametrize("fitness", ["training", "loo"])
@pytest.mark.parametrize("ridge", [0.0, 0.1])
def test_the_kernel_scores_a_candidate_as_a_refit_would(fitness, ridge):
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.uniform(1, 2, (25, 2)), rng.normal(size=25), rng.uniform(1, 3, 25))
    rest = TermModel.of(Criterion(sample, fitness=fitness, ridge=ridge), [x, Expression.input(1).power(2)])
    population = ExpressionPopulation(Grammar.plain(sample.box, [0, 1], OPERATORS, repair=False), 200, rng)
    scores = population.score(rest.screen([0, 1], rng))
    usable = np.flatnonzero(np.isfinite(scores))
    assert len(usable) > 50
    refitted = [rest.plus(population[i]).score - rest.criterion.handicap for i in usable]
    np.testing.assert_allclose(scores[usable], refitted, atol=1e-5)


def test_the_kernel_tunes_constants_to_their_true_values():
    rng, X = np.random.default_rng(0), np.linspace(0, 1, 20)[:, None]
    sample = Sample.of(X, 5 - 3 * np.exp(-8 * (X[:, 0] - 0.3) ** 2), np.ones(20))
    guess = Expression.input(0, 0.5, free=True).power(2).apply("exp", -3.0, free=True)
    population = ExpressionPopulation(Grammar.over(sample.box, [0]), 1, rng, seeds=[guess])
    population.score(TermModel.of(Criterion(sample)).screen([0], rng), tuned=1, steps=30)
    np.testing.assert_allclose(population[0].constants, [0.3, -8])
