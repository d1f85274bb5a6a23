"""An expression in raw inputs, held as a postfix program."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from surrogates.kernels import programs
from surrogates.kernels.programs import ADD, CONSTANT, INPUT, MULTIPLY, NODE, POWER

if TYPE_CHECKING:
    import sympy

NAMES = ("input", "constant", "+", "-", "*", "/", "pow", "exp", "log", "sin", "cos")
OPCODES = {name: op for op, name in enumerate(NAMES)}
_MOST_DECADES = 150


def node(op: int, value: float = 1.0, *, free: bool = False, column: int = 0, scale: float = 1.0) -> np.ndarray:
    """A program of one node."""
    return np.array([(op, free, column, value, scale)], dtype=NODE)


def run(nodes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Every node's result at the rows of X, as (nodes, rows)."""
    out = np.empty((len(nodes), len(X)))
    programs.evaluate(nodes, np.require(X.T, float, ["C", "W"]), out)
    return out


def slopes_of(nodes: np.ndarray, out: np.ndarray) -> np.ndarray:
    """The derivative of each program by each of its nodes' values, given what `run` returned."""
    slopes = np.empty_like(out)
    programs.differentiate(nodes, out, slopes)
    return slopes


def ranges_of(nodes: np.ndarray, bounds: np.ndarray) -> np.ndarray | None:
    """Limits on every node's result within `bounds`; None if there may be a pole or an overflow."""
    ranges = np.empty((len(nodes), 2))
    return ranges if programs.enclose(nodes, np.require(bounds, float, ["C", "W"]), ranges) else None


def chain(terms: Sequence[Expression]) -> tuple[np.ndarray, np.ndarray]:
    """Several expressions as one array of nodes, and the index of each one's root."""
    nodes = np.frombuffer(bytearray().join(term.nodes.data for term in terms), dtype=NODE)
    return nodes, np.cumsum([term.size for term in terms], dtype=int) - 1


@dataclass(frozen=True, eq=False)
class Expression:
    """A function of the columns of X. Methods return new expressions."""

    nodes: np.ndarray

    @classmethod
    def input(cls, column: int, origin: float = 0.0, scale: float = 1.0, free: bool = False) -> Expression:
        """(x − origin) · scale; `free` lets the origin be tuned."""
        return cls(node(INPUT, origin, free=free, column=column, scale=scale))

    @classmethod
    def constant(cls, value: float, free: bool = False) -> Expression:
        return cls(node(CONSTANT, value, free=free))

    def apply(self, function: str, factor: float = 1.0, free: bool = False) -> Expression:
        """log(self), or exp, sin or cos of factor · self."""
        return self._then(node(OPCODES[function], factor, free=free))

    def power(self, exponent: float, free: bool = False) -> Expression:
        return self._then(node(POWER, exponent, free=free))

    def join(self, operator: str, other: Expression) -> Expression:
        return self._then(other.nodes)._then(node(OPCODES[operator]))

    def _then(self, nodes: np.ndarray) -> Expression:
        return Expression(chain([self, Expression(nodes)])[0])

    @property
    def size(self) -> int:
        return len(self.nodes)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        """The columns that it reads, ascending."""
        return tuple(sorted({column for op, _, column, _, _ in self.nodes.tolist() if op == INPUT}))

    @cached_property
    def constants(self) -> np.ndarray:
        """The values that may be tuned."""
        return self.nodes["value"][self.nodes["free"]]

    def with_constants(self, constants: ArrayLike) -> Expression:
        nodes = self.nodes.copy()
        nodes["value"][nodes["free"]] = constants
        return Expression(nodes)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return run(self.nodes, self._wide_enough(X))[-1].copy()

    def jacobian(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values (rows,), and their derivatives by the constants (rows, constants)."""
        out = run(self.nodes, self._wide_enough(X))
        return out[-1], slopes_of(self.nodes, out)[self.nodes["free"]].T

    def is_finite(self, bounds: np.ndarray) -> bool:
        """Whether interval arithmetic proves it free of poles and overflow within `bounds` (inputs, 2)."""
        return ranges_of(self.nodes, self._wide_enough(bounds.T).T) is not None and self.printable

    @cached_property
    def printable(self) -> bool:
        """Whether its parts stay well within floating point once the inputs' scales are multiplied out."""
        decades: list[float] = []
        for op, _, _, value, scale in self.nodes.tolist():
            if op < ADD:
                decades.append(abs(math.log10(abs(scale) or 1)))
            elif op < POWER:
                right, left = decades.pop(), decades.pop()
                decades.append(max(left, right) if op < MULTIPLY else left + right)
            else:
                decades[-1] *= abs(value) if op == POWER else 0
            if decades[-1] > _MOST_DECADES:
                return False
        return True

    def _wide_enough(self, X: np.ndarray) -> np.ndarray:
        if self.inputs and self.inputs[-1] >= X.shape[1]:
            raise ValueError(f"The expression reads column {self.inputs[-1]}, but there are {X.shape[1]}.")
        return X

    def to_sympy(self, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
        from surrogates.formulas.symbolic import weighted_sum

        return weighted_sum([self], [1.0], 0.0, symbols)
