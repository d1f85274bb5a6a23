"""One `Response` over both back ends."""

import numpy as np
import pytest

import truss
from tests.truss.beams import line, random_frame

FRAME = random_frame(0, 2, attachments=False)
MESH = truss.FiniteElements(FRAME, 4, bubbles=4)
SOLVE = {
    "harmonic": [
        lambda: truss.harmonic_response(FRAME, [30, 50]),
        lambda: MESH.harmonic_response([30, 50]),
        lambda: truss.modal_response(FRAME, [30, 50]),
    ],
    "static": [lambda: truss.static_response(FRAME), MESH.static_response],
    "modes": [lambda: truss.natural_modes(FRAME, 2), lambda: MESH.natural_modes(2)],
}
CLASSES = {"harmonic": truss.Response, "static": truss.StaticSolution, "modes": truss.Modes}
RESPONSES = [pytest.param(kind, solve, id=f"{kind}-{n}") for kind in SOLVE for n, solve in enumerate(SOLVE[kind])]


@pytest.mark.parametrize(("kind", "solve"), RESPONSES)
def test_kind_case_and_shapes(kind, solve):
    with np.errstate(all="raise"):
        response = solve()
        forces = response.member_force("m0", [[0, 0.5, 1]])
        energy = response.energy("m0")
    assert type(response) is CLASSES[kind]
    assert response.kind == kind
    assert response.case == (None if kind == "modes" else "default")
    leading = () if kind == "static" else (2,)
    assert forces.shape == (*leading, 1, 3, 3)
    assert energy.shape == leading
    assert response.joint_displacements.shape == (*leading, 5, 3)
    assert np.iscomplexobj(forces) == (kind == "harmonic")
    np.testing.assert_allclose(response.displacement(member="m0", at=1), response.displacement("j1"), rtol=1e-9)


@pytest.mark.parametrize(("kind", "solve"), RESPONSES)
def test_bad_questions_get_the_same_refusal(kind, solve):
    response = solve()
    for question, message in [
        (lambda: response.reaction("j2"), "with a support or a link to the ground"),
        (lambda: response.reaction("j9"), "unknown joint"),
        (lambda: response.stress("m9", 0.5), "unknown member"),
        (lambda: response.power_flow("m0", 1.1), "from 0 to 1"),
        (lambda: response.member_force("m0", "middle"), "from 0 to 1"),
        (lambda: response.velocity("j1", at=0.5), "give a joint, or else member and at"),
    ]:
        with pytest.raises(truss.ModelError, match=message):
            question()


def test_modal_damping_is_solved_without_being_asked_for():
    frame = line(forces=[{"joint": "j1", "fy": 1}], damping={"modal_ratio": 0.02})
    [response] = truss.harmonic_response(frame, [30, 40], ["default"])
    np.testing.assert_array_equal(response.energy("m0"), truss.modal_response(frame, [30, 40]).energy("m0"))
    assert truss.BandEnergy(frame, "m0", (30, 40))() == truss.ClassicalBandEnergy(frame, "m0", (30, 40))()


def test_natural_frequencies_when_numpy_raises():
    with np.errstate(all="raise"):
        found = truss.natural_frequencies(FRAME, 3)
    np.testing.assert_array_equal(found, truss.natural_frequencies(FRAME, 3))
