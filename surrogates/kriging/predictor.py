"""Predictions in the response's own units, from one warping or from several that the data leave open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surrogates.kriging.blend import MOST_MEMBERS, Blend, BlendMember, members_for
from surrogates.kriging.response import Restored
from surrogates.kriging.slopes import MOST_EQUATIONS
from surrogates.kriging.warping import Warping, spread_of
from surrogates.numerics import TINY

_TANGENT_STEPS = 1e4  # A tangent at the bounds is measured over one of this many steps across them.


@dataclass(frozen=True)
class PredictorState:
    """All that a `WarpedPredictor` is made from."""

    warping: Warping
    members: tuple[BlendMember, ...]

    def check_size(self) -> None:
        """Raise a ValueError for a state that no fit could have left, since it would take too much memory."""
        task = self.warping.task
        if not 1 <= len(self.members) <= MOST_MEMBERS or len(self.warping.variables) > task.X.shape[1]:
            raise ValueError("it has too many processes or variables, or no process")
        if task.gradients is not None and len(task.gradients.rows) * len(task.gradients.steps) > MOST_EQUATIONS:
            raise ValueError(f"there are over {MOST_EQUATIONS:,} derivatives")
        self.warping.data().check_size()


class WarpedPredictor:
    """Kriging on one warping. Errors are carried through the response's transform to first order."""

    def __init__(self, state: PredictorState) -> None:
        warping = state.warping
        self.state = state
        self.warping = warping
        self.blend = Blend(state.members, warping.data())
        values = warping.values(warping.task.X)
        self._centre = values.mean(axis=0)
        self._spread = spread_of(values)

    @classmethod
    def tuned(cls, warping: Warping, kernels: Sequence[str]) -> Self:
        """The predictor that blends those of the kernels that the data support."""
        return cls(PredictorState(warping, members_for(warping.hyperparameters, warping.data(), kernels)))

    @property
    def noise_std(self) -> float:
        """The noise in the response's units. Under a transform it varies, and this is its RMS over the rows."""
        task = self.warping.task
        power = self.warping.power
        slope = task.response.restore(task.response.transformed(power), power).slope
        return float(np.sqrt(self.blend.noise_variance * np.average(slope**2, weights=task.weights)))

    def mean(self, X: np.ndarray) -> np.ndarray:
        """The predictions (rows,)."""
        return self._restored(self._points(X)).y

    def mean_and_std(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predictions, and the standard deviations of their errors."""
        U = self._points(X)
        y, slope = self._restored(U)
        return y, abs(slope) * self.blend.std(U)

    def covariance(self, X: np.ndarray) -> np.ndarray:
        """The covariance of the predictions' errors (rows, rows)."""
        U = self._points(X)
        slope = self._restored(U).slope
        return np.outer(slope, slope) * self.blend.covariance(U)

    def _restored(self, U: np.ndarray) -> Restored:
        return self.warping.task.response.restore(self.blend.mean(U), self.warping.power)

    def _points(self, X: np.ndarray) -> np.ndarray:
        """The standardised variables, which go on in straight lines beyond the bounds."""
        low, high = self.warping.task.bounds.T
        inside = X.clip(low, high)
        values = self.warping.values(inside)

        beyond = np.where(high > low, X - inside, 0)
        span = np.where(high > low, high - low, 1)
        steps = _TANGENT_STEPS * abs(beyond / span).max(axis=1, keepdims=True)
        outside = steps[:, 0] > 0
        one_step_back = self.warping.values(inside[outside] - beyond[outside] / steps[outside])
        values[outside] += (values[outside] - one_step_back) * steps[outside]
        return (values - self._centre) / self._spread


class PooledPrediction:
    """Several predictors' predictions at the rows of X, each weighed at each row by its precision there."""

    def __init__(self, predictors: Sequence[WarpedPredictor], X: np.ndarray) -> None:
        self._predictors = predictors
        self._X = X
        means, stds = np.stack([predictor.mean_and_std(X) for predictor in predictors], axis=1)
        self._stds = np.maximum(stds, TINY)
        precisions = (self._stds.min(axis=0) / self._stds) ** 2
        self._shares = precisions / precisions.sum(axis=0)
        self.mean = (self._shares * means).sum(axis=0)
        self._disagreements = means - self.mean

    def std(self) -> np.ndarray:
        """The standard deviations of the errors in `mean`, which count the predictors' disagreement."""
        return np.sqrt((self._shares * (self._stds**2 + self._disagreements**2)).sum(axis=0))

    def covariance(self) -> np.ndarray:
        """The errors' covariance. Weighing by the shares' roots keeps it positive, with `std` on its diagonal."""
        total = np.zeros((len(self._X), len(self._X)))
        for predictor, roots, apart in zip(self._predictors, np.sqrt(self._shares), self._disagreements, strict=True):
            total += np.outer(roots, roots) * (predictor.covariance(self._X) + np.outer(apart, apart))
        return total
