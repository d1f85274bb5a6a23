"""Quantities of the frame itself, which need no load."""

from typing import Literal

import truss
from designs.frames.keys import Count
from designs.frames.quantities.quantity import QuantityEntry
from truss.measures.measure import Measure
from truss.model.frame import Frame


class MassQuantity(QuantityEntry):
    """`mass = true`: the mass of all members and point masses."""

    KIND = "mass"
    IS_CHEAP = True

    mass: Literal[True]

    def measure(self, frame: Frame) -> Measure:
        """The total mass."""
        return truss.TotalMass(frame)

    def unit_in(self, frame: Frame) -> str:
        """The frame's unit of mass."""
        return frame.unit_system.mass

    def describe(self, frame: Frame) -> str:
        """What the number is."""
        return "total mass of the members and point masses"


class FrequencyQuantity(QuantityEntry):
    """`natural_frequency = 1`: that of a mode, counting from the lowest above zero. As an objective it is raised."""

    KIND = "natural_frequency"
    DECIBELS = -20.0
    WORK = 2000

    natural_frequency: Count

    def measure(self, frame: Frame) -> Measure:
        """The mode's frequency."""
        return truss.NaturalFrequency(frame, mode=self.natural_frequency)

    def unit_in(self, frame: Frame) -> str:
        """Hertz."""
        return "Hz"

    def describe(self, frame: Frame) -> str:
        """What the number is."""
        return f"undamped natural frequency of mode {self.natural_frequency}"
