"""A store is resumed only if the model still gives its values."""

import re
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

import designs
import truss
from designs import Constraint, StoreError, load_history, minimize
from designs.search import local

from .toys import BOX, Climb, Counted, Multistart, assert_same, bowl, unlucky


@pytest.fixture
def study(tmp_path):
    return partial(minimize, method=Climb(), budget=30, store=tmp_path / "study.db")


def assert_refused_untouched(study, message, *arguments, **options):
    path = study.keywords["store"]
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        study(*arguments, **{"budget": 60} | options)
    assert path.read_bytes() == before


def test_three_designs_are_evaluated_again_the_best_first_and_outside_the_budget(study):
    first = study(bowl, BOX)
    again = Counted()
    assert_same(study(again, BOX), first)
    assert len({x.tobytes() for x in again.designs}) == len(again.designs) == 3
    np.testing.assert_array_equal(again.designs[0], first.x)


def test_a_function_that_reads_a_dictionary_which_it_also_writes(study):
    params = {"target": 0.3}

    def objective(x):
        params["t"] = x[0]
        return (params["t"] - params["target"]) ** 2

    study(objective, [(-1, 1)])
    params["target"] = -0.6
    assert_refused_untouched(study, "the objective of a stored design was", objective, [(-1, 1)])


@pytest.mark.parametrize(
    "changed",
    [
        lambda x: bowl(x) * (1 + 1e-7),
        lambda x: min(bowl(x), 2.0),  # The same near the optimum.
        lambda x: 1 / 0,
    ],
)
@pytest.mark.parametrize("unit", [1e-20, 1.0, 1e20])
def test_a_small_or_distant_change_is_noticed_in_any_unit(study, changed, unit):
    study(lambda x: unit * bowl(x), BOX)
    assert_refused_untouched(study, "a stored design", lambda x: unit * changed(x), BOX)


def test_a_huge_penalty_hides_no_change(study):
    def penalised(shift):
        calls = Counted()
        return lambda x: 1e30 if calls(x) > 0.5 else bowl(x) + shift

    assert study(penalised(0), BOX, budget=200).fun < 0.5
    assert_refused_untouched(study, "the objective", penalised(1e-3), BOX, budget=200)


def test_other_rounding_is_no_change_even_where_numbers_cancel(study):
    options = {"gradient": lambda x: 2 * x - 1, "method": "gradient", "budget": 60}
    first = study(bowl, BOX, constraints=[lambda x: 1e9 * x[0] - 2e8], **options)
    assert abs(first.constraints["g0"]) < 1e4
    second = study(lambda x: bowl(x) * (1 + 1e-12), BOX, constraints=[lambda x: (x[0] - 0.2) * 1e9], **options)
    assert_same(second, first)


@pytest.mark.parametrize("changed", [lambda x: [x[0] - 1, -9], lambda x: [x[0], -8], lambda x: [x[0], -9, -9]])
def test_a_changed_constraint_is_noticed_in_any_of_its_parts(study, changed):
    study(bowl, BOX, constraints={"left": lambda x: [x[0], -9]})
    assert_refused_untouched(study, "constraint 'left'", bowl, BOX, constraints={"left": changed})


def test_a_changed_cheaper_model_is_noticed(study):
    options = {"method": "islands-one-way", "budget": 120}
    study(bowl, BOX, fidelities={"coarse": (bowl, 0.5)}, **options)
    assert_refused_untouched(study, "fidelity 'coarse'", bowl, BOX, fidelities={"coarse": (rosen, 0.5)}, **options)


def test_a_constraint_added_to_a_stated_problem_is_checked_alone(study):
    function = Counted()
    problem = designs.FunctionProblem(function, BOX, fingerprint="bowl")
    first = study(problem, constraints=[lambda x: x[0]])
    assert_same(study(problem, constraints=[lambda x: x[0]]), first)
    assert_refused_untouched(study, "constraint 'g0'", problem, constraints=[lambda x: x[0] + 1])
    assert len(function.designs) == 30


class Shifted(designs.Problem):
    fingerprint = "shifted"

    def __init__(self, shift, constraints=(), self_contained=False, revision=""):
        super().__init__(BOX, constraints=constraints)
        self.shift = shift
        self.self_contained = self_contained
        self.revision = revision

    def evaluate(self, X, fidelity=None):
        return np.array([bowl(x - self.shift) for x in X])


@pytest.mark.parametrize("wrap", [lambda problem: problem, partial(designs.RobustProblem, tolerance=0.1, samples=2)])
def test_a_subclass_is_checked_though_it_has_a_fingerprint(study, wrap):
    study(wrap(Shifted(0)))
    assert_refused_untouched(study, "the objective", wrap(Shifted(1)))


@pytest.mark.parametrize("make", [partial(designs.FunctionProblem, bounds=BOX), lambda noisy: Noisy(noisy)])
def test_a_noisy_model_resumes_with_the_fingerprint_that_the_refusal_shows(study, make):
    rng = np.random.default_rng(0)
    function = Counted(lambda x: bowl(x) + rng.normal())
    first = study(make(function))
    with pytest.raises(StoreError, match="noisy") as raised:
        study(make(function))
    [shown] = re.findall('fingerprint="(.*)"', str(raised.value))
    function.designs.clear()
    assert_same(study(make(function), fingerprint=shown), first)
    assert not function.designs
    assert_refused_untouched(study, "fingerprint", make(function), fingerprint="another model")


class Noisy(designs.Problem):
    fingerprint = "a rig"

    def __init__(self, function):
        super().__init__(BOX)
        self.function = function

    def evaluate(self, X, fidelity=None):
        return np.array([self.function(x) for x in X])


def test_a_stored_failure_need_not_happen_again(study):
    first = study(lambda x: np.nan if unlucky(x) else bowl(x), BOX)
    assert len(first.failures)
    assert_same(study(bowl, BOX), first)


@pytest.mark.parametrize("is_mended", [True, False])
def test_a_few_failures_alone_are_kept_unless_the_solver_was_mended(study, is_mended):
    def solver(x):
        return bowl(x) if x[0] > 1.5 else np.nan

    with pytest.raises(KeyboardInterrupt):
        study(Counted(solver, interrupt_at=2), BOX)
    second = Counted(bowl if is_mended else solver)
    assert_same(study(second, BOX), study(second.function, BOX, store=None))
    assert len(second.designs) == 2 + (30 if is_mended else 28)


def test_a_paused_search_that_cannot_be_checked_begins_again(study, monkeypatch):
    monkeypatch.setattr(local, "SECONDS_BETWEEN_PAUSES", 0)
    with pytest.raises(KeyboardInterrupt):
        study(Counted(rosen, interrupt_at=10), BOX, gradient=rosen_der, method=Multistart())
    run = partial(study, bowl, BOX, gradient=lambda x: 2 * x - 1, method=Multistart())
    assert_same(run(), run(store=None))


def test_an_interrupt_during_the_check_reports_no_stored_value(study):
    study(bowl, BOX)
    with pytest.raises(KeyboardInterrupt):
        study(Counted(rosen, interrupt_at=0), BOX)


@given(st.floats(-1, 1), st.floats(-1, 0), st.integers(30, 40))
def test_another_revision_gets_todays_values_and_constraints(tmp_path_factory, shift, limit, budget):
    store = tmp_path_factory.mktemp("revised") / "study.db"
    before = minimize(Shifted(0), method=Climb(), budget=30, store=store)
    today = Shifted(shift, [Constraint("left", lambda x: x[0] - limit)], revision="2")
    result = minimize(today, method=Climb(), budget=budget, store=store)
    history = load_history(store)
    X = history[["x0", "x1", "x2"]].to_numpy()
    np.testing.assert_array_equal(X[:30], before.history[["x0", "x1", "x2"]])
    np.testing.assert_array_equal(history["value"], today(X))
    np.testing.assert_array_equal(history["feasible"], X[:, 0] <= limit)
    assert (result.nfev, result.fun) == (budget, history["value"][history["feasible"]].min())


def test_a_self_contained_problem_is_evaluated_again_but_not_for_an_added_constraint(study):
    study(Shifted(0, self_contained=True), constraints=[lambda x: x[0]])
    today = Shifted(0.01, self_contained=True)
    assert_refused_untouched(study, "constraint 'g0'", today, constraints=[lambda x: x[1]])
    result = study(today, constraints=[lambda x: x[0]])
    assert result.fun == today(result.x)


def test_an_interrupted_revision_leaves_the_old_store_whole(study):
    study(Noisy(bowl))
    before = study.keywords["store"].read_bytes()
    revised = Noisy(Counted(rosen, interrupt_at=15))
    revised.revision = "2"
    with pytest.raises(KeyboardInterrupt):
        study(revised)
    assert study.keywords["store"].read_bytes() == before


def test_a_function_of_a_model_whose_tip_mass_has_changed(study):
    def cantilever(tip_mass):
        return truss.Frame(
            joints={"root": [0, 0], "tip": [1, 0]},
            sections={"bar": {"E": 2.1e11, "density": 7850, "A": 1e-4, "Iz": 1e-8}},
            members={"beam": {"joints": ["root", "tip"], "section": "bar"}},
            supports={"root": ["ux", "uy", "rz"]},
            masses=[{"joint": "tip", "mass": tip_mass}],
        )

    def frequency(x):
        return -truss.natural_frequencies(model.frame.moved(np.array([[0, 0], [x[0], 0]])), 1)[0]

    model = designs.Model(frame=cantilever(0.5))
    study(frequency, [(0.5, 1)], budget=8)
    model = designs.Model(frame=cantilever(50))
    assert_refused_untouched(study, "the objective of a stored design was", frequency, [(0.5, 1)])
