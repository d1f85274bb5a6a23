"""What every strategy owes its user."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import surrogates
from designs import SurrogateSearch, minimize
from designs.strategies import (
    CMAES,
    STRATEGIES,
    GeneticAlgorithm,
    IndividualControl,
    InformedOperator,
    Islands,
    Preselection,
)

from ..studies.toys import BOX, Counted, assert_same, bowl, unlucky


def treacherous(x):
    return np.nan if unlucky(x) or x[1] < -1 else bowl(x)


@pytest.mark.parametrize("name", STRATEGIES)
def test_budget_constraints_failures_and_resuming(name, tmp_path):
    options = {"bounds": BOX, "method": name, "budget": 53, "constraints": [lambda x: x[0]], "seed": 1}
    global_state = np.random.get_state()[1].copy()  # noqa: NPY002
    result = minimize(function := Counted(treacherous), **options)
    assert len(function.designs) == result.nfev == 53
    assert result.fun == bowl(result.x)
    assert result.x[0] <= 0
    minimize(Counted(treacherous, interrupt_at=40), store=tmp_path / "study.db", **options)
    assert_same(minimize(Counted(treacherous), store=tmp_path / "study.db", **options), result)
    np.testing.assert_array_equal(np.random.get_state()[1], global_state)  # noqa: NPY002


@pytest.mark.parametrize("name", [name for name, s in STRATEGIES.items() if not isinstance(s, InformedOperator)])
def test_the_other_algorithm_one_variable_and_a_flat_objective(name):
    strategy = STRATEGIES[name]
    other = GeneticAlgorithm(population=8) if isinstance(strategy.algorithm, CMAES) else CMAES()
    result = minimize(lambda x: max(x[0], 0), [(-1, 1)], method=replace(strategy, algorithm=other), budget=24)
    assert (result.fun, result.nfev) == (0, 24)


@pytest.mark.parametrize("name", ["ga", "cma-es"])
def test_the_plain_algorithms_find_a_constrained_minimum_on_a_bound(name):
    result = minimize(bowl, [(-2, 2), (1, 3), (-2, 2)], constraints=[lambda x: x[0]], method=name, budget=1200)
    assert result.x == pytest.approx([0, 1, 0.5], abs=0.03)


def test_stores_know_the_strategies_by_the_names_that_they_always_had():
    cmaes = "algorithm=CMAES(population=None, sigma=0.15)"
    genetic = "algorithm=GeneticAlgorithm(population=20, crossover_index=5.0, mutation_index=15.0)"
    assisted = "surrogate=None, training=Recent(size=200)"
    assert repr(IndividualControl()) == f"IndividualControl({cmaes}, {assisted}, choice='best', share=0.25)"
    assert repr(Islands()) == f"Islands({genetic}, {assisted}, migration='two-way', migrants=3)"
    assert repr(SurrogateSearch()) == "SurrogateSearch(trend=True)"


def test_any_regressor_serves_and_gets_its_seed_from_the_study():
    method = Preselection(surrogate=ExtraTreesRegressor(n_estimators=3))
    assert_same(*(minimize(bowl, BOX, method=method, budget=30) for _ in range(2)))


def test_an_evolved_surrogate_leaves_its_formula_in_the_result():
    method = IndividualControl(surrogate=surrogates.InterveningVariables.quick(bounds=None), share=1)
    result = minimize(bowl, BOX, method=method, budget=24)
    assert result.formula.predict(result.x[None])[0] == pytest.approx(result.fun, abs=0.5)


@pytest.mark.parametrize("name", ["best-individuals", "trust-region"])
def test_the_search_steers_away_from_a_failing_region_that_its_surrogate_likes(name, monkeypatch):
    def failures():
        method = replace(STRATEGIES[name], algorithm=GeneticAlgorithm(population=8))
        return sum(len(minimize(cliff, BOX, method=method, budget=60, seed=seed).failures) for seed in range(3))

    def cliff(x):
        return np.nan if x[0] > 0 else bowl(x - 1)

    steered = failures()
    monkeypatch.setattr("designs.search.limits._ADDED_RISK", np.inf)
    assert steered < 0.67 * failures()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: IndividualControl(share=2), "share must lie"),
        (lambda: IndividualControl(choice="worst"), "choice is"),
        (lambda: IndividualControl(algorithm="ga"), "algorithm must be"),
        (lambda: IndividualControl(surrogate="kriging"), "scikit-learn regressor"),
        (lambda: InformedOperator(algorithm=CMAES()), "use Preselection"),
        (lambda: Preselection(candidates=0), "candidates must be"),
        (lambda: Preselection(candidates=2.5), "candidates must be"),
        (lambda: IndividualControl(training=50), "training must be"),
        (lambda: Islands(migrants=20), "fewer migrants"),
        (lambda: GeneticAlgorithm(population=1), "population must be a whole number from 4"),
    ],
)
def test_bad_settings_are_named_before_anything_is_evaluated(make, message):
    with pytest.raises(ValueError, match=message):
        minimize(lambda x: pytest.fail("evaluated"), BOX, method=make())
