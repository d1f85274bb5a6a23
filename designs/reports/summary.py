"""A study's outcome as typed records: what `--json` prints, and what the report is rebuilt from."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from designs.frames.records import LimitReading
from designs.problems.space import Array
from designs.studies.result import Stage
from truss.model.units import UNIT_SYSTEMS, Units, UnitSystem


class SummaryPart(BaseModel):
    """A record that is written as JSON under its fields' names."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Invocation(SummaryPart):
    """The settings that a study ran with, the name of its file, and its title."""

    method: str
    budget: int | None
    seed: int
    batch_size: int
    file: str
    title: str

    def options(self) -> dict[str, Any]:
        """The settings that `minimize` takes as keywords, and the command as options."""
        return self.model_dump(exclude={"file", "title"})


class StudySummary(SummaryPart):
    """What every study reports. `value` is what was minimised, at the design in `variables`."""

    value: float
    evaluations: int
    interrupted: bool
    variables: dict[str, float]
    stages: list[Stage]
    failures: int
    first_failures: list[str]
    settings: Invocation
    versions: dict[str, str]

    @property
    def x(self) -> Array:
        """The design: (variables,)."""
        return np.array(list(self.variables.values()))

    def printed(self) -> dict[str, JsonValue]:
        """The plain data that `--json` prints."""
        return self.model_dump(mode="json")


class CommandLevel(SummaryPart):
    """The `value` of an external command's constraint, which is met at or below zero."""

    value: float
    side: Literal["max"] = "max"
    limit: float = 0.0
    margin: None = None
    unit: str = ""


class CommandSummary(StudySummary):
    """The outcome of a study of an external command."""

    constraints: dict[str, CommandLevel]


class ObjectiveChange(SummaryPart):
    """The objective of the frame as written and of the new design, and what kind of number it is."""

    name: str
    before: float
    after: float
    unit: str
    description: str


class ValueChange(SummaryPart):
    """A number of a section or an attachment that the design changed, in the model's units."""

    table: str
    entry: str | int
    key: str
    before: float
    after: float


class Recheck(SummaryPart):
    """The change at a tighter `rtol`, how far that is from the search's figure, and whether that is near enough."""

    rtol: float
    change_db: float
    difference_db: float
    passed: bool


class AsBuilt(SummaryPart):
    """The change in dB over random builds. `joints` and `values` are the half-widths of the errors, if any apply."""

    joints: float | None
    values: float | None
    nominal: float
    mean: float
    median: float
    percentile_95: float
    worst: float
    samples: int
    failures: int


class FrontDesign(SummaryPart):
    """One design of a front: its change in dB, its `second` quantity, its variables and its model file."""

    value: float
    second: float
    x: list[float]
    file: str


class TradeOff(SummaryPart):
    """A front against a second quantity, by rising second quantity."""

    name: str
    unit: str
    description: str
    designs: list[FrontDesign]


class FrameSummary(StudySummary):
    """The outcome of a study of a frame. `change_db` is for the design as drawn, and `builds` for each random build."""

    change_db: float
    units: Units
    objective: ObjectiveChange
    robust: Literal["mean"] | float | None
    joints: dict[str, list[float]]
    values: list[ValueChange]
    constraints: dict[str, LimitReading]
    accuracy: Recheck | None
    tolerance: AsBuilt | None = None
    front: TradeOff | None = None
    builds: list[float] | None = Field(default=None, repr=False)

    @property
    def unit_system(self) -> UnitSystem:
        """The symbols of the model's units."""
        return UNIT_SYSTEMS[self.units]

    def printed(self) -> dict[str, JsonValue]:
        """The plain data that `--json` prints, without the parts that this study lacks."""
        optional = {"tolerance": self.tolerance, "front": self.front}
        lacking = {key for key, part in optional.items() if part is None}
        return self.model_dump(mode="json", exclude={"builds"} | lacking)


Summary = FrameSummary | CommandSummary
