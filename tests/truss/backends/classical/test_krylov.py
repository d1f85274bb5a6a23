"""The sum of the modes that the loads excite, against the sum of every mode of a mesh."""

import numpy as np
import pytest

import truss
from tests.truss.random_frames import random_frame
from truss.backends.classical import krylov, mode_choice

HERTZ = [0.5, 30.0, 110.0]


def assert_is_the_whole_sum(frame, mesh, hertz=HERTZ, case=None):
    """Each joint's motion to within a share of its own size, however small that is."""
    expected = mesh.harmonic_response(hertz, case).joint_displacements
    errors = truss.modal_response(frame, hertz, case).joint_displacements - expected
    assert np.all(np.linalg.norm(errors, axis=2) <= 1e-4 * np.linalg.norm(expected, axis=2))


@pytest.mark.parametrize(
    ("seed", "case", "is_free"), [(20, "forces", False), (21, "shaken", False), (22, "rotor", True)]
)
def test_random_frames(seed, case, is_free):
    frame = random_frame(seed, 2, timoshenko=False)
    sections = {name: section.replace(loss_factor=None) for name, section in frame.sections.items()}
    frame = frame.replace(sections=sections, damping={"modal_ratio": 0.03})
    if is_free:
        frame = frame.replace(supports={}, springs=frame.springs[-1:], dashpots=[], base_motions=[])
    mesh = truss.FiniteElements(frame, {name: 4 if name in ("M0", "M1", "M2") else 2 for name in frame.members}, 6)
    assert_is_the_whole_sum(frame, mesh, case=case)


def with_a_faint_resonator():
    """A small mass at the boom's far end, whose mode the load hardly touches."""
    boom = truss.boom(2)
    return boom.replace(
        joints={**boom.joints, "R": boom.joints["J5"]},
        supports={**boom.supports, "R": ["ux"]},
        masses=[{"joint": "R", "mass": 1e-7}],
        springs=[{"joints": ["J5", "R"], "dof": "uy", "stiffness": 1e-7 * (2 * np.pi * 109) ** 2}],
        damping={"modal_ratio": 0.002},
    )


def test_a_mode_that_is_barely_excited_is_not_missed():
    frame = with_a_faint_resonator()
    assert_is_the_whole_sum(frame, truss.FiniteElements(frame, 2, bubbles=6), hertz=[109.0, 110.0])


@pytest.mark.parametrize(("module", "limit", "value"), [(mode_choice, "MOST_KRYLOV_STEPS", 3), (krylov, "BALANCED", 0)])
def test_the_lowest_modes_serve_where_the_iteration_fails(monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    frame = with_a_faint_resonator()
    assert_is_the_whole_sum(frame, truss.FiniteElements(frame, 2, bubbles=6))
