"""The size of a power flow, which cannot cancel over a band or between points."""

import numpy as np
import pytest

import truss
from tests.truss.beams import random_frame
from tests.truss.measures.differences import assert_slopes

BAND = (40, 160)
POINTS = [{"member": "m2", "at": 0.5}, {"member": "m5", "at": 0.4}]


def flows(frame, count):
    """At each point, in the middle of `count` equal parts of the band."""
    edges = np.linspace(*BAND, count + 1)
    response = truss.harmonic_response(frame, (edges[:-1] + edges[1:]) / 2)
    return np.array([response.power_flow(point["member"], point["at"]) for point in POINTS])


@pytest.mark.parametrize("seed", range(2))
def test_against_a_dense_sum(seed):
    frame = random_frame(seed, 2 + seed % 2)
    dense = flows(frame, 4000)
    assert (dense.min(axis=1) * dense.max(axis=1) < 0).any()
    measure = truss.BandResponse(frame, "absolute_power", POINTS, BAND)
    assert measure() == pytest.approx(np.abs(dense).sum(axis=0).mean(), rel=1e-4, abs=0)
    assert truss.BandResponse(frame, "power", POINTS, BAND)() == pytest.approx(
        dense.sum(axis=0).mean(), rel=1e-4, abs=0
    )


def test_under_local_damping():
    sections = random_frame(0, 2).model_dump()["sections"]
    sections["tube"]["loss_factor"] = 0.05
    frame = random_frame(0, 2).replace(damping={}, sections=sections)
    expected = np.abs(flows(frame, 4000)).sum(axis=0).mean()
    assert truss.BandResponse(frame, "absolute_power", POINTS, BAND)() == pytest.approx(expected, rel=1e-4, abs=0)


def test_by_the_modal_sum():
    arguments = (random_frame(0, 2, attachments=False), "absolute_power", POINTS, BAND)
    assert truss.ClassicalBandResponse(*arguments)() == pytest.approx(truss.BandResponse(*arguments)(), rel=2e-4, abs=0)


def test_the_gradient():
    frame = random_frame(1, 2)
    measure = truss.BandResponse(frame, "absolute_power", POINTS, BAND, rtol=1e-7, case=frame.cases)
    assert_slopes(measure, [("sections", "tube", "diameter"), ("masses", 0, "mass")])
    held = measure.held()
    assert measure.is_adaptive
    assert not held.is_adaptive
    np.testing.assert_allclose(held.value_and_gradient()[1], measure.value_and_gradient()[1])
