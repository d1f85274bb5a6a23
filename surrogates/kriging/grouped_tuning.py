"""The choice of a grouped covariance from data, by penalised likelihood."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from scipy.optimize import minimize

from surrogates.kriging.grouped import GroupedCovariance, GroupedPrior, Groups

# On a rough landscape the likelihood prefers short lengths, which describe the ripples and say nothing of
# where to go next: that costs 5 dB on the boom. So tuning must pay clearly, by about 40 % less error.
_GAIN_WORTH_TUNING = 0.5  # In log-likelihood, for each point.
_FEWEST_POINTS = 4
_MOST_POINTS = 250
_FIRST_STEPS = 30
_LATER_STEPS = 12
_DOUBTS_OF_REACH = 4  # Most hyperparameters stay within this many standard deviations of their usual values.
_LOG_NUGGET_RANGE = np.log([1e-10, 100])
_LOG_KNEE_RANGE = (-4, 9)
_LOG_OF_STRAIGHT_KNEE = 6.0  # So far up that the values are hardly bent.


class GroupedSettings(NamedTuple):
    """One number for each hyperparameter: its value, its logarithm, or a slope or a bound of that."""

    variances: np.ndarray  # One for each family.
    lengths: np.ndarray  # Likewise.
    nugget: float  # As a share of the whole variance.
    knee: float  # In units of the gap from the lowest value to the median.
    relevances: np.ndarray  # One for each variable.

    def flat(self) -> np.ndarray:
        """All in one vector, for the optimiser."""
        return np.hstack(self)

    @classmethod
    def of(cls, flat: np.ndarray, families: int) -> Self:
        """The inverse of `flat`."""
        variances, lengths, (nugget, knee), relevances = np.split(flat, np.cumsum([families, families, 2]))
        return cls(variances, lengths, nugget, knee, relevances)


class PriorTuner:
    """Chooses a prior for each new set of data, going on from its last choice.

    The families are, in order: each variable alone at a short length and at a long one, the groups if there
    are any, and all variables together.
    """

    def __init__(self, variables: int, groups: Groups | None) -> None:
        singles = [[variable] for variable in range(variables)]
        self._families: list[Groups] = [singles, singles, [range(variables)]]
        if groups:
            self._families.insert(-1, groups)
        self._broad = _broad_logarithms(variables, groups)
        self._usual = _usual_logarithms(variables, len(self._families))
        self._doubts = _doubts(variables, len(self._families))
        self._last: np.ndarray | None = None

    def choose(self, X: np.ndarray, y: np.ndarray, prefer_broad: bool = False) -> GroupedPrior:
        """The prior for these data. With `prefer_broad`, fixed broad lengths stand unless tuning pays clearly."""
        rows = np.unique(np.linspace(0, len(y) - 1, _MOST_POINTS).astype(int))
        X = X[rows]
        y = y[rows]
        gap = float(np.median(y) - y.min() or np.ptp(y))
        if not gap or len(y) < _FEWEST_POINTS:
            return self._prior(self._broad, gap or 1.0, tuned=False)
        heights = (y - y.min()) / gap
        self._last, cost = self._tune(X, heights)
        if prefer_broad:
            broad_cost, _ = self.misfit(self._broad, X, heights)
            if (broad_cost - cost) / len(y) < _GAIN_WORTH_TUNING:
                return self._prior(self._broad, gap, tuned=False)
        return self._prior(self._last, gap, tuned=True)

    def misfit(self, logarithms: np.ndarray, X: np.ndarray, heights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood at the best mean and scale, and its gradient by the flat `logarithms`."""
        settings = self._settings(logarithms)
        variances, lengths, nugget, knee, relevances = settings
        count = len(X)
        by_family = self._covariances_by_family(settings, X)
        matrix = sum(covariances for covariances, _ in by_family) + nugget * variances.sum() * np.eye(count)
        factor = np.linalg.cholesky(matrix)
        inverse, _ = lapack.dpotri(factor, lower=True)
        inverse += np.tril(inverse, -1).T

        bent = np.log1p(heights / knee)
        sums = inverse.sum(axis=0)
        centred = bent - sums @ bent / sums.sum()
        weights = inverse @ centred
        variance = centred @ weights / count
        # The knee and the sum of `bent` are the Jacobian of the bending.
        misfit = count * np.log(knee * np.sqrt(variance)) + np.log(factor.diagonal()).sum() + bent.sum()

        by_entry = (inverse - np.outer(weights, weights / variance)) / 2
        by_variance, by_length = np.array([stacked.reshape(2, -1) @ by_entry.ravel() for stacked in by_family]).T
        through_nugget = by_entry.trace() * nugget * variances
        joint_covariances, _ = by_family[-1]
        pull = by_entry * joint_covariances**2 / (variances[-1] * lengths[-1] ** 2)
        slopes = GroupedSettings(
            variances=by_variance + through_nugget,
            lengths=by_length,
            nugget=through_nugget.sum(),
            knee=count - (weights / variance + 1) @ (heights / (heights + knee)),
            relevances=-2 * relevances * (pull.sum(axis=0) @ X**2 - (pull @ X * X).sum(axis=0)),
        )
        return misfit, slopes.flat()

    def _tune(self, X: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, float]:
        """The likeliest logarithms under a Gaussian penalty on leaving the usual ones, and their cost."""
        # Points that fill less of the cube, whose own variance is 1 / 12, need shorter lengths.
        shrinkage = np.log(12 * X.var(axis=0).mean() + 1e-20) / 2
        usual = self._usual._replace(lengths=self._usual.lengths + shrinkage).flat()
        doubts = self._doubts
        low, high = self._bounds(usual)
        unit = np.minimum(doubts, 1)

        def penalised(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            misfit, slopes = self.misfit(scaled * unit, X, heights)
            surprise = (scaled * unit - usual) / doubts
            return misfit + surprise @ surprise / 2, (slopes + surprise / doubts) * unit

        start = usual if self._last is None else self._last
        steps = _FIRST_STEPS if self._last is None else _LATER_STEPS
        found = minimize(
            penalised,
            start.clip(low, high) / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([low / unit, high / unit]),
            options={"maxfun": steps, "maxiter": steps},
        )
        return found.x * unit, found.fun

    def _bounds(self, usual: np.ndarray) -> list[np.ndarray]:
        """The lower and the upper bounds of the logarithms."""
        reach = _DOUBTS_OF_REACH * self._doubts
        ends = zip((usual - reach, usual + reach), _LOG_NUGGET_RANGE, _LOG_KNEE_RANGE, strict=True)
        return [
            GroupedSettings.of(end, len(self._families))._replace(nugget=nugget, knee=knee).flat()
            for end, nugget, knee in ends
        ]

    def _covariances_by_family(self, settings: GroupedSettings, X: np.ndarray) -> list[np.ndarray]:
        known = X.T.copy()
        stacks = []
        for index, family in enumerate(self._families):
            relevances = settings.relevances if family is self._families[-1] else None
            alone = GroupedCovariance([family], settings.variances[[index]], settings.lengths[[index]], relevances)
            stacks.append(alone.with_slopes(X, known, len(X)))
        return stacks

    def _settings(self, logarithms: np.ndarray) -> GroupedSettings:
        return GroupedSettings.of(np.exp(logarithms), len(self._families))

    def _prior(self, logarithms: np.ndarray, gap: float, tuned: bool) -> GroupedPrior:
        settings = self._settings(logarithms)
        covariance = GroupedCovariance(self._families, settings.variances, settings.lengths, settings.relevances)
        return GroupedPrior(covariance, settings.nugget * covariance.variance, settings.knee * gap, tuned)


def _logarithms(variances: ArrayLike, lengths: ArrayLike, log_knee: float, variables: int) -> GroupedSettings:
    """With a small nugget, and all variables equally relevant."""
    return GroupedSettings(np.log(variances), np.log(lengths), np.log(1e-3), log_knee, np.zeros(variables))


def _broad_logarithms(variables: int, groups: Groups | None) -> np.ndarray:
    """Long lengths, with the short family all but switched off: they show the lie of a rough landscape."""
    joint_length = 0.25 * np.sqrt(variables)
    if groups:
        group_length = 0.21 * np.sqrt(max(map(len, groups)))
        variances = [1e-6, 1.0, 1.0, 0.3]
        lengths = [1.0, 0.4, group_length, joint_length]
    else:
        variances = [1e-6, 1.0, 1.0]
        lengths = [1.0, 0.4, joint_length]
    return _logarithms(variances, lengths, _LOG_OF_STRAIGHT_KNEE, variables).flat()


def _usual_logarithms(variables: int, families: int) -> GroupedSettings:
    """The centre of the penalty, for points that fill the cube."""
    variances = np.ones(families)
    variances[0] = 0.3
    lengths = np.ones(families)
    lengths[0] = 0.15
    lengths[-1] = 0.33 * np.sqrt(variables)
    return _logarithms(variances, lengths, log_knee=2.0, variables=variables)


def _doubts(variables: int, families: int) -> np.ndarray:
    """The penalty's standard deviation for each logarithm."""
    return GroupedSettings(
        variances=np.full(families, 3.0),
        lengths=np.full(families, 0.7),
        nugget=6.0,
        knee=2.0,
        relevances=np.full(variables, 0.3),
    ).flat()
