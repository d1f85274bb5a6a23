"""Every measure's derivatives, by each coordinate and parameter, against central differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import truss
from tests.truss.beams import line, random_frame
from tests.truss.measures.differences import assert_gradient, central_differences

BAND = (60, 140)
POINT = {"member": "m1", "at": 0.3}
MEASURES = {
    "energy": lambda frame: truss.BandEnergy(frame, ["m0", "m1", "m3"], BAND),
    "acceleration": lambda frame: truss.BandResponse(frame, "acceleration", [POINT, {"joint": "j3"}], BAND),
    "reaction": lambda frame: truss.BandResponse(frame, "reaction", [{"joint": "j0"}, {"joint": "j2"}], BAND),
    "force": lambda frame: truss.BandResponse(frame, "force", {**POINT, "dof": "mz"}, BAND, case=frame.cases),
    "stress": lambda frame: truss.BandResponse(frame, "stress", [POINT, {"member": "m0", "at": 0}], BAND),
    "power": lambda frame: truss.BandResponse(frame, "power", POINT, BAND),
    "deflection": lambda frame: truss.StaticResponse(frame, "displacement", {"joint": "j3"}, "static"),
    "static stress": lambda frame: truss.StaticResponse(frame, "stress", case="static"),
    "mass": truss.TotalMass,
    "frequency": lambda frame: truss.NaturalFrequency(frame, 2),
}
PARAMETERS = [
    *(("sections", "tube", key) for key in ("diameter", "thickness", "E")),
    *(("sections", "bar", key) for key in ("width", "height", "density")),
    *(("masses", 0, key) for key in ("mass", "inertia")),
    ("springs", 0, "stiffness"),
    ("dashpots", 0, "coefficient"),
]


def test_boom():
    energy = truss.boom_energy()
    xy = energy.frame.xy + np.random.default_rng(0).uniform(-0.2, 0.2, (22, 2))
    value, gradient = energy.value_and_gradient(xy)
    assert value == pytest.approx(energy(xy), rel=1e-12, abs=0)
    assert_gradient(gradient, central_differences(energy, xy, 1e-5))


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("name", MEASURES)
def test_every_measure(name, dimension):
    frame = random_frame(1, dimension)
    measure = MEASURES[name](frame)
    xy = frame.xy + 0.01 * np.sin(frame.xy * 50)
    sizes = 1.05 * np.array([frame.value(parameter) for parameter in PARAMETERS])

    def values(factors):
        return dict(zip(PARAMETERS, sizes * factors, strict=True))

    value, by_xy, by_parameter = measure.sensitivities(xy, values(1))
    assert_allclose(value, MEASURES[name](frame.moved(xy, values(1)))(), rtol=2e-4)
    assert_gradient(by_xy, central_differences(lambda xy: measure(xy, values(1)), xy, 1e-4))
    expected = central_differences(lambda factors: measure(xy, values(factors)), np.ones(len(sizes)), 1e-4)
    assert_gradient(sizes * list(by_parameter.values()), expected)


@pytest.mark.parametrize("supports", [{"j0": "clamped"}, {}])
def test_in_relative_coordinates(supports):
    sections = [{"EA": 7e7 * k, "EI": 1e4 * k, "mass_per_length": 3} for k in (1, 1e12, 1)]
    frame = line([0, 1, 1.5, 2], supports, sections, forces=[{"joint": "j3", "fy": 1}], damping={"loss_factor": 0.05})
    energy = truss.BandEnergy(frame, "m0", (1e-3, 90))
    xy = frame.xy + 0.1 * np.cos(frame.xy[:, ::-1] * 3)
    assert_gradient(energy.value_and_gradient(xy)[1], central_differences(energy, xy, 1e-4))


def test_with_adaptive_frequencies_held():
    frame = line(
        [0, 0.5, 1], forces=[{"joint": "j2", "fy": 1}], dashpots=[{"joint": "j1", "dof": "uy", "coefficient": 80}]
    )
    energy = truss.BandEnergy(frame, "m1", (10, 300))
    assert_gradient(energy.value_and_gradient()[1], central_differences(energy.held(), frame.xy, 1e-5))
