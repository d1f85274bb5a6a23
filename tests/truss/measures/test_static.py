"""Static measures: the exact worst stress, and which load case they take."""

import numpy as np
import pytest

import truss
from tests.truss.beams import random_frame
from tests.truss.measures.differences import assert_slopes

MODULUS = 0.02 * 0.04**2 / 6
AREA = 0.02 * 0.04


def beam(supports=None, **loads):
    return truss.Frame(
        sections={"s": {"shape": "rectangle", "width": 0.02, "height": 0.04, "E": 210e9, "density": 7850}},
        joints={"A": (0, 0), "B": (4, 0)},
        members={"AB": {"joints": ("A", "B"), "section": "s"}},
        supports=supports or {"A": "pinned", "B": ["uy"]},
        **loads,
    )


def force(at, **components):
    return {"member": "AB", "at": at, **components}


@pytest.mark.parametrize(
    ("loads", "stress", "at"),
    [
        ({"forces": [force(0.5, fy=-1000)]}, 187.5e6, 0.5),
        # The moment is larger just before the load, and then just beyond it.
        ({"forces": [force(0.7, mz=100)]}, 70 / MODULUS, 0.7),
        ({"forces": [force(0.1, mz=100)]}, 90 / MODULUS, 0.1),
        ({"forces": [force(0.5, fx=500, fy=-1000)]}, 187.5e6 + 500 / AREA, 0.5),
        # The left reaction is 200 + 30 / 4, and the moment peaks where the shear is zero.
        (
            {"distributed_loads": [{"member": "AB", "fy": -100}], "forces": [{"joint": "B", "mz": 30}]},
            207.5**2 / 200 / MODULUS,
            2.075 / 4,
        ),
    ],
)
def test_the_worst_stress_and_its_place(loads, stress, at):
    frame = beam(**loads)
    for found in (truss.StaticResponse(frame, "stress").governing(), truss.static_response(frame).worst_stress()):
        assert found.value == pytest.approx(stress, rel=1e-10)
        assert found.member == "AB"
        assert found.point.at == pytest.approx(at, rel=1e-9)


@pytest.mark.parametrize(
    ("forces", "moment"),
    [([force(0.3, mz=100), force(0.1 + 0.2, mz=100)], 140), ([force(1e-6, mz=100)], 100 * (1 - 1e-6))],
)
def test_loads_very_near_each_other_or_an_end(forces, moment):
    assert truss.StaticResponse(beam(forces=forces), "stress")() == pytest.approx(moment / MODULUS, rel=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_random_frames_against_dense_sampling(seed):
    frame = random_frame(seed, 2 + seed % 2).replace(base_motions=[])
    at_load = frame.forces[1].at
    stations = np.r_[np.linspace(0, 1, 2001), at_load, at_load - 1e-12]
    for case in frame.cases:
        response = truss.static_response(frame, case)
        dense = max(response.stress(member, stations).max() for member in frame.members)
        assert truss.StaticResponse(frame, "stress", case=case)() == pytest.approx(dense, rel=1e-6)


def test_the_gradient_of_a_peak_inside_a_member():
    frame = beam(gravity=[{"acceleration": (1, -9.81), "case": "default"}], forces=[force(0.8, fx=40, fy=-20, mz=5)])
    measure = truss.StaticResponse(frame, "stress")
    assert 0.1 < measure.governing().point.at < 0.7
    assert_slopes(measure, [("sections", "s", "height"), ("sections", "s", "density")])


def test_stress_at_given_points():
    frame = beam(forces=[force(0.5, fy=-1000), force(1, fx=800)])  # The pull makes one fibre the worse.
    measure = truss.StaticResponse(frame, "stress", [force(0.1), force(0.75)])
    assert measure() == pytest.approx(187.5e6 / 2 + 800 / AREA)
    assert measure.governing().place == "AB at 0.75"
    assert_slopes(measure, [("sections", "s", "height")])


def test_no_case_is_guessed():
    frame = beam(forces=[force(0.5, fy=1)], gravity=[{"acceleration": (0, -9.81)}])
    mesh = truss.FiniteElements(frame)
    for call in (
        lambda: truss.StaticResponse(frame, "stress"),
        lambda: truss.static_response(frame),
        mesh.static_response,
    ):
        with pytest.raises(truss.ModelError, match="name the load case: one of default, static"):
            call()
    assert truss.StaticResponse(frame, "stress", case="static").case == "static"
