"""Arithmetic that the models share: scaling, blocks of rows, and independence from the process's settings."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

TINY = 1e-300
"""A floor for a divisor or a logarithm's argument that may be exactly zero."""

Seed = int | np.random.Generator | np.random.RandomState | None

_BLOCK_VALUES = 2**20
_ROUNDING = 1e-13

default_float_errors = np.errstate(divide="warn", over="warn", under="ignore", invalid="warn")
"""A decorator for public methods. A correlation may well underflow, whatever the caller's `np.seterr`."""

_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """Hold BLAS to one thread. More would change the rounding, and with it the model that a search ends on."""
    return _thread_pools().limit(limits=1)


def box_of(X: np.ndarray) -> np.ndarray:
    """The least and the greatest value of each column, (columns, 2)."""
    return np.column_stack([X.min(axis=0), X.max(axis=0)])


def varies(box: np.ndarray) -> np.ndarray:
    """Whether each input of a box (inputs, 2) changes by more than rounding."""
    return np.ptp(box, axis=1) > _ROUNDING * abs(box).max(axis=1)


def to_unit_box(X: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Map the box to [-1/2, 1/2]. An input that never varied becomes 0, so that no model depends on it."""
    span = np.where(varies(box), np.ptp(box, axis=1), np.inf)
    return (X - box.mean(axis=1)) / span


def blocks(X: np.ndarray, width: int) -> list[np.ndarray]:
    """Split rows so that a matrix of `width` columns for each block stays small."""
    return np.array_split(X, min(len(X), 1 + len(X) * width // _BLOCK_VALUES))
