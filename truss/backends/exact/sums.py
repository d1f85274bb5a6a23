"""Weighted sums over fixed frequencies, which the kernels evaluate whole for any design of a frame."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import ERROR, OVERREACH, PIVOT_ERROR, REACTIONS, VALUE
from truss.backends.exact.slots import frequency_slots, weight_slots
from truss.backends.exact.solver import QUICK_TOLERANCE, Method, Solver
from truss.backends.exact.system import Recording, System
from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.parts import Parameter

Values = Mapping[Parameter, float]
Found = TypeVar("Found")

PIVOT_GROWTH = 100  # A careful method still suits a design whose pivots are this much worse than the frame's own.


class Derivatives(NamedTuple):
    """A sum, and its derivatives by the joints' coordinates and by each parameter."""

    value: float
    by_xy: NDArray
    by_parameter: dict[Parameter, float]


class Usual(NamedTuple):
    """The method that suits the frame as it stands."""

    method: Method
    limits: NDArray  # The largest summary at which it suits another design.
    top_hz: float
    damped: bool


class FrequencySum:
    """What a solver measures, summed over frequencies and cases with `weights` (frequencies, cases).

    A design is its coordinates `xy` (joints, dimension) and its `values`. Each is first swept by the usual
    method, and gets one of its own only if the sweep's estimate of error asks for that.
    """

    def __init__(self, solver: Solver, frequencies_hz: NDArray, weights: NDArray) -> None:
        self.solver = solver
        self.frequencies_hz = frequencies_hz
        self.weights = weights

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_usual"}

    def at(self, frequencies_hz: NDArray, weights: NDArray | None = None) -> Self:
        """A sum over other frequencies. It needs no new preparation if none is higher than this one's."""
        if weights is None:
            weights = np.zeros((len(frequencies_hz), len(self.solver.cases)))
        other = type(self)(self.solver, frequencies_hz, weights)
        usual = self._usual
        if frequencies_hz.max() <= usual.top_hz:
            setting = usual.method.setting._replace(
                frequencies=frequency_slots(frequencies_hz), weights=weight_slots(weights)
            )
            other._usual = usual._replace(method=usual.method._replace(setting=setting))
        return other

    def value(self, xy: NDArray, values: Values) -> float:
        """The sum for one design."""
        if not values:  # The common call, where microseconds count.
            system, setting, careful = self._usual.method
            summary = system.sweep(setting, careful, xy[None])[0]
            if (summary <= self._usual.limits).all():
                return float(summary[VALUE])

        def run(method: Method) -> tuple[NDArray, float]:
            summary = method.system.sweep(method.setting, method.careful, xy[None])[0]
            return summary, float(summary[VALUE])

        return self._trusted(run, xy, values)

    def values(self, xy: NDArray, values: Values) -> NDArray:
        """The sums (n,) for n geometries."""
        usual = self._usual_method(values)
        if usual is None:
            return np.array([self.value(one, values) for one in xy])
        summary = usual.system.sweep(usual.setting, usual.careful, xy)
        for index in np.flatnonzero(~self._suits(summary)):
            summary[index, VALUE] = self.value(xy[index], values)
        return summary[:, VALUE].copy()

    def product_sums(self, xy: NDArray, values: Values) -> NDArray:
        """The sum of each of the solver's products by itself: (products,)."""

        def run(method: Method) -> tuple[NDArray, NDArray]:
            sums = np.empty(method.system.products)
            return method.system.sweep(method.setting, method.careful, xy[None], product_means=sums)[0], sums

        return self._trusted(run, xy, values)

    def derivatives(self, xy: NDArray, values: Values, product_weights: NDArray | None = None) -> Derivatives:
        """The sum with its derivatives. Each product counts once, or by its entry in `product_weights`."""

        def run(method: Method) -> tuple[NDArray, Derivatives]:
            system, setting, careful = method
            if product_weights is not None:
                setting = setting._replace(product_weights=product_weights[system.product_of])
            by_xy = np.empty_like(xy)
            by_property = np.zeros(len(setting.properties))
            summary = system.sweep(setting, careful, xy[None], gradient=(by_xy, by_property))[0]
            return summary, Derivatives(float(summary[VALUE]), by_xy, self.solver.properties.chain(values, by_property))

        return self._trusted(run, xy, values)

    def spectrum(self, xy: NDArray, values: Values) -> NDArray:
        """What is summed, without its weights: (frequencies, cases)."""
        recording = self._usual_recording(xy, values, states=False)
        if recording is not None:
            return recording.values
        return solve_spectrum(self.solver, self._moved(xy, values), self.frequencies_hz)

    def readings(self, xy: NDArray, values: Values) -> NDArray:
        """The complex amplitude at each of the solver's gauges: (frequencies, cases, gauges)."""
        recording = self._usual_recording(xy, values, states=True)
        if recording is not None:
            return _read(self._usual.method.system, recording.states)
        return solve_readings(self.solver, self._moved(xy, values), self.frequencies_hz)

    @cached_property
    def _usual(self) -> Usual:
        frame = self.solver.frame
        method, summary = self.solver.method(frame, self.frequencies_hz, self.weights)
        limits = np.empty_like(summary)
        limits[VALUE] = np.finfo(float).max
        limits[ERROR] = method.tolerance
        limits[PIVOT_ERROR] = max(QUICK_TOLERANCE, PIVOT_GROWTH * summary[PIVOT_ERROR] * method.careful)
        limits[OVERREACH] = 1 if method.system.fits_any_geometry else -1
        damped = self.solver.snapshot(frame).is_damped(self.frequencies_hz)
        return Usual(method, limits, self.frequencies_hz.max(), damped)

    def _usual_method(self, values: Values) -> Method | None:
        """None where `values` switch an attachment on or off, which may change the unknowns."""
        usual = self._usual
        method = usual.method
        if not values:
            return method
        properties = self.solver.properties.vector(values)
        if ((properties == 0) != (method.setting.properties == 0)).any():
            return None
        longest = method.system.longest(properties, usual.top_hz, usual.damped)
        return method._replace(setting=method.setting._replace(properties=properties, longest=longest))

    def _usual_recording(self, xy: NDArray, values: Values, *, states: bool) -> Recording | None:
        """None where the usual method does not suit the design."""
        usual = self._usual_method(values)
        if usual is None:
            return None
        recording = usual.system.record(usual.setting, usual.careful, xy, len(self.frequencies_hz), states=states)
        return recording if self._suits(recording.summary) else None

    def _suits(self, summary: NDArray) -> NDArray:
        return np.asarray((summary <= self._usual.limits).all(axis=-1))

    def _special_method(self, xy: NDArray, values: Values) -> Method:
        moved = self._moved(xy, values)
        method, summary = self.solver.method(moved, self.frequencies_hz, self.weights)
        if summary[ERROR] > method.tolerance:
            raise self.solver.refusal(moved, self._doubtful_frequency(moved))
        if not np.isfinite(summary[VALUE]):
            raise ModelError("the response overflows: check the loads and the units")
        return method

    def _doubtful_frequency(self, moved: Frame) -> float:
        """A frequency at which the design cannot be solved directly."""
        for solution in self.solver.solutions(moved, self.frequencies_hz):
            if solution.share < 1:
                return self.frequencies_hz[solution.indices[0]]
        return self.frequencies_hz[0]

    def _trusted(self, run: Callable[[Method], tuple[NDArray, Found]], xy: NDArray, values: Values) -> Found:
        """What `run` finds by the usual method, if its summary allows; or else by the design's own."""
        usual = self._usual_method(values)
        if usual is not None:
            summary, found = run(usual)
            if self._suits(summary):
                return found
        return run(self._special_method(xy, values))[1]

    def _moved(self, xy: NDArray, values: Values) -> Frame:
        frame = self.solver.frame
        return frame.moved(None if np.array_equal(xy, frame.xy) else xy, values)


@np.errstate(under="ignore")
def solve_spectrum(solver: Solver, moved: Frame, frequencies_hz: NDArray) -> NDArray:
    """What the solver measures, over any range of frequencies: (frequencies, cases)."""
    spectrum = np.zeros((len(frequencies_hz), len(solver.cases)))
    for solution in solver.solutions(moved, frequencies_hz):
        np.add.at(spectrum, solution.indices, solution.share * solution.values)
    return spectrum


@np.errstate(under="ignore")
def solve_readings(solver: Solver, moved: Frame, frequencies_hz: NDArray) -> NDArray:
    """What the solver's gauges read, over any range of frequencies: (frequencies, cases, gauges)."""
    readings = np.zeros((len(frequencies_hz), len(solver.cases), len(solver.gauges)), complex)
    for solution in solver.solutions(moved, frequencies_hz, states=True):
        np.add.at(readings, solution.indices, solution.share * _read(solution.system, solution.states))
    return readings


def _read(system: System, states: NDArray) -> NDArray:
    """The gauges' readings in some states: (frequencies, cases, gauges)."""
    frequencies, cases, _, columns = states.shape
    reactions = states[:, :, REACTIONS].reshape(frequencies * cases, columns)
    return (system.gauges @ reactions.T).T.reshape(frequencies, cases, len(system.request.gauges))
