"""Frames that several test files share."""

import designs
import truss

TUBE = {"shape": "tube", "diameter": 0.025, "thickness": 0.002, "E": 70e9, "poisson": 0.33, "density": 2700}


def frame_of(joints, members, **tables):
    """A frame of tubes, whose members are named after their two one-letter joints."""
    listed = {name: {"joints": tuple(name), "section": "tube"} for name in members.split()}
    return truss.Frame(**{"sections": {"tube": TUBE}, "joints": joints, "members": listed} | tables)


def lightest(frame, variables, constraints=()):
    """The model that minimises mass, which needs no solution and gains by every collapse."""
    return designs.Model(frame=frame, objective={"mass": True}, variables=variables, constraints=constraints)


BRACKET = frame_of(
    {name: (0.8 * (index // 2), 0.8 * (index % 2)) for index, name in enumerate("ABCDEFGH")},
    "AC BD BC CD CE DF DE EF EG FH FG GH",
    supports={"A": "clamped", "B": "clamped"},
    masses=[{"joint": "H", "mass": 0.5}],
    damping={"loss_factor": 0.02},
    forces=[{"member": "AC", "at": 0.5, "fy": 1.0}],
    gravity=[{"acceleration": (0, -9.81)}],
)
