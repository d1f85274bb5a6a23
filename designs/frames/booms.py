"""The ready problems: a plane boom and a boom in space."""

from math import cos, pi, sin, sqrt

import truss
from designs.frames.model import Model
from designs.frames.problem import FrameProblem

BAND_HZ = (150, 250)
PLANE_MOVE = (-0.25, 0.25)  # m
SPACE_MOVE = (-0.09, 0.09)  # m
SPACE_BAY = 0.45  # m: its length, and the side of its triangle
CORNERS = "ABC"
ROD = {"shape": "circle", "diameter": 0.00635, "E": 70e9, "poisson": 0.33, "density": 2700}


def boom_model(bays: int = 10) -> Model:
    """The model of `truss.boom(bays)`, a plane boom of square bays.

    Its objective is the energy of its end member over 150–250 Hz, and its inner joints may move by ±0.25 m.
    """
    frame = truss.boom(bays)
    end_member = list(frame.members)[-1]
    inner_joints = list(frame.joints)[2:-2]
    return Model(
        frame=frame,
        objective={"energy": [end_member], "band_hz": BAND_HZ},
        variables=[{"joints": inner_joints, "dx": PLANE_MOVE, "dy": PLANE_MOVE}],
    )


def boom_problem() -> FrameProblem:
    """The problem of `boom_model()`: the change in dB from the regular boom, over the offsets x2, y2, … x19, y19."""
    return FrameProblem(boom_model())


def space_boom_model(bays: int = 10) -> Model:
    """The model of a triangular boom of aluminium rods, with this many bays of 0.45 m.

    Its objective is the energy of its three end members over 150–250 Hz. Its inner joints may move by ±0.09 m, and
    it may gain at most 10 % in mass and in the deflection of its tip under its own weight.
    """
    frame = _space_boom(bays)
    joints = list(frame.joints)
    ring = len(CORNERS)
    sag = {"name": "tip deflection", "displacement": joints[-ring:], "static": True, "case": "static"}
    return Model(
        frame=frame,
        objective={"energy": list(frame.members)[-ring:], "band_hz": BAND_HZ},
        variables=[{"joints": joints[ring:-ring], "dx": SPACE_MOVE, "dy": SPACE_MOVE, "dz": SPACE_MOVE}],
        constraints=[{"mass": True, "max_ratio": 1.1}, sag | {"max_ratio": 1.1}],
    )


def _space_boom(bays: int) -> truss.Frame:
    radius = SPACE_BAY / sqrt(3)
    joints = {}
    for ring in range(bays + 1):
        for index, corner in enumerate(CORNERS):
            angle = 2 * pi * index / 3
            point = ring * SPACE_BAY, radius * cos(angle), radius * sin(angle)
            joints[f"{corner}{ring}"] = [round(coordinate, 12) for coordinate in point]

    sides = [("A", "B"), ("B", "C"), ("C", "A")]
    ends = []
    for bay in range(bays):
        longerons = [(f"{corner}{bay}", f"{corner}{bay + 1}") for corner in CORNERS]
        diagonals = [(f"{a}{bay}", f"{b}{bay + 1}") for a, b in sides]
        battens = [(f"{a}{bay + 1}", f"{b}{bay + 1}") for a, b in sides]
        ends += longerons + diagonals + battens
    return truss.Frame(
        sections={"rod": ROD},
        joints=joints,
        members={f"{a}-{b}": {"joints": (a, b), "section": "rod"} for a, b in ends},
        supports={f"{corner}0": "clamped" for corner in CORNERS},
        damping={"loss_factor": 0.01},
        forces=[{"joint": "A1", "fy": 1.0}],
        gravity=[{"acceleration": (0, -9.81, 0)}],
    )
