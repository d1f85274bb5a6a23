"""Band measures from exact elements, with their gradients."""

from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.modes import ModeFinder
from truss.backends.exact.sums import FrequencySum, solve_readings, solve_spectrum
from truss.measures.bands.evaluator import BandEvaluator
from truss.measures.bands.locks import locked_variants, with_locks
from truss.measures.bands.peaks import Peak, PeakGrid, peak_grid
from truss.measures.bands.request import BandRequest
from truss.measures.bands.spectrum import BandFinding, DesignSpectrum
from truss.measures.exact_reader import ExactReader
from truss.measures.measure import Sensitivities, Values
from truss.measures.quadrature import Rule, band_rule
from truss.measures.quantities.base import Combination
from truss.model.frame import Frame


class ExactBand(BandEvaluator):
    """A mean on a rule that all designs share is one call of the kernels. The rest goes through `ExactSpectrum`."""

    def __init__(self, request: BandRequest) -> None:
        super().__init__(request)
        self.reader = ExactReader(request.frame, request.quantity, request.points, request.cases)
        self._check_work()

    def amended(self, request: BandRequest, held_rule: Rule | None = None) -> Self:
        """Checks the limit on the work again."""
        other = super().amended(request, held_rule)
        other._check_work()
        return other

    @cached_property
    def modes(self) -> ModeFinder:
        """Finds the modes of any design `with_locks`."""
        return ModeFinder(with_locks(self.frame))

    def rule(self, xy: NDArray, values: Values) -> Rule:
        """The shared rule, or else the design's own."""
        return self._shared_rule or ExactSpectrum(self, xy, values, self._prepared).own_rule()

    def finding(self, xy: NDArray, values: Values) -> BandFinding:
        """The mean, or the extreme with its competing peaks."""
        if self._whole is not None:
            return BandFinding(*self.reader.total(self._whole, xy, values))
        spectrum = ExactSpectrum(self, xy, values, self._prepared)
        if self.request.over != "mean" and self._shared_grid is not None:
            return spectrum.extreme(self._shared_grid)
        return spectrum.finding(self._shared_rule or spectrum.own_rule())

    def spectrum(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray:
        """At any frequencies, inside the bands or not."""
        return ExactSpectrum(self, xy, values, None).plotted(frequencies_hz, self._plotted_rival(xy, values))

    def spectra(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray:
        """Where the terms add, one call of the kernels gives them all."""
        if not self.reader.terms_add:
            return super().spectra(frequencies_hz, xy, values)
        summed, factors = self._spectrum_at(frequencies_hz.tobytes())
        return np.einsum("nfc,fc->nf", summed.spectra(xy, values), factors)

    def _value(self, xy: NDArray, values: Values) -> float:
        if self._whole is not None and self.reader.terms_add:  # The common call, where microseconds count.
            return self._whole.value(xy, values)
        return self.finding(xy, values).value

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        if self._whole is not None and self.reader.terms_add:
            return self._whole.values(xy, values)
        return super()._values(xy, values)

    def _gradients(self, xy: NDArray, values: Values) -> tuple[NDArray, NDArray]:
        if self._whole is not None and self.reader.terms_add:
            return self._whole.gradients(xy, values)
        return super()._gradients(xy, values)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        if self._whole is not None:
            return self.reader.sensitivities(self._whole, xy, values)
        spectrum = ExactSpectrum(self, xy, values, self._prepared)
        if self.request.over == "mean":
            return spectrum.sensitivities(self._shared_rule or spectrum.own_rule())
        return spectrum.peak_sensitivities(self.finding(xy, values).peaks[0])

    def _check_work(self) -> None:
        self.reader.solver.check_work(self.frame, self.request.top_hz, self.request.fewest_frequencies)

    @cached_property
    def _spectrum_at(self) -> Callable[[bytes], tuple[FrequencySum, NDArray]]:
        """Gives the equations at some frequencies, and what turns their sums into the spectrum. It keeps the last."""
        solver = self.reader.solver
        request = self.request

        @lru_cache(maxsize=1)
        def prepare(frequencies: bytes) -> tuple[FrequencySum, NDArray]:
            hertz = np.frombuffer(frequencies)
            factors = request.case_factors(hertz) * _to_level(request, hertz)[:, None]
            return FrequencySum.for_spectra(solver, hertz), factors

        return prepare

    @cached_property
    def _shared_rule(self) -> Rule | None:
        """The rule that serves every design, if one does."""
        if self.held_rule is not None or self.request.is_adaptive:
            return self.held_rule
        return ExactSpectrum(self, self._xy, {}, None).own_rule()

    @cached_property
    def _whole(self) -> FrequencySum | None:
        """The whole measure as one sum, if it is one."""
        if self._shared_rule is None or self.request.over != "mean" or self.request.has_kinks:
            return None
        return ExactSpectrum(self, self._xy, {}, None).summed(self._shared_rule)

    @cached_property
    def _shared_grid(self) -> PeakGrid | None:
        """Frequencies from edge to edge of the bands that show any design's peaks, if there are such."""
        request = self.request
        rule = self.held_rule
        if rule is None and request.has_fixed_rule:
            rule = band_rule(request.pieces, request.bandwidth, request.rule_rtol)
        return None if rule is None else peak_grid(rule.frequencies_hz, request.pieces)

    @cached_property
    def _prepared(self) -> FrequencySum | None:
        """Equations that serve at any frequency of the bands."""
        if self._shared_grid is None:
            return None
        hertz = self._shared_grid.frequencies_hz
        return FrequencySum(self.reader.solver, hertz, np.zeros((len(hertz), len(self.request.cases))))


class ExactSpectrum(DesignSpectrum):
    """One design's spectrum from exact elements: quickly, through `prepared` equations, or else solved afresh."""

    def __init__(self, band: ExactBand, xy: NDArray, values: Values, prepared: FrequencySum | None) -> None:
        # Unless the kernels add the terms, each frequency's whole state comes back from them.
        state_size = len(band.frame.dofs) * (xy.size + len(band.request.points))
        super().__init__(band.request, 1 if band.reader.terms_add else band.request.terms + state_size)
        self._band = band
        self._reader = band.reader
        self._xy = xy
        self._values = values
        self._prepared = prepared

    def levels(self, frequencies_hz: NDArray) -> NDArray:
        """(frequencies, cases, terms); terms that add come as one."""
        if self._reader.terms_add:
            raw = self._raw_spectrum(frequencies_hz)[..., None]
        else:
            terms = self._reader.terms(self._readings(frequencies_hz), self._values)
            raw = terms.reshape(len(frequencies_hz), len(self.request.cases), -1)
        return _to_level(self.request, frequencies_hz)[:, None, None] * raw

    def natural_frequencies(self) -> NDArray:
        """Found by counting, so that none is missed."""
        low = self.request.bands[0][0]
        high = self.request.top_hz
        frames = [with_locks(self._moved), *locked_variants(self._moved, high)]
        return np.concatenate([self._band.modes.between(frame, low, high) for frame in frames])

    def mean(self, rule: Rule) -> BandFinding:
        """The kernels take it whole, unless it adds sizes."""
        if self.request.has_kinks:
            return super().mean(rule)
        return BandFinding(*self._reader.total(self.summed(rule), self._xy, self._values))

    def summed(self, rule: Rule) -> FrequencySum:
        """The sum that gives the mean on a rule."""
        hertz = rule.frequencies_hz
        factors = self.request.case_factors(hertz, for_mean=True) * _to_level(self.request, hertz)[:, None]
        weights = rule.weights[:, None] * factors
        if self._prepared is None:
            return FrequencySum(self._reader.solver, hertz, weights)
        return self._prepared.at(hertz, weights)

    def sensitivities(self, rule: Rule, rival: int | None = None) -> Sensitivities:
        """Those of the mean on a rule: of one rival, or by default of the one that governs."""
        summed = self.summed(rule)
        if self.request.quantity.combination is Combination.SUM_OF_SIZES:
            return self._sensitivities_of_sizes(summed)
        return self._reader.sensitivities(summed, self._xy, self._values, rival)

    def peak_sensitivities(self, peak: Peak) -> Sensitivities:
        """Those of a peak's size. The spectrum is level at its top, so the peak's own movement changes nothing."""
        found = self.sensitivities(Rule(np.array([peak.frequency_hz]), np.ones(1)), peak.rival)
        return found.chained(abs(found.value), -1.0 if found.value < 0 else 1.0)

    def _sensitivities_of_sizes(self, summed: FrequencySum) -> Sensitivities:
        """One sweep for each pattern of the terms' signs, over the frequencies and cases that have it."""
        hertz = summed.frequencies_hz
        signs = np.where(self.all_levels(hertz) < 0, -1.0, 1.0)
        parts = []
        for pattern in np.unique(signs.reshape(-1, signs.shape[-1]), axis=0):
            matches = (signs == pattern).all(axis=-1)
            used = matches.any(axis=1)
            part = summed.at(hertz[used], (summed.weights * matches)[used])
            by_point = pattern.reshape(len(self.request.points), -1)
            parts.append(self._reader.signed_sensitivities(part, self._xy, self._values, by_point))
        return reduce(Sensitivities.plus, parts)

    def _raw_spectrum(self, frequencies_hz: NDArray) -> NDArray:
        if self._prepared is None:
            return solve_spectrum(self._reader.solver, self._moved, frequencies_hz)
        return self._prepared.at(frequencies_hz).spectra(self._xy[None], self._values)[0]

    def _readings(self, frequencies_hz: NDArray) -> NDArray:
        if self._prepared is None:
            return solve_readings(self._reader.solver, self._moved, frequencies_hz)
        return self._prepared.at(frequencies_hz).readings(self._xy, self._values)

    @cached_property
    def _moved(self) -> Frame:
        return self._band._moved(self._xy, self._values)


def _to_level(request: BandRequest, frequencies_hz: NDArray) -> NDArray:
    """What turns the kernels' sum into the quantity's level: (frequencies,)."""
    return 0.5 * (2 * np.pi * frequencies_hz) ** request.quantity.omega_power
