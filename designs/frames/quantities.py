"""What a model file can measure: the keys that objectives, results and constraints share."""

from math import copysign
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WrapSerializer, model_validator

import truss
from designs.frames.keys import Count, Names, listed, members_of
from truss.errors import ModelError, within
from truss.model.frame import Frame
from truss.model.table import NonNegative, Number, Table

MOTIONS = ("displacement", "velocity", "acceleration")
POINT_KINDS = (*MOTIONS, "reaction", "force", "stress", "power")
STATIC_KINDS = ("displacement", "reaction", "force", "stress")
DEFAULT_RTOL = 1e-4
# In SI, along an axis and about one.
UNITS = {
    "energy": ("J", "J"),
    "displacement": ("m", "rad"),
    "velocity": ("m/s", "rad/s"),
    "acceleration": ("m/s²", "rad/s²"),
    "reaction": ("N", "N·m"),
    "force": ("N", "N·m"),
    "stress": ("Pa", "Pa"),
    "power": ("W", "W"),
    "mass": ("kg", "kg"),
    "natural_frequency": ("Hz", "Hz"),
}


def _as_bands(value: Any) -> Any:
    lists = list | tuple | np.ndarray
    bands = value if isinstance(value, lists) and len(value) and not np.isscalar(value[0]) else [value]
    if not all(isinstance(band, lists) and len(band) == 2 for band in bands):
        raise ModelError(f"expected [low, high] in hertz, or a list of such bands; got {value!r}")
    return bands


def _not_empty(band: tuple[float, float]) -> tuple[float, float]:
    if band[0] >= band[1]:
        raise ModelError(f"the band from {band[0]:g} to {band[1]:g} Hz is empty")
    return band


Bands = Annotated[
    tuple[Annotated[tuple[NonNegative, NonNegative], AfterValidator(_not_empty)], ...],
    BeforeValidator(_as_bands),
    PlainSerializer(lambda bands: bands[0] if len(bands) == 1 else bands),
]
Point = Annotated[truss.Point, BeforeValidator(lambda p: {"joint": p} if isinstance(p, str | int) else p)]
Points = Annotated[tuple[Point, ...], listed]
PointsOrAll = Annotated[
    Points,
    BeforeValidator(lambda points: () if isinstance(points, str) and points == "all" else points),
    WrapSerializer(lambda points, serialize: serialize(points) or "all"),
]


class Quantity(Table):
    """One number of a frame: a response over `band_hz` or under `static` loads, its mass or a frequency."""

    KINDS: ClassVar[tuple[str, ...]] = tuple(UNITS)
    ANALYSES: ClassVar[tuple[str, ...]] = ("band_hz", "static")

    name: str | None = None
    energy: Names | None = None
    displacement: Points | None = None
    velocity: Points | None = None
    acceleration: Points | None = None
    reaction: Points | None = None
    force: Points | None = None
    stress: PointsOrAll | None = None
    power: Points | None = None
    mass: Literal[True] | None = None
    natural_frequency: Count | None = None

    band_hz: Bands | None = None
    static: Literal[True] | None = None
    case: Names | None = None
    rtol: Annotated[Number, Field(gt=0, lt=1)] | None = None

    @property
    def kind(self) -> str:
        return self.one_of(*self.KINDS)

    @property
    def points(self) -> tuple[truss.Point, ...]:
        return getattr(self, self.kind) if self.kind in POINT_KINDS else ()

    @property
    def is_rms(self) -> bool:
        """Whether the solver's measure is a mean square, whose root users see."""
        return self.band_hz is not None and self.kind not in ("energy", "power")

    @property
    def key(self) -> str:
        """Says what this is, such as `band_energy`, `rms_velocity` or `static_stress`."""
        analysis = "rms_" if self.is_rms else "band_" if self.band_hz else "static_" if self.static else ""
        return analysis + self.kind

    @property
    def label(self) -> str:
        return self.name or self.key.replace("_", " ").replace("rms", "RMS")

    @property
    def unit(self) -> str:
        return unit(self.kind, self.points[0].dof if self.points else None)

    @property
    def decibels(self) -> float:
        """The factor on log10 of the measure. Lower is better, so a natural frequency is raised."""
        return -20.0 if self.natural_frequency else 20.0 if self.static else 10.0

    def is_modal_sum(self, frame: Frame) -> bool:
        return bool(self.band_hz and frame.damping.modal_ratio)

    def measure(self, frame: Frame, elements: int | None = None) -> Any:
        """The solver's object that computes this for the frame, and for variants of it.

        With `elements`, a band is solved on that many classical elements a member.
        """
        if self.mass:
            return truss.TotalMass(frame)
        if self.natural_frequency:
            return truss.NaturalFrequency(frame, mode=self.natural_frequency)
        kind: Any = self.kind
        if self.static:
            return truss.StaticResponse(frame, kind, self.points or None, self.case[0] if self.case else None)
        band: dict[str, Any] = {"band_hz": self.band_hz, "rtol": self.rtol or DEFAULT_RTOL, "case": self.case}
        subject: Any = (members_of(frame, self.energy),) if self.energy else (kind, self.points)
        if elements or self.is_modal_sum(frame):
            classical: Any = truss.ClassicalBandEnergy if self.energy else truss.ClassicalBandResponse
            return classical(frame, *subject, **band, elements=elements)
        exact: Any = truss.BandEnergy if self.energy else truss.BandResponse
        return exact(frame, *subject, **band)

    def shown(self, measured: float) -> float:
        """A measure's value as users see it."""
        return copysign(abs(measured) ** 0.5, measured) if self.is_rms else float(measured)

    def value(self, frame: Frame) -> float:
        """The quantity for a frame as it stands."""
        return self.shown(self.measure(frame)())

    def check_names(self, frame: Frame) -> None:
        with within(self.kind):
            members_of(frame, self.energy or ())
            for point in self.points:
                point.check_in(frame)
        for case in self.case or ():
            frame.case(case)

    @model_validator(mode="after")
    def _one_analysis(self) -> Self:
        if self.kind not in ("energy", *POINT_KINDS):
            self._refuse(self.kind, *self.ANALYSES, "case", "rtol")
            return self
        usable = [key for key in self.ANALYSES if key != "static" or self.kind in STATIC_KINDS]
        if self.static and "static" not in usable:
            raise ModelError(f"there is no static {self.kind}")
        if not self.given(*usable):
            raise ModelError(f"{self.kind} needs {' or '.join(usable).replace('static', 'static = true')}")
        analysis = self.one_of(*usable)
        if analysis != "band_hz":
            self._refuse(analysis, "rtol")
            if self.case and len(self.case) > 1:
                raise ModelError(f"{analysis} takes one load case")
        if not (self.energy or self.points or (self.kind == "stress" and self.static)):
            raise ModelError(f"{self.kind} needs a list of joints or points")
        return self

    def _refuse(self, beside: str, *keys: str) -> None:
        for key in self.given(*keys):
            raise ModelError(f"{key} does not go with {beside}")


def unit(kind: str, dof: str | None) -> str:
    return UNITS[kind][dof is not None and dof[0] in "rm"]
