"""The grouped covariance of the surrogate search, and its choice from data. Points lie in the unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from designs.problems.problem import Array
from designs.search.default.grouped import covariance, covariance_gradient

Groups = Sequence[Sequence[int]]

# On a rough landscape the likelihood prefers short lengths, which describe the ripples and say nothing of
# where to go next: that costs 5 dB on the boom. So tuning must pay clearly, by about 40 % less error.
_GAIN_WORTH_TUNING = 0.5
_STRAIGHT = 6.0  # The logarithm of a knee so far up that the values are hardly bent.


class Covariance:
    """A sum over families of terms. A family's terms share its variance and its length.

    `relevance` divides the squared length of the last term, variable by variable.
    """

    def __init__(
        self, families: Sequence[Groups], variances: Array, lengths: Array, relevance: Array | None = None
    ) -> None:
        terms = [term for family in families for term in family]
        counts, sizes = np.array([len(family) for family in families]), [len(term) for term in terms]
        scales = np.repeat(np.repeat(lengths**-2.0, counts), sizes)
        if relevance is not None:
            scales[-len(relevance) :] *= relevance
        members = np.array([variable for term in terms for variable in term])
        self._terms = np.cumsum([0, *sizes]), members, scales, np.repeat(variances / counts, counts)
        self.variance = float(variances.sum())

    def between(self, X: Array, known: Array, count: int) -> Array:
        """Covariances of X's rows with the first columns of `known`, and their slopes by log length."""
        out = np.zeros((2, len(X), count))
        covariance(X, known, *self._terms, out)
        return out

    def gradient(self, x: Array, known: Array, mix: Array) -> Array:
        out = np.zeros(len(x))
        covariance_gradient(x, known, *self._terms, mix, out)
        return out


@dataclass(frozen=True)
class Prior:
    """What a process assumes. Values more than `knee` above the lowest are compressed logarithmically."""

    covariance: Covariance
    nugget: float
    knee: float
    tuned: bool


class Tuner:
    """Chooses a prior by penalised likelihood, each time going on from its last choice.

    The families are each variable alone at a short and at a long length, the groups, and all variables.
    Parameters are logarithms of: their variances, their lengths, the nugget, the knee, the relevances.
    """

    def __init__(self, size: int, groups: Groups | None, prefer_broad: bool) -> None:
        singles = [[i] for i in range(size)]
        self._families = [singles, singles, *([groups] if groups else []), [range(size)]]
        self.prefer_broad = prefer_broad
        self._last: Array | None = None
        count, diagonal = len(self._families), np.sqrt(size)
        variances, lengths = [1.0], [0.25 * diagonal]
        if groups:
            variances, lengths = [1.0, 0.3], [0.21 * np.sqrt(max(map(len, groups))), *lengths]
        self._broad = np.r_[np.log([1e-6, 1, *variances, 1, 0.4, *lengths, 1e-3]), _STRAIGHT, np.zeros(size)]
        usual_lengths = [0.15, *[1] * (count - 2), 0.33 * diagonal]
        self._usual = np.r_[np.log([0.3, *[1] * (count - 1), *usual_lengths, 1e-3]), 2, np.zeros(size)]
        self._doubt = np.r_[[3] * count, [0.7] * count, 6, 2, [0.3] * size]

    def choose(self, X: Array, y: Array) -> Prior:
        gap = float(np.median(y) - y.min() or np.ptp(y))
        if not gap or len(y) < 4:
            return self._prior(self._broad, gap or 1.0, tuned=False)
        heights, count = (y - y.min()) / gap, len(self._families)
        usual, doubt = self._usual.copy(), self._doubt
        usual[count : 2 * count] += np.log(12 * X.var(axis=0).mean() + 1e-20) / 2
        bounds = usual[:, None] + np.outer(4 * doubt, [-1, 1])
        bounds[2 * count : 2 * count + 2] = np.log([1e-10, 100]), [-4, 9]
        unit = np.minimum(doubt, 1)

        def penalised(scaled: Array) -> tuple[float, Array]:
            misfit, slope = self._misfit(scaled * unit, X, heights)
            surprise = (scaled * unit - usual) / doubt
            return misfit + surprise @ surprise / 2, (slope + surprise / doubt) * unit

        start, steps = (usual, 30) if self._last is None else (self._last, 12)
        found = minimize(
            penalised,
            start.clip(*bounds.T) / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds / unit[:, None],
            options={"maxfun": steps, "maxiter": steps},
        )
        self._last = tuned = found.x * unit
        gain = (self._misfit(self._broad, X, heights)[0] - found.fun) / len(y)
        if self.prefer_broad and gain < _GAIN_WORTH_TUNING:
            return self._prior(self._broad, gap, tuned=False)
        return self._prior(tuned, gap, tuned=True)

    def _split(self, parameters: Array) -> list[Array]:
        return np.split(np.exp(parameters), np.cumsum([len(self._families)] * 2 + [2]))

    def _prior(self, parameters: Array, gap: float, tuned: bool) -> Prior:
        variances, lengths, (nugget, knee), relevance = self._split(parameters)
        whole = Covariance(self._families, variances, lengths, relevance)
        return Prior(whole, nugget * whole.variance, knee * gap, tuned)

    def _misfit(self, parameters: Array, X: Array, heights: Array) -> tuple[float, Array]:
        """The negative log-likelihood at the best mean and scale, and its gradient."""
        variances, lengths, (nugget, knee), relevance = self._split(parameters)
        n, known, last = len(X), X.T.copy(), len(self._families) - 1
        parts = [
            Covariance([family], variances[[i]], lengths[[i]], relevance if i == last else None).between(X, known, n)
            for i, family in enumerate(self._families)
        ]
        factor = np.linalg.cholesky(sum(part[0] for part in parts) + nugget * variances.sum() * np.eye(n))
        inverse = lapack.dpotri(factor, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        bent, sums = np.log1p(heights / knee), inverse.sum(axis=0)
        centred = bent - sums @ bent / sums.sum()
        weights = inverse @ centred
        variance = centred @ weights / n
        misfit = n * np.log(knee * np.sqrt(variance)) + np.log(factor.diagonal()).sum() + bent.sum()

        by_entry = (inverse - np.outer(weights, weights / variance)) / 2
        by_variance, by_length = np.array([part.reshape(2, -1) @ by_entry.ravel() for part in parts]).T
        by_nugget = by_entry.trace() * nugget * variances
        by_knee = n - (weights / variance + 1) @ (heights / (heights + knee))
        pull = by_entry * parts[-1][0] ** 2 / (variances[-1] * lengths[-1] ** 2)
        by_relevance = -2 * relevance * (pull.sum(axis=0) @ X**2 - (pull @ X * X).sum(axis=0))
        return misfit, np.r_[by_variance + by_nugget, by_length, by_nugget.sum(), by_knee, by_relevance]
