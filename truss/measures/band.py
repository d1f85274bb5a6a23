"""What every average over bands shares, whichever elements solve it."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.exact.solver import as_frequencies, bandwidth, loss_factors
from truss.errors import ModelError, unknown
from truss.measures.measure import Measure, Values
from truss.measures.quadrature import as_bands, check_node_count, cut, node_count
from truss.model.frame import Frame

TIGHTEST_RTOL = 1e-12
FEW_NODES = 4000  # A fixed rule of up to this many is checked against a denser one, and beats an adaptive one.
DENSITIES = (2, 4, 8, 16, 32)  # of those denser rules

Cases = str | Sequence[str] | None


class BandMeasure(Measure):
    """The mean over bands of a response to harmonic loads, or its integral under a spectral density.

    Where damping is spread over the whole frame, one set of frequencies serves every design. Where it is
    local, each design gets its own by adaptive refinement; `held` fixes them for a local search.
    """

    quantity = "energy"

    def __init__(self, frame: Frame, band_hz: ArrayLike, rtol: float, case: Cases) -> None:
        super().__init__(frame)
        self.bands_hz, self.cases = as_bands(band_hz), list(dict.fromkeys(frame.vibration_cases(case)))
        self._densities = [frame.spectral_density(name) for name in self.cases]
        self._pieces = cut(self.bands_hz, (f for d in self._densities if d for f in d.frequencies_hz))
        self._widths = bandwidth(frame)
        self._local = len(loss_factors(frame)) > 1 or any(dashpot.coefficient for dashpot in frame.dashpots)
        if not (self._local or any(self._widths)):
            raise ModelError(
                "the frame has no damping, so its mean response over band_hz is unbounded at any resonance: "
                "give damping.loss_factor, damping.mass_proportional or a dashpot"
            )
        self._set_rtol(rtol)

    def _set_rtol(self, rtol: float) -> None:
        if not TIGHTEST_RTOL <= rtol < 1:
            raise ModelError(f"rtol must lie between {TIGHTEST_RTOL:g} and 1, not {rtol}")
        self.rtol, nodes = rtol, node_count(self._pieces, self._widths, rtol)
        self._adaptive = self.bands_hz[0][0] == 0 or (self._local and nodes > FEW_NODES)
        self._held: Any = None
        if not self._adaptive:
            check_node_count(nodes)

    def with_rtol(self, rtol: float) -> Self:
        """The same measure at another tolerance."""
        other = copy.copy(self)  # A copy leaves what was prepared behind.
        other._set_rtol(rtol)
        return other

    def held(self, xy: ArrayLike | None = None, values: Values | None = None) -> Self:
        """This measure with its frequencies fixed to suit one design, so that it is smooth around it."""
        if not self._adaptive:
            return self
        other = copy.copy(self)
        other._held = None
        other._held = other._adapted(self._coordinates(xy), values or {})
        return other

    def spectrum(self, frequencies_hz: ArrayLike, xy: ArrayLike | None = None, values: Values | None = None) -> NDArray:
        """What is averaged, at any frequencies: (frequencies,), or (n, frequencies) for n geometries."""
        frequencies, xy = as_frequencies(frequencies_hz), self._coordinates(xy, many=True)
        geometries = list(xy.reshape(-1, *self._xy.shape)) if len(frequencies) else []
        spectra = [self._spectrum(frequencies, one, values or {}) for one in geometries]
        return np.reshape(spectra, xy.shape[:-2] + np.shape(frequencies_hz))

    def rms(self, xy: ArrayLike | None = None, values: Values | None = None) -> Any:
        if self.quantity in ("energy", "power"):
            raise ModelError(f"{self.quantity} is a mean, not a mean square, so it has no RMS value")
        return self(xy, values) ** 0.5

    @property
    @abstractmethod
    def frequencies_hz(self) -> NDArray:
        """Where the frame as it stands is solved."""

    @abstractmethod
    def _adapted(self, xy: NDArray, values: Values) -> Any:
        """What `_held` keeps of the frequencies that suit a design."""

    @abstractmethod
    def _spectrum(self, frequencies_hz: NDArray, xy: NDArray, values: Values) -> NDArray: ...


def as_members(frame: Frame, members: str | Iterable[str]) -> list[str]:
    names = list(dict.fromkeys([members] if isinstance(members, str) else members))
    if not names:
        raise ModelError("name at least one member whose energy counts")
    for name in names:
        if name not in frame.members:
            raise unknown("member", name, frame.members)
    return names
