"""The interface that every measure shares."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.parts import Parameter

Values = Mapping[Parameter, float]
CHUNKS_PER_THREAD = 8  # So that a core that is held up leaves its share to the others.


class Sensitivities(NamedTuple):
    value: float
    by_xy: NDArray
    by_parameter: dict[Parameter, float]


class Measure(ABC):
    """A number that depends on a frame's coordinates `xy` and on `values` for its sections and attachments.

    Both default to the frame's own. A measure can be pickled, and called from several threads at once.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._xy = frame.xy

    def __call__(self, xy: ArrayLike | None = None, values: Values | None = None, *, threads: int | None = None) -> Any:
        """A float for `xy` of shape (joints, dimension); (n,) for n of those, on all cores or `threads`."""
        xy, values = self._coordinates(xy, many=True), values or {}
        if xy.ndim == 2:
            return self._value(xy, values)
        threads = min(threads or _cores(), len(xy))
        if threads <= 1:
            return self._values(xy, values)
        self._values(xy[:0], values)  # Prepares once what the threads will share.
        chunks = np.array_split(xy, min(len(xy) // 8 + threads, CHUNKS_PER_THREAD * threads, len(xy)))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(lambda chunk: self._values(chunk, values), chunks)))

    def value_and_gradient(self, xy: ArrayLike | None = None, values: Values | None = None) -> tuple[float, NDArray]:
        """The value, and its derivatives by the joints' coordinates."""
        return self.sensitivities(xy, values)[:2]

    def sensitivities(self, xy: ArrayLike | None = None, values: Values | None = None) -> Sensitivities:
        """The value, and its derivatives by the coordinates and by each parameter in `values`."""
        return self._sensitivities(self._coordinates(xy), values or {})

    @abstractmethod
    def _value(self, xy: NDArray, values: Values) -> float: ...

    @abstractmethod
    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities: ...

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return np.array([self._value(one, values) for one in xy])

    def _moved(self, xy: NDArray, values: Values) -> Frame:
        return self.frame.moved(None if np.array_equal(xy, self._xy) else xy, values)

    def _coordinates(self, xy: ArrayLike | None, *, many: bool = False) -> NDArray:
        try:
            xy = np.array(self._xy if xy is None else xy, float, order="C")
        except (TypeError, ValueError) as error:
            raise ModelError(f"xy must be an array of numbers: {error}") from None
        if xy.shape[-2:] != self._xy.shape or xy.ndim > 2 + many:
            raise ModelError(f"xy must have shape {self._xy.shape}, a row for each joint, not {xy.shape}")
        if not np.isfinite(xy).all():
            *geometry, joint, _ = np.argwhere(~np.isfinite(xy))[0]
            where = f" of geometry {geometry[0]}" if geometry else ""
            raise ModelError(
                f"joint {list(self.frame.joints)[joint]!r}{where} has a coordinate that is NaN or infinite"
            )
        return xy

    def __getstate__(self) -> dict[str, Any]:
        """What was prepared is left behind, and made again on first use."""
        prepared = {key for key in vars(self) if isinstance(getattr(type(self), key, None), cached_property)}
        return {key: value for key, value in vars(self).items() if key not in prepared}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
