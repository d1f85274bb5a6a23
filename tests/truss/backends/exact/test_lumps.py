"""Links between joints: the moment of an offset, arms that follow the joints, and links that are in line."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import truss
from tests.truss.beams import SECTION, random_frame

ROUND = SECTION | {"EIy": SECTION["EI"], "GJ": SECTION["EI"]}


def column(top=(0, 2.5), **link):
    """A force of 1,000 on a mass, which a horizontal spring joins to the top of a column 2 high."""
    return truss.Frame(
        sections={"beam": SECTION},
        joints={"A": (0, 0), "B": (0, 2), "M": top},
        members={"AB": {"joints": ("A", "B"), "section": "beam"}},
        supports={"A": "clamped", "M": ["uy"]},
        damping={"loss_factor": 0.04},
        masses=[{"joint": "M", "mass": 100}],
        springs=[{"joints": ("B", "M"), "dof": "ux", "stiffness": 1e5} | link],
        forces=[{"joint": "M", "fx": 1000}],
    )


def central_differences(measure, xy, step=1e-6):
    steps = step * np.eye(xy.size).reshape(-1, *xy.shape)
    return ((measure(xy + steps) - measure(xy - steps)) / (2 * step)).reshape(xy.shape)


@pytest.mark.parametrize("stiffness", [1e5, 1e18])  # The second needs relative coordinates.
def test_the_base_moment_is_the_force_times_its_height(stiffness):
    frame = column(stiffness=stiffness)
    assert_allclose(truss.static_response(frame).reaction("A"), [-1000, 0, 2500], atol=1e-6)
    moment = truss.StaticResponse(frame, "reaction", {"joint": "A", "dof": "mz"})
    value, by_xy = moment.value_and_gradient([[0, 0], [0.1, 2.2], [0.3, 3]])
    assert_allclose(value, 3000)
    assert_allclose(by_xy, [[0, -1000], [0, 0], [0, 1000]], atol=1e-4)


def test_an_arm_grows_from_nothing_as_a_link_leaves_its_line():
    moment = truss.StaticResponse(column(top=(0.5, 2)), "reaction", {"joint": "A", "dof": "mz"})
    assert_allclose([moment(), moment([[0, 0], [0, 2], [0.5, 2.4]])], [2000, 2400])


def test_a_link_that_carries_no_moment_loses_it():
    moment = truss.StaticResponse(column(top=(0.5, 2), carries_moment=False), "reaction", {"joint": "A", "dof": "mz"})
    assert_allclose([moment(), moment([[0, 0], [0, 2], [0.5, 2.4]])], 2000)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_the_supports_balance_the_loads_on_random_frames(seed, dimension):
    force = np.array([3.0, -2, 5])[:dimension]
    links = [spring for spring in random_frame(seed, dimension).springs if spring.joints]
    load = {"joint": "j4"} | dict(zip(["fx", "fy", "fz"], force, strict=False))
    frame = random_frame(seed, dimension, attachments=False).replace(springs=links, forces=[load])
    arm = np.pad(frame.xy[4] - frame.xy[0], (0, 3 - dimension))
    moment = np.cross(arm, np.pad(force, (0, 3 - dimension)))
    expected = -np.r_[force, moment[2:] if dimension == 2 else moment]
    assert_allclose(truss.static_response(frame).reaction("j0"), expected, rtol=1e-8)


@pytest.mark.parametrize("stiffness", [2e5, 1e16])
@pytest.mark.parametrize("dimension", [2, 3])
def test_arms_follow_the_joints_with_their_gradient(dimension, stiffness):
    link = {"joints": ("j1", "j4"), "direction": (1, 2, 3)[:dimension], "stiffness": stiffness, "at": 0.3}
    frame = random_frame(0, dimension, attachments=False).replace(springs=[link])
    xy = frame.xy + np.random.default_rng(0).uniform(-0.05, 0.05, frame.xy.shape)
    energy = truss.BandEnergy(frame, "m2", (60, 70), rtol=1e-9)
    value, by_xy = energy.value_and_gradient(xy)
    assert_allclose(value, truss.BandEnergy(frame.moved(xy), "m2", (60, 70), rtol=1e-9)(), rtol=1e-7)
    assert_allclose(by_xy, central_differences(energy, xy, 1e-5), atol=1e-5 * np.abs(by_xy).max())


@pytest.mark.parametrize("at", [None, 0.5])
def test_a_skew_link_in_line_wakes_no_idle_rotation(at):
    """The pinned joint P has nothing to turn, and the rounding error in its arm must not give it anything."""
    direction = np.array([0.3, 0.7, 1.1])
    tip = np.array([101.3, 0.1, 0.7])

    def frame(**link):
        return truss.Frame(
            sections={"beam": ROUND},
            joints={"A": (100.3, 0, 0), "B": tuple(tip), "P": tuple(tip + direction / 3)},
            members={"AB": {"joints": ("A", "B"), "section": "beam"}},
            supports={"A": "clamped", "P": "pinned"},
            springs=[{"direction": tuple(direction), "stiffness": 1e5} | link],
        )

    between = frame(joints=("B", "P"), at=at)
    assert truss.mechanisms(between) == []
    assert_allclose(truss.natural_frequencies(between, 3), truss.natural_frequencies(frame(joint="B"), 3), rtol=1e-9)


def test_a_link_that_nothing_can_hold_is_refused_once_it_leaves_its_line():
    frame = truss.Frame(
        joints={"A": (0, 0), "M": (1, 0)},
        supports={"A": "pinned", "M": ["uy"]},
        springs=[{"joints": ("A", "M"), "dof": "ux", "stiffness": 500}],
        forces=[{"joint": "M", "fx": 1}],
    )
    stretch = truss.StaticResponse(frame, "displacement", {"joint": "M"})
    assert_allclose(stretch([[0, 0], [2, 0]]), 1 / 500)
    with pytest.raises(truss.ModelError, match="neither can take the moment"):
        stretch([[0, 0], [1, 0.2]])
