"""Vibration averaged over bands of frequency."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.errors import ModelError, unknown
from truss.measures.measure import Measure, Sensitivities, Values
from truss.measures.readings import MOTIONS, Point, Quantity, Readings, as_points, read, stress_bound
from truss.measures.summed import WeightedSum
from truss.model.attachments import Spring
from truss.model.frame import Frame
from truss.quadrature import adaptive_rule, as_bands, band_rule, cut, node_count
from truss.solver.modes import ModeFinder
from truss.solver.solver import Solver, as_frequencies, bandwidth, loss_factors

TIGHTEST_RTOL = 1e-12
FEW_NODES = (
    4000  # A fixed rule of up to this many is checked against a denser one, and beats an adaptive one.
)
MAX_DENSITY = 32
DISTINCT = 1e-7  # Peaks closer than this share a cut.


class BandMeasure(Measure):
    """The mean over bands of a response to harmonic loads, or its integral under a spectral density.

    Where damping is spread over the whole frame, one set of frequencies serves every design. Where it is
    local, each design gets its own by adaptive refinement; `held` fixes them for a local search.
    """

    _omega_power: int
    _harmonic_factor, _random_factor = 0.5, 1.0

    def __init__(
        self,
        frame: Frame,
        members: Sequence[str],
        readings: Readings,
        band_hz: ArrayLike,
        rtol: float,
        case: str | Sequence[str] | None,
    ) -> None:
        super().__init__(frame)
        self.bands_hz, self.rtol = as_bands(band_hz), rtol
        self.cases = list(dict.fromkeys(frame.vibration_cases(case)))
        self._solver = Solver(frame, self.cases, members, readings.gauges, readings.products)
        self._stressed_sections = readings.stressed_sections
        self._densities = [frame.spectral_density(name) for name in self.cases]
        self._pieces = cut(self.bands_hz, (f for d in self._densities if d for f in d.frequencies_hz))
        self._held: WeightedSum | None = None
        self._adaptive = self._needs_adapting()

    def _needs_adapting(self) -> bool:
        if not TIGHTEST_RTOL <= self.rtol < 1:
            raise ModelError(f"rtol must lie between {TIGHTEST_RTOL:g} and 1, not {self.rtol}")
        widths = bandwidth(self.frame)
        local = len(loss_factors(self.frame)) > 1 or any(
            dashpot.coefficient for dashpot in self.frame.dashpots
        )
        if not (local or any(widths)):
            raise ModelError(
                "the frame has no damping, so its mean response over band_hz is unbounded at any resonance: "
                "give damping.loss_factor, damping.mass_proportional or a dashpot"
            )
        if self.bands_hz[0][0] == 0 or (local and node_count(self._pieces, widths, self.rtol) > FEW_NODES):
            return True
        self._rule = band_rule(self._pieces, widths, self.rtol)
        return False

    def with_rtol(self, rtol: float) -> Self:
        """The same measure at another tolerance."""
        other = copy.copy(self)
        other.rtol, other._held = rtol, None
        other._adaptive = other._needs_adapting()
        return other

    def held(self, xy: ArrayLike | None = None, values: Values | None = None) -> Self:
        """This measure with its frequencies fixed to suit one design, so that it is smooth around it."""
        if not self._adaptive:
            return self
        other = copy.copy(self)
        other._held = self._adapted(self._coordinates(xy), values or {})
        return other

    @property
    def frequencies_hz(self) -> NDArray:
        """Where the frame as it stands is solved."""
        return self._sum(self._xy, {}).frequencies_hz

    def spectrum(
        self, frequencies_hz: ArrayLike, xy: ArrayLike | None = None, values: Values | None = None
    ) -> NDArray:
        """What is averaged, at any frequencies: (frequencies,), or (n, frequencies) for n geometries."""
        frequencies, xy, values = (
            as_frequencies(frequencies_hz),
            self._coordinates(xy, many=True),
            values or {},
        )
        spectra = []
        for one in xy.reshape(-1, *self._xy.shape):
            governing = (
                self._sum(one, values).product_weights(one, values) if self._stressed_sections else None
            )
            by_case = self._raw_spectrum(self._moved(one, values), frequencies, governing)
            spectra.append(np.sum(by_case * self._factors(frequencies), axis=1))
        return np.reshape(spectra, xy.shape[:-2] + np.shape(frequencies_hz))

    def _raw_spectrum(
        self, moved: Frame, frequencies_hz: NDArray, product_weights: NDArray | None
    ) -> NDArray:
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
        coarse, density = self._summed(*self._rule), 1
        while len(coarse.frequencies_hz) <= FEW_NODES and (density := 2 * density) <= MAX_DENSITY:
            fine = self._summed(*band_rule(self._pieces, bandwidth(self.frame), self.rtol, density))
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


class BandEnergy(BandMeasure):
    """The peak kinetic energy of some members, averaged over one band `[low, high]` or several.

    Under a spectral density it is their mean kinetic energy. Several load cases add, as if uncorrelated.
    """

    _omega_power, _random_factor = 2, 0.5

    def __init__(
        self,
        frame: Frame,
        members: str | Iterable[str],
        band_hz: ArrayLike,
        rtol: float = 1e-4,
        case: str | Sequence[str] | None = None,
    ) -> None:
        self.members = list(dict.fromkeys([members] if isinstance(members, str) else members))
        if not self.members:
            raise ModelError("name at least one member whose energy counts")
        for member in self.members:
            if member not in frame.members:
                raise unknown("member", member, frame.members)
        super().__init__(frame, self.members, Readings([], [], []), band_hz, rtol, case)


class BandResponse(BandMeasure):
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
        case: str | Sequence[str] | None = None,
    ) -> None:
        self.quantity, self.points = quantity, as_points(frame, points)
        self._omega_power = 2 * MOTIONS.index(quantity) if quantity in MOTIONS else int(quantity == "power")
        super().__init__(frame, (), read(frame, quantity, self.points), band_hz, rtol, case)

    def rms(self, xy: ArrayLike | None = None, values: Values | None = None) -> Any:
        if self.quantity == "power":
            raise ModelError("power is a mean, not a mean square, so it has no RMS value")
        return self(xy, values) ** 0.5
