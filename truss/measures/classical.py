"""Band averages from classical elements: on a chosen mesh, or by the modal sum."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from math import pi
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.eigensolver import Spectrum
from truss.backends.classical.finite_elements import MeshModel
from truss.backends.classical.mesh import Division
from truss.backends.classical.modal import modal_solvers, refine
from truss.backends.classical.solvers import Solver
from truss.errors import ModelError
from truss.measures.band import DENSITIES, FEW_NODES, BandMeasure, Cases, as_members
from truss.measures.measure import Sensitivities, Values
from truss.measures.quadrature import adaptive_rule, band_rule, cut
from truss.measures.readings import MOTIONS, Point, Quantity, as_points, read
from truss.model.frame import Frame
from truss.model.table import DOFS, FORCES
from truss.responses.response import Response

ENTRIES_AT_ONCE = 1_000_000

Rule = tuple[NDArray, NDArray]


class ClassicalBandMeasure(BandMeasure):
    """Has the meaning and the calls of the exact band measures, but no gradient."""

    # What turns a harmonic result into the density of its mean under a unit spectral density.
    _random_factor = 2.0
    _has_rivals = False  # Whether there are several candidates.

    def __init__(self, frame: Frame, band_hz: ArrayLike, rtol: float, case: Cases, elements: Division | None) -> None:
        super().__init__(frame, band_hz, rtol, case)
        self.elements = elements

    @property
    def frequencies_hz(self) -> NDArray:
        return self._adapted(self._xy, {})[0]

    def _adapted(self, xy: NDArray, values: Values) -> Rule:
        return self._rule(self._solve(self._moved(xy, values))[0])

    @abstractmethod
    def _candidates(self, response: Response) -> NDArray:
        """(frequencies, n): the measure is the largest of these n means."""

    def _value(self, xy: NDArray, values: Values) -> float:
        return float(self._solve(self._moved(xy, values))[1].max())

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        raise ModelError("classical elements and the modal sum, which modal_ratio needs, give no gradients")

    def _solve(self, frame: Frame) -> tuple[list[Solver], NDArray]:
        """One solver a load case, and the candidates' means."""
        if self.elements is None:
            return refine(frame, self.cases, self.bands_hz[-1][1], self.rtol, self._means, _change, self._floor)
        solvers = self._on_mesh(frame, self.elements)
        return solvers, self._means(solvers)

    def _on_mesh(self, frame: Frame, elements: Division) -> list[Solver]:
        return list(map(MeshModel(frame, elements).sweeper, self.cases))

    def _spectrum(self, hertz: NDArray, xy: NDArray, values: Values) -> NDArray:
        frame = self._moved(xy, values)
        governing = int(self._solve(frame)[1].argmax()) if self._has_rivals else 0

        def spectrum(solvers: list[Solver]) -> NDArray:
            return self._sweep(solvers, hertz, 1.0)[:, governing]

        def change(before: NDArray, after: NDArray) -> float:
            # The depth of an antiresonance counts for no more than the level around it.
            sizes = np.abs(after)
            around = np.max([sizes, np.r_[0, sizes[:-1]], np.r_[sizes[1:], 0]], axis=0)
            return float(np.max(np.abs(after - before) / np.maximum(around, 1e-300)))

        if self.elements is None:
            return refine(frame, self.cases, hertz.max(), self.rtol, spectrum, change, self._floor)[1]
        return spectrum(self._on_mesh(frame, self.elements))

    def _sweep(
        self, solvers: list[Solver], hertz: NDArray, width: float, view: Callable = lambda response: response
    ) -> NDArray:
        """The candidates' spectra, summed over the cases; a random case's is multiplied by `width`."""
        chunks = np.array_split(hertz, min(len(hertz), 1 + len(hertz) * solvers[0].mesh.size // ENTRIES_AT_ONCE))
        spectra = [
            np.concatenate([self._candidates(Response(solver.mesh.frame, view(solver(chunk)))) for chunk in chunks])
            for solver in solvers
        ]
        factors = [self._random_factor * width * d(hertz)[:, None] if d else 1.0 for d in self._densities]
        return np.sum([factor * spectrum for factor, spectrum in zip(factors, spectra, strict=True)], axis=0)

    def _floor(self, solvers: list[Solver]) -> NDArray:
        hertz, weights = self._rule(solvers)
        return weights @ self._sweep(solvers, hertz, 1.0, lambda fields: fields.rounding_error())

    def _integrand(self, solvers: list[Solver], hertz: NDArray) -> NDArray:
        return self._sweep(solvers, hertz, float(np.sum(np.diff(self.bands_hz))))

    def _means(self, solvers: list[Solver], rule: Rule | None = None) -> NDArray:
        hertz, weights = rule or self._rule(solvers)
        return weights @ self._integrand(solvers, hertz)

    def _rule(self, solvers: list[Solver]) -> Rule:
        if self._held:
            return self._held
        rtol, top = self.rtol / 2, self.bands_hz[-1][1]
        if not self._adaptive:
            return self._fixed_rule
        spectrum = Spectrum(solvers[0].mesh)
        modes = spectrum.lowest(spectrum.count_below((2 * pi * top) ** 2))
        peaks = np.sqrt(modes.stiffnesses / modes.masses) / (2 * pi)
        return adaptive_rule(lambda f: self._integrand(solvers, f).sum(axis=1), cut(self._pieces, peaks), rtol)

    @cached_property
    def _fixed_rule(self) -> Rule:
        """The damping's rule, made denser if the response also falls or rises steeply over the band."""
        rule = band_rule(self._pieces, self._widths, self.rtol)
        if self.elements is None:
            solvers = modal_solvers(self.frame, self.cases, self.bands_hz[-1][1], level=0)
        else:
            solvers = self._on_mesh(self.frame, self.elements)
        for density in DENSITIES:
            if len(rule[0]) > FEW_NODES:
                break
            denser = band_rule(self._pieces, self._widths, self.rtol, density)
            if _change(self._means(solvers, rule), self._means(solvers, denser)) <= self.rtol / 2:
                break
            rule = denser
        return rule


def _change(before: NDArray, after: NDArray) -> float:
    return abs(after.max() - before.max()) / max(abs(after.max()), 1e-300)


class ClassicalBandEnergy(ClassicalBandMeasure):
    """`BandEnergy` on a mesh of `elements` a member or, without one, by a modal sum that meets `rtol`."""

    _random_factor = 1.0  # The harmonic result is a peak, which is twice the mean already.

    def __init__(
        self,
        frame: Frame,
        members: str | Iterable[str],
        band_hz: ArrayLike,
        rtol: float = 1e-4,
        case: Cases = None,
        elements: Division | None = None,
    ) -> None:
        self.members = as_members(frame, members)
        super().__init__(frame, band_hz, rtol, case, elements)

    def _candidates(self, response: Response) -> NDArray:
        return np.sum([response.energy(member) for member in self.members], axis=0)[:, None]


class ClassicalBandResponse(ClassicalBandMeasure):
    """`BandResponse` on a mesh of `elements` a member or, without one, by a modal sum that meets `rtol`."""

    def __init__(
        self,
        frame: Frame,
        quantity: Quantity,
        points: Point | Mapping | Iterable[Point | Mapping],
        band_hz: ArrayLike,
        rtol: float = 1e-4,
        case: Cases = None,
        elements: Division | None = None,
    ) -> None:
        self.quantity, self.points = quantity, as_points(frame, points)
        read(frame, quantity, self.points)  # Refuses what cannot be read at these points.
        self._has_rivals = quantity == "stress"
        super().__init__(frame, band_hz, rtol, case, elements)

    def _candidates(self, response: Response) -> NDArray:
        readings = np.hstack([self._read(response, point) for point in self.points])
        return readings if self._has_rivals else readings.sum(axis=1, keepdims=True)

    def _read(self, response: Response, point: Any) -> NDArray:
        if self.quantity == "power":
            return response.power_flow(point.member, [point.at])
        if self.quantity == "stress":
            return np.abs(response.fibre_stresses(point.member, point.at)) ** 2 / 2
        if self.quantity == "reaction":
            amplitudes = response.reaction(point.joint)
        elif self.quantity == "force":
            amplitudes = response.member_force(point.member, point.at)
        else:
            amplitudes = getattr(response, self.quantity)(point.joint, member=point.member, at=point.at)
        names = [
            (DOFS[3] if self.quantity in MOTIONS else FORCES)[i]
            for i in [DOFS[3].index(dof) for dof in self.frame.dofs]
        ]
        chosen = [names.index(point.dof)] if point.dof else range(self.frame.dimension)
        return np.abs(amplitudes[:, chosen]) ** 2 / 2
