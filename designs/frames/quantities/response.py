"""What the responses to loads share, whichever analysis they come from.

The kinds of response, such as `velocity` and `stress`, are those of `truss.measures.quantities.QUANTITIES`.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, NamedTuple, Self

from numpy.typing import NDArray
from pydantic import BeforeValidator, SerializerFunctionWrapHandler, WrapSerializer, model_validator

from designs.frames.entries import EntryFamily, KeySpec
from designs.frames.keys import Names, listed, members_of
from designs.frames.quantities.quantity import QuantityEntry
from truss.errors import ModelError, within
from truss.measures.quantities import QUANTITIES
from truss.measures.quantities.base import Quantity
from truss.model.frame import Frame
from truss.responses.points import Point
from truss.responses.response import Response

ENERGY = "energy"  # It is taken over whole members.
STRESS = "stress"  # It may be sought everywhere.


def _named_joint(point: object) -> object:
    return {"joint": point} if isinstance(point, str | int) else point


def _all_as_none(points: object) -> object:
    return () if isinstance(points, str) and points == "all" else points


def _none_as_all(points: object, serialize: SerializerFunctionWrapHandler) -> object:
    return serialize(points) or "all"


Points = Annotated[tuple[Annotated[Point, BeforeValidator(_named_joint)], ...], listed]
PointsOrAll = Annotated[Points, BeforeValidator(_all_as_none), WrapSerializer(_none_as_all)]
#: What a response's key takes, where that is not `Points`.
PLACES: dict[str, object] = {ENERGY: Names, STRESS: PointsOrAll}
#: How descriptions name a response, where its key does not say enough.
WORDS = {
    "energy": "peak kinetic energy",
    "force": "member force",
    "stress": "normal stress",
    "power": "time-averaged power flow",
    "absolute_power": "size of the time-averaged power flow",
}


class Amplitudes(NamedTuple):
    """A response in one direction at one place, with a value for each of its frequencies."""

    place: str
    dof: str | None
    unit: str
    values: NDArray


class ResponseEntry(QuantityEntry, EntryFamily):
    """A response at some places. Each subclass is an analysis, and declares the key `case` among its own."""

    #: The key that asks for this analysis.
    ANALYSIS: ClassVar[str]

    @classmethod
    def keys_of_kind(cls, kind: str) -> dict[str, KeySpec]:
        """The response's own key, which lists its places."""
        return {kind: (PLACES.get(kind, Points), ...)}

    @property
    def response(self) -> Quantity:
        """The solver's quantity."""
        return QUANTITIES[self.KIND]

    @property
    def words(self) -> str:
        """The response's name in a sentence."""
        return WORDS.get(self.response.name, self.response.name.replace("_", " "))

    @property
    def points(self) -> tuple[Point, ...]:
        """The points that it lists; none for an energy, or for the stress everywhere."""
        return () if self.KIND == ENERGY else getattr(self, self.KIND)

    def members(self, frame: Frame) -> list[str]:
        """Those whose energy it is."""
        return members_of(frame, getattr(self, ENERGY)) if self.KIND == ENERGY else []

    def unit_in(self, frame: Frame) -> str:
        """The unit at its first point. A measure refuses points whose units differ."""
        return self.response.unit(frame.unit_system, self.points[0].dof if self.points else None)

    def check_in(self, frame: Frame) -> None:
        """Raise `ModelError` if it names a member or a joint that the frame lacks."""
        with within(self.KIND):
            self.members(frame)
            for point in self.points:
                point.check_in(frame)

    def amplitudes(self, frame: Frame, solution: Response) -> Iterator[Amplitudes]:
        """Each direction at each of its places, by itself."""
        with within(self.KIND):
            for point in self.points:  # One at a time, since a listing may mix units.
                self.response.points(frame, [point])
        places: Sequence[str | Point] = self.members(frame) or self.points
        for place in places:
            name = place if isinstance(place, str) else place.place
            for dof, values in self.response.amplitudes(solution, place).items():
                yield Amplitudes(name, dof, self.response.unit(frame.unit_system, dof), values)

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if not (getattr(self, self.KIND) or self._may_be_everywhere()):
            raise ModelError(f"{self.KIND} needs a list of joints or points")
        return self

    def _may_be_everywhere(self) -> bool:
        return False


def named_cases(cases: Sequence[str]) -> str:
    """The end of a description: "load case 'wind'", or "load cases 'wind' and 'road'"."""
    return f"load case{'s' if len(cases) > 1 else ''} {' and '.join(map(repr, cases))}"


def require_one_case(cases: Sequence[str] | None, analysis: str) -> None:
    """Raise `ModelError` if several load cases are listed."""
    if cases and len(cases) > 1:
        raise ModelError(f"{analysis} takes one load case")


def check_cases(frame: Frame, cases: Sequence[str] | None) -> None:
    """Raise `ModelError` for a load case that the frame lacks."""
    for case in cases or ():
        frame.case(case)
