import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import truss

BOX = {"shape": "box", "width": 0.1, "height": 0.1, "thickness": 0.005, "E": 210e9, "density": 7850}


def mast(spring=None, top="rigid", mass_support=("uy",)):
    """A mast of 2 m, with a mass 0.5 m above its top on a sideways spring."""
    return truss.Frame(
        sections={"box": BOX},
        joints={"A": (0, 0), "B": (0, 2), "M": (0, 2.5)},
        members={"AB": {"joints": ("A", "B"), "section": "box", "release_end": "pinned" if top == "pinned" else ()}},
        supports={"A": "clamped", "M": mass_support},
        masses=[{"joint": "M", "mass": 100}],
        springs=[{"joints": ("B", "M"), "dof": "ux", "stiffness": 1e5} | (spring or {})],
        forces=[{"joint": "M", "fx": 1000}],
    )


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_no_rigid_motion_stretches_a_link(seed, at):
    first, second, direction, shift, turn = np.random.default_rng(seed).normal(size=(5, 3))
    frame = truss.Frame(
        joints={"A": tuple(first), "B": tuple(second)},
        dashpots=[{"joints": ("A", "B"), "direction": tuple(direction), "coefficient": 1, "at": at}],
    )
    [lump] = frame.lumps()["dashpots", 0]
    motions = {name: np.r_[shift + np.cross(turn, place), turn] for name, place in frame.joints.items()}
    assert sum(end.weights(frame.joints) @ motions[end.joint] for end in lump.ends) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("frame", "at"),
    [
        (mast(), 1),
        (mast(mass_support=("uy", "rz")), 1),
        (mast(top="pinned", mass_support=("uy", "rz")), 0),
        (mast({"at": 0.25}), 0.25),
        (mast({"carries_moment": False}), None),
        (mast().replace(supports={}, members={}, ties=[{"joints": ("B", "M"), "dofs": "rz"}]), 0.5),
    ],
)
def test_the_joint_that_is_held_more_firmly_takes_the_moment(frame, at):
    assert frame.springs[0].point_of_action(frame.restraints()) == at


def test_a_moment_that_no_joint_can_take_is_refused():
    with pytest.raises(truss.ModelError, match=r"springs\[0\]: joints 'B' and 'M' are offset"):
        mast(top="pinned").lumps()
    in_line = mast({"dof": "uy"}, top="pinned")
    assert [end.arm for end in in_line.lumps()["springs", 0][0].ends] == [None, None]


def test_a_mass_is_lumps_with_the_matrix_of_a_rigid_body():
    offset = np.array([0.1, -0.2, 0.3])
    body = truss.Mass(joint="A", mass=2, inertia=(3, 4, 5, 0.5, -0.4, 0.3), offset=tuple(offset))
    frame = truss.Frame(joints={"A": (0, 0, 0)}, masses=[body])
    lumps = frame.lumps()["masses", 0]
    matrix = sum(lump.size.mass * np.outer(lump.ends[0].direction, lump.ends[0].direction) for lump in lumps)
    parallel_axes = 2 * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    assert matrix[:3, :3] == pytest.approx(2 * np.eye(3))
    assert matrix[3:, 3:] == pytest.approx(body.inertia_tensor + parallel_axes)
    assert matrix[:3, 3:] @ [0, 0, 1] == pytest.approx(2 * np.cross([0, 0, 1], offset))
