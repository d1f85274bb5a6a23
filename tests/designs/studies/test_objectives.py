"""Objectives as people write them."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import designs
from designs import Constraint, EvaluationsFailed, minimize

from .toys import BOX, Climb, Counted, assert_same, bowl


def careless(function):
    """The same function, but it spoils its argument and always returns the same array."""
    buffer = None

    def spoiling(x):
        nonlocal buffer
        numbers = np.array(function(x), dtype=float)
        buffer = numbers if buffer is None else buffer
        buffer[...] = numbers
        x *= 2
        return buffer

    return spoiling


def test_a_constraint_that_scales_its_argument_moves_nothing():
    def width(x):
        x *= 2
        return x[0] - 0.8

    def distance(x):
        return (x[0] - 1) ** 2 + (x[1] - 0.3) ** 2

    options = {"gradient": lambda x: 2 * (x - [1, 0.3]), "method": "gradient", "budget": 100}
    assert minimize(distance, [(0, 1)] * 2, constraints=[width], **options).x == pytest.approx([0.4, 0.3], abs=1e-4)


@pytest.mark.parametrize("cheap", [True, False])
@pytest.mark.parametrize(("method", "budget"), [("gradient", 60), ("surrogate", 20), ("islands-one-way", 120)])
def test_no_function_shares_an_array_with_the_search(method, budget, cheap):
    def run(wrap):
        limit = Constraint("left", wrap(lambda x: x[:2] - 0.2), wrap(lambda x: np.eye(3)[:2]), cheap)
        return minimize(
            wrap(bowl),
            BOX,
            gradient=wrap(lambda x: 2 * x - 1),
            constraints=[limit],
            fidelities={"coarse": (wrap(lambda x: bowl(x) + 0.1), 0.5)},
            method=method,
            budget=budget,
        )

    assert_same(run(careless), run(lambda function: function))


def test_a_second_objective_shares_no_array_with_the_search():
    def run(wrap):
        problem = designs.FunctionProblem(bowl, BOX, gradient=lambda x: 2 * x - 1)
        second = designs.Objective("size", wrap(lambda x: x @ x), wrap(lambda x: 2 * x))
        return designs.pareto_front(problem, second, points=2, budget=60, method="gradient").table()

    assert run(careless).equals(run(lambda function: function))


@pytest.mark.parametrize(
    ("gradient", "error", "message"),
    [
        (lambda x: undefined, NameError, "undefined"),  # noqa: F821
        (lambda x: x[:2], ValueError, "one number for each of 3 variables"),
        (lambda x: None, ValueError, "the gradient must return real numbers"),
        ("2-point", ValueError, "the gradient must be a function"),
    ],
)
def test_a_broken_gradient_is_an_error_at_once(gradient, error, message):
    function = Counted()
    with pytest.raises(error, match=message):
        minimize(function, BOX, gradient=gradient, method="gradient", budget=100)
    assert len(function.designs) <= 3


def test_a_masked_value_is_a_failure_and_a_fraction_is_a_number():
    result = minimize(lambda x: np.ma.masked if x[0] < 0 else Fraction(3, 2), BOX, method=Climb(), budget=8)
    assert result.fun == 1.5


def test_a_constraint_that_is_true_or_false_is_refused():
    with pytest.raises(EvaluationsFailed, match="must return a number"):
        minimize(bowl, BOX, constraints=[lambda x: x[0] < 0], method=Climb(), budget=8)


def test_a_masked_part_of_a_constraint_is_not_taken_as_met():
    with pytest.raises(EvaluationsFailed, match="is nan"):
        minimize(bowl, BOX, constraints=[lambda x: np.ma.array([-1, -1], mask=[0, 1])], method=Climb(), budget=8)


def test_idle_workers_are_pointed_out(recwarn):
    with ThreadPoolExecutor(2) as pool:
        run = partial(minimize, Counted(wait=0.002), BOX, method=Climb(), budget=16, executor=pool)
        run(batch_size=2)
        assert not recwarn
        with pytest.warns(UserWarning, match="batch_size"):
            run()
