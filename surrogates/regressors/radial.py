"""Radial basis function networks."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans

from surrogates.base import Surrogate
from surrogates.kriging.repeats import Repeats
from surrogates.numerics import blocks
from surrogates.options import check_whole
from surrogates.regressors.ridge import ridge_fit
from surrogates.validation import check_dense_rows

_INDEPENDENCE = 1e-6  # The least extent of the points in a direction that they span, over their greatest.
_JITTER = 1e-11
_WIDTHS_TRIED = 6


@dataclass(frozen=True)
class _CubicBasis:
    """The cubed distance from each centre, and then the tail: a constant, and a slope along each of `directions`."""

    centres: np.ndarray
    directions: np.ndarray

    def terms(self, U: np.ndarray) -> np.ndarray:
        squared = cdist(U, self.centres, "sqeuclidean")
        return np.c_[squared * np.sqrt(squared), np.ones(len(U)), U @ self.directions]


@dataclass(frozen=True)
class _GaussianBasis:
    """A Gaussian about each centre."""

    centres: np.ndarray
    width: float
    normalised: bool

    def terms(self, U: np.ndarray) -> np.ndarray:
        exponent = -cdist(U, self.centres, "sqeuclidean") / self.width**2
        return softmax(exponent, axis=1) if self.normalised else np.exp(exponent)


class RadialBasis(Surrogate):
    """A weighted sum of functions of the distance from centres, of which there may be 10,000.

    By default the network interpolates: every row is a centre, with the cubic basis and a linear tail,
    which need no width. Rows that share their inputs are averaged.

    Parameters
    ----------
    centres : int, optional
        The number of centres of a generalised network, which smooths. They are placed by k-means and
        carry Gaussians, whose width and ridge penalty are those that predict left-out rows best.
    normalised : bool
        Use Gaussians divided by their sum, so that predictions level off away from the data.
    random_state : int, optional
        The seed of k-means.
    """

    _basis: _CubicBasis | _GaussianBasis

    def __init__(self, centres: int | None = None, normalised: bool = False, random_state: int | None = 0) -> None:
        self.centres = centres
        self.normalised = normalised
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        U = self._scaled(X)
        centres, first, group = np.unique(U, axis=0, return_index=True, return_inverse=True)
        if self.centres is not None:
            check_whole("centres", self.centres)
            if self.centres < len(centres):
                clusters = KMeans(self.centres, n_init=1, random_state=self.random_state)
                centres = clusters.fit(U, sample_weight=weights).cluster_centers_
        check_dense_rows(len(centres))
        if self.centres is None and not self.normalised:
            self._interpolate(centres, Repeats(group.ravel(), first).means(y, weights))
        else:
            self._smooth(centres, U, y, weights)

    def _interpolate(self, centres: np.ndarray, y: np.ndarray) -> None:
        # The tail keeps to the directions that the points span, or the system would be singular.
        _, extents, directions = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
        self._basis = _CubicBasis(centres, directions[extents > _INDEPENDENCE * extents[0]].T)
        self._intercept = y.mean()

        # One equation for each point, then one for each term of the tail, to which the cubics must be orthogonal.
        count = len(centres)
        terms = self._basis.terms(centres)
        tail = terms[:, count:]
        system = np.zeros((terms.shape[1], terms.shape[1]))
        system[:count] = terms
        system[count:, :count] = tail.T
        system[range(count), range(count)] += _JITTER  # Points that all but coincide would make it singular too.
        self._coefficients = np.linalg.solve(system, np.r_[y - self._intercept, np.zeros(tail.shape[1])])

    def _smooth(self, centres: np.ndarray, U: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        inputs = U.shape[1]
        spacing = len(centres) ** (-1 / inputs)
        diagonal = np.sqrt(inputs)
        widths = np.geomspace(spacing / 2, 2 * diagonal, _WIDTHS_TRIED)
        bases = [_GaussianBasis(centres, width, self.normalised) for width in widths]
        fits = [ridge_fit(basis.terms(U), y, weights) for basis in bases]
        best = int(np.argmin([fit.left_out_error for fit in fits]))
        self._basis = bases[best]
        self._coefficients = fits[best].coefficients
        self._intercept = fits[best].intercept

    def _predict(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(self._scaled(X), len(self._basis.centres))
        return self._intercept + np.concatenate([self._basis.terms(U) @ self._coefficients for U in parts])
