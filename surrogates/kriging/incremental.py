"""Kriging that grows a point at a time, about a trend that it trusts as far as held-out points allow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from surrogates.kriging.grouped import GroupedPrior

_FEWEST_HELD_OUT = 8
_STANDARD_ERRORS_OF_DOUBT = 2
_LEAST_VARIANCE = 1e-14  # As a share of the prior's.
_ROUNDING_ALLOWANCE = 100


class SmoothTrend(Protocol):
    """A guess at the function that a process models."""

    def values(self, X: np.ndarray, /) -> np.ndarray:
        """Its value at each row."""

    def value_and_gradient(self, x: np.ndarray, /) -> tuple[float, np.ndarray]:
        """Its value and gradient at one point."""


class IncrementalProcess:
    """A model of `y` at the rows of `X`, with `room` for that many more points.

    It keeps the whitener, which is the inverse of the covariance's Cholesky factor. Row i of that turns values
    into the error of predicting value i from those before it. So every added point cross-validates `trend` at
    no cost, and those errors set `reliance`, the trend's weight from 0 to 1.

    `held_out` (2, added points) has those errors for the values and for the trend. Pass it as `earlier` to the
    process that replaces this one.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        prior: GroupedPrior,
        room: int = 0,
        trend: SmoothTrend | None = None,
        earlier: np.ndarray | None = None,
    ) -> None:
        count = len(y)
        self.prior = prior
        self._trend = trend
        self._earlier = np.empty((2, 0)) if earlier is None else earlier
        self._count = count
        self._first_added = count
        self._known = np.ascontiguousarray(np.pad(X.T, [(0, 0), (0, room)]))
        self._values = np.pad(y, (0, room))
        self._guesses = np.pad(trend.values(X) if trend else y, (0, room))
        matrix = prior.covariance.between(X, self._known, count) + prior.nugget * np.eye(count)
        self._padded_whitener = np.zeros((count + room, count + room))
        self._padded_whitener[:count, :count], _ = lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)
        self._weights: np.ndarray
        self._condition()

    def add(self, x: np.ndarray, y: float) -> None:
        """Learn one more point, at a cost that grows as the square of their number."""
        self._values[self._count] = y
        self._guesses[self._count] = self._trend.values(x[None])[0] if self._trend else y
        self._extend(x)
        self._condition()

    @contextmanager
    def supposing(self) -> Iterator[None]:
        """A block at whose end it forgets what `expect` was told."""
        count = self._count
        weights = self._weights
        yield
        self._count = count
        self._weights = weights

    def expect(self, x: np.ndarray) -> None:
        """Suppose, if there is room, that `x` turns out as predicted: the mean stays, and the doubt near it goes."""
        if self._count < len(self._padded_whitener):
            self._extend(x)
            self._weights = np.append(self._weights, 0.0)

    def bounds(self, X: np.ndarray, deviations: float) -> np.ndarray:
        """The mean plus so many standard deviations at each row, on the compressed scale."""
        covariances = self._covariances(X)
        bounds = self._mean + covariances @ self._weights
        if deviations:
            bounds += deviations * self._scale * self._deviation(covariances @ self._whitener.T)
        if self._trend and self.reliance:
            bounds += self.reliance * self.compress(self._trend.values(X))
        return bounds

    def bound(self, x: np.ndarray, deviations: float) -> tuple[float, np.ndarray]:
        """`bounds` at one point, with its gradient."""
        [covariances] = self._covariances(x[None])
        explained = self._whitener @ covariances
        deviation = self._deviation(explained)
        value = self._mean + covariances @ self._weights + deviations * self._scale * deviation
        mix = self._weights - deviations * self._scale / deviation * (explained @ self._whitener)
        gradient = self.prior.covariance.gradient(x, self._known, mix)
        if self._trend and self.reliance:
            guess, slope = self._trend.value_and_gradient(x)
            value += self.reliance * self.compress(guess)
            gradient += self.reliance * slope / max(self.prior.knee + guess - self._lowest, self.prior.knee)
        return float(value), gradient

    def compress(self, y: np.ndarray | float) -> np.ndarray:
        """Values on the scale that is modelled: straight below the lowest, logarithmic far above it."""
        height = (y - self._lowest) / self.prior.knee
        return np.log1p(np.maximum(height, 0)) + np.minimum(height, 0)

    def expand(self, compressed: np.ndarray) -> np.ndarray:
        """The inverse of `compress`."""
        height = np.expm1(np.maximum(compressed, 0)) + np.minimum(compressed, 0)
        return self._lowest + self.prior.knee * height

    @property
    def _whitener(self) -> np.ndarray:
        return self._padded_whitener[: self._count, : self._count]

    def _covariances(self, X: np.ndarray) -> np.ndarray:
        return self.prior.covariance.between(X, self._known, self._count)

    def _deviation(self, explained: np.ndarray) -> np.ndarray:
        variance = self.prior.covariance.variance
        return np.sqrt(np.maximum(variance - (explained**2).sum(axis=-1), _LEAST_VARIANCE * variance))

    def _extend(self, x: np.ndarray) -> None:
        """Give the whitener a row for `x`."""
        count = self._count
        explained = self._whitener @ self._covariances(x[None])[0]
        unexplained = self.prior.covariance.variance - explained @ explained
        # A negative variance measures the rounding, which a small pivot would multiply at every step.
        pivot = np.sqrt(max(unexplained, -_ROUNDING_ALLOWANCE * unexplained) + self.prior.nugget)
        self._padded_whitener[count, : count + 1] = np.append(-explained @ self._whitener, 1) / pivot
        self._known[:, count] = x
        self._count += 1

    def _condition(self) -> None:
        """Find the mean, the scale, the reliance and the weights for the points so far."""
        values = self._values[: self._count]
        guesses = self._guesses[: self._count]
        self._lowest = values.min()
        ones = self._whitener @ np.ones(self._count)
        whitened = np.array([self._whitener @ row for row in self.compress(np.array([values, guesses]))])
        means = whitened @ ones / (ones @ ones)
        errors = whitened - np.outer(means, ones)
        value_mean, guess_mean = means
        value_errors, guess_errors = errors

        self.held_out = errors[:, self._first_added :] / (value_errors.std() or 1.0)
        tested = np.hstack([self._earlier, self.held_out])
        self.reliance = _reliance(*tested) if self._trend else 0.0
        self._mean = value_mean - self.reliance * guess_mean
        self._weights = (value_errors - self.reliance * guess_errors) @ self._whitener
        self._scale = np.sqrt(np.mean(value_errors**2)) or 1.0
        if self.reliance:
            # The trend was fitted to the earlier points, so only later ones show how much doubt it removes.
            without_trend, _ = tested
            self._scale *= np.linalg.norm([1, -self.reliance] @ tested) / np.linalg.norm(without_trend)


def _reliance(errors: np.ndarray, corrections: np.ndarray) -> float:
    """The share of the trend's corrections that best removes the errors, less two standard errors."""
    size = corrections @ corrections
    if len(errors) < _FEWEST_HELD_OUT or not 0 < size < np.inf:
        return 0.0
    share = errors @ corrections / size
    standard_error = np.linalg.norm((errors - share * corrections) * corrections) / size
    return float(np.clip(share - _STANDARD_ERRORS_OF_DOUBT * standard_error, 0, 1))
