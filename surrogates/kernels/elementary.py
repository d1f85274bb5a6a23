"""exp, log and sin without calls or branches, so that loops over rows run in SIMD lanes.

They are good to a few units in the last place, and several times faster than the C library's. Each takes a whole
number of steps off its argument, and sums a Taylor series for the rest by Horner's rule.
"""

import math

import numba
import numpy as np

# Reordering these sums would undo the argument reductions.
_inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})

# Each constant in two parts, the first short enough for its whole multiples to be exact.
_LN2_HEAD = 0.6931471803691238
_LN2_TAIL = 1.9082149292705877e-10
_PI_HEAD = 3.1415926534682512
_PI_TAIL = 1.2154201013012384e-10

# Highest power first.
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(13, -1, -1)])
_ATANH_SERIES = np.array([2 / n for n in range(21, 0, -2)])
_SIN_SERIES = np.array([(-1) ** (n // 2) / math.factorial(n) for n in range(21, 0, -2)])
_EXP_TERMS = len(_EXP_SERIES)
_ATANH_TERMS = len(_ATANH_SERIES)
_SIN_TERMS = len(_SIN_SERIES)

# The layout of a double, and the arguments whose exponential is a normal one.
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_LEAST_LOG = -708.0
_LARGEST_LOG = 709.0


@_inlined
def exp(x: float) -> float:
    """e ** x, as a power of two times e ** rest."""
    twos = np.rint(min(max(x, _LEAST_LOG), _LARGEST_LOG) * (1 / math.log(2)))
    rest = x - twos * _LN2_HEAD - twos * _LN2_TAIL
    total = 0.0
    for n in range(_EXP_TERMS):
        total = total * rest + _EXP_SERIES[n]
    power_of_two = np.int64((np.int32(twos) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float64)
    if x < _LEAST_LOG:
        return 0.0
    return np.inf if x > _LARGEST_LOG else total * power_of_two


@_inlined
def log(x: float) -> float:
    """The natural logarithm, from that of a mantissa m between √½ and √2: 2 atanh((m − 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (twos << _MANTISSA_BITS)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    total = 0.0
    for n in range(_ATANH_TERMS):
        total = total * (s * s) + _ATANH_SERIES[n]
    result = np.int32(twos) * _LN2_TAIL + s * total + np.int32(twos) * _LN2_HEAD
    if 0 < x < np.inf:
        return result
    if x == 0:
        return -np.inf
    return np.inf if x > 0 else np.nan


@_inlined
def sin(x: float, lead: float) -> float:
    """sin(x + lead · π), where `lead` is a multiple of a half."""
    half_turns = np.rint(x * (1 / math.pi) + lead)
    rest = x - (half_turns - lead) * _PI_HEAD - (half_turns - lead) * _PI_TAIL
    total = 0.0
    for n in range(_SIN_TERMS):
        total = total * (rest * rest) + _SIN_SERIES[n]
    parity = half_turns - 2 * np.floor(half_turns / 2)
    return min(max(rest * total, -1.0), 1.0) * (1 - 2 * parity)
