import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, RationalQuadratic

from surrogates.kriging.correlations import KERNELS
from surrogates.kriging.process import GaussianProcess

RNG = np.random.default_rng(0)
Z, Y, NEW, NOISE = RNG.normal(size=(9, 2)), RNG.normal(size=(9, 2)), RNG.normal(size=(4, 2)), np.full(9, 0.01)
PEERS = {
    "gaussian": RBF(0.5**0.5),
    "cauchy": RationalQuadratic(0.5**0.5, alpha=1),
    "matern52": Matern((5 / 6) ** 0.5, nu=2.5),
    "matern32": Matern(1.5**0.5, nu=1.5),
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_predictions_are_those_of_a_process_with_a_vague_prior_on_its_mean(kernel):
    process = GaussianProcess(kernel, Z, Y[:, :1], NOISE)
    peer = GaussianProcessRegressor(PEERS[kernel] + 1e7, alpha=NOISE, optimizer=None).fit(Z, Y[:, 0])
    mean, covariance = peer.predict(NEW, return_cov=True)
    np.testing.assert_allclose(process.mean(NEW)[:, 0], mean, atol=1e-6)
    np.testing.assert_allclose(process.covariance(NEW) / process.variance, covariance, atol=1e-6)
    np.testing.assert_allclose(process.std(NEW)[:, 0] ** 2, process.covariance(NEW).diagonal())


@given(st.sampled_from(list(KERNELS)), st.integers(0, 1000))
def test_the_gradients_match_finite_differences(kernel, seed):
    trend = np.c_[np.ones(9), np.random.default_rng(seed).normal(size=9)]

    def process(vector):
        return GaussianProcess(kernel, vector[:18].reshape(9, 2), vector[18:36].reshape(9, 2), vector[36:], trend)

    vector = np.r_[Z.ravel(), Y.ravel(), NOISE]
    exact = np.concatenate([gradient.ravel() for gradient in process(vector).gradients()[:3]])
    np.testing.assert_allclose(exact, approx_fprime(vector, lambda v: process(v).cost), rtol=1e-4, atol=1e-4)


def test_left_out_errors_match_refits():
    others = ~np.eye(9, dtype=bool)
    refits = [GaussianProcess("cauchy", Z[rows], Y[rows], NOISE[rows]).mean(Z[~rows])[0] for rows in others]
    np.testing.assert_allclose(GaussianProcess("cauchy", Z, Y, NOISE).left_out_errors(), Y - refits)


def test_the_information_matches_its_definition():
    process, move = GaussianProcess("gaussian", Z, Y[:, :1], NOISE), np.c_[Y[:, 1], np.zeros(9)]
    ahead, behind = (np.exp(-cdist(Z + h * move, Z + h * move, "sqeuclidean")) for h in (1e-5, -1e-5))
    product = process.precision @ (ahead - behind) / 2e-5
    expected = (np.trace(product @ product) - np.trace(product) ** 2 / 8) / 2
    assert Y[:, 1] @ process.information(0) @ Y[:, 1] == pytest.approx(expected)
