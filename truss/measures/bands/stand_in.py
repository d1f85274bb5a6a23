"""Exact elements in place of the modal sum, for a search under `modal_ratio`.

`kernels.waves.medium` gives every mode nearly its true response. But a modal ratio is not local, as any damping of
exact elements is, so the two differ where many modes cancel: at an antiresonance, in the flow of power, beside a
stiff dashpot, and in a frame that is isolated from a moving base.
"""

from dataclasses import replace

from numpy.typing import NDArray

from truss.errors import ModelError
from truss.measures.bands.evaluator import BandEvaluator
from truss.measures.bands.exact import ExactBand
from truss.measures.measure import Values

LARGEST_RATIO = 0.3  # The two differ by about the ratio's square at best.
AGREEMENT = 10 ** (0.25 / 10)  # 0.25 dB
COMPARING_RTOL = 5e-3


def stand_in(modal_sum: BandEvaluator) -> BandEvaluator | None:
    """The same request on exact elements; or None for a kind of request that they would answer badly."""
    request = modal_sum.request
    is_too_damped = (request.frame.damping.modal_ratio or 0.0) > LARGEST_RATIO
    if is_too_damped or request.over == "least" or request.quantity.follows_dissipation:
        return None
    try:
        exact = ExactBand(request)
    except ModelError:  # Each back end has limits of its own.
        return None
    exact.held_rule = modal_sum.held_rule
    return exact


def agrees(modal_sum: BandEvaluator, xy: NDArray, values: Values) -> bool:
    """Whether both give a value at a design, and nearly the same one."""
    request = replace(modal_sum.request, rtol=COMPARING_RTOL)
    try:
        own = ExactBand(request)(xy, values)
        true = modal_sum.amended(request)(xy, values)
    except ModelError:
        return False
    return bool(true / AGREEMENT <= own <= true * AGREEMENT)
