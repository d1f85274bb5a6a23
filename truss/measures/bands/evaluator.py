"""What a back end does for a band measure."""

import copy
from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truss.measures.bands.request import BandRequest
from truss.measures.bands.spectrum import BandFinding
from truss.measures.measure import Measure, Values
from truss.measures.quadrature import Rule
from truss.responses.points import Governing


class BandEvaluator(Measure):
    """Answers a `request` for any design; on the `held_rule`, if it has one."""

    def __init__(self, request: BandRequest) -> None:
        super().__init__(request.frame)
        self.request = request
        self.held_rule: Rule | None = None

    def amended(self, request: BandRequest, held_rule: Rule | None = None) -> Self:
        """A copy for a request that differs only in its tolerance or curve."""
        other = copy.copy(self)  # A copy leaves what was prepared behind.
        other.request = request
        other.held_rule = held_rule
        return other

    @abstractmethod
    def rule(self, xy: NDArray, values: Values) -> Rule:
        """The rule on which a design is solved."""

    @abstractmethod
    def finding(self, xy: NDArray, values: Values) -> BandFinding:
        """A design's value, and what governs it."""

    @abstractmethod
    def spectrum(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray:
        """A design's spectrum: (frequencies,)."""

    def spectra(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray:
        """The spectra of n geometries: (n, frequencies)."""
        spectra = [self.spectrum(frequencies_hz, geometry, values) for geometry in xy]
        return np.reshape(spectra, (len(xy), len(frequencies_hz)))

    def _plotted_rival(self, xy: NDArray, values: Values) -> int | None:
        """Under a mean, the spectrum is the governing rival's; under an extreme, the largest at each frequency."""
        if self.request.over == "mean" and self.request.quantity.has_rivals:
            return self.finding(xy, values).rival
        return None

    def _value(self, xy: NDArray, values: Values) -> float:
        return self.finding(xy, values).value

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        found = self.finding(xy, values)
        point = self.request.quantity.point_of(found.rival, self.frame, self.request.points)
        return Governing(found.value, found.frequency_hz, point)
