"""The behaviour that defines each strategy, seen with a perfect surrogate, a misleading one, or a spy."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.base import BaseEstimator

from designs import minimize
from designs.strategies import (
    STRATEGIES,
    AlongSearch,
    CoarseToFine,
    Evolution,
    GeneticAlgorithm,
    IndividualControl,
    ReplaceWorst,
)
from designs.strategies.algorithms import GeneticPopulation
from designs.strategies.informed import expected_improvement

from ..studies.toys import Counted, bowl

SIZE = 20
CUBE = [(0, 1)] * 4  # The strategies' own coordinates, so that what a spy sees can be compared as it is.


def bowls(X):
    return ((X - 0.5) ** 2).sum(axis=1)


@dataclass
class Known(BaseEstimator):
    """Predicts `sign` times the bowl, whatever it is taught, and reports its lessons to `on_fit`."""

    sign: float = 1.0
    on_fit: object = None

    def fit(self, X, y, sample_weight=None):
        if self.on_fit:
            self.on_fit(X, y, sample_weight)
        return self

    def predict(self, X):
        return self.sign * bowls(X)


class Sure(Known):
    def predict(self, X, return_std=False):
        return (bowls(X), np.zeros(len(X))) if return_std else bowls(X)


@pytest.fixture
def generations(monkeypatch):
    """Each generation's offspring, their scores as the algorithm is told them, and their elders."""
    told, tell = [], GeneticPopulation.tell

    def spy(population, offspring, scores):
        told.append((offspring.copy(), scores[:, 1].copy(), population.members))
        tell(population, offspring, scores)

    monkeypatch.setattr(GeneticPopulation, "tell", spy)
    return told


def search(name, budget=100, seed=0, function=bowl, fidelities=None, **settings):
    method = replace(STRATEGIES[name], algorithm=GeneticAlgorithm(SIZE), **settings)
    result = minimize(function, CUBE, method=method, budget=budget, seed=seed, fidelities=fidelities)
    return result, result.history[["x0", "x1", "x2", "x3"]].to_numpy()


def among(designs, others):
    return (designs[:, None] == others).all(axis=2).any(axis=1)


def test_no_control_fits_once_and_evaluates_only_where_it_ends():
    fits = []
    result, X = search("no-control", surrogate=Known(-1, lambda X, *_: fits.append(len(X))))
    assert fits == [99]
    assert bowl(X[-1]) > 0.99  # A corner: it followed the surrogate.
    assert result.fun == bowls(X).min()


@pytest.mark.parametrize(("name", "ranked"), [("best-individuals", True), ("random-individuals", False)])
def test_individual_control_evaluates_a_share_of_each_generation(generations, name, ranked):
    _, X = search(name, surrogate=Known(-1))
    controlled = [among(offspring, X) for offspring, *_ in generations]
    assert {mask.sum() for mask in controlled} == {5}
    favourites = [mask[np.argsort(-bowls(g[0]))[:5]].all() for mask, g in zip(controlled, generations, strict=True)]
    assert all(favourites) if ranked else not any(favourites)
    offspring, scores, _ = generations[0]
    np.testing.assert_allclose(scores, np.where(controlled[0], 1, -1) * bowls(offspring))


def test_mean_control_evaluates_each_generations_mean(generations):
    _, X = search("population-mean", budget=30)
    np.testing.assert_allclose(X[SIZE:], [offspring.mean(axis=0) for offspring, *_ in generations])


def test_fixed_control_evaluates_every_third_generation_whole(generations):
    _, X = search("fixed-period")
    assert [among(offspring, X).sum() for offspring, *_ in generations[:9]] == [0, 0, SIZE] * 3


def test_convergence_control_waits_until_the_surrogate_search_stalls(generations):
    result, X = search("on-convergence", surrogate=Known(), patience=3, most_generations=999)
    length = result.details["generations between controls"][0]
    bests = np.minimum.accumulate([min(s.min(), bowls(parents).min()) for _, s, parents in generations[:length]])
    stalled = bests[3:] == bests[:-3]
    assert list(stalled) == [False] * (length - 4) + [True]
    assert [among(offspring, X).sum() for offspring, *_ in generations[: length + 1]] == [0] * length + [SIZE]


@pytest.mark.parametrize(("sign", "controlled"), [(1, 1), (-1, 5)])
def test_adaptive_control_follows_the_surrogates_error(sign, controlled):
    result, _ = search("adaptive-error", budget=200, surrogate=Known(sign))
    assert result.details["controlled generations"][:2] == [3, controlled]


def test_the_trust_region_grows_with_a_good_surrogate_and_shrinks_with_a_bad_one():
    assert search("trust-region", 30, surrogate=Known(), radius=0.02)[0].details["trust radius"][:3] == pytest.approx(
        [0.02, 0.03, 0.045]
    )
    result, X = search("trust-region", 40, surrogate=Known(-1), radius=0.3)
    radii = np.array(result.details["trust radius"])
    assert (np.diff(radii) < 0).all()
    assert (abs(X[SIZE:] - result.x).max(axis=1) <= radii[:5].repeat(4) + 1e-12).all()


class UnsureOnTheRight(Known):
    def predict(self, X, return_std=False):
        return (np.ones(len(X)), X[:, 0]) if return_std else np.ones(len(X))


@pytest.mark.parametrize("name", ["confidence-bound", "expected-improvement"])
def test_preselection_prefers_what_is_good_or_uncertain(name, monkeypatch):
    broods, ask = [], GeneticPopulation.ask
    monkeypatch.setattr(GeneticPopulation, "ask", lambda *given: broods.append(ask(*given)) or broods[-1])
    for surrogate, merit in [(Sure(), bowls), (UnsureOnTheRight(), lambda X: -X[:, 0])]:
        broods.clear()
        _, X = search(name, 40, surrogate=surrogate)
        assert len(broods[0]) == 5 * SIZE
        np.testing.assert_allclose(np.sort(merit(X[SIZE:])), np.sort(merit(broods[0]))[:SIZE])


def test_expected_improvement_is_the_integral_that_defines_it():
    mean, spread = np.array([0.0, 1.0, 3.0]), np.array([1.0, 0.5, 2.0])
    integrals = [quad(lambda y, m=m, s=s: (1 - y) * norm.pdf(y, m, s), -30, 1)[0] for m, s in np.c_[mean, spread]]
    assert expected_improvement(mean, spread, 1.0) == pytest.approx(integrals)
    assert list(expected_improvement(mean, 0 * spread, 1.0)) == [1, 0, 0]


def test_informed_initialisation_uses_the_surrogate_for_the_first_generation_alone():
    fits = []
    _, X = search("informed-initialisation", surrogate=Known(1, lambda *_: fits.append(1)))
    assert len(fits) == 1
    assert bowls(X[SIZE : 2 * SIZE]).max() < np.median(bowls(X[:SIZE]))


@pytest.mark.parametrize(("name", "operator"), [("informed-crossover", "cross"), ("informed-mutation", "mutate")])
def test_an_informed_operator_keeps_the_best_of_its_tries(monkeypatch, name, operator):
    tries, original = [], getattr(GeneticPopulation, operator)
    monkeypatch.setattr(GeneticPopulation, "mutate", lambda self, designs: designs)
    monkeypatch.setattr(GeneticPopulation, operator, lambda *given: tries.append(original(*given)) or tries[-1])
    _, X = search(name, 40, surrogate=Known())
    np.testing.assert_allclose(bowls(X[SIZE:]), bowls(tries[0]).reshape(SIZE, 10).min(axis=1))


def test_lamarckian_search_fits_local_models_and_breeds_from_where_it_ends(generations):
    fits = []
    search("ga", 40)
    _, X = search("lamarckian", surrogate=Known(1, lambda X, *_: fits.append(len(X))))
    plain, learned = generations[0][0], generations[1][0]
    assert (bowls(learned[:5]) < bowls(plain[:5])).all()
    np.testing.assert_array_equal(learned[5:], plain[5:])
    assert among(learned, X).all()
    assert max(fits) == 30


def test_unevaluated_children_inherit_from_their_own_parents(generations, monkeypatch):
    couples, choose = [], GeneticPopulation.couples
    monkeypatch.setattr(GeneticPopulation, "couples", lambda *given: couples.append(choose(*given)) or couples[-1])
    _, X = search("inheritance")
    offspring, scores, members = generations[0]
    heirs = ~among(offspring, X)
    mothers, fathers = members[couples[0].T]
    a, b = np.linalg.norm(offspring - mothers, axis=1), np.linalg.norm(offspring - fathers, axis=1)
    assert heirs.sum() == SIZE / 2
    np.testing.assert_allclose(scores[heirs], ((b * bowls(mothers) + a * bowls(fathers)) / (a + b))[heirs])
    np.testing.assert_allclose(scores[~heirs], bowls(offspring[~heirs]))


def test_one_individual_of_each_cluster_is_evaluated_and_the_rest_imitate_it(generations, monkeypatch):
    centres = np.array([0.1, 0.4, 0.5, 0.8]).repeat(5)[:, None]
    offspring = centres + np.tile([-2, -1, 0, 1, 2], 4)[:, None] * np.full(4, 1e-3)
    monkeypatch.setattr(GeneticPopulation, "ask", lambda self: offspring)
    _, X = search("imitation", 24, share=0.2)
    assert sorted(X[SIZE:, 0]) == [0.1, 0.4, 0.5, 0.8]
    excess = (generations[0][1] - bowls(centres + np.zeros(4))).reshape(4, 5)
    assert 0 < excess[0, 1] < 1e-2
    np.testing.assert_allclose(excess, excess[0, 1] * np.array([[2, 1, 0, 1, 2]] * 4), atol=1e-12)


@pytest.mark.parametrize("name", ["islands-one-way", "islands-two-way"])
def test_islands_migrate_and_pay_by_fidelity(name):
    full, medium, coarse = Counted(), Counted(lambda x: bowl(x - 0.1)), Counted(lambda x: bowl(x - 0.2))
    fidelities = {"coarse": (coarse, 0.1), "medium": (medium, 0.5)}
    result, X = search(name, 300, function=full, fidelities=fidelities)
    cost = len(full.designs) + 0.5 * len(medium.designs) + 0.1 * len(coarse.designs)
    assert 298 < cost <= result.nfev <= 300
    assert result.fun == bowl(result.x)
    level = result.history["fidelity"].map({"coarse": 0, "medium": 1, "full": 2}).to_numpy()
    moves = set()
    for row in np.flatnonzero(~among(X, X[:SIZE])):
        moves |= {(level[i], level[row]) for i in np.flatnonzero(among(X[:row], X[row : row + 1]))[:1]}
    assert {(0, 1), (1, 2)} <= moves
    assert any(origin > destination for origin, destination in moves) == (name == "islands-two-way")


def test_replacing_the_worst_trains_on_the_best_so_far():
    lessons = []
    result, _ = search(
        "replace-worst", surrogate=Known(1, lambda X, y, w: lessons.append(y)), training=ReplaceWorst(10)
    )
    assert sorted(lessons[-1]) == sorted(result.history["value"])[:10]


def test_training_weights_are_heaviest_ahead_of_the_search():
    path = np.c_[np.linspace(0, 0.4, 20), np.zeros(20)]
    behind, ahead = [0.15, 0.1], [0.45, 0.1]  # Equally far from the last ten designs' mean.
    rows, weights = AlongSearch().choose(np.vstack([behind, ahead, path]), np.zeros((22, 2)))
    assert weights[rows == 1] > 2 * weights[rows == 0]
    lessons = []
    search("weighted-training", 30, surrogate=Known(1, lambda X, y, w: lessons.append(w)))
    assert all(np.ptp(weights) > 0 for weights in lessons)


def test_with_noise_the_answer_is_truly_better_than_the_luckiest_draw():
    def true_values(name):
        rng = np.random.default_rng(0)
        noisy = lambda x: bowl(x) + rng.normal(0, 0.1)  # noqa: E731
        return [bowl(minimize(noisy, CUBE, method=name, budget=200, seed=seed).x) for seed in range(7)]

    assert np.median(true_values("noisy")) < 0.6 * np.median(
        true_values(Evolution(algorithm=STRATEGIES["noisy"].algorithm))
    )


class Rippled(Known):
    def predict(self, X):
        return bowls(X) + 0.05 * np.cos(40 * np.pi * X[:, 0])


def test_smoothing_hides_the_ripples_at_first_and_nothing_at_the_end(generations):
    result, X = search("coarse-to-fine", surrogate=Rippled())
    widths = result.details["smoothing width"]
    assert (widths[0], widths[-1]) == (CoarseToFine().width, 0)
    assert widths == sorted(widths, reverse=True)
    (first, blurred, _), (last, sharp, _) = generations[0], generations[-1]
    ripple = Rippled().predict(first) - bowls(first)
    terms = np.c_[ripple, bowls(first), np.ones(SIZE)]
    assert np.linalg.lstsq(terms, blurred)[0][0] == pytest.approx(0, abs=0.5)
    np.testing.assert_allclose(sharp, np.where(among(last, X), bowls(last), Rippled().predict(last)))


def test_each_constraint_has_its_own_model_and_no_penalty_reaches_the_objectives():
    lessons = []
    method = IndividualControl(surrogate=Known(1, lambda X, y, w: lessons.append((X, y))))
    minimize(bowl, CUBE, constraints=[lambda x: x[0] - 0.3], method=method, budget=20)
    (X, objective), (_, constraint) = lessons[-2:]
    np.testing.assert_allclose(objective, bowls(X))
    np.testing.assert_allclose(constraint, X[:, 0] - 0.3)
