import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from designs import latin_hypercube


def assert_latin(plan, n, k):
    assert plan.shape == (n, k)
    np.testing.assert_allclose(np.sort(plan, axis=0).T, np.tile((np.arange(n) + 0.5) / n, (k, 1)))


@given(st.integers(1, 30), st.integers(1, 8), st.integers(0, 2**40))
def test_each_bin_holds_one_point(n, k, seed):
    assert_latin(latin_hypercube(n, k, seed), n, k)


def test_a_small_plan_is_the_best_of_all_permutations():
    best = max(pdist(np.c_[range(7), order]).min() for order in itertools.permutations(range(7)))
    assert pdist(latin_hypercube(7, 2)).min() == pytest.approx(best / 7)


@pytest.mark.parametrize(("n", "k", "smt_ese"), [(16, 2, 0.209), (120, 4, 0.259), (360, 36, 1.893)])
def test_points_lie_further_apart_than_those_of_smt(n, k, smt_ese):
    assert pdist(latin_hypercube(n, k)).min() > smt_ese


def test_a_large_plan_is_latin_and_more_even_than_a_random_one():
    plan = latin_hypercube(3001, 3)
    assert_latin(plan, 3001, 3)
    assert qmc.discrepancy(plan) < qmc.discrepancy(qmc.LatinHypercube(3, seed=0).random(3001)) / 5


def test_the_seed_alone_decides():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    np.testing.assert_array_equal(latin_hypercube(12, 3, seed=5), latin_hypercube(12, 3, seed=5))
    assert (latin_hypercube(12, 3, seed=5) != latin_hypercube(12, 3, seed=6)).any()
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@pytest.mark.parametrize(
    ("n", "k", "cause"), [(0, 2, "points"), (2.5, 2, "points"), (4, -1, "inputs"), (10**8, 3, "limit")]
)
def test_bad_sizes_are_refused(n, k, cause):
    with pytest.raises(ValueError, match=cause):
        latin_hypercube(n, k)
