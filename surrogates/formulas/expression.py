"""An expression in raw inputs, held as a postfix program."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from surrogates.formulas.nodes import OPCODES, ProgramNode, concatenate, pack, ranges_of, run, slopes_of
from surrogates.kernels.programs import ADD, CONSTANT, DIVIDE, INPUT, MULTIPLY, POWER, SUBTRACT

_MOST_DECADES = 150


@dataclass(frozen=True, eq=False)
class Expression:
    """A function of the columns of X. Methods return new expressions."""

    nodes: np.ndarray

    @classmethod
    def input(cls, column: int, origin: float = 0.0, scale: float = 1.0, free: bool = False) -> Expression:
        """(x − origin) · scale; `free` lets the origin be tuned."""
        return cls(pack([ProgramNode(INPUT, free, column, origin, scale)]))

    @classmethod
    def constant(cls, value: float, free: bool = False) -> Expression:
        """A number; `free` lets it be tuned."""
        return cls(pack([ProgramNode(CONSTANT, free, value=value)]))

    def apply(self, function: str, factor: float = 1.0, free: bool = False) -> Expression:
        """log(self), or exp, sin or cos of factor · self; `free` lets the factor be tuned."""
        return self._followed_by(pack([ProgramNode(OPCODES[function], free, value=factor)]))

    def power(self, exponent: float, free: bool = False) -> Expression:
        """self ** exponent; `free` lets the exponent be tuned."""
        return self._followed_by(pack([ProgramNode(POWER, free, value=exponent)]))

    def join(self, operator: str, other: Expression) -> Expression:
        """This and another, with one of ``+ - * /`` between them."""
        return self._followed_by(other.nodes, pack([ProgramNode(OPCODES[operator])]))

    def with_constants(self, constants: ArrayLike) -> Expression:
        """With other values in place of `constants`."""
        nodes = self.nodes.copy()
        nodes["value"][nodes["free"]] = constants
        return Expression(nodes)

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        """The columns that it reads, ascending."""
        columns = self.nodes["column"][self.nodes["op"] == INPUT]
        return tuple(sorted(set(columns.tolist())))

    @cached_property
    def constants(self) -> np.ndarray:
        """The values that may be tuned."""
        return self.nodes["value"][self.nodes["free"]]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The values (rows,) at X (rows, inputs)."""
        self._check_inputs(X.shape[1])
        return run(self.nodes, X)[-1].copy()

    def jacobian(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values (rows,), and their derivatives by the constants (rows, constants)."""
        self._check_inputs(X.shape[1])
        results = run(self.nodes, X)
        return results[-1], slopes_of(self.nodes, results)[self.nodes["free"]].T

    def gradient(self, X: np.ndarray) -> np.ndarray:
        """The derivatives by the inputs at X (rows, inputs), in the same shape."""
        self._check_inputs(X.shape[1])
        is_input = self.nodes["op"] == INPUT
        by_origins = slopes_of(self.nodes, run(self.nodes, X))[is_input]
        reads = self.nodes["column"][is_input, None] == np.arange(X.shape[1])
        return -by_origins.T @ reads

    def is_finite(self, bounds: np.ndarray) -> bool:
        """Whether interval arithmetic proves it free of poles and overflow within `bounds` (inputs, 2)."""
        self._check_inputs(len(bounds))
        return ranges_of(self.nodes, bounds) is not None and self.printable

    @cached_property
    def printable(self) -> bool:
        """Whether its parts stay well within floating point once the inputs' scales are multiplied out."""
        stack: list[float] = []  # By how many decades each operand's gathered factor may differ from 1.
        for op, _free, _column, value, scale in self.nodes.tolist():
            if op in (INPUT, CONSTANT):
                decades = abs(math.log10(abs(scale) or 1))
            elif op in (ADD, SUBTRACT):
                decades = max(stack.pop(), stack.pop())
            elif op in (MULTIPLY, DIVIDE):
                decades = stack.pop() + stack.pop()
            elif op == POWER:
                decades = stack.pop() * abs(value)
            else:  # The factor stays inside a function's brackets.
                stack.pop()
                decades = 0.0
            if decades > _MOST_DECADES:
                return False
            stack.append(decades)
        return True

    def _followed_by(self, *parts: np.ndarray) -> Expression:
        return Expression(concatenate([self.nodes, *parts]))

    def _check_inputs(self, count: int) -> None:
        """The kernels do not check their indices."""
        if self.inputs and self.inputs[-1] >= count:
            raise ValueError(f"The expression reads column {self.inputs[-1]}, but there are {count}.")
