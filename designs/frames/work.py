"""A rule for the time that a model's evaluations take, which sets default budgets. It never reads a clock."""

from designs.frames.quantities.band import BandQuantity
from designs.frames.quantities.quantity import STATIC_WORK, QuantityEntry
from designs.frames.tables import ModelTables
from truss.model.frame import Frame

# Work is counted in frequencies of one plane member.
BOOM_WORK = 40 * 120
REFINING_WORK = 150_000  # for a band that finds its own frequencies or modes for each design
PREPARING_WORK = 2000  # for a build that needs a frame of its own
TRUE_SHARE = 0.03  # of the evaluations of a search on a stand-in, which take the modal sum itself
SPACE_FACTOR = 5

FEWEST_BUILDS = 30
MOST_BUILDS = 1000
SPREAD_WORK = 10_000  # evaluations of the boom


def effort(model: ModelTables, objective: QuantityEntry) -> float:
    """What default budgets are divided by: the root of an evaluation's work over the boom's.

    A larger frame so gets fewer evaluations, but more time.
    """
    band_work = _band_work(model.frame, objective, is_held=True)
    works = [band_work or objective.WORK]
    for limit in model.constraints:
        # A limit's band is taken to cost what the objective's does.
        of_quantities = [band_work if band_work and each.bands else each.WORK for each in limit.quantities]
        works += of_quantities or [STATIC_WORK]
    in_booms = sum(_in_booms(model.frame, work) for work in works)
    return max(round(in_booms), 1) ** 0.5


def affordable_builds(model: ModelTables, objective: QuantityEntry) -> int:
    """How many random builds the check of a study's answer takes."""
    work = _band_work(model.frame, objective, is_held=False) or objective.WORK
    if model.uncertainties:
        work += PREPARING_WORK
    return min(max(int(SPREAD_WORK / _in_booms(model.frame, work)), FEWEST_BUILDS), MOST_BUILDS)


def _band_work(frame: Frame, objective: QuantityEntry, is_held: bool) -> int | None:
    if not isinstance(objective, BandQuantity):
        return None
    measure = objective.measure(frame)
    if is_held and (stand_in := measure.for_search()) is not measure:
        return len(stand_in.frequencies_hz) + int(TRUE_SHARE * REFINING_WORK)
    if not measure.has_gradient or (measure.is_adaptive and not is_held):
        return REFINING_WORK
    return len(measure.frequencies_hz)


def _in_booms(frame: Frame, work: int) -> float:
    return work * max(len(frame.members), 1) * (SPACE_FACTOR if frame.dimension == 3 else 1) / BOOM_WORK
