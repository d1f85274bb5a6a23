"""Releases, idle directions, and values that change which unknowns a frame has."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import truss
from tests.truss.beams import EA, SECTION, line

TUBE = {"shape": "tube", "diameter": 0.06, "thickness": 0.003, "E": 2e11, "poisson": 0.3, "density": 7800}
PINS = {"release_start": "pinned", "release_end": "pinned"}


def test_a_point_moment_on_a_pin_ended_member():
    frame = truss.Frame(
        sections={"tube": TUBE},
        joints={"A": (0, 0, 0), "B": (1, 0, 0)},
        members={"AB": {"joints": ("A", "B"), "section": "tube", **PINS}},
        supports={"A": "pinned", "B": "pinned"},
        forces=[{"member": "AB", "at": 0.2, "mz": 1}],
    )
    modulus = np.pi * (0.06**4 - 0.054**4) / 32 / 0.06
    assert_allclose(
        [truss.StaticResponse(frame, "stress")(), truss.static_response(frame).stress("AB", 0.2)], 0.8 / modulus
    )


@pytest.mark.parametrize("inertia", [0, 0.1])
def test_a_mass_on_a_pin_jointed_truss(inertia):
    frame = truss.Frame(
        sections={"bar": SECTION},
        joints={"A": (-1, 0), "B": (1, 0), "C": (0, 1)},
        members={pair: {"joints": tuple(pair), "section": "bar", **PINS} for pair in ("AC", "BC")},
        supports={"A": "pinned", "B": "pinned"},
        masses=[{"joint": "C", "mass": 1, "inertia": inertia}],
        forces=[{"joint": "C", "fy": 1}],
    )
    assert_allclose(truss.static_response(frame).displacement("C")[1], 2**0.5 / EA)
    assert np.count_nonzero(truss.natural_frequencies(frame, 2)) == (1 if inertia else 2)


@pytest.mark.parametrize(
    ("tables", "values"),
    [
        ({"masses": [{"joint": "j1", "mass": 1}]}, {("masses", 0, "inertia"): 0.5}),
        *(
            (
                {"supports": {"j0": "pinned"}, "springs": [{"joint": "j1", "dof": "uy", "stiffness": before}]},
                {("springs", 0, "stiffness"): after},
            )
            for before, after in ((0, 1e4), (1e4, 0))
        ),
    ],
)
def test_values_that_switch_an_attachment_on_or_off(tables, values):
    frame = line(forces=[{"joint": "j1", "fy": 1}], damping={"loss_factor": 0.02}, **tables)
    changed = frame.moved(values=values)
    frequencies = truss.natural_frequencies(changed, 2)
    assert_allclose(truss.NaturalFrequency(frame)(values=values), frequencies[frequencies > 0][0])
    by_values = truss.BandEnergy(frame, "m0", (10, 100))(values=values)
    assert_allclose(by_values, truss.BandEnergy(changed, "m0", (10, 100))())


def test_members_that_slide_are_named():
    slides = {"section": "s", "release_start": ["ux"], "release_end": ["ux"]}
    frame = truss.Frame(
        sections={"s": SECTION},
        joints={"A": (0, 0), "B": (1, 0), "C": (1, 1), "D": (2, 1.5)},
        members={"AB": {"joints": ("A", "B"), "section": "s"}}
        | {p: {"joints": tuple(p), **slides} for p in ("BC", "CD")},
        masses=[{"joint": "D", "mass": 1}],
    )
    described = " ".join(mechanism.description for mechanism in truss.mechanisms(frame))
    assert (described.count("'BC'"), described.count("'CD'")) == (1, 1)


def test_a_static_load_is_the_real_part_of_its_phasor():
    frame = line(forces=[{"joint": "j1", "fx": 1, "phase_deg": 60}])
    assert_allclose(truss.StaticResponse(frame, "displacement", {"joint": "j1"})(), 0.5 / EA)
    assert_allclose(truss.static_response(frame).displacement("j1")[0], 0.5 / EA)


def test_responses_can_be_pickled():
    frame = line(distributed_loads=[{"member": "m0", "fy": 1}])
    for response in (truss.harmonic_response(frame, [5, 50]), truss.natural_modes(frame, 2)):
        assert_allclose(pickle.loads(pickle.dumps(response)).energy("m0"), response.energy("m0"))


def test_rigid_modes_lie_below_any_frequency():
    assert truss.natural_frequencies(line(supports={}), below_hz=1e-6).tolist() == [0, 0, 0]


def test_rayleigh_ratios_in_proportion_to_frequency():
    assert_allclose(truss.Rayleigh(ratios=(0.01, 0.05), frequencies_hz=(3, 15)).coefficients, [0, 0.01 / (3 * np.pi)])
