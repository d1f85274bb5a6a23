"""Kriging that grows a point at a time, about a trend that it trusts as far as held-out points allow."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy.linalg import lapack

from designs.problems.problem import Array
from designs.search.default.covariance import Prior
from designs.search.default.evolved import Trend

_FEWEST_HELD_OUT = 8


class Process:
    """A model of `y`, with `room` for that many more points.

    It keeps the inverse of the covariance's Cholesky factor. Row i of that turns values into the error
    of predicting value i from those before it, so every added point cross-validates `trend` at no cost.
    `earlier` is the `held_out` of the process that this one replaces.
    """

    def __init__(
        self, X: Array, y: Array, prior: Prior, room: int, trend: Trend | None = None, earlier: Array | None = None
    ) -> None:
        self.prior, self._trend = prior, trend
        self._earlier = np.empty((2, 0)) if earlier is None else earlier
        self._count = self._fitted = n = len(y)
        self._known = np.ascontiguousarray(np.pad(X.T, [(0, 0), (0, room)]))
        self._values = np.pad([y, trend.values(X) if trend else y], [(0, 0), (0, room)])
        matrix = prior.covariance.between(X, self._known, n)[0] + prior.nugget * np.eye(n)
        self._inverse = np.zeros((n + room, n + room))
        self._inverse[:n, :n] = lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)[0]
        self._weights: Array
        self._condition()

    def add(self, x: Array, y: float) -> None:
        self._extend(x)
        self._values[:, self._count - 1] = y, self._trend.values(x[None])[0] if self._trend else y
        self._condition()

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """Forgets at its end what `expect` was told."""
        state = self._count, self._weights
        yield
        self._count, self._weights = state

    def expect(self, x: Array) -> None:
        """Suppose that `x` will turn out as predicted: the mean stays, and the doubt near it goes."""
        if self._count < len(self._inverse):
            self._extend(x)
            self._weights = np.append(self._weights, 0.0)

    def bounds(self, X: Array, weight: float) -> Array:
        """The mean plus `weight` standard deviations, on the compressed scale."""
        covariances = self._covariances(X)
        deviation = self._deviation(covariances @ self._whitener.T)
        bound = self._mean + covariances @ self._weights + weight * self._scale * deviation
        if self._trend and self.reliance:
            bound += self.reliance * self.compress(self._trend.values(X))
        return bound

    def bound(self, x: Array, weight: float) -> tuple[float, Array]:
        """`bounds` at one point, with its gradient."""
        covariances = self._covariances(x[None])[0]
        explained = self._whitener @ covariances
        deviation = self._deviation(explained)
        value = self._mean + covariances @ self._weights + weight * self._scale * deviation
        mix = self._weights - weight * self._scale / deviation * (explained @ self._whitener)
        gradient = self.prior.covariance.gradient(x, self._known, mix)
        if self._trend and self.reliance:
            level, slope = self._trend.value_and_gradient(x)
            value += self.reliance * self.compress(level)
            gradient += self.reliance * slope / max(self.prior.knee + level - self._lowest, self.prior.knee)
        return float(value), gradient

    def compress(self, y: Array | float) -> Array:
        """The scale that is modelled: straight below the lowest value, logarithmic far above it."""
        height = (y - self._lowest) / self.prior.knee
        return np.log1p(np.maximum(height, 0)) + np.minimum(height, 0)

    @property
    def _whitener(self) -> Array:
        return self._inverse[: self._count, : self._count]

    def _covariances(self, X: Array) -> Array:
        return self.prior.covariance.between(X, self._known, self._count)[0]

    def _deviation(self, explained: Array) -> Array:
        variance = self.prior.covariance.variance
        return np.sqrt(np.maximum(variance - (explained**2).sum(axis=-1), 1e-14 * variance))

    def _extend(self, x: Array) -> None:
        n, explained = self._count, self._whitener @ self._covariances(x[None])[0]
        unexplained = self.prior.covariance.variance - explained @ explained
        # A negative variance measures the rounding, which a small pivot would multiply at every step.
        pivot = np.sqrt(max(unexplained, -100 * unexplained) + self.prior.nugget)
        self._inverse[n, : n + 1] = np.append(-explained @ self._whitener, 1) / pivot
        self._known[:, n] = x
        self._count += 1

    def _condition(self) -> None:
        values = self._values[:, : self._count]
        self._lowest = values[0].min()
        ones, *rows = (self._whitener @ row for row in (np.ones(self._count), *self.compress(values)))
        means = np.array(rows) @ ones / (ones @ ones)
        errors = rows - np.outer(means, ones)
        self.held_out = errors[:, self._fitted :] / (errors[0].std() or 1.0)
        self.reliance = _reliance(*np.hstack([self._earlier, self.held_out])) if self._trend else 0.0
        residual = errors[0] - self.reliance * errors[1]
        self._mean = means[0] - self.reliance * means[1]
        self._weights = residual @ self._whitener
        # The trend was fitted to the earlier points, so only later ones show how much doubt it removes.
        self._scale = np.sqrt(np.mean(errors[0] ** 2)) or 1.0
        if self.reliance:
            later = np.hstack([self._earlier, self.held_out])
            self._scale *= np.linalg.norm([1, -self.reliance] @ later) / np.linalg.norm(later[0])


def _reliance(errors: Array, corrections: Array) -> float:
    """The share of the trend's corrections that best removes the errors, less two standard errors."""
    size = corrections @ corrections
    if len(errors) < _FEWEST_HELD_OUT or not 0 < size < np.inf:
        return 0.0
    share = errors @ corrections / size
    doubt = np.linalg.norm((errors - share * corrections) * corrections) / size
    return float(np.clip(share - 2 * doubt, 0, 1))
