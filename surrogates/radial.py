"""Radial basis function networks."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans

from surrogates.base import Surrogate, blocks, check_whole
from surrogates.kriging.likelihood import check_rows
from surrogates.ridge import ridge_fit


class RadialBasis(Surrogate):
    """A weighted sum of functions of the distance from centres.

    By default the network interpolates: every row is a centre, with the cubic basis and a linear tail,
    which need no width. Rows that share their inputs are averaged.

    Parameters
    ----------
    centres : the number of centres of a generalised network, which smooths. They are placed by k-means and
        carry Gaussians, whose width and ridge penalty are those that predict left-out rows best.
    normalised : divide the Gaussians by their sum, so that predictions level off away from the data
    """

    def __init__(self, centres: int | None = None, normalised: bool = False, random_state: int | None = 0) -> None:
        self.centres = centres
        self.normalised = normalised
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        U = self._scaled(X)
        self._centres, group = np.unique(U, axis=0, return_inverse=True)
        if self.centres is not None:
            check_whole("centres", self.centres)
            if self.centres < len(self._centres):
                clusters = KMeans(self.centres, n_init=1, random_state=self.random_state)
                self._centres = clusters.fit(U, sample_weight=weights).cluster_centers_
        check_rows(len(self._centres))
        if self.centres is None and not self.normalised:
            self._interpolate(np.bincount(group.ravel(), weights * y) / np.bincount(group.ravel(), weights))
        else:
            self._smooth(U, y, weights)

    def _interpolate(self, y: np.ndarray) -> None:
        n = len(y)
        # The tail keeps to the directions that the points span, or the system would be singular.
        _, sizes, directions = np.linalg.svd(self._centres - self._centres.mean(axis=0), full_matrices=False)
        self._directions = directions[sizes > 1e-6 * sizes[0]].T
        self._width, self._intercept = None, y.mean()
        terms = self._terms(self._centres)
        system = np.vstack([terms, np.c_[terms[:, n:].T, np.zeros([terms.shape[1] - n] * 2)]])
        system[range(n), range(n)] += 1e-11  # Points that all but coincide would make it singular too.
        self._coefficients = np.linalg.solve(system, np.r_[y - self._intercept, np.zeros(len(system) - n)])

    def _smooth(self, U: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        diagonal = np.sqrt(U.shape[1])
        fits = {}
        for width in np.geomspace(0.5 * len(self._centres) ** (-1 / U.shape[1]), 2 * diagonal, 6):
            self._width = width
            fits[width] = ridge_fit(self._terms(U), y, weights)
        self._width = min(fits, key=lambda width: fits[width].left_out_error)
        self._coefficients, self._intercept, _ = fits[self._width]

    def _terms(self, U: np.ndarray) -> np.ndarray:
        squared = cdist(U, self._centres, "sqeuclidean")
        if self._width is None:
            return np.c_[squared * np.sqrt(squared), np.ones(len(U)), U @ self._directions]
        exponent = -squared / self._width**2
        return softmax(exponent, axis=1) if self.normalised else np.exp(exponent)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(self._scaled(X), len(self._centres))
        return self._intercept + np.concatenate([self._terms(U) @ self._coefficients for U in parts])
