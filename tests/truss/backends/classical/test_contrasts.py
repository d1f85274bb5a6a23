"""Meshes of parts that differ enormously in stiffness, against closed forms and against rigid twins."""

from itertools import pairwise
from math import pi, sqrt

import numpy as np
import pytest

import truss
from tests.truss.beams import line, tip_receptance
from tests.truss.unit_beam import CANTILEVER_HZ, EI, FREE_HZ, MASS, PLANE, beam

TIP = [{"joint": "B", "fy": 1}]
MIDSPAN = [{"member": "AB", "at": 0.5, "fy": 1}]
LIGHT = {"loss_factor": 1e-3}


@pytest.mark.parametrize("stiffness", [1e14, 1e18, 1e24, 1e30])
@pytest.mark.parametrize("elements", [16, 200])
def test_a_beam_on_stiff_ground_springs(stiffness, elements):
    frame = beam(
        (1.5, 0),
        {"EA": 1e9, "EI": 6e4, "mass_per_length": 15},
        supports={"A": ["ux"]},
        springs=[{"joint": joint, "dof": "uy", "stiffness": stiffness} for joint in "AB"],
    )
    frequencies = truss.FiniteElements(frame, elements).natural_frequencies(2)
    assert frequencies == pytest.approx([44.154, 176.615], rel=3e-5)


@pytest.mark.parametrize("stiffness", [1e20, 1e30])
@pytest.mark.parametrize("case", ["pushed", "shaken"])
def test_stiff_skew_springs_act_as_a_pin(stiffness, case):
    pinned = beam(
        supports={"A": "clamped", "B": "pinned"},
        damping={"modal_ratio": 0.02},
        forces=[{"joint": "B", "fx": 2, "case": "pushed"}, {"member": "AB", "at": 0.3, "fy": 1, "case": "pushed"}],
        base_motions=[{"dof": "uy", "acceleration": 1, "case": "shaken"}],
    )
    springs = [
        {"joint": "B", "direction": direction, "stiffness": stiffness} for direction in ([1, 2], [-3, 1], [1, 1])
    ]
    sprung = pinned.replace(supports={"A": "clamped"}, springs=springs)
    expected = truss.modal_response(pinned, [20, 170], case)
    response = truss.modal_response(sprung, [20, 170], case)
    for joint in "AB":
        np.testing.assert_allclose(response.reaction(joint), expected.reaction(joint), rtol=1e-4, atol=1e-8)


def test_a_fastener_on_very_stiff_arms():
    """Two bars in millimetres, joined by springs at the tips of short massless arms."""
    bar = {"E": 7e4, "poisson": 0.3, "density": 2.7e-9, "A": 300, "Iz": 2e4, "Iy": 3e4, "J": 4e4, "Ip": 0}
    arm = {"EA": 4e14, "EI": 2.5e15, "EIy": 2.5e15, "GJ": 2.5e15, "mass_per_length": 0}
    places = {"A": 0, "B": 500, "P": 502.5, "Q": 502.5, "C": 505, "D": 1005}
    sections = {"AB": "bar", "BP": "arm", "QC": "arm", "CD": "bar"}
    stiffnesses = {"ux": 1e6, "uy": 1e6, "uz": 1e6, "rx": 1e8, "ry": 1e8, "rz": 1e8}
    frame = truss.Frame(
        units="mm-t-s",
        sections={"bar": bar, "arm": arm},
        joints={name: (x, 0, 0) for name, x in places.items()},
        members={
            pair: {"joints": tuple(pair), "section": name, "y_axis": (0, 1, 0)} for pair, name in sections.items()
        },
        supports={"A": "clamped"},
        masses=[{"joint": "D", "mass": 2e-3}],
        springs=[{"joints": ["P", "Q"], "dof": dof, "stiffness": value} for dof, value in stiffnesses.items()],
        damping={"modal_ratio": 0.02},
        forces=[{"joint": "D", "fy": 1}],
    )
    [first] = truss.FiniteElements(frame).natural_frequencies(1)
    assert first == pytest.approx(6.89245, abs=5e-6)
    assert abs(truss.modal_response(frame, [first]).displacement("D")[0, 1]) == pytest.approx(6.08, abs=5e-3)


@pytest.mark.parametrize("elements", [4, 200])
def test_modes_many_decades_apart(elements):
    """A beam on springs so soft that it bounces a million times slower than it bends."""
    stiffness = 1e-6
    springs = [{"joint": joint, "dof": "uy", "stiffness": stiffness} for joint in "AB"]
    mesh = truss.FiniteElements(beam(supports={"A": ["ux"]}, springs=springs), elements, bubbles=4)
    bounce_hz = sqrt(2 * stiffness / MASS) / (2 * pi)
    assert mesh.natural_frequencies(3) == pytest.approx([bounce_hz, sqrt(3) * bounce_hz, FREE_HZ], rel=1e-8)


def test_a_free_beam_accelerates_as_a_mass():
    frame = beam(supports={}, forces=[{"member": "AB", "at": 0.5, "fy": 1}])
    for response in (truss.FiniteElements(frame).harmonic_response([1e-5]), truss.modal_response(frame, [1e-5])):
        assert response.acceleration("B")[0, 1] == pytest.approx(1 / MASS)
        assert response.member_force("AB", 0.5)[0, 1] == pytest.approx(-0.5)


def test_a_beam_cut_into_a_thousand_elements():
    mesh = truss.FiniteElements(beam(forces=TIP), 1000)
    assert mesh.static_response().displacement("B")[1] == pytest.approx(1 / (3 * EI), rel=1e-8, abs=0)
    assert mesh.natural_frequencies(1) == pytest.approx([CANTILEVER_HZ], rel=1e-9)


def test_a_mesh_too_fine_for_its_arithmetic_is_refused():
    with pytest.raises(truss.ModelError, match="rounding errors swamp"):
        truss.FiniteElements(beam(forces=TIP), 20_000).natural_frequencies(1)


@pytest.mark.parametrize("contrast", [1e10, 1e20])
def test_a_stiff_closed_loop_shares_its_load_as_if_it_were_clamped(contrast):
    loop = {pair: {"joints": tuple(pair), "section": "stiff"} for pair in map("".join, pairwise("BCDB"))}
    carried = beam(
        sections={"s": PLANE, "stiff": PLANE | {"EA": contrast * PLANE["EA"], "EI": contrast * EI}},
        joints={"A": (0, 0), "B": (1, 0), "C": (1.3, 0.4), "D": (1.5, -0.1)},
        members={"AB": {"joints": ("A", "B"), "section": "s"}, **loop},
        forces=[{"joint": "D", "fy": 1}],
    )
    clamped = truss.static_response(carried.replace(supports={"A": "clamped", "B": "clamped"}))
    response = truss.FiniteElements(carried).static_response()
    for member in loop:
        np.testing.assert_allclose(response.member_force(member, 0.5), clamped.member_force(member, 0.5), rtol=1e-7)


def test_residual_shapes_stay_apart_on_an_ill_conditioned_frame():
    frame = line(np.linspace(0, 1, 301), forces=[{"joint": "j300", "fy": 1}], damping={"loss_factor": 0.01})
    tip = truss.modal_response(frame, [20]).displacement("j300")[0, 1]
    assert tip == pytest.approx(tip_receptance(20, 0.01), rel=1e-6, abs=0)


@pytest.mark.parametrize(("mass", "hertz"), [(1e16, 20), (1e12, 239.17)])
def test_a_mass_that_hides_the_frame_is_refused(mass, hertz):
    """A resonance magnifies the rounding, so a smaller mass is refused there."""
    frame = beam(forces=MIDSPAN, masses=[{"joint": "B", "mass": mass, "offset": [0.1, 0.2]}], damping=LIGHT)
    with pytest.raises(truss.ModelError, match="rounding errors swamp"):
        truss.modal_response(frame, [hertz])


@pytest.mark.parametrize("coefficient", [1e16, 1e20])
@pytest.mark.parametrize("case", ["default", "shaken"])
def test_a_locked_skew_dashpot_acts_as_a_stiff_spring(coefficient, case):
    frame = beam(forces=MIDSPAN, base_motions=[{"dof": "uy", "velocity": 1, "case": "shaken"}], damping=LIGHT)
    link = {"joint": "B", "direction": [1, 1]}
    expected = truss.FiniteElements(frame.replace(springs=[link | {"stiffness": 1e25}]), 4, bubbles=6)
    expected = expected.harmonic_response([20, 170], case)
    response = truss.modal_response(frame.replace(dashpots=[link | {"coefficient": coefficient}]), [20, 170], case)
    for joint in "AB":
        np.testing.assert_allclose(response.reaction(joint), expected.reaction(joint), rtol=1e-6)


def test_locked_dashpots_that_share_one_force_are_refused():
    dashpots = 2 * [{"joint": "B", "direction": [1, 1], "coefficient": 1e20}]
    with pytest.raises(truss.ModelError, match="rounding errors swamp"):
        truss.modal_response(beam(forces=MIDSPAN, dashpots=dashpots), [20])
