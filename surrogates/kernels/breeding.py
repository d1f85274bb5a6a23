"""Random programs, selection and variation.

A population is `programs` (individuals, longest) with `sizes`. New nodes are copied from `genes`, whose
three rows hold leaves, binary operators and unary operators, each as often as it should be drawn.
"""

import numpy as np

from surrogates.kernels import kernel
from surrogates.kernels.programs import ADD, INPUT, POWER, subtree_start

LEAVES, BINARY, UNARY = range(3)
ABSENT = -1  # The opcode that fills a row of `genes` when the grammar has no such operator.


@kernel
def _uniform(state: np.ndarray) -> float:
    """SplitMix64, on [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (z >> np.uint64(11)) * 2.0**-53


@kernel
def _copy(source: np.ndarray, start: int, stop: int, target: np.ndarray, at: int) -> int:
    for i in range(start, stop):
        target[at] = source[i]
        at += 1
    return at


@kernel
def _add_gene(genes: np.ndarray, kind: int, target: np.ndarray, at: int, state: np.ndarray) -> int:
    target[at] = genes[kind, int(_uniform(state) * genes.shape[1])]
    return at + 1


@kernel
def _grow(genes: np.ndarray, most: int, target: np.ndarray, at: int, state: np.ndarray) -> int:
    """Write a random subtree of up to `most` nodes at `at`, and return where it ends."""
    stop = at + 1 + int(_uniform(state) * most)
    depth = 0
    while True:
        spare = stop - at - (depth - 1)  # Beyond the binary operators that are still owed.
        leaf = 1.0 if depth == 0 or (spare >= 2 and genes[BINARY, 0].op != ABSENT) else 0.0
        binary = 1.5 if depth >= 2 else 0.0
        unary = 0.7 if depth >= 1 and spare >= 1 and genes[UNARY, 0].op != ABSENT else 0.0
        if leaf + binary + unary == 0:
            return at
        draw = _uniform(state) * (leaf + binary + unary)
        kind = LEAVES if draw < leaf else BINARY if draw < leaf + binary else UNARY
        depth += 1 if kind == LEAVES else -1 if kind == BINARY else 0
        at = _add_gene(genes, kind, target, at, state)


@kernel
def _select(scores: np.ndarray, state: np.ndarray) -> int:
    """A tournament's winner. Large populations can bear harder selection."""
    winner = int(_uniform(state) * len(scores))
    for _ in range(max(2, int(len(scores) ** 0.5 / 4))):
        rival = int(_uniform(state) * len(scores))
        if scores[rival] < scores[winner]:
            winner = rival
    return winner


@kernel
def sow(
    genes: np.ndarray, most: int, repair: np.ndarray, programs: np.ndarray, sizes: np.ndarray, state: np.ndarray
) -> None:
    """Fill a population with random programs of up to `most` nodes, each followed by `repair`."""
    zero = np.int64(0)  # A literal would compile the callees a second time.
    for p in range(len(sizes)):
        at = _grow(genes, most, programs[p], zero, state)
        sizes[p] = _copy(repair, zero, len(repair), programs[p], at)


@kernel
def breed(
    genes: np.ndarray,
    repair: np.ndarray,
    parents: np.ndarray,
    parent_sizes: np.ndarray,
    scores: np.ndarray,
    children: np.ndarray,
    sizes: np.ndarray,
    child: np.ndarray,
    state: np.ndarray,
) -> None:
    """Fill `children`: each is a tournament's winner with one subtree changed. `child` is scratch."""
    zero, small, leaves, binary, unary = np.int64(0), np.int64(4), np.int64(0), np.int64(1), np.int64(2)
    p = 0
    while p < len(sizes):
        m, f = _select(scores, state), _select(scores, state)
        mother, father = parents[m], parents[f]
        size, father_size = parent_sizes[m] - len(repair), parent_sizes[f] - len(repair)
        # The root is favoured: it is where two good expressions are combined.
        root = min(int(_uniform(state) * size * 1.3), size - 1)
        gift = min(int(_uniform(state) * father_size * 1.3), father_size - 1)
        start, op = subtree_start(mother, root), mother[root].op
        at = _copy(mother, zero, start, child, zero)
        draw = _uniform(state)
        if draw < 0.25:  # Crossover.
            at = _copy(father, subtree_start(father, gift), gift + 1, child, at)
        elif draw < 0.35:  # A new subtree.
            at = _grow(genes, small, child, at, state)
        elif draw < 0.42 and op >= ADD:  # An operator gives way to its last argument.
            at = _copy(mother, subtree_start(mother, root - 1), root, child, at)
        else:
            at = _copy(mother, start, root + 1, child, at)
            if draw < 0.62 and genes[BINARY, 0].op != ABSENT:  # Joined to another subtree.
                if draw < 0.52:
                    at = _grow(genes, small, child, at, state)
                else:
                    at = _copy(father, subtree_start(father, gift), gift + 1, child, at)
                at = _add_gene(genes, binary, child, at, state)
            elif draw < 0.72 and genes[UNARY, 0].op != ABSENT:  # Wrapped in a function.
                at = _add_gene(genes, unary, child, at, state)
            elif draw < 0.84 and mother[root].free:  # Its constant nudged.
                reach = 1 / mother[root].scale if op == INPUT else mother[root].value
                child[at - 1].value += reach * (_uniform(state) - 0.5) * _uniform(state)
            else:  # Another node of the same kind.
                kind = leaves if op < ADD else binary if op < POWER else unary
                if genes[kind, 0].op != ABSENT:
                    _add_gene(genes, kind, child, at - 1, state)
        at = _copy(mother, root + 1, parent_sizes[m], child, at)
        if at <= children.shape[1]:
            sizes[p] = _copy(child, zero, at, children[p], zero)
            p += 1
