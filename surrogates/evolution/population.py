"""A population of expressions, and the grammar that it draws on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from surrogates.formulas.expression import OPCODES, Expression, chain, node, run
from surrogates.kernels import breeding, scoring
from surrogates.kernels.programs import CONSTANT, INPUT, LOG, MULTIPLY, NODE, POWER

OPERATORS = ("+", "-", "*", "/", "sqrt", "pow", "exp", "log", "sin", "cos")
PAPER_OPERATORS = ("+", "-", "*", "/", "exp", "sin", "cos")
_BINARY = OPERATORS[:4]
_BLOCK = 2**21  # Numbers held at once by `Population.values`.
_GENES = 240  # How many nodes of each kind a grammar draws in advance.


def check_operators(operators: Sequence[str]) -> None:
    unknown = [name for name in operators if name not in OPERATORS]
    if unknown:
        raise ValueError(f"Unknown operator {unknown[0]!r}. Choose from {' '.join(OPERATORS)}.")


def positive_input(column: int, low: float, high: float) -> Expression:
    """An input moved away from zero and scaled to about one. Power laws survive where they can."""
    origin = 2 * low - high if low <= 0 <= high else 0.0
    return Expression.input(column, origin, 1 / (high - origin if high > origin else low))


def round_unit(size: float) -> float:
    """The power of ten at or below a size."""
    return 10 ** np.floor(np.log10(size) + 0.05)


def round_input(column: int, low: float, high: float) -> Expression:
    """An input in round units, shifted by a round number if its range holds zero or nearly does."""
    width = high - low
    unit = round_unit(width)
    origin = unit * (np.floor(low / unit) - 1) if low - width / 4 <= 0 <= high + width / 4 else 0.0
    return Expression.input(column, origin, 1 / round_unit(max(abs(low - origin), abs(high - origin))))


def centred_input(column: int, low: float, high: float) -> Expression:
    """An input mapped to about [−1, 1], around a round number."""
    centre = round(float(low + high) / 2, 2 - round(np.log10(round_unit(high - low))))
    return Expression.input(column, centre, 2 / (high - low))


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
    first_size: int = 5  # The most nodes in a random program.
    longest: int = 15

    @classmethod
    def over(
        cls, bounds: np.ndarray, inputs: Sequence[int], operators: Sequence[str] = OPERATORS, repair: bool = False
    ) -> Grammar:
        """Real, tunable constants, and each input as it stands, centred, positive, or freely shifted."""
        operators = [name for name in OPERATORS if name in operators]
        leaves = []
        for j in inputs:
            low, high = bounds[j]
            centre, half = centred_input(j, low, high).nodes["value"][0], (high - low) / 2
            leaves += [(INPUT, False, j, 0.0, 1 / max(abs(low), abs(high)))]
            leaves += positive_input(j, low, high).nodes.tolist()
            leaves += [(INPUT, free, j, centre, 1 / half) for free in (False, False, False, True, True)]
            leaves += [(INPUT, True, j, centre + side * 2.5 * half, 1 / half) for side in (-1, 1)]
            leaves += [(CONSTANT, True, 0, 0.0, 2.0)]
        unary: list[tuple] = []
        for name in operators:
            if name == "*":  # Whole powers are repeated products.
                unary += [(POWER, False, 0, exponent, 1.0) for exponent in (2, 2, 2, 3, 3, 4, 5, 6)]
            elif name in ("/", "sqrt"):
                unary += [(POWER, False, 0, -1.0 if name == "/" else 0.5, 1.0)] * 2
            elif name == "log":
                unary += [(LOG, False, 0, 1.0, 1.0)] * 2
            elif name in ("pow", "exp"):
                unary += [(OPCODES[name], True, 0, 0.0, 4.0)] * 4
            elif name in ("sin", "cos"):
                unary += [(OPCODES[name], True, 0, reach, reach) for reach in (2.0, 4.0, 10.0)]
        binary = _binary([*operators, *(name for name in operators if name == "*")])
        factor = positive_input(inputs[0], *bounds[inputs[0]])
        return cls(np.array(leaves, NODE), binary, np.array(unary, NODE), _repair(factor, repair))

    @classmethod
    def plain(cls, bounds: np.ndarray, inputs: Sequence[int], operators: Sequence[str], repair: bool) -> Grammar:
        """The paper's dictionary: inputs shifted away from zero, whole constants, bare operators."""
        operators = [name for name in OPERATORS if name in operators]
        shifted = [round_input(j, *bounds[j]).nodes.item() for j in inputs]
        leaves = shifted * 9 + [(CONSTANT, False, 0, value, 1.0) for value in range(1, 10)] * len(inputs)
        exponents = {"sqrt": (0.5,), "pow": (-1, 2, 3)}
        unary = [(POWER, False, 0, p, 1.0) for name in operators for p in exponents.get(name, ())]
        unary += [(OPCODES[name], False, 0, 1.0, 1.0) for name in operators if name in OPERATORS[-4:]]
        tail = _repair(Expression(np.array(shifted[:1], NODE)), repair)
        return cls(np.array(leaves, NODE), _binary(operators), np.array(unary, NODE), tail, 15, 25)

    def draw_genes(self, rng: np.random.Generator) -> np.ndarray:
        genes = np.zeros((3, _GENES), NODE)
        genes["op"] = breeding.ABSENT
        for kind, table in enumerate((self.leaves, self.binary, self.unary)):
            if len(table):
                genes[kind] = table[rng.permutation(max(_GENES, len(table)))[:_GENES] % len(table)]
        reach = genes["scale"] ** np.where(genes["op"] == INPUT, -1, 1)
        genes["value"] += genes["free"] * reach * rng.uniform(-1, 1, genes.shape)
        return genes


def _binary(operators: Sequence[str]) -> np.ndarray:
    return np.array([(OPCODES[name], False, 0, 1.0, 1.0) for name in operators if name in _BINARY], NODE)


def _repair(factor: Expression, wanted: bool) -> np.ndarray:
    return chain([factor, Expression(node(MULTIPLY))])[0] if wanted else np.empty(0, NODE)


class Population:
    """Random expressions, `seeds` among them, that breed by tournament, crossover and mutation."""

    def __init__(self, grammar: Grammar, size: int, rng: np.random.Generator, seeds: Sequence[Expression] = ()) -> None:
        self._genes, self._repair = grammar.draw_genes(rng), grammar.repair
        self._state = rng.integers(2**63, size=1, dtype=np.uint64)
        self.programs, self.sizes = np.zeros((size, grammar.longest), NODE), np.empty(size, int)
        self._spare = np.zeros_like(self.programs), np.empty(size, int)
        self._scratch = np.zeros(2 * grammar.longest + 8, NODE)
        breeding.sow(self._genes, grammar.first_size, self._repair, self.programs, self.sizes, self._state)
        tail = self._repair.tolist()
        usable = [
            seed
            for seed in seeds
            if len(tail) < seed.size <= grammar.longest and seed.nodes[seed.size - len(tail) :].tolist() == tail
        ]
        for i, seed in enumerate(usable[:size]):
            self.programs[i, : seed.size], self.sizes[i] = seed.nodes, seed.size

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Expression:
        return Expression(self.programs[index, : self.sizes[index]].copy())

    def values(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """The individuals' values at X, as blocks of (individuals, rows)."""
        block = 1 + _BLOCK // (len(X) * self.programs.shape[1])
        used = self._used()
        for start in range(0, len(self), block):
            part = slice(start, start + block)
            yield run(self.programs[part][used[part]], X)[np.cumsum(self.sizes[part]) - 1]

    def _used(self) -> np.ndarray:
        return np.arange(self.programs.shape[1]) < self.sizes[:, None]

    def breed(self, scores: np.ndarray) -> None:
        """Replace the population by its offspring, but keep the individual with the lowest score."""
        scores = np.asarray(scores, float)
        if scores.shape != self.sizes.shape:
            raise ValueError(f"Give one score for each of the {len(self)} individuals, not {scores.shape}.")
        # Copies of one function, in whatever form, get one chance between them.
        distinct, scores, given = leaders(scores, len(scores)), np.full(len(scores), np.inf), scores
        scores[distinct] = given[distinct]
        parents, (children, sizes) = (self.programs, self.sizes), self._spare
        breeding.breed(self._genes, self._repair, *parents, scores, children, sizes, self._scratch, self._state)
        best = scores.argmin()
        children[0], sizes[0] = self.programs[best], self.sizes[best]
        self.programs, self.sizes, self._spare = children, sizes, parents

    def score(self, screen: scoring.Screen, tuned: int = 0, steps: int = 6) -> np.ndarray:
        """Every individual's score, after tuning the constants of the best `tuned` distinct ones."""
        longest, rows = self.programs.shape[1], len(screen.residual)
        out, ranges = np.empty((longest, len(screen.root_weights))), np.empty((longest, 2))
        work, scores = np.empty((longest + 2, rows)), np.empty(len(self))
        scoring.score(self.programs, self.sizes, screen, out, work, ranges, scores)
        if tuned:
            tunable = (self.programs["free"] & self._used()).any(axis=1)
            chosen = leaders(np.where(tunable, scores, np.inf), tuned)
            programs, sizes, better = self.programs[chosen], self.sizes[chosen], scores[chosen]
            slopes, system = np.empty((longest, rows)), np.empty((longest + 1, longest + 2))
            scoring.tune(programs, sizes, screen, steps, out, slopes, work, ranges, system, self._scratch)
            scoring.score(programs, sizes, screen, out, work, ranges, better)
            self.programs[chosen], scores[chosen] = programs, better
        return scores


def leaders(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the lowest finite scores, one for each value."""
    values, first = np.unique(scores.round(6), return_index=True)
    return first[:count][np.isfinite(values[:count])]
