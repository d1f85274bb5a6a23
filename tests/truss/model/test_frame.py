import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import truss

ROUND = {"shape": "tube", "diameter": 0.04, "thickness": 0.003, "E": 210e9, "poisson": 0.3, "density": 7850}


def strut(tip):
    return truss.Frame(
        sections={"tube": ROUND},
        joints={"A": (0, 0, 0), "B": tuple(tip)},
        members={"AB": {"joints": ("A", "B"), "section": "tube"}},
    )


@pytest.mark.parametrize("table", ["joints", "members", "sections", "supports"])
@pytest.mark.parametrize("clone", [lambda frame: frame, copy.deepcopy, lambda frame: pickle.loads(pickle.dumps(frame))])
def test_no_table_of_a_frame_can_be_changed_in_place(table, clone):
    frame = clone(truss.boom(1))
    entries = getattr(frame, table)
    name = next(iter(entries))
    changes = [
        lambda: entries.__setitem__(name, entries[name]),
        lambda: entries.pop(name),
        lambda: entries.update(entries),
        entries.clear,
    ]
    for change in changes:
        with pytest.raises(TypeError, match="replace"):
            change()
    assert frame == truss.boom(1)


def test_a_frame_shares_nothing_with_its_arguments_or_with_other_frames():
    joints = {"A": [0, 0]}
    frame = truss.Frame(joints=joints)
    joints["A"][0] = 1
    joints["B"] = [2, 2]
    assert frame.joints == {"A": (0, 0)}
    with pytest.raises(TypeError):
        frame.members["AB"] = None
    assert frame.replace(joints=frame.joints | {"B": (1, 1)}).xy.tolist() == [[0, 0], [1, 1]]


@given(st.integers(0, 2**32))
def test_a_moved_member_takes_its_axes_along_by_the_shortest_turn(seed):
    before, after = np.random.default_rng(seed).normal(size=(2, 3))
    turn, _ = Rotation.align_vectors([after], [before])
    frame = strut(before)
    moved = frame.moved([(0, 0, 0), after])
    assert moved.axes[0] == pytest.approx(turn.apply(frame.axes[0]), abs=1e-9)
    assert truss.Frame(**moved.to_dict()).axes == pytest.approx(moved.axes)


def test_axes_do_not_jump_where_the_default_changes():
    frame = strut((0, 0.899, 0.44))
    nudged = frame.xy + np.array([[0, 0, 0], [1e-4, 0, -0.01]])
    assert np.abs(strut(nudged[1]).axes - frame.axes).max() > 0.9
    assert np.abs(frame.moved(nudged).axes - frame.axes).max() < 0.02
    assert frame.moved(2 * frame.xy).members["AB"].y_axis is None


@pytest.mark.parametrize("units", ["m-kg-s", "mm-t-s", "in-lbf-s"])
def test_each_system_of_units_is_consistent(units):
    newtons = {"N": 1, "lbf": 0.45359237 * 9.80665}
    pascals = {"Pa": 1, "MPa": 1e6, "psi": 6894.757293168}
    joules = {"J": 1, "mJ": 1e-3, "in·lbf": 0.112984829027617}
    system = truss.boom(1).replace(units=units).unit_system
    assert system.newtons == pytest.approx(newtons[system.force])
    assert system.newtons / system.metres**2 == pytest.approx(pascals[system.stress])
    assert system.newtons * system.metres == pytest.approx(joules[system.energy])


def test_unknown_units_are_refused_with_the_choices():
    with pytest.raises(truss.ModelError, match=r"units: .*'mm-t-s'"):
        truss.boom(1).replace(units="mm-kg-s")
