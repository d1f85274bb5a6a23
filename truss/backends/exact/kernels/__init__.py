"""numba kernels. They take bare arrays, allocate nothing and report trouble as numbers."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# numba would miss a change to a callee in another file, so caches are named after the whole folder.
_SOURCE = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

# For large kernels with one caller: LLVM would otherwise optimise them again at every level of calls.
inlined: Any = numba.njit(inline="always")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL or reference counts, and keep the result on disk if possible."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    function.__qualname__ += f"_{_SOURCE:08x}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return numba.njit(**options)(function)
