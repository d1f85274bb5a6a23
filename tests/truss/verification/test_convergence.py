"""The exact solver and the classical elements share no numerics, so each checks the other."""

from itertools import product

import numpy as np
import pytest

import truss
from tests.truss.random_frames import LOAD_CASES, random_frame

HERTZ = [7.0, 60.0, 190.0]
frames = pytest.mark.parametrize(("seed", "dimension"), [(0, 2), (1, 2), (0, 3), (1, 3)])


def error(computed, exact):
    return np.linalg.norm(np.subtract(computed, exact)) / np.linalg.norm(exact)


def orders(errors):
    return np.log2(np.divide(errors[:-1], errors[1:]))


def results(response, *methods):
    frame = response.frame
    at = [0.0, 0.25, 0.37, 0.5, 0.75, 1.0]  # The loads inside members lie at the quarter points.
    found = {
        "joints": response.joint_displacements,
        "inside": [response.displacement(member=member, at=at) for member in frame.members],
        "reactions": [response.reaction(joint) for joint in frame.supports],
    }
    for method in methods:
        arguments = () if method == "energy" else (at,)
        found[method] = [getattr(response, method)(member, *arguments) for member in frame.members]
    return found


def assert_same(classical, exact, *methods):
    expected = results(exact, *methods)
    for name, computed in results(classical, *methods).items():
        assert error(computed, expected[name]) < 1e-7, name


@frames
def test_textbook_elements_converge_at_second_order(seed, dimension):
    """Linear stretch and twist, and constant shear, limit the order to two."""
    frame = random_frame(seed, dimension)
    exact = truss.natural_frequencies(frame, 10)
    errors = [error(truss.FiniteElements(frame, n).natural_frequencies(10), exact) for n in (64, 128)]
    assert orders(errors) == pytest.approx(2, abs=0.15)

    # Rounding spoils a response on so fine a mesh. On a coarser one, bending's fourth order still shows.
    exact = truss.harmonic_response(frame, HERTZ, "forces").joint_displacements
    responses = (truss.FiniteElements(frame, n).harmonic_response(HERTZ, "forces") for n in (32, 64))
    assert 1.85 < orders([error(response.joint_displacements, exact) for response in responses]) < 4


@frames
def test_one_bubble_raises_the_order_to_four(seed, dimension):
    frame = random_frame(seed, dimension)
    exact = truss.natural_frequencies(frame, 30)
    errors = [error(truss.FiniteElements(frame, count, 1).natural_frequencies(30), exact) for count in (32, 64)]
    assert orders(errors) == pytest.approx(4, abs=0.3)


def test_pure_bending_converges_at_fourth_order():
    frame = truss.Frame(
        sections={"s": {"EA": 1e10, "EI": 12.86e3, "mass_per_length": 2.74}},
        joints={"A": (0, 0), "B": (1, 0), "C": (2.3, 0)},
        members={pair: {"joints": tuple(pair), "section": "s"} for pair in ("AB", "BC")},
        supports={"A": "clamped", "B": ["uy"]},
        masses=[{"joint": "C", "mass": 1, "inertia": 0.01}],
    )
    exact = truss.natural_frequencies(frame, 4)
    errors = [error(truss.FiniteElements(frame, count).natural_frequencies(4), exact) for count in (8, 16, 32)]
    assert orders(errors) == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(("seed", "dimension"), list(product(range(3), (2, 3))))
def test_every_result_of_every_load_agrees_with_a_converged_mesh(seed, dimension):
    frame = random_frame(seed, dimension)
    frame = frame.replace(forces=[*frame.forces, {"member": "M1", "at": 0.5, "fx": 1, "fy": 1, "case": "forces"}])
    mesh = truss.FiniteElements(frame, 4, bubbles=8)
    for case, exact in zip(LOAD_CASES, truss.harmonic_response(frame, HERTZ, list(LOAD_CASES)), strict=True):
        assert_same(mesh.harmonic_response(HERTZ, case), exact, "member_force", "stress", "power_flow", "energy")
    frame = frame.replace(forces=[force.replace(phase_deg=0, case="weight") for force in frame.forces])
    static = truss.FiniteElements(frame, 4, bubbles=2).static_response("weight")
    assert_same(static, truss.static_response(frame, "weight"), "member_force", "stress")


@frames
def test_modes_agree_in_frequency_shape_and_scale(seed, dimension):
    frame = random_frame(seed, dimension)
    exact, classical = truss.natural_modes(frame, 12), truss.FiniteElements(frame, 2, 6).natural_modes(12)
    assert classical.frequencies_hz == pytest.approx(exact.frequencies_hz, rel=1e-7)
    signs = np.sign(np.sum(exact.joint_displacements * classical.joint_displacements, axis=(1, 2)))
    assert error(signs[:, None, None] * classical.joint_displacements, exact.joint_displacements) < 1e-6


@pytest.mark.parametrize(
    ("seed", "quantity", "point", "case"),
    [
        (0, "displacement", {"joint": "J3"}, "shaken"),
        (1, "velocity", {"member": "M2", "at": 0.4, "dof": "uy"}, ["rotor", "forces"]),
        (2, "acceleration", {"joint": "J3", "dof": "rz"}, "spread"),
        (3, "reaction", {"joint": "J0"}, "shaken"),
        (4, "force", {"member": "M1", "at": 0.1, "dof": "mz"}, "forces"),
        (5, "stress", [{"member": "M0", "at": 0}, {"member": "M1", "at": 1}], "spread"),
        (6, "power", {"member": "M2", "at": 0.9}, "forces"),
        (7, "energy", ["M1", "M2"], ["spread", "weight"]),
    ],
)
def test_band_measures_agree_with_the_modal_sum(seed, quantity, point, case):
    density = {"frequencies_hz": [10, 70, 300], "density": [1, 5, 0.3], "case": "spread"}
    frame = random_frame(seed, 3 if seed in (3, 7) else 2).replace(spectral_densities=[density])
    bands = [[20, 50], [60, 90]]
    if quantity == "energy":
        exact = truss.BandEnergy(frame, point, bands, 1e-7, case)
        modal = truss.ClassicalBandEnergy(frame, point, bands, 1e-4, case)
    else:
        exact = truss.BandResponse(frame, quantity, point, bands, 1e-7, case)
        modal = truss.ClassicalBandResponse(frame, quantity, point, bands, 1e-4, case)
    assert modal() == pytest.approx(exact(), rel=1e-4, abs=0)
    assert modal.spectrum([25, 80]) == pytest.approx(exact.spectrum([25, 80]), rel=1e-3, abs=0)
