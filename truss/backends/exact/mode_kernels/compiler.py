"""The decorators of `kernels.compiler`, with caches that are named after this folder too."""

import zlib
from pathlib import Path

from truss.backends.exact.kernels import compiler
from truss.backends.exact.kernels.compiler import Function

_SOURCE = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def entry_point(function: Function) -> Function:
    """A kernel that Python calls."""
    return compiler.entry_point(_renamed(function))


def kernel(function: Function) -> Function:
    """A kernel that only other kernels may call."""
    return compiler.kernel(_renamed(function))


def _renamed(function: Function) -> Function:
    function.__qualname__ += f"_{_SOURCE:08x}"
    return function
