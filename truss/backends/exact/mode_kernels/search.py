"""The search for the modes in a range: count at eight shifts, narrow the brackets, polish, and again."""

from math import sqrt

from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import Equations, Work
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.mode_kernels.arrays import MODAL_MASS, PRODUCTS, SHAPE, SHIFT
from truss.backends.exact.mode_kernels.brackets import choose_shifts, is_worth_polishing, narrow, offer
from truss.backends.exact.mode_kernels.compiler import entry_point, kernel
from truss.backends.exact.mode_kernels.pencil import factorise_and_count
from truss.backends.exact.mode_kernels.polish import polish

MOST_STALLS = 8  # So many turns in a row without one finite count end the search.


@entry_point
def search(
    equations: Equations,
    work: Work,
    trials: NDArray,
    brackets: NDArray,
    planned: NDArray,
    seeds: NDArray,
    top: float,
    shapes: NDArray,
    reactions: NDArray,
) -> None:
    """Polish each mode in `brackets`, or else close its bracket. `trials` comes with a first factor's counts.

    The `planned` shifts are tried next, in order. A polished mode gets its row of `shapes` and of `reactions`, each
    (modes, columns), unless they are empty.
    """
    turn = 0
    stalls = 0
    while stalls < MOST_STALLS and not work.stop[0]:
        stalls = 0 if narrow(brackets, trials) else stalls + 1
        if is_worth_polishing(brackets, trials):
            polish(equations, work, trials, seeds, top)
            for mode in range(len(brackets)):
                for lane in range(WIDTH):
                    if offer(brackets[mode], trials, lane) and len(shapes):
                        _keep(work.ByColumn, lane, trials[MODAL_MASS, lane], shapes[mode], reactions[mode])
        turn += 1
        ahead = min(len(planned), WIDTH)
        if ahead < WIDTH and not choose_shifts(brackets, trials, top, turn):
            break
        for i in range(ahead):
            trials[SHIFT, WIDTH - ahead + i] = planned[i]
        planned = planned[ahead:]
        factorise_and_count(equations, work, trials)


@kernel
def _keep(by_column: NDArray, lane: int, modal_mass: float, shape: NDArray, reactions: NDArray) -> None:
    """Copy out one lane's shape and reactions, at unit modal mass."""
    scale = 1 / sqrt(modal_mass)
    for column in range(len(shape)):
        shape[column] = scale * by_column[SHAPE, column // 2, column % 2, lane]  # Two real slots fill a complex one.
        reactions[column] = scale * by_column[PRODUCTS, column, 0, lane]
