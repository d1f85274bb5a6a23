"""How the searches on models begin."""

from designs.search.evidence import Evidence
from designs.search.study import Steps

FEWEST_EVALUATIONS = 5
_FEWEST_SUCCESSES = 3
_SPARE_POINTS = 5
_PARTS_OF_BUDGET = 5  # The sample takes at most one of these.


def opening_sample(evidence: Evidence, points_a_variable: float) -> Steps:
    """Evaluate a Latin hypercube of about that size, in whole batches."""
    study = evidence.study
    wanted = int(points_a_variable * len(evidence.space)) + _SPARE_POINTS
    count = max(min(wanted, study.remaining // _PARTS_OF_BUDGET), _FEWEST_SUCCESSES)
    count += -count % study.batch_size
    yield from evidence.sample(min(count, study.remaining), _FEWEST_SUCCESSES)
