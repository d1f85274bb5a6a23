from functools import partial

import numpy as np
import pytest

import designs


def concave(calls, **settings):
    """Against x[0], its front is 1 - x[0]², which no weighted sum can trace."""

    def first(x):
        calls.append(x)
        return 1 - x[0] ** 2 + (x[1] - 0.4) ** 2

    return designs.FunctionProblem(first, [(0, 1)] * 2, **settings)


@pytest.mark.parametrize("cheap", [True, False])
def test_a_concave_front_is_traced_within_the_constraints_and_budget(cheap):
    calls, steps = [], []
    problem = concave(calls, constraints={"width": lambda x: x[0] - 0.8})
    second = designs.Objective("width", lambda x: x[0], cheap=cheap)
    front = designs.pareto_front(problem, second, points=4, budget=100, progress=steps.append)
    np.testing.assert_allclose(front.values[:, 1], np.linspace(0, 0.8, 4), atol=0.01)
    np.testing.assert_allclose(front.values[:, 0], 1 - front.values[:, 1] ** 2, atol=0.01)
    assert front.x[:, 0].max() <= 0.8
    assert len(calls) <= front.nfev == steps[-1].spent <= 100
    assert list(front.table()) == ["value", "width", "x0", "x1"]


@pytest.mark.parametrize("cheap", [True, False])
def test_every_design_that_a_costly_constraint_sees_is_paid_for(cheap):
    calls = []
    problem = concave([], constraints={"width": lambda x: calls.append(x) or x[0] - 0.8})
    front = designs.pareto_front(problem, designs.Objective("width", lambda x: x[0], cheap=cheap), 3, budget=40)
    assert len(calls) == front.nfev == 40


def test_a_cheap_objective_under_cheap_constraints_takes_nothing_from_the_budget():
    calls = []
    problem = concave(calls, constraints=[designs.Constraint("width", lambda x: x[0] - 0.8, cheap=True)])
    second = designs.Objective("width", lambda x: x[0], lambda x: [1, 0], cheap=True)
    assert designs.pareto_front(problem, second, 2, budget=30).nfev == len(calls) == 30


def test_a_stored_front_is_only_rechecked(tmp_path):
    calls = []
    problem = concave(calls, gradient=lambda x: [-2 * x[0], 2 * (x[1] - 0.4)])
    second = designs.Objective("width", lambda x: x[0], lambda x: [1, 0])
    settings = {"points": 3, "budget": 200, "method": "gradient", "store": tmp_path / "front"}
    first = designs.pareto_front(problem, second, **settings)
    calls.clear()
    np.testing.assert_array_equal(designs.pareto_front(problem, second, **settings).values, first.values)
    assert len(first.x) == 3
    assert 3 <= len(calls) <= 3 * 3


@pytest.mark.parametrize("changed", ["first", "second", "constraint"])
def test_a_front_whose_functions_have_changed_is_refused_untouched(tmp_path, changed):
    shifts = {"first": 0, "second": 0, "constraint": 0}
    problem = designs.FunctionProblem(
        lambda x: 1 - x[0] + shifts["first"], [(0, 1)], constraints=[lambda x: x[0] - 2 + shifts["constraint"]]
    )
    run = partial(designs.pareto_front, problem, lambda x: x[0] + shifts["second"], 2, budget=30, store=tmp_path)
    run()
    before = {path: path.read_bytes() for path in tmp_path.glob("*.db")}
    shifts[changed] = 0.1
    with pytest.raises(designs.StoreError, match="of a stored design was"):
        run()
    shifts[changed] = 0
    with pytest.raises(designs.StoreError, match="10 each, not 20"):
        run(budget=60)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.db")} == before


def test_constraints_given_to_a_front_hold_for_every_design():
    problem = designs.FunctionProblem(lambda x: -x[0] - x[1], [(0, 1)] * 2)
    front = designs.pareto_front(problem, lambda x: x[0], 3, budget=60, constraints=[lambda x: x[1] - 0.5])
    assert len(front.x) == 3
    assert front.x[:, 1].max() <= 0.5


def test_objectives_that_agree_give_one_design():
    problem = designs.FunctionProblem(lambda x: x[0], [(0, 1)])
    assert designs.pareto_front(problem, lambda x: 2 * x[0], points=3, budget=60).x.tolist() == [[0]]


@pytest.mark.parametrize(("settings", "message"), [({"points": 1}, "points"), ({"budget": 20}, "needs 45")])
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        designs.pareto_front(concave([]), np.sum, **settings)


def test_a_front_opens_though_a_release_has_moved_its_limits_past_every_stored_design(tmp_path):
    def front(least, revision):
        problem = concave([], constraints={"least": lambda x: least - x[0]})
        problem.revision = revision
        second = designs.Objective("width", lambda x: x[0], cheap=True)
        return designs.pareto_front(problem, second, points=3, budget=30, store=tmp_path)

    front(0.0, "old")
    resumed = front(0.2345, "new")
    assert resumed.x[:, 0].min() >= 0.2345
    assert resumed.values[-1] == pytest.approx([0, 1], abs=0.05)
    assert resumed.nfev <= 30
