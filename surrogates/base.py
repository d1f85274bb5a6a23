"""What the numerical surrogates share: checked and ordered data, scaling, and one BLAS thread."""

from collections.abc import Collection
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import ThreadpoolController

from surrogates.evolution.sample import Sample
from surrogates.validation import prediction_data, training_data

_thread_pools = cache(ThreadpoolController)


def one_thread() -> Any:
    """Threads would change the rounding, and with it the model that a search ends on."""
    return _thread_pools().limit(limits=1)


class Surrogate(RegressorMixin, BaseEstimator):
    """Subclasses fill `_fit` and `_predict`. Rows come distinct and sorted, with weights of mean 1."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A weight of 2 counts as the row given twice, and a weight of 0 as the row left out."""
        sample = Sample.of(*training_data(self, X, y, sample_weight))
        self.box_ = sample.box
        with one_thread():
            self._fit(np.ascontiguousarray(sample.X), sample.y, sample.weights / sample.weights.mean())
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._predict(prediction_data(self, X))

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _predict(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return to_unit_box(X, self.box_)


def to_unit_box(X: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Map the box to [-1/2, 1/2]. An input that never varied becomes 0, so that no model depends on it."""
    span = box[:, 1] - box[:, 0]
    return (X - box.mean(axis=1)) / np.where(span > 1e-13 * abs(box).max(axis=1), span, np.inf)


def blocks(X: np.ndarray, width: int) -> list[np.ndarray]:
    """Split rows so that a matrix of `width` columns for each block stays small."""
    return np.array_split(X, min(len(X), 1 + len(X) * width // 2**20))


def check_option(name: str, value: object, options: Collection[str]) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def check_whole(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
