"""One design's spectrum, and the mean or the extreme that it has over the bands."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.interrupts import check_stop
from truss.measures.bands.peaks import Peak, PeakGrid, find_peaks, peak_grid
from truss.measures.bands.request import GRID_RTOL, BandRequest
from truss.measures.bands.zeros import sign_changes
from truss.measures.quadrature import Band, Rule, adaptive_rule, band_rule, cut, refined_rule
from truss.measures.quantities.base import Combination

NUMBERS_AT_ONCE = 1_000_000
FEWEST_AT_ONCE = 8
DISTINCT = 1e-7  # Resonances closer than this share a cut.
COMPETING = 0.5  # A peak is followed up if the grid shows it at this share of the highest.
# Relative offsets on either side of a resonance. They show a peak there, whatever its width.
LADDER = np.r_[-(0.5 ** np.arange(3, 27)), 0, 0.5 ** np.arange(3, 27)]


class BandFinding(NamedTuple):
    """A band measure's value, with the `rival` term that governs it and, for an extreme, all competing `peaks`."""

    value: float
    rival: int = 0
    peaks: Sequence[Peak] = ()

    @property
    def frequency_hz(self) -> float | None:
        """That of the governing peak."""
        return self.peaks[0].frequency_hz if self.peaks else None


class DesignSpectrum(ABC):
    """A back end gives the levels at any frequency, and this class makes everything else from them."""

    def __init__(self, request: BandRequest, numbers_per_frequency: int) -> None:
        self.request = request
        self._at_once = max(NUMBERS_AT_ONCE // (numbers_per_frequency * len(request.cases)), FEWEST_AT_ONCE)

    @abstractmethod
    def levels(self, frequencies_hz: NDArray) -> NDArray:
        """Each term's level under each case's harmonic load: (frequencies, cases, terms)."""

    @abstractmethod
    def natural_frequencies(self) -> NDArray:
        """Those up to the top of the bands, of the design and of each of its `locked_variants`."""

    def rivals(self, frequencies_hz: NDArray, *, for_mean: bool = False) -> NDArray:
        """The spectra of which the largest counts: (frequencies, rivals). Where the terms add, there is one."""
        check_stop()
        combination = self.request.quantity.combination
        levels = self.levels(frequencies_hz)
        if combination is Combination.SUM_OF_SIZES:
            levels = np.abs(levels)
        if combination is not Combination.LARGEST:
            levels = levels.sum(axis=2, keepdims=True)
        return np.einsum("fc,fcr->fr", self.request.case_factors(frequencies_hz, for_mean=for_mean), levels)

    def plotted(self, frequencies_hz: NDArray, rival: int | None) -> NDArray:
        """One rival's spectrum or, with None, the largest at each frequency: (frequencies,)."""
        spectra = (self.rivals(frequencies_hz[chunk]) for chunk in self._chunks(len(frequencies_hz)))
        return np.concatenate([part.max(axis=1) if rival is None else part[:, rival] for part in spectra])

    def mean(self, rule: Rule) -> BandFinding:
        """The largest of the rivals' means."""
        chunks = self._chunks(len(rule.weights))
        shares = [rule.weights[chunk] @ self.rivals(rule.frequencies_hz[chunk], for_mean=True) for chunk in chunks]
        means = np.sum(shares, axis=0)
        return BandFinding(float(means.max()), int(means.argmax()))

    def extreme(self, grid: PeakGrid) -> BandFinding:
        """The largest size at any frequency; or the least, whose peaks are those of the spectrum turned over."""
        if self.request.over == "least":
            peaks = find_peaks(lambda hertz: -self.rivals(hertz), grid, None, self._at_once)
            return BandFinding(max(-peaks[0].height, 0.0), peaks[0].rival, peaks)
        peaks = find_peaks(lambda hertz: np.abs(self.rivals(hertz)), grid, COMPETING, self._at_once)
        return BandFinding(peaks[0].height, peaks[0].rival, peaks)

    def finding(self, rule: Rule) -> BandFinding:
        """What the request asks for."""
        if self.request.over == "mean":
            return self.mean(rule)
        return self.extreme(peak_grid(rule.frequencies_hz, self.request.pieces))

    def own_rule(self) -> Rule:
        """The rule that suits this design. For an extreme, only its frequencies matter."""
        request = self.request
        if request.over != "mean":
            return self._rule_for_peaks()
        if request.has_kinks:
            return self._rule_on(cut(request.pieces, self._sign_changes()))
        return self._rule_on(request.pieces)

    def all_levels(self, frequencies_hz: NDArray) -> NDArray:
        """`levels` at any number of frequencies."""
        return np.concatenate([self.levels(frequencies_hz[chunk]) for chunk in self._chunks(len(frequencies_hz))])

    def _chunks(self, count: int) -> Iterator[slice]:
        return (slice(start, start + self._at_once) for start in range(0, count, self._at_once))

    @cached_property
    def _resonances(self) -> NDArray:
        """Where a peak may be too narrow to find."""
        found = np.sort(self.natural_frequencies())
        return found[np.diff(found, prepend=0) > DISTINCT * found]

    def _rule_on(self, pieces: list[Band]) -> Rule:
        request = self.request
        if request.has_fixed_rule:
            return refined_rule(lambda rule: self.mean(rule).value, pieces, request.bandwidth, request.rule_rtol)
        # The rule follows the average of the rivals, in which the governing one has only a part.
        rtol = request.rule_rtol / (3 * len(request.points) if request.quantity.has_rivals else 1)
        return adaptive_rule(self._average_rival, cut(pieces, self._resonances), rtol)

    def _average_rival(self, frequencies_hz: NDArray) -> NDArray:
        chunks = self._chunks(len(frequencies_hz))
        return np.concatenate([self.rivals(frequencies_hz[chunk], for_mean=True).mean(axis=1) for chunk in chunks])

    def _rule_for_peaks(self) -> Rule:
        request = self.request
        if request.has_fixed_rule:
            return band_rule(request.pieces, request.bandwidth, request.rule_rtol)
        rule = self._rule_on(request.pieces)
        ladders = np.outer(self._resonances, 1 + LADDER).ravel()
        nodes = peak_grid(np.r_[rule.frequencies_hz, ladders], request.pieces).frequencies_hz
        return Rule(nodes, np.full(len(nodes), 1 / len(nodes)))

    def _sign_changes(self) -> list[float]:
        request = self.request
        if request.has_fixed_rule:
            # A dip through zero that a cubic spline misses has an area like the sixth power of the spacing.
            density = ceil(2 * (GRID_RTOL / request.rtol) ** (1 / 6))
            rule = band_rule(request.pieces, request.bandwidth, request.rtol, density)
        else:
            rule = self._rule_on(request.pieces)

        def terms(frequencies_hz: NDArray) -> NDArray:
            return self.all_levels(frequencies_hz).reshape(len(frequencies_hz), -1)

        grids = (peak_grid(rule.frequencies_hz, [band]) for band in request.bands)
        return [zero for grid in grids for zero in sign_changes(terms, grid.frequencies_hz)]
