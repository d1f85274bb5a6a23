"""The nodes that evolved expressions are made of."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from surrogates.evolution.inputs import positive_input, round_centre, round_input
from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import OPCODES, ProgramNode, pack, unpack
from surrogates.kernels import breeding
from surrogates.kernels.programs import CONSTANT, COS, EXP, INPUT, LOG, MULTIPLY, NODE, POWER, SIN
from surrogates.options import check_choice, check_whole

OPERATORS = ("+", "-", "*", "/", "sqrt", "pow", "exp", "log", "sin", "cos")
PAPER_OPERATORS = ("+", "-", "*", "/", "exp", "sin", "cos")
MOST_INDIVIDUALS = 10**6

_BINARY_OPERATORS = ("+", "-", "*", "/")
_GENES = 240  # How many nodes of each kind a grammar draws in advance.
_WHOLE_CONSTANTS = range(1, 10)
_OUTSIDE = 2.5  # In half ranges from an input's centre: where an origin lies clear of the range.


def _powers(*exponents: float) -> list[ProgramNode]:
    return [ProgramNode(POWER, value=exponent) for exponent in exponents]


def _waves(op: int) -> list[ProgramNode]:
    return [ProgramNode(op, free=True, value=reach, scale=reach) for reach in (2.0, 4.0, 10.0)]


# The nodes of one argument that each operator brings, as often as each should be drawn.
_TUNABLE_FUNCTIONS = {
    "*": _powers(2, 2, 2, 3, 3, 4, 5, 6),  # Whole powers are repeated products.
    "/": _powers(-1, -1),
    "sqrt": _powers(0.5, 0.5),
    "pow": [ProgramNode(POWER, free=True, value=0.0, scale=4.0)] * 4,
    "exp": [ProgramNode(EXP, free=True, value=0.0, scale=4.0)] * 4,
    "log": [ProgramNode(LOG)] * 2,
    "sin": _waves(SIN),
    "cos": _waves(COS),
}
_PLAIN_FUNCTIONS = {
    "sqrt": _powers(0.5),
    "pow": _powers(-1, 2, 3),
    "exp": [ProgramNode(EXP)],
    "log": [ProgramNode(LOG)],
    "sin": [ProgramNode(SIN)],
    "cos": [ProgramNode(COS)],
}


def check_breeding(operators: Sequence[str], population_size: int, generations: int) -> None:
    """Check the settings that every evolving regressor has."""
    if isinstance(operators, str) or not isinstance(operators, Collection):
        raise ValueError(f"operators must be a list of names, such as ['+', '*'], not {operators!r}.")
    for name in operators:
        check_choice("operator", name, OPERATORS)
    check_whole("population_size", population_size, least=2, most=MOST_INDIVIDUALS)
    check_whole("generations", generations)


@dataclass(frozen=True)
class Grammar:
    """The nodes that a population may use.

    Each table lists nodes as often as they should be drawn. A free node's value is drawn within its
    `scale` (for an input, its inverse) of the listed one.
    """

    leaves: np.ndarray
    binary: np.ndarray
    unary: np.ndarray
    repair: np.ndarray  # Appended to every program.
    first_size: int  # The most nodes in a random program.
    longest: int  # The most in a bred one.

    @classmethod
    def over(
        cls, bounds: np.ndarray, inputs: Sequence[int], operators: Sequence[str] = OPERATORS, repair: bool = False
    ) -> Grammar:
        """Real, tunable constants, and each input as it stands, centred, positive, or freely shifted."""
        leaves = []
        for column in inputs:
            leaves += _tunable_leaves(column, *bounds[column])
        binary = _binary_nodes(operators)
        if "*" in operators:  # Products are drawn twice as often as the others.
            binary.append(ProgramNode(MULTIPLY))
        first_input = positive_input(inputs[0], *bounds[inputs[0]])
        return cls(
            leaves=pack(leaves),
            binary=pack(binary),
            unary=pack(_unary_nodes(_TUNABLE_FUNCTIONS, operators)),
            repair=pack(_times(first_input) if repair else []),
            first_size=5,
            longest=15,
        )

    @classmethod
    def plain(cls, bounds: np.ndarray, inputs: Sequence[int], operators: Sequence[str], repair: bool) -> Grammar:
        """The paper's dictionary: inputs shifted away from zero, whole constants, bare operators."""
        shifted = [round_input(column, *bounds[column]) for column in inputs]
        input_nodes = [unpack(expression.nodes)[0] for expression in shifted]
        constants = [ProgramNode(CONSTANT, value=value) for value in _WHOLE_CONSTANTS]
        return cls(
            leaves=pack(input_nodes * len(constants) + constants * len(inputs)),  # Half of each.
            binary=pack(_binary_nodes(operators)),
            unary=pack(_unary_nodes(_PLAIN_FUNCTIONS, operators)),
            repair=pack(_times(shifted[0]) if repair else []),
            first_size=15,
            longest=25,
        )

    def draw_genes(self, rng: np.random.Generator) -> np.ndarray:
        """A stock of nodes with their free values drawn, in the form that `surrogates.kernels.breeding` takes."""
        tables = {breeding.LEAVES: self.leaves, breeding.BINARY: self.binary, breeding.UNARY: self.unary}
        genes = np.zeros((len(tables), _GENES), NODE)
        genes["op"] = breeding.ABSENT
        for kind, table in tables.items():
            if len(table):
                # Shuffled, not drawn one by one, so that the stock keeps the table's proportions.
                order = rng.permutation(max(_GENES, len(table)))
                genes[kind] = table[order[:_GENES] % len(table)]
        reach = genes["scale"] ** np.where(genes["op"] == INPUT, -1, 1)
        genes["value"] += genes["free"] * reach * rng.uniform(-1, 1, genes.shape)
        return genes


def _tunable_leaves(column: int, low: float, high: float) -> list[ProgramNode]:
    centre = round_centre(low, high)
    half = (high - low) / 2
    unshifted = ProgramNode(INPUT, column=column, value=0.0, scale=1 / max(abs(low), abs(high)))
    [positive] = unpack(positive_input(column, low, high).nodes)
    centred = ProgramNode(INPUT, column=column, value=centre, scale=1 / half)
    shifted = centred._replace(free=True)
    from_below = shifted._replace(value=centre - _OUTSIDE * half)
    from_above = shifted._replace(value=centre + _OUTSIDE * half)
    constant = ProgramNode(CONSTANT, free=True, value=0.0, scale=2.0)
    return [unshifted, positive, *[centred] * 3, *[shifted] * 2, from_below, from_above, constant]


def _binary_nodes(operators: Sequence[str]) -> list[ProgramNode]:
    return [ProgramNode(OPCODES[name]) for name in _BINARY_OPERATORS if name in operators]


def _unary_nodes(functions: dict[str, list[ProgramNode]], operators: Sequence[str]) -> list[ProgramNode]:
    """In the table's order, so that the order of `operators` cannot change a fit."""
    nodes = []
    for name, brought in functions.items():
        if name in operators:
            nodes += brought
    return nodes


def _times(factor: Expression) -> list[ProgramNode]:
    """What multiplies a program by `factor`, when appended to it."""
    return [*unpack(factor.nodes), ProgramNode(MULTIPLY)]
