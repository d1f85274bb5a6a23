"""Band averages from exact elements, with their gradients."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.exact.modes import ModeFinder
from truss.backends.exact.solver import Solver
from truss.measures.band import DENSITIES, FEW_NODES, BandMeasure, Cases, as_members
from truss.measures.measure import Sensitivities, Values
from truss.measures.quadrature import adaptive_rule, band_rule, cut
from truss.measures.readings import MOTIONS, Point, Quantity, Readings, as_points, read, stress_bound
from truss.measures.summed import WeightedSum
from truss.model.attachments import Spring
from truss.model.frame import Frame

DISTINCT = 1e-7  # Peaks closer than this share a cut.


class ExactBandMeasure(BandMeasure):
    _omega_power: int
    _harmonic_factor, _random_factor = 0.5, 1.0

    def __init__(
        self, frame: Frame, members: Sequence[str], readings: Readings, band_hz: ArrayLike, rtol: float, case: Cases
    ) -> None:
        super().__init__(frame, band_hz, rtol, case)
        self._solver = Solver(frame, self.cases, members, readings.gauges, readings.products)
        self._stressed_sections = readings.stressed_sections

    @property
    def frequencies_hz(self) -> NDArray:
        return self._sum(self._xy, {}).frequencies_hz

    def _spectrum(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray:
        governing = self._sum(xy, values).product_weights(xy, values) if self._stressed_sections else None
        by_case = self._raw_spectrum(self._moved(xy, values), frequencies_hz, governing)
        return np.sum(by_case * self._factors(frequencies_hz), axis=1)

    def _raw_spectrum(self, moved: Frame, frequencies_hz: NDArray, product_weights: NDArray | None) -> NDArray:
        result = np.zeros((len(frequencies_hz), len(self.cases)))
        for solution in self._solver.solutions(moved, frequencies_hz, product_weights):
            np.add.at(result, solution.indices, solution.share * solution.values)
        return result

    def _factors(self, frequencies_hz: NDArray, *, for_mean: bool = False) -> NDArray:
        """(frequencies, cases): what turns the solver's raw values into the spectrum."""
        width = sum(high - low for low, high in self.bands_hz) if for_mean else 1
        by_case = [
            self._random_factor * width * density(frequencies_hz)
            if density
            else np.full(len(frequencies_hz), self._harmonic_factor)
            for density in self._densities
        ]
        return (np.array(by_case) * (2 * np.pi * frequencies_hz) ** self._omega_power).T

    def _summed(self, frequencies_hz: NDArray, weights: NDArray) -> WeightedSum:
        by_case = weights[:, None] * self._factors(frequencies_hz, for_mean=True)
        return WeightedSum(self._solver, frequencies_hz, by_case, self._stressed_sections)

    @cached_property
    def _fixed(self) -> WeightedSum:
        """The damping's rule, made denser while the response also falls or rises steeply over the band."""
        coarse = self._summed(*band_rule(self._pieces, self._widths, self.rtol))
        for density in DENSITIES:
            if len(coarse.frequencies_hz) > FEW_NODES:
                break
            fine = self._summed(*band_rule(self._pieces, self._widths, self.rtol, density))
            if abs(coarse() - (better := fine())) <= max(self.rtol / 2, 1e-9) * abs(better):
                break
            coarse = fine
        return coarse

    @cached_property
    def _modes(self) -> ModeFinder:
        return ModeFinder(_with_dashpots_locked(self.frame, np.inf, 0))

    def _peaks(self, moved: Frame) -> NDArray:
        """Where a peak may be too narrow to find: a mode whose dashpots are each nearly free or locked."""
        low, high = self.bands_hz[0][0], self.bands_hz[-1][1]
        decades = {10 ** np.floor(np.log10(d.coefficient)) for d in moved.dashpots if d.coefficient}
        frames = (_with_dashpots_locked(moved, least, high) for least in (np.inf, *decades))
        peaks = np.sort(np.concatenate([self._modes.between(frame, low, high) for frame in frames]))
        return peaks[np.diff(peaks, prepend=0) > DISTINCT * peaks]

    def _adapted(self, xy: NDArray, values: Values) -> WeightedSum:
        moved, sections = self._moved(xy, values), self._stressed_sections
        bound = stress_bound(moved, sections) if sections else None

        def integrand(frequencies_hz: NDArray) -> NDArray:
            factors = self._factors(frequencies_hz, for_mean=True)
            return np.sum(self._raw_spectrum(moved, frequencies_hz, bound) * factors, axis=1)

        rtol = self.rtol / (3 * len(sections) or 1)  # The governing stress is only a part of the bound.
        return self._summed(*adaptive_rule(integrand, cut(self._pieces, self._peaks(moved)), rtol))

    def _sum(self, xy: NDArray, values: Values) -> WeightedSum:
        return self._held or (self._adapted(xy, values) if self._adaptive else self._fixed)

    def _value(self, xy: NDArray, values: Values) -> float:
        return self._sum(xy, values)._value(xy, values)

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        if self._adaptive and not self._held:
            return super()._values(xy, values)
        return self._sum(xy, values)._values(xy, values)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        return self._sum(xy, values)._sensitivities(xy, values)


def _with_dashpots_locked(frame: Frame, least: float, frequency_hz: float) -> Frame:
    """The frame with a spring beside each dashpot, far stiffer than it if it has the `least` coefficient."""
    locks = (
        Spring(
            **dashpot.model_dump(exclude={"coefficient"}),
            stiffness=1e4 * frequency_hz * dashpot.coefficient * (dashpot.coefficient >= least),
        )
        for dashpot in frame.dashpots
    )
    return frame.model_copy(update={"springs": (*frame.springs, *locks)})


class BandEnergy(ExactBandMeasure):
    """The peak kinetic energy of some members, averaged over one band `[low, high]` or several.

    Under a spectral density it is their mean kinetic energy. Several load cases add, as if uncorrelated.
    """

    _omega_power, _random_factor = 2, 0.5

    def __init__(
        self, frame: Frame, members: str | Iterable[str], band_hz: ArrayLike, rtol: float = 1e-4, case: Cases = None
    ) -> None:
        self.members = as_members(frame, members)
        super().__init__(frame, self.members, Readings([], [], []), band_hz, rtol, case)


class BandResponse(ExactBandMeasure):
    """The mean square of a motion, reaction or member force, summed over `points` and band-averaged.

    For "stress" it is that of the worst point and fibre; for "power", the mean power that flows past the
    points towards their members' second joints.
    """

    def __init__(
        self,
        frame: Frame,
        quantity: Quantity,
        points: Point | Mapping | Iterable[Point | Mapping],
        band_hz: ArrayLike,
        rtol: float = 1e-4,
        case: Cases = None,
    ) -> None:
        self.quantity, self.points = quantity, as_points(frame, points)
        self._omega_power = 2 * MOTIONS.index(quantity) if quantity in MOTIONS else int(quantity == "power")
        super().__init__(frame, (), read(frame, quantity, self.points), band_hz, rtol, case)
