"""Which evaluations a surrogate learns from during a run, and with what weights."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from designs.problems.space import Array
from designs.search.evidence import Indices
from designs.strategies.algorithms import order
from designs.strategies.settings import check_count

_FEWEST_EVALUATIONS = 3
_LARGEST_EXPONENT = 10  # So that no weight vanishes.


@dataclass(frozen=True)
class Training(ABC):
    """Keeps at most `size` evaluations, which bounds the cost of a fit however long the run."""

    size: int = 200

    def __post_init__(self) -> None:
        check_count(self, "size", _FEWEST_EVALUATIONS)

    @abstractmethod
    def choose(self, points: Array, scores: Array) -> tuple[Indices, Array | None]:
        """Rows of the successful evaluations, which are given oldest first, and their weights if any."""


@dataclass(frozen=True)
class Recent(Training):
    """The surrogate learns from the latest `size` evaluations: a new one replaces the oldest."""

    def choose(self, points: Array, scores: Array) -> tuple[Indices, None]:
        """The last rows."""
        return np.arange(len(points))[-self.size :], None


@dataclass(frozen=True)
class ReplaceWorst(Training):
    """The surrogate learns from the best `size` evaluations: a new one replaces the worst."""

    def choose(self, points: Array, scores: Array) -> tuple[Indices, None]:
        """The best rows."""
        return order(scores)[: self.size], None


@dataclass(frozen=True)
class AlongSearch(Training):
    """Evaluations count for more, the nearer they are to where the search is heading.

    Parameters
    ----------
    size
        How many of the heaviest it learns from. An interpolating surrogate ignores the weights themselves.
    window
        The heading runs from the mean of this many earlier designs through that of as many latest ones.
    """

    window: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self, "window")

    def choose(self, points: Array, scores: Array) -> tuple[Indices, Array]:
        """The rows nearest to one more such move, and their weights."""
        window = max(min(self.window, len(points) // 2), 1)
        latest = points[-window:].mean(axis=0)
        previous = points[-2 * window : -window].mean(axis=0)
        return nearest(points, 2 * latest - previous, self.size)


def nearest(points: Array, centre: Array, count: int) -> tuple[Indices, Array]:
    """The rows nearest to `centre`, and Gaussian weights that fall with the distance."""
    squared_distances = ((points - centre) ** 2).sum(axis=1)
    rows = np.argsort(squared_distances, kind="stable")[:count]
    exponents = squared_distances[rows] / (np.median(squared_distances[rows]) or 1)
    return rows, np.exp(-np.minimum(exponents, _LARGEST_EXPONENT))
