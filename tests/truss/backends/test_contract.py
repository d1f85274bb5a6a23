"""Both back ends are asked the same questions, and must give the same answer or the same refusal."""

from functools import cache, partial

import numpy as np
import pytest

import truss
from tests.truss.beams import frequency_at
from tests.truss.random_frames import random_frame
from tests.truss.unit_beam import CANTILEVER_HZ, PLANE, beam
from truss.responses.points import grounded_joints

HERTZ = [7.0, 140.0]
MODES = 9
LOADED_PLACES = [0.0, 0.37, 0.5, 1.0]
SAMPLED_PLACES = sorted([*LOADED_PLACES, 0.37 - 1e-9, 0.37 + 1e-9, 0.25, 0.75])
NODES = [0.25, 0.37, 0.5, 0.75]  # Under every load inside a member.
TOLERANCE = 1e-6


def with_loads_along_a_member(frame, rng):
    names = ["fx", "fy", "mz"] if frame.dimension == 2 else ["fx", "fy", "fz", "mx", "my", "mz"]
    forces = [
        {"member": "M1", "at": at, "case": "forces"} | {name: rng.normal() for name in names} for at in LOADED_PLACES
    ]
    offset = {"joints": ["J1", "J3"], "dof": "uy", "stiffness": 2e5, "at": rng.uniform()}
    return frame.replace(forces=[*frame.forces, *forces], springs=[*frame.springs, offset])


def as_drawn(frame, rng):
    return frame


def stiff_ground_springs(frame, rng):
    along_axes = [{"joint": "J1", "dof": dof, "stiffness": 10 ** rng.uniform(14, 30)} for dof in ("uy", "rz")]
    direction = rng.normal(size=frame.dimension).tolist()
    skew = {"joint": "J3", "direction": direction, "stiffness": 10 ** rng.uniform(12, 14)}
    return frame.replace(springs=[*frame.springs, *along_axes, skew])


def stiff_springs_between_joints(frame, rng):
    """A new joint is fixed to an old one in every direction, and carries a load."""
    springs = [{"joints": ["J3", "twin"], "dof": dof, "stiffness": 10 ** rng.uniform(14, 20)} for dof in frame.dofs]
    return frame.replace(
        joints={**frame.joints, "twin": frame.joints["J3"]},
        members={**frame.members, "M2": on_twin(frame.members["M2"])},
        springs=[*frame.springs, *springs],
        forces=[*frame.forces, {"joint": "twin", "fy": 1, "case": "forces"}],
    )


def on_twin(member):
    return member.replace(joints=["twin" if joint == "J3" else joint for joint in member.joints])


def stiff_members(frame, rng):
    """Two of them, which lie away from the supports."""
    section = frame.sections["bar"]
    stiff = section.replace(E=section.E * 10 ** rng.uniform(8, 16))
    tip = np.add(frame.joints["J3"], rng.uniform(0.1, 0.4, frame.dimension))
    hand = tip + rng.uniform(-0.3, 0.3, frame.dimension)
    like = frame.members["M0"].replace(section="stiff")
    return frame.replace(
        sections={**frame.sections, "stiff": stiff},
        joints={**frame.joints, "elbow": tip.tolist(), "hand": hand.tolist()},
        members={
            **frame.members,
            "arm": like.replace(joints=["J3", "elbow"]),
            "forearm": like.replace(joints=["elbow", "hand"]),
        },
        forces=[*frame.forces, {"member": "forearm", "at": 0.5, "fy": 1, "case": "forces"}],
    )


def short_member(frame, rng):
    step = 10 ** rng.uniform(-7, -3) * rng.normal(size=frame.dimension)
    stub = frame.members["M0"].replace(joints=["J3", "twin"])
    return frame.replace(
        joints={**frame.joints, "twin": np.add(frame.joints["J3"], step).tolist()},
        members={**frame.members, "M2": on_twin(frame.members["M2"]), "stub": stub},
    )


def soft_mounts(frame, rng):
    mounts = [{"joint": "J0", "dof": dof, "stiffness": 10 ** rng.uniform(-2, 1)} for dof in frame.dofs]
    between = [spring for spring in frame.springs if spring.joints]
    return frame.replace(supports={}, springs=[*between, *mounts])


def free(frame, rng):
    return frame.replace(supports={}, springs=[spring for spring in frame.springs if spring.joints], base_motions=[])


VARIANTS = [
    as_drawn,
    stiff_ground_springs,
    stiff_springs_between_joints,
    stiff_members,
    short_member,
    soft_mounts,
    free,
]
# Each variant once, in the plane and in space by turns, with the kinds of load in turn too.
FRAMES = [(variant, seed, 3 - seed % 2) for seed, variant in enumerate(VARIANTS)]
SECOND_CASES = ["weight", "shaken", "shaken", "rotor", "spread", "shaken", "rotor"]
frames = pytest.mark.parametrize(("variant", "seed", "dimension"), FRAMES)


@cache
def varied_frame(variant, seed, dimension):
    rng = np.random.default_rng([seed, dimension, 1])
    return variant(with_loads_along_a_member(random_frame(seed, dimension), rng), rng)


@cache
def converged_mesh(variant, seed, dimension):
    frame = varied_frame(variant, seed, dimension)
    loaded = {load.member for load in (*frame.forces, *frame.unbalances)}
    return truss.FiniteElements(frame, {name: NODES if name in loaded else 2 for name in frame.members}, bubbles=8)


def answers(response):
    """What can be read from a response, by kind. Each is (frequencies or modes, numbers)."""
    frame = response.frame
    # A loaded member, one with releases, and those that a variant adds or changes.
    members = [name for name in frame.members if name in ("M1", "M2", "M6", "arm", "forearm", "stub")]
    found = {
        "joints": [response.joint_displacements],
        "reactions": [response.reaction(joint) for joint in sorted(grounded_joints(frame))],
        "motions": [response.displacement(member=member, at=SAMPLED_PLACES) for member in members],
        "forces": [response.member_force(member, SAMPLED_PLACES) for member in members],
    }
    if response.kind != "static":
        found["energies"] = [response.energy(member) for member in members]
    if response.kind == "harmonic":
        found["power"] = [response.power_flow("M1", SAMPLED_PLACES)]
        found["dissipation"] = [response.dissipation(member) for member in members]
    count = len(response.frequencies_hz)
    return {kind: np.hstack([part.reshape(count, -1) for part in parts]) for kind, parts in found.items() if parts}


def assert_same(computed, expected, tolerance=TOLERANCE):
    """At each frequency, within a share of the largest answer of the same kind."""
    for kind, right in expected.items():
        errors = np.abs(computed[kind] - right).max(axis=1)
        assert np.all(errors <= tolerance * np.abs(right).max(axis=1)), kind


@frames
def test_harmonic_responses_agree(variant, seed, dimension):
    frame = varied_frame(variant, seed, dimension)
    mesh = converged_mesh(variant, seed, dimension)
    cases = ["forces", SECOND_CASES[seed]]
    for case, exact in zip(cases, truss.harmonic_response(frame, HERTZ, cases), strict=True):
        expected = answers(exact)
        assert_same(answers(mesh.harmonic_response(HERTZ, case)), expected)
        assert_same(answers(truss.modal_response(frame, HERTZ, case)), expected, tolerance=1e-4)


@pytest.mark.parametrize(("variant", "seed", "dimension"), FRAMES[:-1])
def test_static_forces_agree_on_any_mesh(variant, seed, dimension):
    """With two elements, the loads lie at both ends, on a node and inside an element."""
    frame = varied_frame(variant, seed, dimension)
    frame = frame.replace(gravity=[frame.gravity[0].replace(case="forces")])
    expected = answers(truss.static_response(frame, "forces"))
    del expected["motions"]  # Between nodes, they need a finer mesh.
    assert_same(answers(truss.FiniteElements(frame, 2).static_response("forces")), expected)


@frames
def test_modes_agree(variant, seed, dimension):
    exact = truss.natural_modes(varied_frame(variant, seed, dimension), MODES)
    classical = converged_mesh(variant, seed, dimension).natural_modes(MODES)
    assert classical.frequencies_hz == pytest.approx(exact.frequencies_hz, rel=1e-7, abs=0)

    elastic = exact.frequencies_hz > 0  # Any mixture of rigid modes is one too.
    expected = {kind: values[elastic] for kind, values in answers(exact).items()}
    computed = {kind: values[elastic] for kind, values in answers(classical).items()}
    signs = np.sign(np.sum(expected["motions"] * computed["motions"], axis=1, keepdims=True))
    assert_same({kind: values if kind == "energies" else signs * values for kind, values in computed.items()}, expected)


def test_supports_that_are_tied_keep_their_own_reactions():
    frame = beam(
        supports={"A": "pinned", "B": ["uy"]},
        ties=[{"joints": ["A", "B"], "dofs": "uy"}],
        forces=[{"member": "AB", "at": 0.25, "fy": 1}],
    )
    for response in (truss.static_response(frame), truss.FiniteElements(frame).static_response()):
        assert [response.reaction(joint)[1] for joint in "AB"] == pytest.approx([-0.75, -0.25])


def test_a_pinned_joint_with_inertia_is_no_mechanism_at_rest():
    frame = beam(
        member={"release_end": "pinned"},
        masses=[{"joint": "B", "mass": 1, "inertia": 1}],
        forces=[{"joint": "B", "fy": 1}],
    )
    exact = truss.static_response(frame).joint_displacements
    np.testing.assert_allclose(truss.FiniteElements(frame).static_response().joint_displacements, exact, atol=1e-14)


def test_a_joint_between_two_dashpots_needs_no_mass():
    frame = beam(
        joints={"A": (0, 0), "B": (1, 0), "C": (1, 0)},
        dashpots=[
            {"joints": ["B", "C"], "dof": "uy", "coefficient": 30},
            {"joint": "C", "dof": "uy", "coefficient": 50},
        ],
        forces=[{"joint": "B", "fy": 1}],
    )
    exact = truss.harmonic_response(frame, HERTZ).joint_displacements
    np.testing.assert_allclose(truss.modal_response(frame, HERTZ).joint_displacements, exact, rtol=1e-4, atol=1e-14)


class ExactAnalyses:
    """The exact solver, with the calls of a mesh."""

    def __init__(self, frame):
        self.harmonic_response = partial(truss.harmonic_response, frame)
        self.static_response = partial(truss.static_response, frame)
        self.natural_modes = partial(truss.natural_modes, frame)


class ModalAnalyses(truss.FiniteElements):
    """A mesh whose harmonic response is the modal sum's."""

    def harmonic_response(self, frequencies_hz, case=None):
        return truss.modal_response(self.frame, frequencies_hz, case)


BACK_ENDS = pytest.mark.parametrize(
    "analyses", [ExactAnalyses, partial(truss.FiniteElements, bubbles=6), ModalAnalyses]
)
TIP = [{"joint": "B", "fy": 1}]
RESONANCE_HZ = frequency_at(1.875104068711961)
LOADED = beam(forces=TIP, damping={"loss_factor": 0.01})
MASSLESS = PLANE | {"mass_per_length": 0}
HINGED = {"release_end": "pinned"}
SPINNING = {"release_start": ["rx"], "release_end": ["rx"]}


def at_10_hz(analyses):
    return analyses.harmonic_response([10])


def at_0_hz(analyses):
    return analyses.harmonic_response([0, 10])


def at_rest(analyses):
    return analyses.static_response()


@BACK_ENDS
@pytest.mark.parametrize(
    ("frame", "question", "refusal"),
    [
        (LOADED, lambda a: at_10_hz(a).reaction("B"), "a reaction is read at a joint with a support.*unlike 'B'"),
        (LOADED, lambda a: at_rest(a).reaction("B"), "unlike 'B'"),
        (LOADED, lambda a: a.natural_modes(1).reaction("B"), "unlike 'B'"),
        (LOADED, lambda a: at_10_hz(a).displacement("b"), "did you mean 'B'"),
        (LOADED, lambda a: at_10_hz(a).member_force("BA", 0.5), "unknown member 'BA'"),
        (LOADED, lambda a: at_10_hz(a).member_force("AB", 1.5), "from 0 to 1"),
        (LOADED, lambda a: at_10_hz(a).stress("AB", 0.5), "stress needs a section"),
        (LOADED, lambda a: a.harmonic_response([10], "wind"), "unknown load case 'wind'"),
        (LOADED, lambda a: a.harmonic_response([-1]), "not negative"),
        (LOADED, lambda a: a.harmonic_response([[1, 2]]), "must be a list"),
        (LOADED, lambda a: a.natural_modes(0), "count must be a whole number"),
        (LOADED, lambda a: a.natural_modes(2.5), "count must be a whole number"),
        (beam(), at_10_hz, "no loads"),
        (beam(gravity=[{"acceleration": (0, -1)}]), at_10_hz, "only load is gravity"),
        (beam(forces=TIP, gravity=[{"acceleration": (0, -1)}]), at_rest, "name the load case"),
        (beam(forces=TIP), lambda a: a.harmonic_response([RESONANCE_HZ]), "resonance with no damping"),
        (beam(forces=TIP, supports={"A": "pinned"}), at_rest, "cannot carry a static load: joint 'B' can move in uy"),
        (beam(forces=TIP, supports={"A": "pinned"}), at_0_hz, "cannot carry a static load: joint 'B' can move in uy"),
        (beam((1, 0, 0), forces=TIP, supports={"A": "pinned", "B": "pinned"}), at_rest, "turn or twist in rx"),
        (beam(forces=TIP, section=MASSLESS, supports={"A": "pinned"}), at_10_hz, "mechanism with no mass: joint 'B'"),
        (beam(section=MASSLESS, supports={}), lambda a: a.natural_modes(1), "mechanism with no mass"),
        (beam(member=HINGED, forces=[{"joint": "B", "mz": 1}]), at_10_hz, "nothing at joint 'B' resists"),
        (
            beam((1, 0, 0), member=SPINNING, forces=[{"member": "AB", "at": 0.5, "mx": 1}]),
            at_10_hz,
            "nothing at its point resists",
        ),
        (beam(base_motions=[{"dof": "uy", "velocity": 1}]), at_0_hz, "no response at 0 Hz"),
        (beam(base_motions=[{"dof": "uy", "velocity": 1}]), at_rest, "no response at 0 Hz"),
        (
            beam(base_motions=[{"dof": "uy", "displacement": 1, "joints": ["A", "B"]}]),
            at_10_hz,
            r"base_motions\[0\]: no support or link to the ground holds joint 'B' in uy",
        ),
    ],
)
def test_bad_questions_get_the_same_refusal(analyses, frame, question, refusal):
    with pytest.raises(truss.ModelError, match=refusal):
        question(analyses(frame))


@BACK_ENDS
def test_no_frequencies_give_no_rows(analyses):
    response = analyses(LOADED).harmonic_response([])
    assert response.displacement("B").shape == response.member_force("AB", 0.5).shape == (0, 3)


@BACK_ENDS
def test_strict_arithmetic_changes_nothing(analyses):
    frame = LOADED.replace(springs=[{"joint": "B", "dof": "ux", "stiffness": 1e30}])
    with np.errstate(all="raise"):
        solved = analyses(frame)
        assert solved.natural_modes(1).frequencies_hz == pytest.approx([CANTILEVER_HZ], rel=1e-5)
        assert at_rest(solved).member_force("AB", 0) == pytest.approx([0, 1, 1])
        assert solved.harmonic_response([1e-3]).reaction("A")[0] == pytest.approx([0, -1, -1])
