"""Arrays of nodes, and the calls that hand them to the kernels. `surrogates.kernels.programs` gives their meaning."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from surrogates.kernels import intervals, programs
from surrogates.kernels.programs import NODE

OPCODE_NAMES = ("input", "constant", "+", "-", "*", "/", "pow", "exp", "log", "sin", "cos")
OPCODES = {name: op for op, name in enumerate(OPCODE_NAMES)}


class ProgramNode(NamedTuple):
    """One node, with the fields of `NODE` in their order."""

    op: int
    free: bool = False
    column: int = 0
    value: float = 1.0
    scale: float = 1.0


def pack(nodes: Iterable[ProgramNode]) -> np.ndarray:
    """Nodes as the array that the kernels take."""
    return np.array(list(nodes), NODE)


def unpack(nodes: np.ndarray) -> list[ProgramNode]:
    """The inverse of `pack`."""
    return [ProgramNode(*fields) for fields in nodes.tolist()]


def concatenate(parts: Iterable[np.ndarray]) -> np.ndarray:
    """Arrays of nodes end to end. For these records, joining the bytes is much quicker than `np.concatenate`."""
    return np.frombuffer(bytearray().join(part.data for part in parts), dtype=NODE)


def run(nodes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Every node's result at the rows of X, as (nodes, rows)."""
    results = np.empty((len(nodes), len(X)))
    programs.evaluate(nodes, _for_kernel(X.T), results)
    return results


def slopes_of(nodes: np.ndarray, results: np.ndarray) -> np.ndarray:
    """The derivative of each program by each of its nodes' values, given what `run` returned."""
    slopes = np.empty_like(results)
    programs.differentiate(nodes, results, slopes)
    return slopes


def ranges_of(nodes: np.ndarray, bounds: np.ndarray) -> np.ndarray | None:
    """Limits (nodes, 2) on every node's result within `bounds`; None if there may be a pole or an overflow."""
    ranges = np.empty((len(nodes), 2))
    return ranges if intervals.enclose(nodes, _for_kernel(bounds), ranges) else None


def _for_kernel(values: np.ndarray) -> np.ndarray:
    """numba would compile again for another layout, or for a read-only array."""
    return np.require(values, float, ["C", "W"])
