"""Between NumPy's arrays over frequency and the kernels' slots, which hold eight frequencies each."""

from math import ceil, prod

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.kernels.tracing import WIDTH

REAL, IMAGINARY = range(2)  # A slot is (2, WIDTH).
CACHE_LINE = 64  # bytes
FLOAT_BYTES = 8


def new_slots(*shape: int) -> NDArray:
    """Zeroed slots that start on a cache line."""
    size = prod(shape) * 2 * WIDTH
    memory = np.zeros(size + CACHE_LINE // FLOAT_BYTES)
    start = -memory.ctypes.data % CACHE_LINE // FLOAT_BYTES
    return memory[start : start + size].reshape(*shape, 2, WIDTH)


def frequency_slots(frequencies_hz: NDArray) -> NDArray:
    """A `Setting`'s frequencies. The last is repeated to fill its block."""
    blocks = ceil(len(frequencies_hz) / WIDTH)
    padded = np.full(blocks * WIDTH, frequencies_hz[-1], float)
    padded[: len(frequencies_hz)] = frequencies_hz
    slots = np.empty((blocks, 2, WIDTH))
    slots[:, REAL] = 2 * np.pi * padded.reshape(blocks, WIDTH)
    slots[:, IMAGINARY] = slots[:, REAL] > 0
    return slots


def weight_slots(weights: NDArray) -> NDArray:
    """A `Setting`'s weights, from (frequencies, cases). Zeros fill the last block."""
    count, cases = weights.shape
    blocks = ceil(count / WIDTH)
    padded = np.zeros((blocks * WIDTH, cases))
    padded[:count] = weights
    slots = np.zeros((blocks, cases, 2, WIDTH))
    slots[:, :, REAL] = padded.reshape(blocks, WIDTH, cases).transpose(0, 2, 1)
    return slots


def from_slots(slots: NDArray, count: int) -> NDArray:
    """Slots of shape (blocks, ...) as complex numbers (count, ...), for the first `count` frequencies."""
    blocks, *shape = slots.shape[:-2]
    by_lane = slots.reshape(blocks, prod(shape) * 2, WIDTH).swapaxes(1, 2)  # Each real part is then before its other.
    return np.ascontiguousarray(by_lane).view(complex).reshape(blocks * WIDTH, *shape)[:count]
