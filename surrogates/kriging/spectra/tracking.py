"""Telling which peak of one design is which of another, though peaks fade, merge and leave the range.

Starting from one design, the others are taken from near to far. The peaks matched so far predict where each
track lies in the next design and how high it is, and that design's peaks are matched to them in order.
"""

from typing import NamedTuple

import numpy as np

from surrogates.kriging.spectra.levels import noise_in, pooled_levels
from surrogates.kriging.spectra.peaks import Peaks, peaks_of
from surrogates.kriging.spectra.training import TrainingSpectra

MOST_TRACKS = 30
_STARTS = 3
_START_QUANTILE = 0.7  # Of the designs' numbers of peaks. A start has about that many, so that few are missed.
_LEAST_FOUND = 0.5  # The share of the designs in which a track must have a peak.

# A track's place and height are expected to vary by these; the place in mean gaps between peaks.
_PLACE_SPREAD = 0.4
_HEIGHT_SPREAD_DB = 15.0
_BEND = 0.3  # The part of that which is not linear in the inputs...
_SCATTER = 0.15  # ...and the part which is not even quadratic.
_TAIL = 4  # Student's degrees of freedom for a mismatch.
_FIRST_MATCH_GAIN = 1.5  # In log likelihood, for a perfect match where nothing is known yet.


class _Tracking(NamedTuple):
    places: np.ndarray
    gain: float  # How much likelier the matches are than chance, as a log.


def resonances_in(spectra: TrainingSpectra, axis: np.ndarray) -> np.ndarray:
    """The place on `axis` of each track in each design: (designs, tracks), with NaN where it has no peak."""
    U = spectra.U
    levels = pooled_levels(spectra.levels)
    noise = float(noise_in(levels[:, None])[0])
    peaks = [peaks_of(spectrum, axis, noise) for spectrum in levels]
    counts = np.array([len(found.places) for found in peaks])
    usual = np.quantile(counts, _START_QUANTILE, method="nearest")
    if not usual:
        return np.empty((len(U), 0))
    gap = np.ptp(axis) / (usual + 1)
    starts = np.lexsort([(U**2).sum(axis=1), abs(counts - usual)])[:_STARTS]
    trackings = [_track_from(start, U, peaks, gap) for start in starts if counts[start]]
    places = max(trackings, key=lambda tracking: tracking.gain).places
    return places[:, np.isfinite(places).mean(axis=0) >= _LEAST_FOUND]


class _TrackBeliefs:
    """For each track, a Bayesian regression of its place and its height, both in units of their spread."""

    def __init__(self, first: np.ndarray, terms: int) -> None:
        self._first = first
        self._coefficients = np.zeros((len(first), terms, 2))
        self._covariance = np.tile(np.eye(terms), (len(first), 1, 1))

    def expected(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places and heights (tracks, 2) for a design with these terms, and their variance (tracks,)."""
        return self._first + terms @ self._coefficients, self._covariance @ terms @ terms + _SCATTER**2

    def learn(self, terms: np.ndarray, tracks: np.ndarray, seen: np.ndarray) -> None:
        """Take in the places and heights that some tracks have in one design."""
        mean, variance = self.expected(terms)
        lean = self._covariance[tracks] @ terms
        gain = lean / variance[tracks, None]
        self._coefficients[tracks] += gain[:, :, None] * (seen - mean[tracks])[:, None, :]
        self._covariance[tracks] -= gain[:, :, None] * lean[:, None, :]


def _track_from(start: int, U: np.ndarray, peaks: list[Peaks], gap: float) -> _Tracking:
    spreads = np.array([_PLACE_SPREAD * gap, _HEIGHT_SPREAD_DB])
    features = [np.column_stack(found) / spreads for found in peaks]
    highest = np.sort(np.argsort(-peaks[start].heights)[:MOST_TRACKS])
    terms = _terms(U - U[start])
    beliefs = _TrackBeliefs(features[start][highest], terms.shape[1])
    places = np.full((len(U), len(highest)), np.nan)
    total = 0.0
    for design in np.argsort(((U - U[start]) ** 2).sum(axis=1)):
        gains = _match_gains(*beliefs.expected(terms[design]), features[design])
        tracks, matched = _best_ordered_match(gains)
        beliefs.learn(terms[design], tracks, features[design][matched])
        places[design, tracks] = peaks[design].places[matched]
        total += gains[tracks, matched].sum()
    return _Tracking(places, total)


def _terms(moves: np.ndarray) -> np.ndarray:
    """A constant, and the moves and their squares, scaled so that a typical design's prior variance is about 1."""
    typical = np.sqrt((moves**2).sum(axis=1).mean()) or 1.0
    squares = moves**2 * np.sqrt(moves.shape[1]) / typical**2
    return np.column_stack([np.full(len(moves), _SCATTER), moves / typical, _BEND * squares])


def _match_gains(expected: np.ndarray, variance: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """How much likelier than chance it is that a track has a peak, as a log: (tracks, peaks)."""
    misses = ((expected[:, None] - seen) ** 2).sum(axis=-1) / variance[:, None]
    return _FIRST_MATCH_GAIN - np.log(variance)[:, None] / 2 - (_TAIL / 2 + 1) * np.log1p(misses / _TAIL)


def _best_ordered_match(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tracks and the peaks, both ascending, whose pairs have the greatest total gain."""
    track, peak = gains.shape
    best = np.zeros((track + 1, peak + 1))  # With only the first so many tracks and peaks.
    for row, row_gains in enumerate(gains):
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + row_gains))
    pairs = []
    while track and peak:
        if best[track, peak] == best[track - 1, peak]:
            track -= 1
        elif best[track, peak] == best[track, peak - 1]:
            peak -= 1
        else:
            track -= 1
            peak -= 1
            pairs.append((track, peak))
    tracks, matched = np.array(pairs[::-1], dtype=int).reshape(-1, 2).T
    return tracks, matched
