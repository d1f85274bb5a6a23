"""A new kind of quantity, variable or constraint is one class and a line in a table."""

import pickle
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import designs
import truss
from designs.frames.constraints.gauges import DistanceGauge
from designs.frames.constraints.geometric import GeometricLimit
from designs.frames.constraints.kinds import LIMIT_KINDS
from designs.frames.constraints.limit import RangeLimit
from designs.frames.geometry.distances import Lengths
from designs.frames.keys import Names
from designs.frames.quantities.kinds import QUANTITY_KINDS
from designs.frames.quantities.quantity import QuantityEntry
from designs.frames.variables.kinds import VARIABLE_KINDS
from designs.frames.variables.variable import Coordinate, DesignVariable, Range, VariableEntry
from tests.designs.frames.small_models import frame_of, lightest
from truss.measures.quantities import QUANTITIES
from truss.measures.quantities.vectors import Velocity

BAR = frame_of(
    {"A": (0, 0), "B": (1, 1)},
    "AB",
    supports={"A": "clamped"},
    damping={"loss_factor": 0.02},
    forces=[{"joint": "B", "fy": 1}],
)
STRETCH = [{"joints": "B", "dx": (-0.5, 1)}]


def through_a_file(model, folder):
    designs.save(model, folder / "model.toml")
    return designs.load(folder / "model.toml")


def best_frame(model):
    return model.frame_at(designs.minimize(model.problem(), method="gradient", budget=40).x)


class Period(QuantityEntry):
    KIND = "period"
    period: Literal[True]

    def measure(self, frame):
        return truss.PowerOf(truss.NaturalFrequency(frame), -1)

    def unit_in(self, frame):
        return "s"

    def describe(self, frame):
        return "the longest natural period"


def test_a_new_quantity_serves_in_every_table(monkeypatch, tmp_path):
    monkeypatch.setitem(QUANTITY_KINDS, "period", Period)
    period = {"period": True}
    tables = {"objective": period, "results": [period], "constraints": [period | {"min_ratio": 0.8}], "pareto": period}
    model = through_a_file(designs.Model(frame=BAR, variables=STRETCH, **tables), tmp_path)
    [as_written] = truss.natural_frequencies(BAR, 1)
    assert designs.evaluate_model(model)["results"]["period"][0]["value"] == pytest.approx(1 / as_written)
    lightest_frame = best_frame(model.replace(objective={"mass": True}))
    assert truss.natural_frequencies(lightest_frame, 1) == pytest.approx([as_written / 0.8], rel=1e-4)
    assert model.problem()([lightest_frame.joints["B"][0] - 1]) == pytest.approx(10 * np.log10(0.8), abs=1e-3)


def test_a_new_response_of_the_solver_needs_no_line_here(monkeypatch, tmp_path):
    class Speed(Velocity):
        name = "speed"

    monkeypatch.setitem(QUANTITIES, "speed", Speed())
    results = [{kind: "B", "band_hz": (5, 50)} for kind in ("speed", "velocity")]
    found = designs.evaluate_model(through_a_file(designs.Model(frame=BAR, results=results), tmp_path))["results"]
    assert found["RMS speed"][0]["value"] == found["RMS velocity"][0]["value"] > 0


class Slide(VariableEntry):
    """Slides a member's second joint along it."""

    KIND = "slide"
    slide: str
    by: Range

    def variables(self, finder):
        start, end = finder.frame.members[self.slide].joints
        span = np.subtract(finder.frame.joints[end], finder.frame.joints[start])
        along = {Coordinate(end, axis): part for axis, part in enumerate(span / np.linalg.norm(span))}
        return [Sliding(f"slide_{self.slide}", self.by, 0.0, "m", along)]


@dataclass(frozen=True)
class Sliding(DesignVariable):
    along: dict

    @property
    def moves(self):
        return self.along


def test_a_new_variable_is_searched_within_the_default_limits(monkeypatch, tmp_path):
    monkeypatch.setitem(VARIABLE_KINDS, "slide", Slide)
    model = through_a_file(lightest(BAR, [{"slide": "AB", "by": (-1.4, 1)}]), tmp_path)
    assert best_frame(model).joints["B"] == pytest.approx((0.25, 0.25), abs=1e-4)


class Span(GeometricLimit, RangeLimit):
    """The distance from a member's second joint to the frame's first."""

    KIND = "span"
    span: Names

    def gauge(self, scope, side):
        members = scope.indices(self.span)
        return DistanceGauge(Lengths(scope.ends[members] * [0, 1]), members, scope.design_map, "reach")


def test_a_new_constraint_is_kept_and_reported(monkeypatch, tmp_path):
    monkeypatch.setitem(LIMIT_KINDS, "span", Span)
    model = through_a_file(lightest(BAR, STRETCH, [{"span": "AB", "min": 1.25}]), tmp_path)
    assert best_frame(model).joints["B"] == pytest.approx((0.75, 1), abs=1e-4)
    assert designs.evaluate_model(model)["constraints"]["span"]["value"] == pytest.approx(2**0.5)


def test_a_model_reaches_another_process_whole():
    sizes = {"sections": "tube", "diameter": (0.02, 0.03)}
    model = lightest(BAR, [*STRETCH, sizes], [{"velocity": "B", "band_hz": (5, 50), "max": 1}])
    echo = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)))"
    run = subprocess.run([sys.executable, "-c", echo], input=pickle.dumps(model), capture_output=True, check=True)
    assert pickle.loads(run.stdout) == model
