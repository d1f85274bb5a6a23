"""Responses at chosen frequencies."""

from cmath import phase
from math import degrees
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

import truss
from designs.frames.keys import Names
from designs.frames.quantities.response import ResponseEntry, check_cases, named_cases, require_one_case
from designs.frames.records import ResultRow
from truss.measures.excitation import check_loaded
from truss.model.frame import Frame
from truss.model.table import NonNegative, one_or_more


class HarmonicResult(ResponseEntry):
    """`frequencies_hz = [...]`: the peak amplitude and phase of each point at each frequency. It is only a result."""

    ANALYSIS = "frequencies_hz"

    case: Names | None = None
    frequencies_hz: Annotated[tuple[NonNegative, ...], one_or_more, Field(min_length=1)]

    def describe(self, frame: Frame) -> str:
        """What the numbers are, and under which load case."""
        case = self._case_in(frame)
        what = f"peak amplitude of the {self.words}" if self.response.is_mean_square else self.words
        caveat = " taken as harmonic, without its spectral density" if frame.spectral_density(case) else ""
        return f"{what}, {named_cases([case])}{caveat}"

    def rows(self, frame: Frame) -> list[ResultRow]:
        """Each direction at each point, frequency by frequency."""
        description = self.describe(frame)
        case = self._case_in(frame)
        check_loaded(frame, case)
        solution = truss.harmonic_response(frame, self.frequencies_hz, case)
        rows = []
        for place, dof, unit, values in self.amplitudes(frame, solution):
            for frequency_hz, value in zip(self.frequencies_hz, values, strict=True):
                size = abs(value) if np.iscomplexobj(value) else value
                phase_deg = degrees(phase(value)) if np.iscomplexobj(value) else None
                rows.append(ResultRow(float(size), unit, description, place, dof, frequency_hz, phase_deg))
        return rows

    def check_in(self, frame: Frame) -> None:
        """Raise `ModelError` if it names a place or a load case that the frame lacks."""
        super().check_in(frame)
        check_cases(frame, self.case)

    def _case_in(self, frame: Frame) -> str:
        [case] = frame.vibration_cases(self.case)
        return case

    @model_validator(mode="after")
    def _one_case(self) -> Self:
        require_one_case(self.case, self.ANALYSIS)
        return self
