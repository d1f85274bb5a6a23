"""A member in space with no `y_axis` takes its local axes along as it turns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import truss
from tests.truss.backends.exact.test_lumps import ROUND, central_differences


def cantilever(tip, **force):
    return truss.Frame(
        sections={"beam": ROUND},
        joints={"A": (0, 0, 0), "B": tuple(tip)},
        members={"AB": {"joints": ("A", "B"), "section": "beam"}},
        supports={"A": "clamped"},
        damping={"loss_factor": 0.02},
        forces=[{"joint": "B"} | force],
    )


def root_moment(frame):
    return truss.BandResponse(frame, "force", {"member": "AB", "at": 0, "dof": "mz"}, (20, 60))


def test_a_moment_does_not_jump_where_the_default_axes_would():
    moment = root_moment(cantilever((0, 0.899, 0.44), fz=100))
    assert_allclose(moment([[0, 0, 0], [0.001, 0.899, 0.43]]), moment(), rtol=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_a_measure_is_that_of_the_moved_frame_however_far_it_turns(seed):
    random = np.random.default_rng(seed)
    frame = cantilever(random.normal(size=3), fx=1, fy=2, fz=3)
    xy = np.array([[0, 0, 0], random.normal(size=3)])
    point = {"member": "AB", "at": 0, "dof": "mz"}
    moment = truss.StaticResponse(frame, "force", point)
    value, by_xy = moment.value_and_gradient(xy)
    [(_, _, local_z)] = frame.moved(xy).axes
    assert_allclose(value, abs(np.cross(xy[1], [1, 2, 3]) @ local_z), rtol=1e-9)
    assert_allclose(value, truss.StaticResponse(frame.moved(xy), "force", point)(), rtol=1e-9)
    assert_allclose(by_xy, central_differences(moment, xy), atol=1e-6 * np.abs(by_xy).max())


def test_axes_come_from_the_frame_as_written_whichever_design_was_meshed_first():
    frame = cantilever((1, 0, 0), fx=1, fy=2, fz=3)
    moment = root_moment(frame)
    for tip in ((0, 9, 0.1), (0, 0.1, 9)):  # Both need the same finer mesh.
        xy = np.array([(0, 0, 0), tip])
        assert_allclose(moment(xy), root_moment(frame.moved(xy))(), rtol=1e-3)


def test_a_member_that_turns_right_round():
    frame = cantilever((1, 0, 0), fy=2, fz=3)
    assert_allclose(root_moment(frame)(-frame.xy), root_moment(frame.moved(-frame.xy))(), rtol=1e-9)
