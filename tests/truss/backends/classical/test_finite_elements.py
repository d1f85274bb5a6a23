from math import pi, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

import truss
from tests.truss.random_frames import random_frame
from tests.truss.unit_beam import CANTILEVER_HZ, EA, EI, MASS, PLANE, beam
from tests.truss.verification.published import chains
from truss.backends.classical import lanczos
from truss.backends.classical.finite_elements import MeshModel

TIP = [{"joint": "B", "fy": 1}]


def test_one_element_has_the_textbook_matrices():
    mesh = truss.FiniteElements(beam((2, 0)), elements=1)
    assert mesh.unknowns == [truss.Unknown(dof, "B") for dof in ("ux", "uy", "rz")]
    stiffness = [[EA / 2, 0, 0], [0, 1.5 * EI, -1.5 * EI], [0, -1.5 * EI, 2 * EI]]
    np.testing.assert_allclose(mesh.stiffness.toarray(), stiffness)
    mass = 2 * MASS / 420 * np.array([[140, 0, 0], [0, 156, -44], [0, -44, 16]])
    np.testing.assert_allclose(mesh.mass.toarray(), mass)


def test_damping_matrices():
    damping = {"mass_proportional": 2, "stiffness_proportional": 1e-3, "loss_factor": 0.1}
    mesh = truss.FiniteElements(beam(damping=damping, dashpots=[{"joint": "B", "dof": "uy", "coefficient": 5}]), 1)
    viscous = (2 * mesh.mass + 1e-3 * mesh.stiffness).toarray() + np.diag([0, 5, 0])
    np.testing.assert_allclose(mesh.viscous_damping.toarray(), viscous)
    np.testing.assert_allclose(mesh.hysteretic_damping.toarray(), 0.1 * mesh.stiffness.toarray())


def test_nodes_can_be_placed_and_are_named():
    mesh = truss.FiniteElements(beam(forces=[{"member": "AB", "at": 0.3, "fy": 1}]), {"AB": [0.3]})
    assert truss.Unknown("uy", member="AB", at=0.3) in mesh.unknowns
    static = mesh.static_response()
    assert static.displacement(member="AB", at=0.3)[1] == pytest.approx(0.3**3 / (3 * EI), rel=1e-9, abs=0)
    assert static.reaction("A") == pytest.approx([0, -1, -0.3])


@settings(max_examples=8)
@given(st.integers(0, 10_000), st.sampled_from([2, 3]))
def test_frequencies_fall_as_the_mesh_is_refined(seed, dimension):
    frame = random_frame(seed, dimension)
    coarse, fine = (truss.FiniteElements(frame, 1, bubbles).natural_frequencies(6) for bubbles in (0, 1))
    assert np.all(fine <= coarse * (1 + 1e-8))


def test_the_sparse_route_finds_every_copy_of_a_root():
    count = 12
    frame = beam(
        joints={f"{end}{n}": (x, n) for n in range(count) for end, x in (("A", 0), ("B", 1))},
        members=chains(*(f"A{n} B{n}" for n in range(count))),
        supports={f"A{n}": "clamped" for n in range(count)},
    )
    frequencies = truss.FiniteElements(frame, 20).natural_frequencies(count + 1)
    assert frequencies == pytest.approx([CANTILEVER_HZ] * count + [6.26689 * CANTILEVER_HZ], rel=1e-5)


def test_a_joint_may_be_untouched_about_a_skew_axis():
    frame = beam((0.6, 0.8, 0), member={"release_end": ["rx"]}, forces=[{"joint": "B", "fz": 1}])
    mesh = truss.FiniteElements(frame, 1, bubbles=4)
    assert mesh.natural_frequencies(2) == pytest.approx([CANTILEVER_HZ] * 2)
    assert mesh.static_response().displacement("B")[2:] == pytest.approx(np.array([1 / 3, 0.4, -0.3, 0]) / EI)
    with pytest.raises(truss.ModelError, match=r"nothing at joint 'B' resists its load in r"):
        truss.FiniteElements(frame.replace(forces=[{"joint": "B", "mx": 1}])).static_response()


def test_what_cannot_be_solved_is_named():
    with pytest.raises(truss.ModelError, match=r"mechanism.*(joint|member)"):
        truss.FiniteElements(beam(supports={"A": "pinned"}, forces=TIP)).static_response()
    with pytest.raises(truss.ModelError, match="mechanism with no mass"):
        truss.FiniteElements(beam(section=PLANE | {"mass_per_length": 0}, supports={})).natural_modes()
    mesh = MeshModel(beam(forces=TIP), 2)
    resonance = mesh.lowest_frequencies(1)
    with pytest.raises(truss.ModelError, match="resonance with no damping"):
        mesh.harmonic_fields(resonance, "default")
    with pytest.raises(truss.ModelError, match="resonance with no damping"):
        mesh.sweeper("default")(resonance)


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        (0, "whole number"),
        (2.5, "whole number"),
        ("many", "whole number"),
        ({"AB": [0.5, 0.2]}, "rising"),
        ({"Ab": 2}, "did you mean 'AB'"),
        (10**12, "limit"),
    ],
)
def test_bad_meshes_are_refused(elements, cause):
    with pytest.raises(truss.ModelError, match=cause):
        truss.FiniteElements(beam(), elements)


def test_linear_stretch_has_its_known_discrete_frequency():
    count, frame = 5, beam(section=PLANE | {"EI": 1e9})
    angle = pi / (2 * count)
    expected = count * sqrt(6 * EA / MASS * (1 - np.cos(angle)) / (2 + np.cos(angle))) / (2 * pi)
    assert truss.FiniteElements(frame, count).natural_frequencies(1) == pytest.approx([expected])


@pytest.mark.parametrize("supports", [{}, {"A": "clamped"}])
def test_slices_of_the_spectrum_find_what_a_dense_solution_does(monkeypatch, supports):
    """A round beam repeats its bending roots, which the edge of a slice must not part."""
    monkeypatch.setattr(lanczos, "SLICE", 9)
    monkeypatch.setattr(lanczos, "FIRST_SLICE_WORK", 0)
    mesh = truss.FiniteElements(beam((0.6, 0, 0.8), supports=supports), 20, bubbles=6)
    shift = 1e7
    shifted = (mesh.stiffness + shift * mesh.mass).toarray()
    flexibilities = linalg.eigh(mesh.mass.toarray(), shifted, eigvals_only=True)[::-1]
    squares = (2 * pi * mesh.natural_frequencies(50)) ** 2
    np.testing.assert_allclose(squares + shift, 1 / flexibilities[:50], rtol=1e-7)


def test_a_large_massless_mesh_has_only_the_modes_of_its_masses():
    frame = beam(section=PLANE | {"mass_per_length": 0}, masses=[{"joint": "B", "mass": 1}])
    with pytest.warns(UserWarning, match="only 2 modes exist"):
        frequencies = truss.FiniteElements(frame, 250).natural_frequencies(5)
    assert frequencies == pytest.approx(np.sqrt([3 * EI, EA]) / (2 * pi))
