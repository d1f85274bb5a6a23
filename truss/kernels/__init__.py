"""numba kernels. They take bare arrays, allocate nothing and report trouble as numbers.

numba's cache does not notice edits to a kernel's callees: delete `__pycache__` after changing a file here.
"""

from collections.abc import Callable
from typing import Any

import numba

# For large kernels with one caller: LLVM would otherwise optimise them again at every level of calls.
inlined: Any = numba.njit(inline="always")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, without the GIL or reference counts, and keep the result on disk if possible."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return numba.njit(**options)(function)
