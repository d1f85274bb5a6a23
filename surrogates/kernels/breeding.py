"""Random programs, selection and variation.

A population is `programs` (individuals, longest) with `sizes`. New nodes are copied from `genes`, whose
three rows hold leaves, binary operators and unary operators, each as often as it should be drawn.
`state` is the random generator's. A step that writes nodes starts `at` an index, and returns where it has ended.
"""

import numpy as np

from surrogates.kernels import kernel, part_of_kernel
from surrogates.kernels.programs import ARITY, INPUT, subtree_start

# These are NumPy's integers because numba compiles a callee once more for each literal that it is given.
LEAVES, BINARY, UNARY = np.arange(3, dtype=np.int64)
_START = np.int64(0)
_MOST_GROWN = np.int64(4)  # Nodes in a subtree that a mutation grows.

ABSENT = -1  # The opcode that fills a row of `genes` when the grammar has no such operator.
MOST_NEW_NODES = 8  # More than a child can have beyond its two parents' nodes.

_KIND_OF_ARITY = np.array([LEAVES, UNARY, BINARY])
# The odds of each kind of node in a random program, where it may stand.
_LEAF_ODDS = 1.0
_BINARY_ODDS = 1.5
_UNARY_ODDS = 0.7
_ROOT_BIAS = 1.3  # The root is favoured for change: it is where two good expressions are combined.

# A variation is chosen if a uniform draw lies below its threshold. One that cannot be made passes to the next.
_CROSSOVER = 0.25
_REGROW = 0.35
_HOIST = 0.42
_JOIN_TO_NEW = 0.52
_JOIN = 0.62
_WRAP = 0.72
_NUDGE = 0.84


@kernel
def sow(
    genes: np.ndarray, most: int, repair: np.ndarray, programs: np.ndarray, sizes: np.ndarray, state: np.ndarray
) -> None:
    """Fill a population with random programs of up to `most` nodes, each followed by `repair`."""
    for index in range(len(sizes)):
        at = _grow(genes, most, programs[index], _START, state)
        sizes[index] = _copy(repair, _START, len(repair), programs[index], at)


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
    born = 0
    while born < len(sizes):
        first = _select(scores, state)
        second = _select(scores, state)
        mother = parents[first]
        father = parents[second]
        root = _pick_node(parent_sizes[first] - len(repair), state)
        gift = _pick_node(parent_sizes[second] - len(repair), state)

        at = _copy(mother, _START, subtree_start(mother, root), child, _START)
        at = _vary(genes, mother, root, father, gift, child, at, state)
        at = _copy(mother, root + 1, parent_sizes[first], child, at)
        if at <= children.shape[1]:
            sizes[born] = _copy(child, _START, at, children[born], _START)
            born += 1


@part_of_kernel
def _vary(
    genes: np.ndarray,
    mother: np.ndarray,
    root: int,
    father: np.ndarray,
    gift: int,
    child: np.ndarray,
    at: int,
    state: np.ndarray,
) -> int:
    """Write what takes the place of the mother's subtree at `root`. The father offers his at `gift`."""
    op = mother[root].op
    draw = _uniform(state)
    if draw < _CROSSOVER:
        return _copy_subtree(father, gift, child, at)
    if draw < _REGROW:
        return _grow(genes, _MOST_GROWN, child, at, state)
    if draw < _HOIST and ARITY[op] > 0:  # An operator gives way to its last argument.
        return _copy_subtree(mother, root - 1, child, at)

    # The other variations start from the subtree as it is.
    at = _copy_subtree(mother, root, child, at)
    if draw < _JOIN and _has(genes, BINARY):
        if draw < _JOIN_TO_NEW:
            at = _grow(genes, _MOST_GROWN, child, at, state)
        else:
            at = _copy_subtree(father, gift, child, at)
        return _add_gene(genes, BINARY, child, at, state)
    if draw < _WRAP and _has(genes, UNARY):
        return _add_gene(genes, UNARY, child, at, state)
    kind = _KIND_OF_ARITY[ARITY[op]]
    if draw < _NUDGE and mother[root].free:
        reach = 1 / mother[root].scale if op == INPUT else mother[root].value
        child[at - 1].value += reach * (_uniform(state) - 0.5) * _uniform(state)
    elif _has(genes, kind):  # Another node of the same kind takes the root's place.
        _add_gene(genes, kind, child, at - 1, state)
    return at


@kernel
def _grow(genes: np.ndarray, most: int, target: np.ndarray, at: int, state: np.ndarray) -> int:
    """Write a random subtree of up to `most` nodes."""
    stop = at + 1 + _below(most, state)
    waiting = 0  # Results that no operator has taken yet.
    while True:
        spare = stop - at - (waiting - 1)  # Nodes left, beyond the binary operators that are still owed.
        leaf = _LEAF_ODDS if waiting == 0 or (spare >= 2 and _has(genes, BINARY)) else 0.0
        binary = _BINARY_ODDS if waiting >= 2 else 0.0
        unary = _UNARY_ODDS if waiting >= 1 and spare >= 1 and _has(genes, UNARY) else 0.0
        if leaf + binary + unary == 0:
            return at
        draw = _uniform(state) * (leaf + binary + unary)
        if draw < leaf:
            kind = LEAVES
            waiting += 1
        elif draw < leaf + binary:
            kind = BINARY
            waiting -= 1
        else:
            kind = UNARY
        at = _add_gene(genes, kind, target, at, state)


@kernel
def _select(scores: np.ndarray, state: np.ndarray) -> int:
    """A tournament's winner. Large populations can bear harder selection."""
    rivals = max(2, int(len(scores) ** 0.5 / 4))
    winner = _below(len(scores), state)
    for _ in range(rivals):
        rival = _below(len(scores), state)
        if scores[rival] < scores[winner]:
            winner = rival
    return winner


@part_of_kernel
def _pick_node(size: int, state: np.ndarray) -> int:
    return min(int(_uniform(state) * size * _ROOT_BIAS), size - 1)


@part_of_kernel
def _has(genes: np.ndarray, kind: int) -> bool:
    return genes[kind, 0].op != ABSENT


@kernel
def _add_gene(genes: np.ndarray, kind: int, target: np.ndarray, at: int, state: np.ndarray) -> int:
    target[at] = genes[kind, _below(genes.shape[1], state)]
    return at + 1


@part_of_kernel
def _copy_subtree(source: np.ndarray, root: int, target: np.ndarray, at: int) -> int:
    return _copy(source, subtree_start(source, root), root + 1, target, at)


@kernel
def _copy(source: np.ndarray, start: int, stop: int, target: np.ndarray, at: int) -> int:
    for node in range(start, stop):
        target[at] = source[node]
        at += 1
    return at


@part_of_kernel
def _below(count: int, state: np.ndarray) -> int:
    """A random whole number from 0 to count − 1."""
    return int(_uniform(state) * count)


@kernel
def _uniform(state: np.ndarray) -> float:
    """SplitMix64, on [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (z >> np.uint64(11)) * 2.0**-53
