"""Interval arithmetic on postfix programs, which proves them free of poles and overflow within a box.

Each step returns the two ends of a result's range, in either order, or NaN if the result may be undefined.
"""

import math

import numpy as np

from surrogates.kernels import kernel, part_of_kernel
from surrogates.kernels.programs import (
    ADD,
    ARITY,
    CONSTANT,
    DIVIDE,
    EXP,
    INPUT,
    LOG,
    POWER,
    SIN,
    STEEPEST,
    SUBTRACT,
    left_argument,
)

Ends = tuple[float, float]

LARGEST = 1e100  # Anything beyond is an overflow: its square must still be summable.
MOST_HALF_TURNS = 1e4  # The sine of a larger argument would magnify its rounding.
ROUNDING = 1e-12  # Ranges are widened by this, so they also hold for the rearranged, printed formula.
_UNDEFINED = (np.nan, np.nan)


@kernel
def enclose(program: np.ndarray, bounds: np.ndarray, ranges: np.ndarray) -> bool:
    """Fill `ranges` (nodes, 2) for inputs within `bounds` (inputs, 2). False if there may be a pole or overflow."""
    for node in range(len(program)):
        op = program[node].op
        value = program[node].value
        if op == CONSTANT:
            ends = (value, value)
        elif op == INPUT:
            column = program[node].column
            ends = _of_input(bounds[column, 0], bounds[column, 1], value, program[node].scale)
        else:
            last = (ranges[node - 1, 0], ranges[node - 1, 1])
            if ARITY[op] == 2:
                left = left_argument(program, node)
                ends = _of_binary(op, (ranges[left, 0], ranges[left, 1]), last)
            elif op == POWER:
                ends = _of_power(last, value, program[node].free)
            else:
                ends = _of_function(op, last, value)
        one, other = ends
        if not (abs(one) < LARGEST and abs(other) < LARGEST):
            return False
        ranges[node, 0] = min(one, other)
        ranges[node, 1] = max(one, other)
    return True


@part_of_kernel
def _of_input(low: float, high: float, origin: float, scale: float) -> Ends:
    pad = ROUNDING * abs(origin)
    return (low - origin - pad) * scale, (high - origin + pad) * scale


@part_of_kernel
def _of_binary(op: int, left: Ends, right: Ends) -> Ends:
    left_low, left_high = left
    low, high = right
    # A difference is the sum with the negative, and a quotient the product with the reciprocal.
    if op == SUBTRACT:
        low, high = -high, -low
    elif op == DIVIDE:
        if low <= 0 <= high:
            return _UNDEFINED
        low, high = 1 / high, 1 / low
    if op in (ADD, SUBTRACT):
        least = left_low + low - ROUNDING * (abs(left_low) + abs(low))
        most = left_high + high + ROUNDING * (abs(left_high) + abs(high))
    else:
        least = min(min(left_low * low, left_low * high), min(left_high * low, left_high * high))
        most = max(max(left_low * low, left_low * high), max(left_high * low, left_high * high))
    return least, most


@part_of_kernel
def _of_power(base: Ends, exponent: float, free: bool) -> Ends:
    low, high = base
    stays_whole = exponent == np.floor(exponent) and not free
    may_be_complex = low < 0 and not stays_whole
    may_divide_by_zero = exponent <= 0 and low <= 0 <= high
    if may_be_complex or may_divide_by_zero or abs(exponent) > STEEPEST:
        return _UNDEFINED
    at_low = low**exponent
    at_high = high**exponent
    if low < 0 < high and at_low > 0:  # An even power dips to zero between the ends.
        return 0.0, max(at_low, at_high)
    return at_low, at_high


@part_of_kernel
def _of_function(op: int, argument: Ends, factor: float) -> Ends:
    low, high = argument
    if op == LOG:
        if low <= 0:
            return _UNDEFINED
        return math.log(low) - ROUNDING, math.log(high) + ROUNDING
    if op == EXP:
        return math.exp(factor * low), math.exp(factor * high)
    lag = 0.5 if op == SIN else 0.0
    start = min(factor * low, factor * high) / math.pi - lag
    end = max(factor * low, factor * high) / math.pi - lag
    return _of_cosine(start, end)


@part_of_kernel
def _of_cosine(start: float, end: float) -> Ends:
    """Between angles in half turns, in which a cosine peaks at even numbers and dips at odd ones."""
    if max(-start, end) > MOST_HALF_TURNS:
        return _UNDEFINED
    at_start = math.cos(math.pi * start)
    at_end = math.cos(math.pi * end)
    last_dip = 2 * np.floor((end - 1) / 2) + 1
    last_peak = 2 * np.floor(end / 2)
    least = -1.0 if last_dip >= start else min(at_start, at_end)
    most = 1.0 if last_peak >= start else max(at_start, at_end)
    return least - ROUNDING, most + ROUNDING
