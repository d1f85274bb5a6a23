"""What a Gaussian process is fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from surrogates.kriging.repeats import group_repeats

TUNING_ROWS = 500


@dataclass(frozen=True)
class ProcessData:
    """Points and the responses there. A row's noise is the nugget over its weight."""

    U: np.ndarray  # (rows, inputs), each column spanning about 1.
    Y: np.ndarray  # (rows, responses)
    weights: np.ndarray  # (rows,)
    trend: np.ndarray | None = None  # (rows, terms); None for a constant.

    def thinned(self) -> ProcessData:
        """As many of the rows as hyperparameters are tuned on."""
        return self._at(spread_rows(len(self.U), TUNING_ROWS))

    def merged(self) -> ProcessData:
        """With one row for each distinct point, holding its repeats' mean and total weight. Itself if none repeats."""
        repeats = group_repeats(self.U)
        if repeats is None:
            return self
        means = repeats.means(self.Y, self.weights)
        return replace(self._at(repeats.first), Y=means, weights=repeats.totals(self.weights))

    def _at(self, rows: np.ndarray) -> ProcessData:
        trend = None if self.trend is None else self.trend[rows]
        return ProcessData(self.U[rows], self.Y[rows], self.weights[rows], trend)


def spread_rows(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` rows, always the same, in no pattern that a grid could fall in with."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
