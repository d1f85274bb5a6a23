"""The one adapter from a frame to what optimisers see."""

import copy
import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from math import isfinite, log, log10
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from designs.frames.constraints import Bound, Measured, bounds_of
from designs.frames.groups import variable_groups
from designs.frames.model import Model, by_name
from designs.frames.quantities import DEFAULT_RTOL, Quantity
from designs.frames.variables import Values
from designs.problems.problem import Array, Fidelity, Problem
from designs.problems.robust import RobustProblem, Spread, tolerance_spread
from designs.studies.fronts import Objective
from truss.errors import ModelError, within
from truss.model.frame import Frame

# Each cheaper level's rtol, and its classical elements a member.
FIDELITIES = {"coarse mesh": (0.5, 2), "fewer frequencies": (0.05, None)}
TIGHTER = 100
FINEST_RTOL = 1e-12
FEWEST_BUILDS, MOST_BUILDS = 30, 1000
CHECK_WORK = 10_000  # evaluations of the boom
# The work of other solutions, counted in frequencies of one plane member.
BOOM_WORK, STATIC_WORK, MODE_WORK, REFINING_WORK = 40 * 128, 16, 2000, 150_000
SPACE_FACTOR = 5


class FrameProblem(Problem):
    """A model's objective, in dB against the frame as written, over the model's variables."""

    vectorised = True

    def __init__(self, model: Model) -> None:
        if model.objective is None:
            raise ModelError("the model has no [objective] to minimise")
        if not model.variables:
            raise ModelError("the model has no [[variables]], so there is nothing to change")
        self.model, self.design_map, self.objective = model, model.design_map, model.objective
        with within("objective"):
            self.measure = self.objective.measure(model.frame)
            self.reference = abs(self.measure())
            if not self.reference:
                raise ModelError(f"the {self.objective.label} is zero as written: no load reaches it")
        self.limits = bounds_of(by_name(model.constraints), self.design_map)
        self.has_gradient = not self.objective.is_modal_sum(model.frame)
        self._decibels, self._rtol = self.objective.decibels, self.objective.rtol or DEFAULT_RTOL
        self._cheaper: dict[str, Any] = {}
        super().__init__(
            self.design_map.bounds,
            groups=variable_groups(self.design_map),
            names=[variable.name for variable in self.design_map.variables],
            constraints=[limit.constraint() for limit in self.limits],
            # A level costs its share of the frequencies, whose number goes as ln(4 / rtol).
            fidelities=[
                Fidelity(name, round(log(4 / rtol) / log(4 / self._rtol), 2))
                for name, (rtol, elements) in FIDELITIES.items()
                if self.objective.band_hz and rtol > self._rtol and (self.has_gradient or not elements)
            ],
            start=np.clip(self.design_map.start, *self.design_map.bounds.T),
        )

    @cached_property
    def fingerprint(self) -> str:
        tables = self.model.to_dict()
        identity = [tables.get(key) for key in ("frame", "objective", "variables", "constraints", "pareto")]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]

    @cached_property
    def effort(self) -> float:  # type: ignore[override]
        """What default budgets are divided by: the root of an evaluation's work over the boom's.

        A larger frame so gets fewer evaluations, but more time.
        """
        return max(round(sum(map(self._work, (self.objective, *self.model.constraints)))), 1) ** 0.5

    def frame_at(self, x: ArrayLike) -> Frame:
        return self.model.frame_at(x)

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        values = [self.design_map.values(x) for x in X] if self.design_map.parameters else []
        return self.levels(self.design_map.coordinates(X), values, fidelity)

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        x = np.asarray(x, float)
        level, factor, by_coordinate, by_value = self.sensitivities(
            self.design_map.coordinates(x), self.design_map.values(x)
        )
        return level, factor * self.design_map.gradient(x, by_coordinate, by_value)

    def levels(self, xy: Array, values: Sequence[Values], fidelity: str | None = None) -> Array:
        """The objective of several frames, given by their coordinates and, if any vary, their values."""
        measure = self.measure if fidelity is None else self._measure_at(fidelity)
        measured = [measure(*frame) for frame in zip(xy, values, strict=True)] if values else measure(xy)
        return np.array([self._level(each) for each in measured])

    def sensitivities(self, xy: Array, values: Values) -> tuple[float, float, Array, Values]:
        """A frame's objective, its slope by the measure, and the measure's by coordinates and values."""
        if not self.has_gradient:
            raise ModelError("a modal sum has no gradient; give a loss_factor of twice the modal_ratio instead")
        measured, by_coordinate, by_value = self.measure.sensitivities(xy, values)
        return self._level(measured), self._decibels / log(10) / measured, by_coordinate, by_value

    def frozen_at(self, x: Array) -> Self:
        if not self.objective.band_hz:
            return self
        frozen = copy.copy(self)
        frozen.measure = self.measure.held(self.design_map.coordinates(x), self.design_map.values(x))
        return frozen

    def check(self, x: Array, executor: Any = None) -> dict[str, Any]:
        """The design's `accuracy`, from a tighter rtol, and its `spread` under the model's tolerance."""
        affordable = int(CHECK_WORK / self._work(self.objective, held=False))
        samples = min(max(affordable, FEWEST_BUILDS), MOST_BUILDS)
        checks: dict[str, Any] = {"spread": self.spread(x, samples, executor=executor)}
        if self.objective.band_hz:
            rtol = max(self._rtol / TIGHTER, FINEST_RTOL)
            tight = self.measure.with_rtol(rtol)
            level = self._level(tight(self.design_map.coordinates(x), self.design_map.values(x))) - self._level(tight())
            checks["accuracy"] = {"rtol": rtol, "change_db": level, "difference_db": level - self(x)}
        return checks

    def spread(self, x: ArrayLike, samples: int = 1000, seed: int = 0, executor: Any = None) -> Spread:
        """How a design degrades under the model's tolerance, on builds that no search has seen."""
        from designs.frames.builds import Builds

        builds = Builds(self)
        return tolerance_spread(self, x, builds.tolerance, samples, seed, executor, built=builds)

    def robust(
        self, statistic: Literal["mean"] | float = "mean", samples: int = 32, start: ArrayLike | None = None
    ) -> RobustProblem:
        """The problem of minimising the mean or a percentile under the model's tolerance.

        `start` is a design to try first, such as the nominal optimum.
        """
        from designs.frames.builds import Builds

        builds = Builds(self)
        return RobustProblem(self, builds.tolerance, statistic, samples, start=start, built=builds)

    def second_objective(self) -> Objective:
        """The model's `pareto` quantity, for `pareto_front`. A natural frequency has a minus sign."""
        quantity = self.model.pareto
        if quantity is None:
            raise ModelError("the model has no [pareto] quantity")
        with within("pareto"):
            gauge = Measured(quantity, quantity.measure(self.model.frame), self.design_map)
        side = "max" if quantity.decibels > 0 else "min"
        signed = Bound(f"{quantity.label} (second)", quantity.unit, gauge, side, 0.0, 1.0).constraint()
        return Objective(signed.name, signed.function, signed.gradient, signed.cheap)

    def _work(self, quantity: Quantity, held: bool = True) -> float:
        """A rule for the time that a quantity takes, in evaluations of the boom. It never reads a clock."""
        frame = self.model.frame
        work = MODE_WORK if quantity.natural_frequency else STATIC_WORK
        if quantity.band_hz and self.objective.band_hz:
            refines = not self.has_gradient or not (held or self.measure.held() is self.measure)
            work = REFINING_WORK if refines else len(self.measure.frequencies_hz)
        return work * max(len(frame.members), 1) * (SPACE_FACTOR if frame.dimension == 3 else 1) / BOOM_WORK

    def _measure_at(self, fidelity: str) -> Any:
        if fidelity not in self._cheaper:
            self.cost_of(fidelity)
            rtol, elements = FIDELITIES[fidelity]
            self._cheaper[fidelity] = self.objective.replace(rtol=rtol).measure(self.model.frame, elements)
        return self._cheaper[fidelity]

    def _level(self, measured: float) -> float:
        if not (measured and isfinite(measured)):
            raise ModelError(f"the {self.objective.label} of this design is {measured}, which has no level")
        return self._decibels * log10(abs(measured) / self.reference)
