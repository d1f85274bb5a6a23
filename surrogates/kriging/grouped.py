"""A covariance that is a sum of terms, each over a group of variables. Points lie in a cube of side one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surrogates.kernels.grouped import add_covariance_gradient, add_covariances

#: Lists of variables, by their indices.
Groups = Sequence[Sequence[int]]


class GroupedCovariance:
    """A sum over families of terms. A family's terms share its variance equally, and have its length.

    `relevances` divide the squared length of the last term, variable by variable.
    """

    def __init__(
        self,
        families: Sequence[Groups],
        variances: np.ndarray,
        lengths: np.ndarray,
        relevances: np.ndarray | None = None,
    ) -> None:
        terms = [term for family in families for term in family]
        family_sizes = np.array([len(family) for family in families])
        term_sizes = [len(term) for term in terms]
        scales = np.repeat(np.repeat(lengths**-2.0, family_sizes), term_sizes)
        if relevances is not None:
            scales[-len(relevances) :] *= relevances
        starts = np.cumsum([0, *term_sizes])
        members = np.array([variable for term in terms for variable in term])
        weights = np.repeat(variances / family_sizes, family_sizes)
        self._terms = starts, members, scales, weights
        self.variance = float(variances.sum())

    def between(self, X: np.ndarray, known: np.ndarray, count: int) -> np.ndarray:
        """Covariances (rows, count) of X's rows with the first `count` columns of `known`."""
        covariances, _ = self.with_slopes(X, known, count)
        return covariances

    def with_slopes(self, X: np.ndarray, known: np.ndarray, count: int) -> np.ndarray:
        """`between`, stacked on its derivative by the logarithm of the lengths."""
        stacked = np.zeros((2, len(X), count))
        covariances, slopes = stacked
        add_covariances(X, known, *self._terms, covariances, slopes)
        return stacked

    def gradient(self, x: np.ndarray, known: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """The gradient by `x` of its covariances with the first columns of `known`, summed with weights `mix`."""
        gradient = np.zeros(len(x))
        add_covariance_gradient(x, known, *self._terms, mix, gradient)
        return gradient


@dataclass(frozen=True)
class GroupedPrior:
    """What a process assumes. Values more than `knee` above the lowest are compressed logarithmically."""

    covariance: GroupedCovariance
    nugget: float
    knee: float
    tuned: bool  # False if it is the fixed, broad one.
