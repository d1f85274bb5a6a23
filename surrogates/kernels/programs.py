"""Postfix programs: their values and derivatives.

A program is an array of `NODE`. An operator follows its arguments: its last one is the node just before it, and
the first of two ends where that one's subtree starts. Every kernel writes one result for each node, so several
programs laid end to end run as one.

    INPUT      (x[column] - value) * scale        POWER          a ** value
    CONSTANT   value                              EXP, SIN, COS  f(value * a)
    ADD ... DIVIDE                                LOG            log(a)

`free` says that `value` may be tuned. Choices are made outside the loops over rows, so that those run in SIMD lanes.
"""

import math

import numpy as np

from surrogates.kernels import elementary, kernel, part_of_kernel

NODE = np.dtype(
    [("op", np.int8), ("free", np.bool_), ("column", np.int32), ("value", float), ("scale", float)], align=True
)
INPUT, CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, EXP, LOG, SIN, COS = range(11)
ARITY = np.array([0, 0, 2, 2, 2, 2, 1, 1, 1, 1, 1])  # How many arguments each takes.

STEEPEST = 16  # A higher power is a spike at the edge of the box.
_NEARLY_ZERO = 1e-30
_QUARTER_TURN = 0.5  # In half turns: what a cosine leads a sine by, and a wave's slope the wave.


@kernel
def subtree_start(program: np.ndarray, root: int) -> int:
    """The index of the first node of the subtree that ends at `root`."""
    missing = 1
    while missing:
        missing += ARITY[program[root].op] - 1
        root -= 1
    return root + 1


@part_of_kernel
def left_argument(program: np.ndarray, node: int) -> int:
    """The root of a binary operator's first argument."""
    return subtree_start(program, node - 1) - 1


@kernel
def evaluate(program: np.ndarray, columns: np.ndarray, results: np.ndarray) -> None:
    """Fill `results` (nodes, rows) from the inputs in `columns` (inputs, rows)."""
    rows = columns.shape[1]
    for node in range(len(program)):
        op = program[node].op
        value = program[node].value
        last = max(node - 1, 0)  # The root of the last argument. Provably not negative, it needs no wrapping.
        if op == INPUT:
            column = program[node].column
            scale = program[node].scale
            for r in range(rows):
                results[node, r] = (columns[column, r] - value) * scale
        elif op == CONSTANT:
            for r in range(rows):
                results[node, r] = value
        elif ARITY[op] == 2:
            _evaluate_binary(op, results, node, left_argument(program, node), last)
        elif op == POWER:
            _evaluate_power(value, results, node, last)
        else:
            _evaluate_function(op, value, results, node, last)


@part_of_kernel
def _evaluate_binary(op: int, results: np.ndarray, node: int, left: int, right: int) -> None:
    rows = results.shape[1]
    if op == MULTIPLY:
        for r in range(rows):
            results[node, r] = results[left, r] * results[right, r]
    elif op == DIVIDE:
        for r in range(rows):
            results[node, r] = results[left, r] / results[right, r]
    else:
        sign = 1.0 if op == ADD else -1.0
        for r in range(rows):
            results[node, r] = results[left, r] + sign * results[right, r]


@part_of_kernel
def _evaluate_power(exponent: float, results: np.ndarray, node: int, base: int) -> None:
    rows = results.shape[1]
    if exponent == 0.5:
        for r in range(rows):
            results[node, r] = math.sqrt(results[base, r])
    elif exponent == -1:
        for r in range(rows):
            results[node, r] = 1 / results[base, r]
    elif 2 <= exponent <= STEEPEST and exponent == int(exponent):
        for r in range(rows):
            results[node, r] = results[base, r] * results[base, r]
        for _ in range(int(exponent) - 2):
            for r in range(rows):
                results[node, r] *= results[base, r]
    elif exponent == np.floor(exponent):  # The base may be negative.
        for r in range(rows):
            results[node, r] = results[base, r] ** exponent
    else:
        for r in range(rows):
            results[node, r] = elementary.log(results[base, r])
        for r in range(rows):
            results[node, r] = elementary.exp(exponent * results[node, r])


@part_of_kernel
def _evaluate_function(op: int, factor: float, results: np.ndarray, node: int, argument: int) -> None:
    rows = results.shape[1]
    if op == EXP:
        for r in range(rows):
            results[node, r] = elementary.exp(factor * results[argument, r])
    elif op == LOG:
        for r in range(rows):
            results[node, r] = elementary.log(results[argument, r])
    else:
        lead = _QUARTER_TURN if op == COS else 0.0
        for r in range(rows):
            results[node, r] = elementary.sin(factor * results[argument, r], lead)


@kernel
def differentiate(program: np.ndarray, results: np.ndarray, slopes: np.ndarray) -> None:
    """Fill `slopes` with the derivative of a program by each node's `value`, given `evaluate`'s results.

    This is reverse mode: until its turn comes, a node's row holds the derivative by its result.
    """
    rows = results.shape[1]
    for node in range(len(program)):
        for r in range(rows):
            slopes[node, r] = 1.0
    for node in range(len(program) - 1, -1, -1):
        op = program[node].op
        last = node - 1
        if op == INPUT:
            for r in range(rows):
                slopes[node, r] *= -program[node].scale
        elif ARITY[op] == 2:
            left = left_argument(program, node)
            for r in range(rows):
                by_left, by_right = _binary_slopes(op, results[left, r], results[last, r], results[node, r])
                slopes[left, r] = slopes[node, r] * by_left
                slopes[last, r] = slopes[node, r] * by_right
        elif ARITY[op] == 1:
            value = program[node].value
            free = program[node].free
            for r in range(rows):
                by_argument, by_value = _unary_slopes(op, value, free, results[last, r], results[node, r])
                slopes[last, r] = slopes[node, r] * by_argument
                slopes[node, r] *= by_value


@part_of_kernel
def _binary_slopes(op: int, left: float, right: float, result: float) -> tuple[float, float]:
    """The derivatives of a result by its two arguments."""
    if op == MULTIPLY:
        return right, left
    if op == DIVIDE:
        return 1 / right, -result / right
    return 1.0, (1.0 if op == ADD else -1.0)


@part_of_kernel
def _unary_slopes(op: int, value: float, free: bool, argument: float, result: float) -> tuple[float, float]:
    """The derivatives of a result by its argument and by the node's value."""
    if op == POWER:
        if argument == 0:  # A root's slope is infinite there; keep it merely huge.
            argument = _NEARLY_ZERO
            result = _NEARLY_ZERO**value
        by_exponent = result * math.log(argument) if free else 0.0
        return value * result / argument, by_exponent
    if op == LOG:
        return 1 / argument, 0.0
    lead = 2 * _QUARTER_TURN if op == COS else _QUARTER_TURN
    slope = result if op == EXP else elementary.sin(value * argument, lead)
    return slope * value, slope * argument
