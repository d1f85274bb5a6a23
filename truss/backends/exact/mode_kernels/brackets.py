"""What the counts have proved about each mode, and where to count next. Nothing here knows what is being counted."""

from math import inf, isfinite, sqrt

from numpy.typing import NDArray

from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.mode_kernels.arrays import (
    BELOW_HIGH,
    BELOW_LOW,
    CHANGE,
    COUNT,
    DOUBT,
    GUESS,
    GUESS_NOISE,
    GUESSES_TRIED,
    HIGH,
    LOW,
    NOISE,
    NUMBER,
    OFFSET,
    POLISHED,
    ROOT,
    SETTLED,
    SHIFT,
)
from truss.backends.exact.mode_kernels.compiler import kernel

# These are shares of a square.
CLOSED = 1e-7  # A bracket so narrow is split no further. It holds a repeated root, or one that would not settle.
BESIDE = 1e-5  # How far from a guess its trial lies. On the root itself, the count would be left to rounding.
NARROW = 1e-2
LOWEST = 1e-24  # A bracket below this share of the top counts as lying there.

FEW = 3  # A bracket with more modes is cut again before any is looked for, unless it is `NARROW`.
MOST_GUESSES = 8  # After so many, a mode's bracket is only cut evenly, which always ends.
GOLDEN = 0.6180339887498949
JITTER = 0.1  # Even cuts move by up to this share of their spacing, so that none meets a zero pivot twice.


@kernel
def is_open(bracket: NDArray, top: float) -> bool:
    """Whether a mode needs more trials."""
    return not bracket[POLISHED] and bracket[HIGH] - bracket[LOW] > CLOSED * max(bracket[HIGH], LOWEST * top)


@kernel
def choose_shifts(brackets: NDArray, trials: NDArray, top: float, turn: int) -> bool:
    """Share the lanes among the lowest open brackets. Returns whether there are any."""
    distinct = 0
    last_low = -inf
    for mode in range(len(brackets)):
        if distinct < WIDTH and brackets[mode, LOW] > last_low and is_open(brackets[mode], top):
            distinct += 1
            last_low = brackets[mode, LOW]

    jitter = JITTER * (turn * GOLDEN % 1)
    lane = 0
    last_low = -inf
    for mode in range(len(brackets)):
        if distinct and brackets[mode, LOW] > last_low and is_open(brackets[mode], top):
            share = (WIDTH - lane) // distinct
            _cut(brackets[mode], trials[SHIFT, lane : lane + share], jitter)
            lane += share
            distinct -= 1
            last_low = brackets[mode, LOW]
    return lane > 0


@kernel
def _cut(bracket: NDArray, shifts: NDArray, jitter: float) -> None:
    """Put a bracket's trials beside its guess, if it has a good one, and spread the rest evenly in wavenumber."""
    low = bracket[LOW]
    high = bracket[HIGH]
    guess = bracket[GUESS]
    used = 0
    if bracket[DOUBT] < inf and low < guess < high and bracket[GUESSES_TRIED] < MOST_GUESSES:
        room = max(high - guess, guess - low)
        side = 1.0 if high - guess > guess - low else -1.0
        is_alone = bracket[BELOW_HIGH] - bracket[BELOW_LOW] == 1
        if is_alone:
            distance = max(min(BESIDE * guess, room / 16), 4 * bracket[GUESS_NOISE])
        elif room > 4 * BESIDE * guess:
            distance = max(BESIDE * guess, 4 * bracket[GUESS_NOISE])
        else:  # It seems to be repeated.
            distance = CLOSED / 3 * guess
        if distance < room / 2:
            shifts[0] = guess + side * distance
            used = 1
            is_sure = bracket[DOUBT] < distance
            if is_sure and not is_alone and len(shifts) > 1 and low < guess - side * distance < high:
                shifts[1] = guess - side * distance
                used = 2
            bracket[GUESSES_TRIED] += 1
            bracket[DOUBT] = inf

    start = sqrt(sqrt(low))
    spacing = (sqrt(sqrt(high)) - start) / (len(shifts) - used + 1)
    for i in range(used, len(shifts)):
        wavenumber = start + spacing * (i - used + 1 + jitter)
        shifts[i] = (wavenumber * wavenumber) * (wavenumber * wavenumber)


@kernel
def narrow(brackets: NDArray, trials: NDArray) -> bool:
    """Let each count narrow every bracket that holds its shift. Returns whether any did."""
    has_narrowed = False
    for lane in range(WIDTH):
        shift = trials[SHIFT, lane]
        count = trials[COUNT, lane]
        for mode in range(len(brackets)):
            bracket = brackets[mode]
            if isfinite(count) and bracket[LOW] < shift < bracket[HIGH]:
                # Rounding can make the counts fall as the shift rises.
                below = min(max(count, bracket[BELOW_LOW]), bracket[BELOW_HIGH])
                if below > bracket[NUMBER]:
                    bracket[HIGH] = shift
                    bracket[BELOW_HIGH] = below
                else:
                    bracket[LOW] = shift
                    bracket[BELOW_LOW] = below
                has_narrowed = True
    return has_narrowed


@kernel
def is_worth_polishing(brackets: NDArray, trials: NDArray) -> bool:
    """Whether some shift now bounds a bracket whose modes inverse iteration may tell apart."""
    for mode in range(len(brackets)):
        bracket = brackets[mode]
        is_sparse = bracket[BELOW_HIGH] - bracket[BELOW_LOW] <= FEW or bracket[LOW] > (1 - NARROW) * bracket[HIGH]
        if is_sparse and not bracket[POLISHED]:
            for lane in range(WIDTH):
                if trials[SHIFT, lane] == bracket[LOW] or trials[SHIFT, lane] == bracket[HIGH]:
                    return True
    return False


@kernel
def offer(bracket: NDArray, trials: NDArray, lane: int) -> bool:
    """Keep a lane's root as a mode's guess, if it is the best so far. Returns whether it is proved to be that mode.

    It is if it has settled, and lies alone in the bracket, further from both ends than rounding could move it.
    """
    square = trials[ROOT, lane]
    noise = trials[NOISE, lane]
    clearance = min(square - bracket[LOW], bracket[HIGH] - square)
    if bracket[POLISHED] or not clearance > 0:
        return False
    is_proved = trials[SETTLED, lane] > 0 and bracket[BELOW_HIGH] - bracket[BELOW_LOW] == 1 and clearance > noise
    doubt = trials[CHANGE, lane] * abs(square - trials[SHIFT, lane]) + abs(trials[OFFSET, lane])
    if is_proved or doubt < bracket[DOUBT] or not bracket[LOW] < bracket[GUESS] < bracket[HIGH]:
        bracket[GUESS] = square
        bracket[DOUBT] = doubt
        bracket[GUESS_NOISE] = noise
        bracket[POLISHED] = is_proved
    return is_proved
