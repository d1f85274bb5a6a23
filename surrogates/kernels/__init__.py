"""Compiled loops. They take bare arrays and return statuses; Python raises."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

# Sums may be reordered for SIMD, but infinity and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and cache on disk wherever a folder can be written."""
    # numba would miss a change to a callee in another file, so the cache is named after the whole folder.
    sources = sorted(Path(inspect.getfile(function)).parent.glob("*.py"))
    function.__qualname__ += f"_{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def part_of_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a step that only kernels call. It is compiled into them, so the call costs nothing."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
