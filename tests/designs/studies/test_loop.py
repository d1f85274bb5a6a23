import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

import designs
from designs import minimize
from designs.search.study import Trial

from .toys import BOX, Climb, Counted, Multistart, assert_same, bowl, unlucky


@given(st.integers(1, 60), st.integers(1, 9), st.booleans())
def test_the_budget_is_spent_exactly_and_the_answer_is_a_true_value(budget, batch_size, local):
    function, method = Counted(rosen), Multistart() if local else Climb()
    result = minimize(function, BOX, gradient=rosen_der, method=method, budget=budget, batch_size=batch_size)
    assert len(function.designs) == result.nfev == result.history["cost"].sum() == budget
    assert result.fun == rosen(result.x) == result.history["value"].min()
    assert np.abs(function.designs).max() <= 2


def test_stages_say_what_each_gained_and_cost():
    reports = []
    result = minimize(bowl, BOX, method=Climb(), budget=30, progress=reports.append)
    plan, climb = result.stages
    assert (plan.name, plan.evaluations, plan.gain) == ("plan", 8, None)
    assert plan.best == result.history["value"][:8].min()
    assert (climb.evaluations, climb.best) == (22, result.fun)
    assert climb.gain == pytest.approx(plan.best - result.fun)
    assert [report.spent for report in reports] == list(range(1, 31))
    assert reports[-1].best == result.fun


def test_an_infeasible_design_is_never_the_answer():
    result = minimize(bowl, BOX, constraints={"left": lambda x: x[0] + 0.5}, method=Climb(), budget=100)
    assert result.constraints == {"left": result.x[0] + 0.5}
    assert result.x[0] <= -0.5
    assert result.history["value"].min() < result.fun


def test_no_feasible_design_is_said():
    with pytest.raises(designs.NoFeasibleDesign, match=r"20 evaluations.*mass by 1\b") as raised:
        minimize(bowl, BOX, constraints={"size": lambda x: -1, "mass": lambda x: 1}, method=Climb(), budget=20)
    assert len(raised.value.history) == 20


def test_a_problem_takes_more_constraints_and_is_left_as_it_was():
    problem = designs.FunctionProblem(bowl, BOX)
    assert minimize(problem, constraints=[lambda x: x[1]], method=Climb(), budget=40).x[1] <= 0
    assert not problem.constraints


@pytest.mark.parametrize(
    ("fail", "reason"),
    [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: np.nan, "is nan"), (lambda: -np.inf, "is -inf"),
     (lambda: None, "one real number"), (lambda: 1j, "one real number"), (lambda: exit(3), "SystemExit")],
)  # fmt: skip
def test_a_fifth_of_evaluations_failing_are_listed(fail, reason):
    result = minimize(lambda x: fail() if unlucky(x) else bowl(x), BOX, method=Climb(), budget=100)
    expected = [unlucky(x.copy()) for x in result.history[["x0", "x1", "x2"]].to_numpy()]
    assert list(result.failures.index) == list(np.flatnonzero(expected))
    assert len(result.failures) > 10
    assert result.failures["error"].str.contains(reason).all()
    assert result.fun == bowl(result.x) < 0.1


def test_a_study_in_which_everything_fails_stops_early_with_the_first_error():
    function = Counted(lambda x: {}[len(function.designs)])
    with pytest.raises(designs.EvaluationsFailed, match=r"first with KeyError: 1$"):
        minimize(function, BOX, method=Climb(), budget=500, batch_size=100)
    assert len(function.designs) == 20


class Batched(designs.Problem):
    vectorised, has_gradient, fingerprint = True, True, "batched"

    def __init__(self, bias=0.0):
        super().__init__(BOX)
        self.bias = bias

    def evaluate(self, X, fidelity=None):
        if (X[:, 0] > 1.5).any():
            raise ValueError("too far right")
        return ((X - 0.5) ** 2).sum(axis=1) + self.bias

    def value_and_gradient(self, x):
        return self(x), 2 * (x - 0.5)

    def frozen_at(self, x):
        return Batched(bias=-7.0)

    def check(self, x, executor=None):
        return {"again": self(x)}


def test_one_bad_row_does_not_fail_its_batch():
    history = minimize(Batched(), method="ga", budget=200).history
    assert history["error"].notna().any()
    assert (history["error"].notna() == (history["x0"] > 1.5)).all()


def test_a_local_search_reports_the_true_value_and_not_the_frozen_one():
    result = minimize(Batched(), method=Multistart(), budget=60)
    assert result.fun == pytest.approx(0, abs=1e-12)
    assert result.checks == {"again": result.fun}


class Doubtful(Batched):
    def objection(self, checks):
        return f"it gives {checks['again']:.0f} when solved again"


def test_an_answer_that_fails_its_recheck_is_raised_with_its_checks():
    with pytest.raises(designs.RecheckFailed, match="gives 0 when") as raised:
        minimize(designs.RobustProblem(Doubtful(), 0.0, samples=2), method=Multistart(), budget=60)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.result.checks["again"] == pytest.approx(error.result.fun)
    assert error.history.equals(error.result.history)


def test_an_error_in_a_check_is_not_swallowed(monkeypatch):
    monkeypatch.setattr(Batched, "check", lambda self, x, executor: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        minimize(Batched(), method=Climb(), budget=8)


def claims_a_prediction(study):
    [outcome] = yield from study.evaluate([-1, 0, 0])
    study.record([replace(outcome, value=-1.0)])


def claims_an_infeasible_design(study):
    [study.best] = yield from study.evaluate([1, 0, 0])


def claims_a_coarse_value(study):
    [coarse] = yield from study.evaluate([-1, 0, 0], "coarse")
    study.best = coarse


def goes_round_the_bounds(study):
    yield [Trial(np.array([-3.0, 0, 0]))]


@pytest.mark.parametrize(
    ("run", "fault"),
    [
        (claims_a_prediction, "never evaluated"),
        (claims_an_infeasible_design, "not feasible"),
        (claims_a_coarse_value, "cheaper model"),
        (goes_round_the_bounds, "outside the bounds"),
    ],
)
def test_a_strategys_answer_is_checked(run, fault):
    strategy = type("Faulty", (designs.Strategy,), {"run": staticmethod(run)})()
    with pytest.raises(RuntimeError, match=fault):
        minimize(bowl, BOX, constraints=[lambda x: x[0]], fidelities={"coarse": (bowl, 0.1)}, method=strategy)


@dataclass
class CoarseOnly(designs.Strategy):
    def run(self, study):
        while True:
            yield from study.evaluate(study.rng.uniform(-2, 2, (7, 3)), "coarse")


def test_one_full_evaluation_is_kept_for_the_answer():
    full, coarse = Counted(), Counted(lambda x: bowl(x) - 100)
    result = minimize(full, BOX, fidelities={"coarse": (coarse, 0.1)}, method=CoarseOnly(), budget=10)
    assert (len(coarse.designs), len(full.designs), result.nfev) == (90, 1, 10)
    assert result.fun == min(map(bowl, coarse.designs))


def test_an_interrupt_returns_the_best_so_far_even_within_a_batch():
    function = Counted(interrupt_at=5)
    result = minimize(function, BOX, method=Climb(), budget=50)
    assert (result.interrupted, result.nfev, result.fun) == (True, 5, min(map(bowl, function.designs)))
    with pytest.raises(KeyboardInterrupt):
        minimize(Counted(interrupt_at=0), BOX, method=Climb())


def test_a_function_that_changes_its_argument_spoils_nothing():
    def vandal(x):
        value, x[:] = bowl(x), 0
        return value

    assert_same(*(minimize(function, BOX, method=Climb(), budget=20) for function in (vandal, bowl)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": None}, "needs bounds"),
        ({"bounds": [(0, 1), (2, 1)]}, "x1 are reversed"),
        ({"bounds": [(0, np.inf)]}, "x0 must be finite"),
        ({"bounds": [(None, 1)]}, "x0 must be finite"),
        ({"bounds": [0, 1]}, "pair"),
        ({"groups": [[0, 3]]}, "indices from 0 to 2"),
        ({"names": ["a", "a", "b"]}, "'a' is already in use"),
        ({"constraints": [{"type": "ineq"}]}, "must be a function"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 50.5}, "budget must be"),
        ({"budget": 10}, "too small for method 'ga', which needs 21"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"budget": 10**9}, "from 1 to 100,000,000"),
        ({"bounds": [(0, 1)] * 100_001}, "100,000 variables"),
        ({"fingerprint": 3}, "fingerprint must be text"),
        ({"seed": -1}, "seed must be"),
        ({"method": "surogate"}, "did you mean 'surrogate'"),
        ({"executor": 4}, "executor must be"),
    ],
)
def test_bad_input_is_named_before_a_store_is_made(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        minimize(bowl, **{"bounds": BOX, "method": "ga", "store": tmp_path / "study.db"} | options)
    assert not list(tmp_path.iterdir())


def test_ask_and_tell_in_any_order_and_across_sittings_match_minimize(tmp_path):
    options = {"method": Climb(), "budget": 40, "batch_size": 4}
    done = False
    while not done:
        with designs.Optimizer(BOX, constraints=["g0"], store=tmp_path / "study.db", **options) as optimizer:
            for x in optimizer.ask()[::-1][:3]:
                optimizer.tell(x.round(6), bowl(x), [x[0]])
            done = optimizer.done
    assert_same(optimizer.result(), minimize(bowl, BOX, constraints=[lambda x: x[0]], **options))


def test_tell_refuses_a_result_told_twice_and_records_failures():
    optimizer = designs.Optimizer(BOX, method=Climb())
    X = optimizer.ask()
    with pytest.raises(ValueError, match="told already"):
        optimizer.tell([X[0], X[0]], [1, 1])
    with pytest.raises(ValueError, match="one value for each design"):
        optimizer.tell(X, [1])
    optimizer.tell(X[:2], [np.nan, 1], error="mesh failed")
    assert len(optimizer.ask()) == 6
    assert list(optimizer.result().failures["error"]) == ["mesh failed"]
