"""A fault in a user's gradient is raised, a design without an answer is recorded, and no array is shared."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import designs
from designs import Constraint, LocalSearch, minimize
from designs.search import local
from designs.studies.executors import open_executor
from truss import ModelError

BOX = [(-1, 1)] * 3
CENTRE = np.array([0.4, 0.3, -0.2])


def bowl(x):
    return float(np.sum((x - CENTRE) ** 2))


def slope(x):
    return 2 * (x - CENTRE)


def raising(error):
    def function(x):
        raise error

    return function


class Bowl(designs.Problem):
    """A user's own problem, with `trouble(x)` called before each gradient."""

    has_gradient = True
    fingerprint = "bowl"

    def __init__(self, trouble=lambda x: None):
        super().__init__(BOX)
        self.trouble = trouble
        self.calls = 0

    def evaluate(self, X, fidelity=None):
        self.calls += len(X)
        return np.array([bowl(x) for x in X])

    def value_and_gradient(self, x):
        self.calls += 1
        self.trouble(x)
        return bowl(x), slope(x)


@pytest.mark.parametrize("error", [NameError, RuntimeError, ZeroDivisionError])
@pytest.mark.parametrize("method", ["gradient", "auto"])
def test_the_error_of_a_gradient_is_raised(method, error):
    with pytest.raises(error, match="a slip"):
        minimize(bowl, BOX, gradient=raising(error("a slip")), method=method, budget=30)
    with pytest.raises(error, match="a slip"):
        minimize(Bowl(raising(error("a slip"))), method=method, budget=30)


@pytest.mark.parametrize(("method", "cheap"), [("gradient", False), ("gradient", True), ("surrogate", True)])
def test_the_error_of_a_constraints_gradient_is_raised(method, cheap):
    limit = Constraint("limit", lambda x: x[0], raising(NameError("a slip")), cheap)
    with pytest.raises(NameError, match="a slip"):
        minimize(bowl, BOX, gradient=slope, constraints=[limit], method=method, budget=30)


@pytest.mark.parametrize("threads", [True, False])
def test_it_is_raised_from_workers_too(threads):
    with open_executor(1, threads=threads) as executor, pytest.raises(NameError, match="slip"):
        minimize(np.sum, BOX, gradient=lambda x: slip, method="gradient", budget=30, executor=executor)  # noqa: F821


@pytest.mark.parametrize("wrong", [lambda x: x[:2], lambda x: 1.0, lambda x: None])
def test_a_gradient_of_the_wrong_shape_is_refused(wrong):
    with pytest.raises(ValueError, match="gradient"):
        minimize(bowl, BOX, gradient=wrong, method="gradient", budget=30)


@pytest.mark.parametrize("wrong", [np.eye(3)[:, :2], np.ones(3), np.eye(3)])
def test_a_constraints_gradient_of_the_wrong_shape_is_refused(wrong):
    pair = Constraint("pair", lambda x: x[:2], lambda x: wrong)
    with pytest.raises(ValueError, match="gradient of constraint 'pair'"):
        minimize(bowl, BOX, gradient=slope, constraints=[pair], method="gradient", budget=30)


def beyond_a_wall(answer):
    return lambda x: answer(x) if x[0] > 0.2 else bowl(x)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"problem": beyond_a_wall(raising(RuntimeError("diverged"))), "gradient": slope}, "diverged"),
        ({"problem": beyond_a_wall(raising(SystemExit("diverged"))), "gradient": slope}, "diverged"),
        ({"problem": beyond_a_wall(lambda x: np.nan), "gradient": slope}, "nan"),
        ({"problem": bowl, "gradient": lambda x: slope(x) * (np.nan if x[0] > 0.2 else 1)}, "not finite"),
        ({"problem": bowl, "gradient": lambda x: raising(ModelError("kink"))(x) if x[0] > 0.2 else slope(x)}, "kink"),
        ({"problem": bowl, "gradient": slope, "constraints": [lambda x: -1 / max(0.2 - x.item(0), 0)]}, "division"),
    ],
)
def test_a_design_without_an_answer_ends_its_descent_and_is_recorded(settings, reason, tmp_path):
    result = minimize(bounds=BOX, method="gradient", budget=120, store=tmp_path / "study.db", **settings)
    assert len(result.failures) > 2
    assert result.failures["error"].str.contains(reason).all()
    assert (result.failures["x0"] > 0.2).all()
    assert result.history["cost"].sum() == result.nfev <= 120
    assert result.fun == bowl(result.x) < 0.3
    assert designs.load_history(tmp_path / "study.db").equals(result.history)


def test_a_solver_that_crashes_by_chance_is_no_broken_gradient():
    rng = np.random.default_rng(0)

    def flaky(x):
        if rng.random() < 0.2:
            raise RuntimeError("no licence")
        return bowl(x)

    result = minimize(flaky, BOX, gradient=slope, method="gradient", budget=300)
    assert len(result.failures) > 10
    assert result.fun < 1e-10


@pytest.mark.parametrize("pausing", [False, True])
def test_making_sure_of_a_failure_is_paid_from_the_budget(pausing, monkeypatch):
    def every_seventh(x):
        if problem.calls % 7 == 0:
            raise RuntimeError("no licence")

    if pausing:
        monkeypatch.setattr(local, "SECONDS_BETWEEN_PAUSES", 0)
    problem = Bowl(every_seventh)
    result = minimize(problem, method="gradient", budget=100)
    assert len(result.failures) > 2
    assert problem.calls == result.nfev <= 100


class Untidy(Bowl):
    """Overwrites its arguments, and returns the same arrays every time."""

    vectorised = True

    def __init__(self):
        super().__init__()
        self.values = np.empty(100)
        self.gradient = np.empty(3)

    def evaluate(self, X, fidelity=None):
        self.values[: len(X)] = super().evaluate(X)
        X[:] = 0
        return self.values[: len(X)]

    def value_and_gradient(self, x):
        value, self.gradient[:] = super().value_and_gradient(x)
        x[:] = 0
        return value, self.gradient

    def frozen_at(self, x):
        x[:] = 0
        return self


@pytest.mark.parametrize("method", ["gradient", "surrogate", "ga"])
def test_a_problem_may_overwrite_its_arguments_and_reuse_its_answers(method, monkeypatch):
    monkeypatch.setattr(local, "SECONDS_BETWEEN_PAUSES", 0)
    with ThreadPoolExecutor(1) as one_at_a_time:
        untidy = minimize(Untidy(), method=method, budget=30, executor=one_at_a_time)
    assert untidy.history.equals(minimize(Bowl(), method=method, budget=30).history)


def steps_in_place(objective, x):
    for _ in range(4):
        _, gradient = objective.value_and_gradient(x)
        gradient *= 0.25
        x -= gradient
    x[:] = 0


@dataclass
class Meddling(designs.Strategy):
    def run(self, study):
        x = np.ones(3)
        [first] = yield from study.evaluate(x)
        x[:] = first.x[:] = study.best.x[:] = study.outcomes().x[:] = 0
        yield from study.search([LocalSearch(study.best.x, 5, steps_in_place)])


def test_a_strategy_and_its_descent_may_overwrite_what_they_are_given(monkeypatch):
    monkeypatch.setattr(local, "SECONDS_BETWEEN_PAUSES", 0)
    result = minimize(bowl, BOX, gradient=slope, method=Meddling(), budget=6)
    assert result.history.loc[0, ["x0", "x1", "x2"]].tolist() == [1, 1, 1]
    assert result.x == pytest.approx(CENTRE + (1 - CENTRE) / 8)  # Each step halves the distance.


def test_a_strategy_that_proposes_the_wrong_shape_is_told_so():
    class Transposing(designs.Strategy):
        def run(self, study):
            yield from study.evaluate(np.zeros((3, 2)))

    with pytest.raises(ValueError, match=r"shape \(3, 2\) for 3 variables"):
        minimize(bowl, BOX, method=Transposing(), budget=6)
