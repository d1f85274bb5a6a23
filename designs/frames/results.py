"""Results that a model file asks for, as plain data."""

from cmath import phase
from collections.abc import Iterator
from math import degrees
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

import truss
from designs.frames.keys import members_of
from designs.frames.quantities import MOTIONS, Quantity, unit
from truss.model.frame import Frame
from truss.model.table import DOFS, FORCES, NonNegative

Frequencies = Annotated[
    tuple[NonNegative, ...], BeforeValidator(lambda f: [f] if np.isscalar(f) else f), Field(min_length=1)
]


class Output(Quantity):
    """A quantity to report. Static ones, and those at `frequencies_hz`, are given point by point."""

    ANALYSES: ClassVar[tuple[str, ...]] = (*Quantity.ANALYSES, "frequencies_hz")

    frequencies_hz: Frequencies | None = None

    def report(self, frame: Frame) -> list[dict[str, Any]]:
        """Rows of `value` and SI `unit`; where they apply, `place`, `dof`, `frequency_hz` and `phase_deg`."""
        if not self.frequencies_hz and not (self.static and self.points):
            return [{"value": self.value(frame), "unit": self.unit}]
        case = self.case[0] if self.case else None
        if not self.frequencies_hz:
            readings = self._readings(frame, truss.static_response(frame, case=case))
            return [where | {"value": float(value)} for where, value in readings]
        solve: Any = truss.modal_response if frame.damping.modal_ratio else truss.harmonic_response
        response = solve(frame, self.frequencies_hz, case=case)
        return [
            where | {"frequency_hz": frequency} | _amplitude(value)
            for where, values in self._readings(frame, response)
            for frequency, value in zip(self.frequencies_hz, values, strict=True)
        ]

    def _readings(self, frame: Frame, response: Any) -> Iterator[tuple[dict[str, Any], Any]]:
        for member in members_of(frame, self.energy or ()):
            yield {"place": member, "unit": self.unit}, response.energy(member)
        for point in self.points:
            place = point.joint if point.member is None else f"{point.member} at {point.at:g}"
            if self.kind in ("stress", "power"):
                read = response.stress if self.kind == "stress" else response.power_flow
                yield {"place": place, "unit": self.unit}, read(point.member, point.at)
                continue
            names: tuple[str, ...] = frame.dofs
            if self.kind in MOTIONS:
                vector = getattr(response, self.kind)(point.joint, member=point.member, at=point.at)
            else:
                names = tuple(FORCES[DOFS[3].index(dof)] for dof in frame.dofs)
                at_joint = self.kind == "reaction"
                vector = response.reaction(point.joint) if at_joint else response.member_force(point.member, point.at)
            for dof in [point.dof] if point.dof else names:
                yield ({"place": place, "dof": dof, "unit": unit(self.kind, dof)}, vector[..., names.index(dof)])


def _amplitude(value: Any) -> dict[str, float]:
    if np.iscomplexobj(value):
        return {"value": float(abs(value)), "phase_deg": degrees(phase(value))}
    return {"value": float(value)}
