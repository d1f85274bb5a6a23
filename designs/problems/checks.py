"""What is checked about a study's answer, once the search is over."""

import math
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from designs.problems.space import Array


@dataclass(frozen=True, eq=False)
class Spread:
    """The objective of one design as drawn, and of random builds of it.

    Attributes
    ----------
    nominal : float
        The objective as drawn.
    values : ndarray of shape (builds,)
        The objective of each build that could be evaluated.
    tolerance : ndarray of shape (errors,)
        The half-width of each error.
    failures : int
        How many builds could not be evaluated. They fail every constraint, and are the worst in a percentile.
    shares : dict of str to float
        The share of the builds, from 0 to 1, that meet each constraint.
    share_of_all : float
        The share that meet every constraint.
    """

    nominal: float
    values: Array = field(repr=False)
    tolerance: Array = field(repr=False)
    failures: int = 0
    shares: dict[str, float] = field(default_factory=dict)
    share_of_all: float = 1.0

    @property
    def mean(self) -> float:
        """The mean objective of the builds that could be evaluated."""
        return float(self.values.mean())

    @property
    def worst(self) -> float:
        """The highest objective of any build that could be evaluated."""
        return float(self.values.max())

    def percentile(self, q: float) -> float:
        """The objective that `q` per cent of the builds do not exceed. It is infinite if too many failed."""
        return percentile_of(self.values, self.failures, q)

    def summary(self) -> dict[str, float]:
        """`nominal`, `mean`, `median`, `percentile_95` and `worst`, with the counts of `samples` and `failures`."""
        return {
            "nominal": self.nominal,
            "mean": self.mean,
            "median": self.percentile(50),
            "percentile_95": self.percentile(95),
            "worst": self.worst,
            "samples": len(self.values) + self.failures,
            "failures": self.failures,
        }


def percentile_of(values: Array, failures: int, q: float) -> float:
    """The percentile `q` of `values` and of `failures` more that are infinite."""
    padded = np.append(values, np.full(failures, values.max()))
    percentile = float(np.percentile(padded, q))
    return math.inf if round(q / 100 * (len(padded) - 1), 9) > len(values) - 1 else percentile


class Accuracy(TypedDict):
    """The answer solved again to a tighter `rtol`.

    `change_db` is its objective then, and `difference_db` how far that is from the search's value.
    Unless it `passed`, `failures` says in sentences what did not hold.
    """

    rtol: float
    change_db: float
    difference_db: float
    passed: bool
    failures: list[str]


class Checks(TypedDict, total=False):
    """`Result.checks`. A frame has these keys; a `Problem` of your own may give others."""

    spread: Spread
    accuracy: Accuracy
