"""Which evaluations a surrogate learns from during a run, and with what weights."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from designs.problems.problem import Array
from designs.strategies.algorithms import Indices, order, require


@dataclass(frozen=True)
class Training(ABC):
    """Keeps at most `size` evaluations, which bounds the cost of a fit however long the run."""

    size: int = 200

    def __post_init__(self) -> None:
        require(self.size >= 3, f"a surrogate needs at least 3 evaluations to learn from, not {self.size}")

    @abstractmethod
    def choose(self, designs: Array, scores: Array) -> tuple[Indices, Array | None]:
        """Rows of the successful evaluations, which are given oldest first, and their weights if any."""


@dataclass(frozen=True)
class Recent(Training):
    """A new evaluation replaces the oldest."""

    def choose(self, designs: Array, scores: Array) -> tuple[Indices, None]:
        return np.arange(len(designs))[-self.size :], None


@dataclass(frozen=True)
class ReplaceWorst(Training):
    """A new evaluation replaces the worst."""

    def choose(self, designs: Array, scores: Array) -> tuple[Indices, None]:
        return order(scores)[: self.size], None


@dataclass(frozen=True)
class AlongSearch(Training):
    """Weights by nearness to where the search is heading: the last `window` designs' mean, moved on again.

    An interpolating surrogate ignores weights, but still learns from the heaviest `size` evaluations.
    """

    window: int = 10

    def choose(self, designs: Array, scores: Array) -> tuple[Indices, Array]:
        window = max(min(self.window, len(designs) // 2), 1)
        latest, previous = designs[-window:].mean(axis=0), designs[-2 * window : -window].mean(axis=0)
        return nearest(designs, 2 * latest - previous, self.size)


def nearest(designs: Array, centre: Array, count: int) -> tuple[Indices, Array]:
    """The rows nearest to `centre`, and Gaussian weights that fall with the distance."""
    squared = ((designs - centre) ** 2).sum(axis=1)
    rows = np.argsort(squared, kind="stable")[:count]
    return rows, np.exp(-np.minimum(squared[rows] / (np.median(squared[rows]) or 1), 10))
