"""Measures made of measures."""

import pickle

import numpy as np
import pytest

import truss
from tests.truss.beams import random_frame
from tests.truss.measures.differences import assert_slopes

FRAME = random_frame(1, 2)
BAND = (60, 140)
PARAMETERS = [("sections", "tube", "diameter"), ("masses", 0, "mass")]
CURVE = {"frequencies_hz": [50, 100, 150], "values": [3e-4, 1e-6, 4e-4]}

MASS = truss.TotalMass(FRAME)
ENERGY = truss.BandEnergy(FRAME, "m1", BAND)
VELOCITY = truss.BandResponse(FRAME, "velocity", {"joint": "j3", "dof": "uy"}, BAND, over="worst")
STRESS = truss.StaticResponse(FRAME, "stress", case="static")

COMPOSED = {
    "sum": lambda: truss.SumOf([ENERGY, MASS], [1 / ENERGY(), -0.1]),
    "worst": lambda: truss.WorstOf([MASS, STRESS], [1 / MASS(), 2 / STRESS()]),
    "root": lambda: truss.PowerOf(VELOCITY, 0.5),
    "ratio": lambda: truss.RatioToCurve(VELOCITY, CURVE),
    "nested": lambda: truss.PowerOf(truss.SumOf([truss.RatioToCurve(VELOCITY, CURVE), MASS]), -2),
}


def test_values():
    assert COMPOSED["sum"]()() == pytest.approx(1 - 0.1 * FRAME.total_mass)
    assert COMPOSED["worst"]()() == pytest.approx(2)
    assert COMPOSED["worst"]().governing().point == STRESS.governing().point
    root = COMPOSED["root"]().governing()
    assert (root.value, root.frequency_hz) == (VELOCITY.rms(), VELOCITY.governing().frequency_hz)


@pytest.mark.parametrize("curve", [CURVE, {"frequencies_hz": [60, 140], "values": [1e-4, 3e-4]}])
def test_a_ratio_to_a_curve_against_a_dense_grid(curve):
    hertz = np.linspace(*BAND, 8001)
    rms = np.abs(truss.harmonic_response(FRAME, hertz).velocity("j3")[:, 1]) / np.sqrt(2)
    ratios = rms / np.exp(np.interp(np.log(hertz), np.log(curve["frequencies_hz"]), np.log(curve["values"])))
    found = truss.RatioToCurve(VELOCITY, curve).governing()
    assert found.value == pytest.approx(ratios.max(), rel=1e-5)
    assert found.frequency_hz == pytest.approx(hertz[ratios.argmax()], abs=0.01)


@pytest.mark.parametrize("name", COMPOSED)
def test_gradients_batches_and_copies(name):
    measure = COMPOSED[name]()
    assert_slopes(measure, PARAMETERS, step=1e-5)
    geometries = [FRAME.xy, 1.01 * FRAME.xy]
    copied = pickle.loads(pickle.dumps(measure))
    np.testing.assert_allclose(copied(geometries), [measure(xy) for xy in geometries])
    assert measure.with_rtol(1e-7)() == pytest.approx(measure(), rel=1e-4)


def test_the_parts_decide_what_it_can_do():
    local = truss.BandEnergy(FRAME.replace(damping={}), "m1", BAND)
    both = truss.SumOf([ENERGY, local])
    assert both.is_adaptive
    assert not both.held().is_adaptive
    assert not truss.WorstOf([ENERGY, truss.BandEnergy(FRAME, "m1", BAND, elements=2)]).has_gradient


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: truss.SumOf([]), "one or more measures"),
        (lambda: truss.SumOf([MASS, ENERGY], [1]), "2 finite numbers"),
        (lambda: truss.WorstOf([MASS, truss.TotalMass(random_frame(2, 2))]), "same joints"),
        (lambda: truss.PowerOf(MASS, 0), "other than 0"),
        (lambda: truss.PowerOf(truss.SumOf([MASS], [-1]), 0.5)(), "cannot be raised"),
        (lambda: truss.RatioToCurve(ENERGY, CURVE), 'over="worst"'),
        (lambda: truss.RatioToCurve(VELOCITY, {"frequencies_hz": [1, 80], "values": [1, 1]}), "covers 1 to 80 Hz"),
    ],
)
def test_what_is_refused(call, message):
    with pytest.raises(truss.ModelError, match=message):
        call()
