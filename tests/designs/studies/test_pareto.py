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


def counted(function, calls):
    return lambda x: calls.append(x) or function(x)


def hypervolume(values, corner):
    first, second = values[(values < corner).all(axis=1)].T
    return np.diff(np.r_[second, corner]) @ (corner - first)


@pytest.mark.parametrize("method", ["auto", designs.SurrogateSearch()], ids=["one search", "one for each point"])
@pytest.mark.parametrize("cheap", [True, False])
def test_a_concave_front_is_traced_within_the_constraints_and_budget(cheap, method):
    calls, steps = [], []
    problem = concave(calls, constraints={"width": lambda x: x[0] - 0.8})
    second = designs.Objective("width", (lambda x: x[0]) if cheap else counted(lambda x: x[0], calls), cheap=cheap)
    front = designs.pareto_front(problem, second, points=4, budget=100, method=method, progress=steps.append)
    first, width = front.values.T
    targets = np.linspace(0.01, 0.8, 4)
    reached = [first[width <= target].min() for target in targets]
    np.testing.assert_allclose(reached, 1 - targets**2, atol=0.05)
    np.testing.assert_allclose(first, 1 - front.x[:, 0] ** 2 + (front.x[:, 1] - 0.4) ** 2)
    np.testing.assert_allclose(width, front.x[:, 0], atol=1e-12)
    assert front.x[:, 0].max() <= 0.8
    assert len(calls) <= front.nfev == steps[-1].spent <= 100
    assert list(front.table()) == ["value", "width", "x0", "x1"]
    assert [result.fun for result in front.results] == first.tolist()


def test_zdt1_takes_every_call_from_the_budget_and_loses_no_design():
    def zdt1(x):
        g = 1 + 9 * x[1:].mean()
        return g * (1 - np.sqrt(x[0] / g))

    calls = []
    problem = designs.FunctionProblem(counted(zdt1, calls), [(0, 1)] * 4)
    front = designs.pareto_front(problem, counted(lambda x: x[0], calls), budget=100)
    assert len(calls) == front.nfev == 100
    assert hypervolume(front.values, 1.1) > 0.8  # The true front's is 0.877.
    seen = {(zdt1(x), x[0]) for x in calls}
    best = {a for a in seen if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in seen)}
    assert set(map(tuple, front.values)) == best


def test_searches_for_each_point_start_from_what_the_others_saw():
    second = designs.Objective("width", lambda x: x[0], cheap=True)
    front = designs.pareto_front(concave([]), second, points=3, budget=30, method=designs.SurrogateSearch())
    stages = front.results[0].history["stage"]
    assert (stages == "known").sum() == 10
    assert "latin hypercube" not in set(stages)
    assert len(front.x) > 3
    assert front.thinned(3).values[[0, -1]].tolist() == front.values[[0, -1]].tolist()
    assert len(front.thinned(3).x) == 3


@pytest.mark.parametrize("cheap", [True, False])
def test_every_design_that_a_costly_constraint_sees_is_paid_for(cheap):
    calls = []
    problem = concave([], constraints={"width": counted(lambda x: x[0] - 0.8, calls)})
    front = designs.pareto_front(problem, designs.Objective("width", lambda x: x[0], cheap=cheap), 3, budget=40)
    assert front.nfev == 40
    assert len(calls) == (40 if cheap else 20)


def test_a_second_objective_that_fails_is_a_failed_design():
    front = designs.pareto_front(concave([]), lambda x: np.nan if x[0] > 0.7 else x[0], budget=40)
    assert 0.5 < front.x[:, 0].max() <= 0.7
    assert "objective 'second' is nan" in front.results[0].failures["error"].iloc[0]


def test_a_front_of_costly_functions_resumes_and_can_be_extended(tmp_path):
    run = partial(designs.pareto_front, concave([]), lambda x: x[0], store=tmp_path)
    short = run(budget=20)
    np.testing.assert_array_equal(run(budget=20).values, short.values)
    longer = run(budget=40)
    assert longer.nfev == 40
    assert hypervolume(longer.values, 1.1) > hypervolume(short.values, 1.1)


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
    assert len(first.x) >= 3
    assert 3 <= len(calls) <= 3 * 3


@pytest.mark.parametrize("method", ["auto", designs.SurrogateSearch()], ids=["one search", "one for each point"])
@pytest.mark.parametrize("changed", ["first", "second", "constraint"])
def test_a_front_whose_functions_have_changed_is_refused_untouched(tmp_path, changed, method):
    shifts = {"first": 0, "second": 0, "constraint": 0}
    problem = designs.FunctionProblem(
        lambda x: 1 - x[0] + shifts["first"], [(0, 1)], constraints=[lambda x: x[0] - 2 + shifts["constraint"]]
    )
    settings = {"budget": 29, "method": method, "store": tmp_path}
    run = partial(designs.pareto_front, problem, lambda x: x[0] + shifts["second"], 2, **settings)
    run()
    before = {path: path.read_bytes() for path in tmp_path.glob("*.db")}
    shifts[changed] = 0.1
    with pytest.raises(designs.StoreError, match="of a stored design was"):
        run()
    shifts[changed] = 0
    with pytest.raises(designs.StoreError, match=r"7 each, not 6|not cut to 25"):
        run(budget=25)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.db")} == before


def test_constraints_given_to_a_front_hold_for_every_design():
    problem = designs.FunctionProblem(lambda x: -x[0] - x[1], [(0, 1)] * 2)
    front = designs.pareto_front(problem, lambda x: x[0], 3, budget=60, constraints=[lambda x: x[1] - 0.5])
    assert len(front.x) >= 3
    assert front.x[:, 1].max() <= 0.5


def test_objectives_that_agree_give_one_design():
    problem = designs.FunctionProblem(lambda x: x[0], [(0, 1)])
    assert designs.pareto_front(problem, lambda x: 2 * x[0], points=3, budget=60).x.tolist() == [[0]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"points": 1}, "points"), ({"budget": 9}, "needs 10"), ({"budget": 20, "method": "intervening"}, "needs 81")],
)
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


def test_a_front_that_release_0_1_0_left_in_its_first_search_goes_on(tmp_path):
    designs.minimize(concave([]), budget=24 // 3, store=tmp_path / "point-1.db")
    calls = []
    front = designs.pareto_front(concave(calls), lambda x: x[0], points=2, budget=24, store=tmp_path)
    assert front.nfev == 24
    assert len(front.x) >= 2


def test_a_design_at_which_a_cheap_second_objective_fails_is_left_out():
    second = designs.Objective("width", lambda x: np.nan if x[1] > 0.7 else x[0], cheap=True)
    front = designs.pareto_front(concave([]), second, points=2, budget=24, method=designs.SurrogateSearch())
    assert np.isfinite(front.values).all()


def test_a_front_refuses_known_results():
    with pytest.raises(ValueError, match="lack the second objective"):
        designs.pareto_front(concave([]), lambda x: x[0], known=([[0, 0]], [1]))
