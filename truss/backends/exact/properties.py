"""The numbers that sections and attachments give the waves, as one vector with exact derivatives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truss.model.attachments import Attachment
from truss.model.frame import Frame
from truss.model.parts import Parameter
from truss.model.sections import Section

# Each wave reads four numbers: rigidity, mass, then shear flexibility or viscosity, then rotary inertia.
BLOCK = 4
AXIAL, TORSION, BENDING_Z, BENDING_Y = range(4)
UNIT = 0  # Where the vector holds 1.
STEP = 1e-100


def _blocks(part: Section | Attachment) -> list[tuple[Any, ...]]:
    if isinstance(part, Section):
        p = part.properties
        return [
            (p.EA, p.mass, 0, 0),
            (p.GJ, p.torsional_inertia, 0, 0),
            (p.EIz, p.mass, p.shear_flexibility_y, p.rotary_inertia_z),
            (p.EIy, p.mass, p.shear_flexibility_z, p.rotary_inertia_y),
        ]
    return [(size.stiffness, size.mass, size.viscosity, 0) for size in part.sizes]


class PropertyTable:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        blocks: list[tuple[Any, ...]] = [(1, 0, 0, 0)]
        self.start: dict[tuple[str, str | int], int] = {}
        sections = [("sections", name, section) for name, section in frame.sections.items()]
        for table, entry, part in (*sections, *frame.attachments):
            self.start[table, entry] = BLOCK * len(blocks)
            blocks += _blocks(part)
        self.nominal = np.array(blocks, float).ravel()
        self.member_start = np.array([self.start["sections", m.section] for m in frame.members.values()], int)

    def vector(self, values: Mapping[Parameter, float] | None) -> NDArray:
        if not values:
            return self.nominal
        vector, tables = self.nominal.copy(), self.frame.changed_tables(values)
        for table, entry in {parameter[:2] for parameter in values}:
            numbers, start = np.ravel(_blocks(tables[table][entry])), self.start[table, entry]
            vector[start : start + len(numbers)] = numbers
        return vector

    def chain(self, values: Mapping[Parameter, float], by_property: NDArray) -> dict[Parameter, float]:
        """Turn derivatives by the vector into derivatives by the parameters."""
        result = {}
        for parameter in values:
            slopes = np.ravel(_blocks(stepped(self.frame, values, parameter))).imag / STEP
            start = self.start[parameter[:2]]
            result[parameter] = float(slopes @ by_property[start : start + len(slopes)])
        return result

    def of_members(self, vector: NDArray) -> NDArray:
        """(members, 4 waves, 4 numbers)"""
        return vector[self.member_start[:, None] + np.arange(4 * BLOCK)].reshape(-1, 4, BLOCK)


def stepped(frame: Frame, values: Mapping[Parameter, float], parameter: Parameter) -> Any:
    """The part that holds `parameter`, with an imaginary step on it: Im f / STEP is then f's derivative."""
    table, entry, _ = parameter
    own: dict[Parameter, complex] = {other: value for other, value in values.items() if other[:2] == (table, entry)}
    own[parameter] += 1j * STEP
    return frame.changed_tables(own, validate=False)[table][entry]
