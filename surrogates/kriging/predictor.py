"""Predictions in the response's own units, from one warping or from several that the data leave open."""

from collections.abc import Sequence

import numpy as np

from surrogates.kriging.blend import Blend
from surrogates.kriging.warping import Warping, spread_of


class Predictor:
    def __init__(self, warping: Warping, kernels: Sequence[str]) -> None:
        self.warping, self.blend = warping, Blend(warping.settings, warping.data(), kernels)
        values = warping.values(warping.task.X)
        self._centre, self._spread = values.mean(axis=0), spread_of(values)

    def mean(self, X: np.ndarray) -> np.ndarray:
        return self._restored(self._points(X))[0]

    def mean_and_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        U = self._points(X)
        y, slope = self._restored(U)
        return y, abs(slope) * self.blend.std(U)[:, 0]

    def _restored(self, U: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.warping.task.response.restore(self.blend.mean(U)[:, 0], self.warping.power)

    def _points(self, X: np.ndarray) -> np.ndarray:
        """The standardised variables, which go on in straight lines beyond the bounds."""
        low, high = self.warping.task.bounds.T
        inside = X.clip(low, high)
        values = self.warping.values(inside)
        beyond = np.where(high > low, X - inside, 0)
        reach = 1e4 * abs(beyond / np.where(high > low, high - low, 1)).max(axis=1, keepdims=True)
        rows = reach[:, 0] > 0
        behind = self.warping.values(inside[rows] - beyond[rows] / reach[rows])
        values[rows] += (values[rows] - behind) * reach[rows]
        return (values - self._centre) / self._spread


def pooled(predictors: Sequence[Predictor], X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation, with each predictor weighed at each point by its precision there."""
    means, stds = np.stack([predictor.mean_and_std(X) for predictor in predictors], axis=1)
    stds = np.maximum(stds, 1e-300)
    shares = (stds.min(axis=0) / stds) ** 2
    shares /= shares.sum(axis=0)
    mean = (shares * means).sum(axis=0)
    return mean, np.sqrt((shares * (stds**2 + (means - mean) ** 2)).sum(axis=0))
