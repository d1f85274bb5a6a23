"""The short way to a deck's massless mechanisms, against the solver on the whole frame."""

from itertools import pairwise

import numpy as np
import pytest

import truss
from truss.exchange.nastran import joint_rows

BAR = {"E": 7e10, "poisson": 0.3, "density": 2700, "A": 1e-4, "Iy": 1e-8, "Iz": 1e-8, "J": 1e-8, "Ip": 0}
RELEASES = [(), (), (), "pinned", ["rx"], ["ry", "rz"]]


def bars(seed):
    """A chain with straight runs, corners and releases, whose twist has no inertia."""
    rng = np.random.default_rng(seed)
    steps = np.repeat(rng.normal(size=(3, 3)), 2, axis=0)
    joints = {f"J{number}": place.tolist() for number, place in enumerate(np.cumsum(steps, axis=0))}
    members = {}
    for ends in pairwise(joints):
        start, end = (RELEASES[choice] for choice in rng.integers(len(RELEASES), size=2))
        members["-".join(ends)] = {"joints": ends, "section": "bar", "release_start": start, "release_end": end}
    return truss.Frame(
        sections={"bar": BAR},
        joints=joints,
        members=members,
        supports={"J0": rng.choice(["clamped", "pinned"]).item()},
        springs=[{"joints": ["J1", "J5"], "dof": "rx", "stiffness": 1e3}][: seed % 2],
    )


def test_as_many_mechanisms_are_found_as_by_the_solver():
    frames = [bars(seed) for seed in range(24)]
    expected = [len(truss.mechanisms(frame, massless=True)) for frame in frames]
    assert [len(joint_rows.massless_mechanisms(frame)) for frame in frames] == expected
    assert {0, 1, 2} <= set(expected)


def test_a_rigidly_jointed_frame_needs_no_solver(monkeypatch):
    monkeypatch.setattr(joint_rows, "mechanisms", lambda *_, **__: pytest.fail("the solver was asked"))
    frame = bars(0)
    members = {name: member.replace(release_start=(), release_end=()) for name, member in frame.members.items()}
    assert joint_rows.massless_mechanisms(frame.replace(members=members, supports={})) == []
