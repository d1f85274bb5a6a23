"""Computes a study's answer again, more accurately, in case the search has found a flaw in the arithmetic."""

from collections.abc import Sequence
from dataclasses import replace
from math import log10

from designs.frames.constraints.bound import Bound
from designs.frames.levels import Levels
from designs.frames.variables.design_map import DesignMap
from designs.problems.checks import Accuracy
from designs.problems.space import Array

TIGHTER = 100
FINEST_RTOL = 1e-12
# What a recheck may find, beyond the error that the model's own rtol allows.
TOLERATED_DB = 0.5
TOLERATED_EXCESS = 1e-3


def recheck(levels: Levels, bounds: Sequence[Bound], design_map: DesignMap, x: Array) -> Accuracy | None:
    """The objective and the limits of the design `x` at a tighter rtol; None if they are all exact."""
    rtols = [rtol for rtol in (levels.meter.rtol, *(bound.gauge.rtol for bound in bounds)) if rtol]
    if not rtols:
        return None
    xy = design_map.coordinates(x)
    values = design_map.values(x)
    seen = float(levels(xy[None], [values] if values else [])[0])
    level = seen
    failures = []
    if rtol := levels.meter.rtol:
        level = levels.at_rtol(_tighter(rtol), xy, values)
        # The design and the frame as written may each be off by the rtol.
        if abs(level - seen) > TOLERATED_DB + 2 * 10 * log10(1 + rtol):
            failures.append(
                f"the search saw a change of {seen:.1f} dB in the {levels.objective.label}, "
                f"but at an rtol of {_tighter(rtol):g} it is {level:.1f} dB"
            )
    failures += filter(None, (_broken(bound, x) for bound in bounds))
    return Accuracy(
        rtol=_tighter(rtols[0]),
        change_db=level,
        difference_db=level - seen,
        passed=not failures,
        failures=failures,
    )


def _broken(bound: Bound, x: Array) -> str | None:
    """A sentence on a limit that the design breaks, by more than its rtol, once it is computed more accurately."""
    rtol = bound.gauge.rtol
    if rtol is None:
        return None
    reading = replace(bound, gauge=bound.gauge.with_rtol(_tighter(rtol))).reading(x)
    if reading.margin >= -(rtol + TOLERATED_EXCESS):
        return None
    return (
        f"at an rtol of {_tighter(rtol):g} the {bound.name} is {reading.value:.4g} {reading.unit}, "
        f"which breaks its limit of {reading.limit:.4g} {reading.unit}"
    )


def _tighter(rtol: float) -> float:
    return max(rtol / TIGHTER, FINEST_RTOL)
