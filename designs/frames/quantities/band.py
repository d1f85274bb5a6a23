"""Responses over bands of frequency."""

from collections.abc import Sequence
from functools import partial
from math import sqrt
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

import truss
from designs.frames.keys import Names
from designs.frames.quantities.meter import Meter
from designs.frames.quantities.response import STRESS, ResponseEntry, check_cases, named_cases
from designs.frames.records import Side
from designs.frames.variables.variable import Values
from designs.problems.space import Array
from truss.errors import ModelError
from truss.measures.bands.measures import DEFAULT_RTOL, BandMeasure
from truss.measures.bands.request import Over
from truss.measures.measure import Measure
from truss.measures.quantities import QUANTITIES
from truss.measures.quantities.base import Combination, Quantity
from truss.model.frame import Frame
from truss.model.table import NonNegative, Number

#: How a description says where in the band a harmonic response is taken.
IN_THE_BAND = {"mean": "mean over", "worst": "at the worst frequency of", "least": "at the lowest point of"}
#: Responses with a sign, and the size that stands for each wherever a search could make opposite signs cancel.
SIZES = {"power": "absolute_power"}


def _as_bands(value: object) -> object:
    lists = list | tuple | np.ndarray
    is_list_of_bands = isinstance(value, lists) and len(value) and not np.isscalar(value[0])
    bands = value if isinstance(value, lists) and is_list_of_bands else [value]
    if not all(isinstance(band, lists) and len(band) == 2 for band in bands):
        raise ModelError(f"expected [low, high] in hertz, or a list of such bands; got {value!r}")
    return bands


def _not_empty(band: tuple[float, float]) -> tuple[float, float]:
    low, high = band
    if low >= high:
        raise ModelError(f"the band from {low:g} to {high:g} Hz is empty")
    return band


Bands = Annotated[
    tuple[Annotated[tuple[NonNegative, NonNegative], AfterValidator(_not_empty)], ...],
    BeforeValidator(_as_bands),
    PlainSerializer(lambda bands: bands[0] if len(bands) == 1 else bands),
]


class BandQuantity(ResponseEntry):
    """`band_hz = [low, high]`: a response over one band or several.

    Parameters
    ----------
    case
        One load case or several, whose mean squares add.
    rtol
        The relative accuracy.
    over
        Under harmonic loads, "mean" or "worst". By default a limit holds at the worst frequency, and anything else
        is the mean. A random load case is always integrated over the band.
    peak
        Under harmonic loads, the amplitude in place of the RMS value.
    """

    ANALYSIS = "band_hz"

    band_hz: Bands
    case: Names | None = None
    rtol: Annotated[Number, Field(gt=0, lt=1)] | None = None
    over: Literal["mean", "worst"] | None = None
    peak: bool = False

    @property
    def key(self) -> str:
        """Such as `rms_velocity`, `peak_velocity` or `band_energy`."""
        if not self.response.is_mean_square:
            return f"band_{self.KIND}"
        return f"peak_{self.KIND}" if self.peak else f"rms_{self.KIND}"

    @property
    def bands(self) -> tuple[tuple[float, float], ...]:
        """Its bands, in hertz."""
        return self.band_hz

    @property
    def accuracy(self) -> float:
        """`rtol`, or its default."""
        return self.rtol or DEFAULT_RTOL

    def cases(self, frame: Frame) -> list[str]:
        """Those that it names, or else the frame's default."""
        return frame.vibration_cases(self.case)

    def measure(self, frame: Frame) -> BandMeasure:
        """The mean over the band, whatever `over` says. `meter` gives the number that is reported."""
        return self._over_band(frame, self.cases(frame), "mean")

    def meter(self, frame: Frame, side: Side | None = None) -> Meter:
        """The quantity made ready for the frame. `side` is that of the limit that it serves, if it serves one."""
        source = partial(self._reported_measure, over=self._over(side))
        return Meter(
            source(frame),
            source,
            self.unit_in(frame),
            self.describe(frame, side),
            is_mean_square=self.response.is_mean_square,
            crest=sqrt(2) if self.peak else 1.0,
            rtol=self.accuracy,
        )

    def describe(self, frame: Frame, side: Side | None = None) -> str:
        """Whether it is RMS or peak and mean or worst, over which band, and under which load case."""
        what = self.words
        if self.response.is_mean_square:
            what = f"{'peak' if self.peak else 'RMS'} {what}"
        if len(self.points) > 1:
            combined = "the worst of" if self.KIND == STRESS else "summed over"
            in_squares = " in squares" if self.response.is_mean_square and self.KIND != STRESS else ""
            what += f" ({combined} {len(self.points)} points{in_squares})"

        band = f"{' and '.join(f'{low:g}–{high:g}' for low, high in self.band_hz)} Hz"
        harmonic, random = self._cases_in(frame)
        parts = []
        if harmonic:
            parts.append(f"{IN_THE_BAND[self._over(side)]} {band}, {named_cases(harmonic)}")
        if random:
            parts.append(f"overall in {band}, random {named_cases(random)}")
        return f"{what}, {', together with that '.join(parts)}"

    def spectrum(
        self, frame: Frame, frequencies_hz: ArrayLike, xy: Array | None = None, values: Values | None = None
    ) -> Array:
        """The mean square, energy or power at any frequencies; under a spectral density, per hertz."""
        return self.measure(frame).spectrum(frequencies_hz, xy, values)

    def spectrum_label(self, frame: Frame) -> tuple[str, str]:
        """Such as "mean square velocity" and "(m/s)²/Hz"."""
        what = self.name or self.KIND.replace("_", " ")
        unit = self.unit_in(frame)
        if self.response.is_mean_square:
            what = f"mean square {what}"
            unit = f"{unit}²" if unit.isalpha() else f"({unit})²"
        _, random = self._cases_in(frame)
        return what, f"{unit}/Hz" if random else unit

    def check_in(self, frame: Frame) -> None:
        """Raise `ModelError` for an unknown name, or for `over` or `peak` where random loads leave them no meaning."""
        super().check_in(frame)
        check_cases(frame, self.case)
        if not (self.over or self.peak):
            return
        harmonic, random = self._cases_in(frame)
        if random and self.peak:
            raise ModelError(f"peak has no meaning for the random {named_cases(random)}, which has an RMS value")
        if not harmonic:
            raise ModelError(f"over has no meaning for the random {named_cases(random)}, which fills the whole band")

    def _over(self, side: Side | None) -> Over:
        """The worst frequency for a lower limit is the one where the response is least."""
        over = self.over or ("worst" if side else "mean")
        return "least" if over == "worst" and side == "min" else over

    def _cases_in(self, frame: Frame) -> tuple[list[str], list[str]]:
        """Its harmonic load cases, and its random ones."""
        cases = self.cases(frame)
        random = [case for case in cases if frame.spectral_density(case)]
        return [case for case in cases if case not in random], random

    def _reported_measure(self, frame: Frame, over: Over) -> Measure:
        harmonic, random = self._cases_in(frame)
        if over == "mean" or not harmonic:
            return self.measure(frame)
        if over == "least" and self.response.combination is not Combination.SUM:
            raise ModelError(f'a lower limit on {self.KIND} needs over = "mean"')
        extreme = self._over_band(frame, harmonic, over)
        return truss.SumOf([extreme, self._over_band(frame, random, "mean")]) if random else extreme

    def _over_band(self, frame: Frame, cases: Sequence[str], over: Over) -> BandMeasure:
        places = self.members(frame) or self.points
        return truss.BandMeasure(frame, self.response.name, places, self.band_hz, self.accuracy, cases, over)

    @model_validator(mode="after")
    def _has_a_peak(self) -> Self:
        if self.peak and not self.response.is_mean_square:
            raise ModelError(f"peak does not go with {self.KIND}, which is no RMS value")
        if self.peak and self.case and len(self.case) > 1:
            raise ModelError("peak takes one load case; loads that peak together belong in the same case")
        return self


class BandTarget(BandQuantity):
    """A response over a band that a search works on. Flows in opposite directions add, and never cancel."""

    @property
    def response(self) -> Quantity:
        """The solver's quantity, or its size if it has a sign."""
        return QUANTITIES[SIZES.get(self.KIND, self.KIND)]
