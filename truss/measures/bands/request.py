"""What a band measure is asked for, checked once, whichever back end will answer."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.damping import bandwidth, loss_factors
from truss.errors import ModelError, unknown
from truss.measures.excitation import check_excited
from truss.measures.limit_curve import LimitCurve
from truss.measures.quadrature import FEW_NODES, Band, Bandwidth, check_node_count, cut, node_count, total_width
from truss.measures.quantities.base import Combination, Quantity
from truss.model.frame import Frame
from truss.model.loads import SpectralDensity

Over = Literal["mean", "worst", "least"]

TIGHTEST_RTOL = 1e-12
GRID_RTOL = 1e-4  # A rule for this tolerance has 3.4 nodes in each half-power bandwidth, which shows every peak.
FEWEST_ADAPTIVE_NODES = 100


@dataclass(frozen=True, eq=False)
class BandRequest:
    """A quantity at some points, to be taken `over` some bands. With a `curve`, it is divided by that first."""

    frame: Frame
    quantity: Quantity[Any]
    points: list[Any]
    bands: tuple[Band, ...]
    cases: list[str]
    over: Over
    rtol: float
    curve: LimitCurve | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.rtol, Real) and TIGHTEST_RTOL <= self.rtol < 1):
            raise ModelError(f"rtol must lie between {TIGHTEST_RTOL:g} and 1, not {self.rtol}")
        self._check_over()
        if not (self._has_local_damping or any(self.bandwidth)):
            raise ModelError(
                f"the frame has no damping, so its {self.over} response over band_hz is unbounded at any resonance: "
                "give damping.loss_factor, damping.mass_proportional or a dashpot"
            )
        if self.has_fixed_rule:
            check_node_count(self.node_count)

    def check_excited(self) -> None:
        """Raise `ModelError` if the loads cannot reach the points within the bands."""
        cases = [case for case, density in zip(self.cases, self._densities, strict=True) if self._overlaps(density)]
        if not cases:
            raise ModelError(
                "this measure would always be zero: "
                f"the spectral density of case {self.cases[0]!r} lies outside band_hz"
            )
        check_excited(self.frame, cases, self.quantity.readings(self.frame, self.points))

    @property
    def top_hz(self) -> float:
        """The highest frequency."""
        return self.bands[-1][1]

    @cached_property
    def pieces(self) -> list[Band]:
        """The bands, cut wherever a spectral density or the curve has a corner."""
        curves = [curve for curve in (*self._densities, self.curve) if curve is not None]
        return cut(self.bands, [corner for curve in curves for corner in curve.frequencies_hz])

    @cached_property
    def bandwidth(self) -> Bandwidth:
        """The least width of a peak, from the damping that is spread over the whole frame."""
        return bandwidth(self.frame)

    @property
    def rule_rtol(self) -> float:
        """The tolerance of its rule. For an extreme, the rule only has to show where to look."""
        return self.rtol if self.over == "mean" else GRID_RTOL

    @cached_property
    def node_count(self) -> float:
        """The size of the rule that `bandwidth` gives; infinite if there is none."""
        return node_count(self.pieces, self.bandwidth, self.rule_rtol)

    @cached_property
    def has_fixed_rule(self) -> bool:
        """Whether `bandwidth` gives the rule. If not, the rule is adapted to each design's peaks."""
        return self.bands[0][0] > 0 and not (self._has_local_damping and self.node_count > FEW_NODES)

    @property
    def fewest_frequencies(self) -> int:
        """At about how many frequencies each design must at least be solved."""
        return int(self.node_count) if self.has_fixed_rule else FEWEST_ADAPTIVE_NODES

    @property
    def has_kinks(self) -> bool:
        """Whether it integrates sizes, which have a kink wherever a design's terms change sign."""
        return self.over == "mean" and self.quantity.combination is Combination.SUM_OF_SIZES

    @property
    def is_adaptive(self) -> bool:
        """Whether each design needs a rule of its own."""
        return self.has_kinks or not self.has_fixed_rule

    @cached_property
    def terms(self) -> int:
        """How many terms there are at all the points together."""
        return len(self.points) * self.quantity.terms_per_point(self.frame, self.points)

    def case_factors(self, frequencies_hz: NDArray, *, for_mean: bool = False) -> NDArray:
        """What turns each case's level under a harmonic load into the spectrum: (frequencies, cases).

        A random case is integrated over the bands, not averaged, so `for_mean` multiplies it by their width.
        """
        factors = np.ones((len(frequencies_hz), len(self.cases)))
        for case, density in enumerate(self._densities):
            if density is not None:
                width = total_width(self.bands) if for_mean else 1.0
                factors[:, case] = self.quantity.random_factor * width * density(frequencies_hz)
        if self.curve is not None:
            factors /= self.curve(frequencies_hz)[:, None] ** (2 if self.quantity.is_mean_square else 1)
        return factors

    @cached_property
    def _densities(self) -> list[SpectralDensity | None]:
        return [self.frame.spectral_density(case) for case in self.cases]

    @cached_property
    def _has_local_damping(self) -> bool:
        is_viscous = any(size.viscosity for attached in self.frame.attachments for size in attached.part.sizes)
        return is_viscous or len(loss_factors(self.frame)) > 1

    def _overlaps(self, density: SpectralDensity | None) -> bool:
        if density is None:
            return True
        return any(low < density.frequencies_hz[-1] and density.frequencies_hz[0] < high for low, high in self.bands)

    def _check_over(self) -> None:
        if self.over not in get_args(Over):
            raise unknown("value of over", self.over, get_args(Over))
        for density in self._densities:
            if density is not None and self.over != "mean":
                raise ModelError(
                    f'over = "{self.over}" needs harmonic loads, but case {density.case!r} has a spectral density, '
                    'which has no response at a single frequency: use over = "mean"'
                )
        is_smooth = self.quantity.combination is Combination.SUM and not self.quantity.is_signed
        if self.over == "least" and not is_smooth:
            raise ModelError(f'over = "least" is not offered for {self.quantity.name}')
