"""Postfix programs: their values, derivatives and ranges.

A program is an array of `NODE`. Every kernel writes one result for each node, so several programs
laid end to end run as one.

    INPUT      (x[column] - value) * scale        POWER          a ** value
    CONSTANT   value                              EXP, SIN, COS  f(value * a)
    ADD ... DIVIDE                                LOG            log(a)

`free` says that `value` may be tuned.
"""

import math

import numpy as np

from surrogates.kernels import elementary, kernel

NODE = np.dtype(
    [("op", np.int8), ("free", np.bool_), ("column", np.int32), ("value", float), ("scale", float)], align=True
)
INPUT, CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, EXP, LOG, SIN, COS = range(11)

LARGEST = 1e100  # Anything beyond is an overflow: its square must still be summable.
STEEPEST = 16  # A higher power is a spike at the edge of the box.
MOST_HALF_TURNS = 1e4  # The sine of a larger argument would magnify its rounding.
ROUNDING = 1e-12  # Ranges are widened by this, so they also hold for the rearranged, printed formula.


@kernel
def subtree_start(program: np.ndarray, root: int) -> int:
    """The index of the first node of the subtree that ends at `root`."""
    missing = 1
    while missing:
        op = program[root].op
        missing += -1 if op < ADD else 1 if op < POWER else 0
        root -= 1
    return root + 1


@kernel
def evaluate(program: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (nodes, rows) from the inputs in `columns` (inputs, rows)."""
    rows = columns.shape[1]
    for i in range(len(program)):
        op, value = program[i].op, program[i].value
        a = max(i - 1, 0)
        if op == INPUT:
            column, scale = program[i].column, program[i].scale
            for r in range(rows):
                out[i, r] = (columns[column, r] - value) * scale
        elif op == CONSTANT:
            for r in range(rows):
                out[i, r] = value
        elif op < POWER:
            left = subtree_start(program, a) - 1
            if op == MULTIPLY:
                for r in range(rows):
                    out[i, r] = out[left, r] * out[a, r]
            elif op == DIVIDE:
                for r in range(rows):
                    out[i, r] = out[left, r] / out[a, r]
            else:
                sign = 1.0 if op == ADD else -1.0
                for r in range(rows):
                    out[i, r] = out[left, r] + sign * out[a, r]
        elif op == POWER:
            if value == 0.5:
                for r in range(rows):
                    out[i, r] = math.sqrt(out[a, r])
            elif value == -1:
                for r in range(rows):
                    out[i, r] = 1 / out[a, r]
            elif 2 <= value <= STEEPEST and value == int(value):
                for r in range(rows):
                    out[i, r] = out[a, r] * out[a, r]
                for _ in range(int(value) - 2):
                    for r in range(rows):
                        out[i, r] *= out[a, r]
            elif value == np.floor(value):
                for r in range(rows):
                    out[i, r] = out[a, r] ** value
            else:
                for r in range(rows):
                    out[i, r] = elementary.log(out[a, r])
                for r in range(rows):
                    out[i, r] = elementary.exp(value * out[i, r])
        elif op == EXP:
            for r in range(rows):
                out[i, r] = elementary.exp(value * out[a, r])
        elif op == LOG:
            for r in range(rows):
                out[i, r] = elementary.log(out[a, r])
        else:
            lead = 0.5 if op == COS else 0.0
            for r in range(rows):
                out[i, r] = elementary.sin(value * out[a, r], lead)


@kernel
def differentiate(program: np.ndarray, out: np.ndarray, slopes: np.ndarray) -> None:
    """Fill `slopes` with the derivative of a program by each node's `value`, given `evaluate`'s `out`.

    This is reverse mode: until its turn comes, a node's row holds the derivative by its result.
    """
    rows = out.shape[1]
    for i in range(len(program)):
        for r in range(rows):
            slopes[i, r] = 1.0
    for i in range(len(program) - 1, -1, -1):
        op, value = program[i].op, program[i].value
        a = i - 1
        if op == INPUT:
            for r in range(rows):
                slopes[i, r] *= -program[i].scale
        elif ADD <= op < POWER:
            left = subtree_start(program, a) - 1
            for r in range(rows):
                if op == MULTIPLY:
                    by_left, by_right = out[a, r], out[left, r]
                elif op == DIVIDE:
                    by_left, by_right = 1 / out[a, r], -out[i, r] / out[a, r]
                else:
                    by_left, by_right = 1.0, 1.0 if op == ADD else -1.0
                slopes[left, r] = slopes[i, r] * by_left
                slopes[a, r] = slopes[i, r] * by_right
        elif op >= POWER:
            for r in range(rows):
                x, result = out[a, r], out[i, r]
                if op == POWER:
                    if x == 0:  # A root's slope is infinite there; keep it merely huge.
                        x, result = 1e-30, 1e-30**value
                    by_argument = value * result / x
                    by_value = result * math.log(x) if program[i].free else 0.0
                elif op == LOG:
                    by_argument, by_value = 1 / x, 0.0
                else:
                    slope = result if op == EXP else elementary.sin(value * x, 1.0 if op == COS else 0.5)
                    by_argument, by_value = slope * value, slope * x
                slopes[a, r] = slopes[i, r] * by_argument
                slopes[i, r] *= by_value


@kernel
def enclose(program: np.ndarray, bounds: np.ndarray, ranges: np.ndarray) -> bool:
    """Fill `ranges` (nodes, 2) by interval arithmetic. False if a pole or overflow may lie in `bounds`."""
    for i in range(len(program)):
        op, value = program[i].op, program[i].value
        p = q = value
        if op == INPUT:
            column, scale, pad = program[i].column, program[i].scale, ROUNDING * abs(value)
            p, q = (bounds[column, 0] - value - pad) * scale, (bounds[column, 1] - value + pad) * scale
        elif op >= ADD:
            low, high = ranges[i - 1, 0], ranges[i - 1, 1]
            if op < POWER:
                left = subtree_start(program, i - 1) - 1
                a, b = ranges[left, 0], ranges[left, 1]
                if op == SUBTRACT:
                    low, high = -high, -low
                elif op == DIVIDE:
                    if low <= 0 <= high:
                        return False
                    low, high = 1 / high, 1 / low
                if op < MULTIPLY:
                    p = a + low - ROUNDING * (abs(a) + abs(low))
                    q = b + high + ROUNDING * (abs(b) + abs(high))
                else:
                    p = min(min(a * low, a * high), min(b * low, b * high))
                    q = max(max(a * low, a * high), max(b * low, b * high))
            elif op == POWER:
                whole = value == np.floor(value) and not program[i].free
                if (low < 0 and not whole) or (value <= 0 and low <= 0 <= high) or abs(value) > STEEPEST:
                    return False
                p, q = low**value, high**value
                if low < 0 < high and p > 0:
                    p, q = 0.0, max(p, q)
            elif op == LOG:
                if low <= 0:
                    return False
                p, q = math.log(low) - ROUNDING, math.log(high) + ROUNDING
            elif op == EXP:
                p, q = math.exp(value * low), math.exp(value * high)
            else:
                # In half turns, a cosine peaks at even numbers and dips at odd ones.
                lag = 0.5 if op == SIN else 0.0
                a = min(value * low, value * high) / math.pi - lag
                b = max(value * low, value * high) / math.pi - lag
                if max(-a, b) > MOST_HALF_TURNS:
                    return False
                low, high = math.cos(math.pi * a), math.cos(math.pi * b)
                p = (-1.0 if 2 * np.floor((b - 1) / 2) + 1 >= a else min(low, high)) - ROUNDING
                q = (1.0 if 2 * np.floor(b / 2) >= a else max(low, high)) + ROUNDING
        if not (abs(p) < LARGEST and abs(q) < LARGEST):
            return False
        ranges[i, 0], ranges[i, 1] = min(p, q), max(p, q)
    return True
