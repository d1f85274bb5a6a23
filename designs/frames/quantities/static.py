"""Responses to static loads."""

from typing import Literal, Self

from pydantic import model_validator

import truss
from designs.frames.keys import Names
from designs.frames.quantities.quantity import QuantityEntry
from designs.frames.quantities.response import STRESS, ResponseEntry, check_cases, named_cases, require_one_case
from designs.frames.records import ResultRow
from truss.errors import ModelError, within
from truss.measures.excitation import check_loaded
from truss.measures.measure import Measure
from truss.model.frame import Frame


class StaticQuantity(ResponseEntry):
    """`static = true`: the size of a response under one load case, which must be named if there are several."""

    ANALYSIS = "static"
    DECIBELS = 20.0

    static: Literal[True]
    case: Names | None = None

    @property
    def key(self) -> str:
        """Such as `static_stress`."""
        return f"static_{self.KIND}"

    def cases(self, frame: Frame) -> list[str]:
        """Its one case."""
        return [self._case_in(frame)]

    def measure(self, frame: Frame) -> Measure:
        """The root of the sum of squares over its points, or the largest stress."""
        case = self._case_in(frame)
        with within(self.KIND):
            return truss.StaticResponse(frame, self.KIND, self.points or None, case)

    def describe(self, frame: Frame) -> str:
        """What the number is, and under which load case."""
        if self.KIND == STRESS:
            what = f"largest static {self.words} {'at the points listed' if self.points else 'in any member'}"
        elif len(self.points) > 1:
            what = f"root of the sum of squares of the static {self.words} at {len(self.points)} points"
        else:
            what = f"size of the static {self.words}"
        return f"{what}, {named_cases([self._case_in(frame)])}"

    def rows(self, frame: Frame) -> list[ResultRow]:
        """Each direction at each point, with its sign; or the largest stress anywhere, with its place."""
        if not self.points:
            return super().rows(frame)
        case = self._case_in(frame)
        check_loaded(frame, case, static=True)
        description = f"static {self.words}, {named_cases([case])}"
        found = self.amplitudes(frame, truss.static_response(frame, case))
        return [ResultRow(float(values), unit, description, place, dof) for place, dof, unit, values in found]

    def check_in(self, frame: Frame) -> None:
        """Raise `ModelError` if it names a place or a load case that the frame lacks."""
        super().check_in(frame)
        check_cases(frame, self.case)

    def _case_in(self, frame: Frame) -> str:
        return frame.static_case(self.case[0] if self.case else None)

    def _may_be_everywhere(self) -> bool:
        return self.KIND == STRESS

    @model_validator(mode="after")
    def _has_a_static_form(self) -> Self:
        if not self.response.has_static_form:
            raise ModelError(f"there is no static {self.KIND}")
        require_one_case(self.case, self.ANALYSIS)
        return self


class WorstStress(QuantityEntry):
    """The largest static stress in those members that are `stressed`, for the listing of a whole response.

    A file cannot ask for it: `stress = "all"` is refused where a section gives no stress, lest that member be missed.
    """

    KIND = STRESS

    stressed: tuple[str, ...]
    case: str

    def unit_in(self, frame: Frame) -> str:
        """The frame's unit of stress."""
        return frame.unit_system.stress

    def describe(self, frame: Frame) -> str:
        """What the number is, and under which load case."""
        members = "any member" if len(self.stressed) == len(frame.members) else "the members whose sections give one"
        return f"largest static normal stress in {members}, {named_cases([self.case])}"

    def rows(self, frame: Frame) -> list[ResultRow]:
        """The stress, with its place."""
        worst = truss.static_response(frame, self.case).worst_stress(self.stressed)
        return [ResultRow(worst.value, self.unit_in(frame), self.describe(frame), worst.place)]
