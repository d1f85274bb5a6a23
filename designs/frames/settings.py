"""The tables of a model that say how accurately it is built, and how it is searched."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from designs.frames.keys import Count, Whole
from truss.errors import ModelError
from truss.model.table import NonNegative, Number, Table

MAX_SAMPLES = 100_000


def _mean_or_percentile(value: object) -> object:
    is_percentile = isinstance(value, int | float) and not isinstance(value, bool) and 1 <= value <= 100
    if value == "mean" or value is False or is_percentile:
        return value
    raise ModelError(f'expected "mean" or a percentile from 1 to 100, such as 95, or false; got {value!r}')


class Tolerance(Table):
    """Half-widths of independent, uniform build errors.

    Parameters
    ----------
    joints
        A length, on every coordinate of each joint that a design moves. By default 1 % of the median member.
    values
        A fraction of each value that a design sets.
    robust
        "mean" or a percentile. The search then minimises that statistic of several builds. False asks for the optimum
        as drawn. Left out, it is 95 for `optimize_model`, and as drawn for `Model.problem`.
    samples
        How many builds that statistic takes.
    """

    joints: NonNegative | None = None
    values: Annotated[Number, Field(ge=0, lt=1)] = 0.01
    robust: Annotated[Literal["mean", False] | float, BeforeValidator(_mean_or_percentile)] | None = None
    samples: Annotated[Count, Field(ge=2, le=MAX_SAMPLES)] = 32

    @property
    def statistic(self) -> Literal["mean"] | float | None:
        """What `robust` asks for; None if it is false or left out."""
        return self.robust or None


class StudySettings(Table):
    """How `quietframe optimize` searches, unless its options say otherwise. These are arguments of `minimize`."""

    method: str = "auto"
    budget: Count | None = None
    seed: Whole = 0
    batch_size: Count = 1
