"""The ready problems: a plane boom and a boom in space."""

from math import cos, pi, sin, sqrt

import truss
from designs.frames.model import Model
from designs.frames.problem import FrameProblem


def boom_model(bays: int = 10) -> Model:
    """The plane boom, with the energy of its end member to minimise and its inner joints free by ±0.25 m."""
    frame = truss.boom(bays)
    tables = {
        "objective": {"energy": list(frame.members)[-1:], "band_hz": (150, 250)},
        "variables": [{"joints": list(frame.joints)[2:-2], "dx": (-0.25, 0.25), "dy": (-0.25, 0.25)}],
    }
    return Model.from_tables(dict(frame) | tables)


def boom_problem() -> FrameProblem:
    """The change in dB from the regular boom, over the 36 offsets x2, y2, … x19, y19."""
    return FrameProblem(boom_model())


def space_boom_model(bays: int = 10) -> Model:
    """A triangular boom of aluminium rods, which may gain at most 10 % in mass and in tip deflection."""
    side, corners = 0.45, "ABC"
    radius = side / sqrt(3)
    joints = {
        f"{corner}{i}": (i * side, radius * cos(2 * pi * k / 3), radius * sin(2 * pi * k / 3))
        for i in range(bays + 1)
        for k, corner in enumerate(corners)
    }
    sides = list(zip(corners, "BCA", strict=True))
    ends = []
    for i in range(bays):
        ends += [(f"{a}{i}", f"{a}{i + 1}") for a in corners]
        ends += [(f"{a}{i}", f"{b}{i + 1}") for a, b in sides]
        ends += [(f"{a}{i + 1}", f"{b}{i + 1}") for a, b in sides]
    members = {f"{a}-{b}": {"joints": (a, b), "section": "rod"} for a, b in ends}
    rod = {"shape": "circle", "diameter": 0.00635, "E": 70e9, "poisson": 0.33, "density": 2700}
    sag = {"name": "tip deflection", "displacement": list(joints)[-3:], "static": True, "case": "static"}
    move = (-0.09, 0.09)
    tables = {
        "sections": {"rod": rod},
        "joints": {name: [round(coordinate, 12) for coordinate in point] for name, point in joints.items()},
        "members": members,
        "supports": {f"{corner}0": "clamped" for corner in corners},
        "damping": {"loss_factor": 0.01},
        "forces": [{"joint": "A1", "fy": 1.0}],
        "gravity": [{"acceleration": (0, -9.81, 0)}],
        "objective": {"energy": list(members)[-3:], "band_hz": (150, 250)},
        "variables": [{"joints": list(joints)[3:-3], "dx": move, "dy": move, "dz": move}],
        "constraints": [{"mass": True, "max_ratio": 1.1}, sag | {"max_ratio": 1.1}],
    }
    return Model.from_tables(tables)
