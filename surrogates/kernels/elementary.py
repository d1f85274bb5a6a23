"""exp, log and sin without calls or branches, so that loops over rows run in SIMD lanes.

They are good to a few units in the last place, and several times faster than the C library's.
"""

import math

import numba
import numpy as np

# Reordering these sums would undo the argument reductions.
_inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})

# Each constant in two parts, the first short enough for its whole multiples to be exact.
_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_PI = 3.1415926534682512, 1.2154201013012384e-10
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(13, -1, -1)])
_ATANH_SERIES = np.array([2 / n for n in range(21, 0, -2)])
_SIN_SERIES = np.array([(-1) ** (n // 2) / math.factorial(n) for n in range(21, 0, -2)])
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@_inlined
def exp(x: float) -> float:
    twos = np.rint(min(max(x, -708.0), 709.0) * (1 / math.log(2)))
    rest = x - twos * _LN2[0] - twos * _LN2[1]
    total = 0.0
    for n in range(14):
        total = total * rest + _EXP_SERIES[n]
    scale = np.int64((np.int32(twos) + 1023) << 52).view(np.float64)
    return 0.0 if x < -708 else np.inf if x > 709 else total * scale


@_inlined
def log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    total = 0.0
    for n in range(11):
        total = total * (s * s) + _ATANH_SERIES[n]
    result = np.int32(twos) * _LN2[1] + s * total + np.int32(twos) * _LN2[0]
    return result if 0 < x < np.inf else -np.inf if x == 0 else x if x > 0 else np.nan


@_inlined
def sin(x: float, lead: float) -> float:
    """sin(x + lead · π), where `lead` is a multiple of a half."""
    turns = np.rint(x * (1 / math.pi) + lead)
    rest = x - (turns - lead) * _PI[0] - (turns - lead) * _PI[1]
    total = 0.0
    for n in range(11):
        total = total * (rest * rest) + _SIN_SERIES[n]
    return min(max(rest * total, -1.0), 1.0) * (1 - 2 * (turns - 2 * np.floor(turns / 2)))
