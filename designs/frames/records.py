"""What evaluating a model gives. Each number comes with its unit, and a line that says what it is."""

from dataclasses import asdict, dataclass
from typing import Literal

Side = Literal["min", "max"]
Better = Literal["higher", "lower"]
PlainData = dict[str, object]


@dataclass(frozen=True)
class ResultRow:
    """One number of a result. `place`, `dof`, `frequency_hz` and `phase_deg` are None where they do not apply."""

    value: float
    unit: str
    description: str
    place: str | None = None
    dof: str | None = None
    frequency_hz: float | None = None
    phase_deg: float | None = None

    def to_dict(self) -> PlainData:
        """The fields that apply, as plain data."""
        return _without_nulls(asdict(self))


@dataclass(frozen=True)
class ObjectiveReading:
    """An objective's value. `key` is like `band_energy`; `frequency_hz` and `place` say what governs a worst case."""

    key: str
    name: str
    value: float
    unit: str
    description: str
    frequency_hz: float | None = None
    place: str | None = None

    def to_dict(self) -> PlainData:
        """The fields that apply, but for `key`, as plain data."""
        return _without_nulls(asdict(self) | {"key": None})


@dataclass(frozen=True)
class LimitReading:
    """How a design stands against one side of a limit.

    `value` is the one nearest to the limit, or farthest past it, and `frequency_hz` and `place` say where it is.
    `margin` is a fraction of the limit, or for a clearance of the median member's length. It is negative if the
    limit is broken.
    """

    value: float
    side: Side
    limit: float
    margin: float
    unit: str
    description: str
    frequency_hz: float | None = None
    place: str | None = None

    @property
    def is_met(self) -> bool:
        """Whether the design keeps the limit."""
        return self.margin >= 0

    def to_dict(self) -> PlainData:
        """The fields that apply, as plain data."""
        return _without_nulls(asdict(self))


@dataclass(frozen=True)
class Evaluation:
    """Everything that a model asks to know of its frame as it stands, in the system of `units`."""

    units: str
    total_mass: float
    mass_unit: str
    objective: ObjectiveReading | None
    results: dict[str, list[ResultRow]]
    constraints: dict[str, LimitReading]

    def to_dict(self) -> PlainData:
        """What `quietframe evaluate --json` prints."""
        data: PlainData = {}
        if self.objective:
            data[self.objective.key] = self.objective.value
            data["objective"] = self.objective.to_dict()
        data["total_mass"] = self.total_mass
        data["units"] = self.units
        data["results"] = {name: [row.to_dict() for row in rows] for name, rows in self.results.items()}
        data["constraints"] = {name: reading.to_dict() for name, reading in self.constraints.items()}
        return data


@dataclass(frozen=True)
class Dependence:
    """A design's change in dB once one thing differs in both frames. Where there is none, `why_not` says why."""

    label: str
    change_db: float | None = None
    why_not: str | None = None


@dataclass(frozen=True)
class SideEffect:
    """One number of the frame as written, and of a design. Where either is None, `why_not` says why."""

    label: str
    unit: str
    before: float | None = None
    after: float | None = None
    why_not: str | None = None
    better: Better = "higher"


def _without_nulls(fields: PlainData) -> PlainData:
    return {key: value for key, value in fields.items() if value is not None}
