"""Seeded frames that use everything a `Frame` can describe."""

from itertools import pairwise

import numpy as np

import truss
from truss.model.table import DOFS, FORCES

LOAD_CASES = ("forces", "spread", "rotor", "shaken", "weight")


def random_frame(seed, dimension, timoshenko=True):
    """A clamped chain of joints with cross members, a second support and a tuned damper.

    Loads inside members sit at quarter points, so that they fall on the nodes of nested meshes.
    """
    rng = np.random.default_rng([seed, dimension])
    dofs, moves = DOFS[dimension], DOFS[dimension][:dimension]
    forces = [FORCES[DOFS[3].index(dof)] for dof in dofs]

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def vector(size=1.0):
        return (size * rng.normal(size=dimension)).tolist()

    def load(names, **keys):
        return {name: rng.normal() for name in names} | {"phase_deg": rng.uniform(0, 360)} | keys

    metal = {"E": 7e10, "poisson": 0.3, "density": 2700}
    thick = {"theory": "timoshenko"} if timoshenko else {}
    sections = {
        "tube": metal | thick | {"shape": "tube", "diameter": rng.uniform(0.04, 0.08), "thickness": 0.004},
        "bar": metal
        | {"shape": "rectangle", "width": rng.uniform(0.02, 0.05), "height": rng.uniform(0.02, 0.05)}
        | {"added_mass_per_length": rng.uniform(0, 1), "loss_factor": pick([None, 0.05])},
        "box": metal | pick([{}, thick]) | {"shape": "box", "width": 0.04, "height": 0.07, "thickness": 0.003},
    }
    names = [f"J{n}" for n in range(rng.integers(4, 7))]
    joints = {
        name: (np.eye(dimension)[0] * 0.8 * n + rng.uniform(-0.3, 0.3, dimension)).tolist()
        for n, name in enumerate(names)
    }
    members = {}
    for index, pair in enumerate([*pairwise(names), *zip(names, names[2:], strict=False)]):
        member = {"joints": pair[:: pick([1, -1])], "section": pick(list(sections))}
        if dimension == 3:
            member["y_axis"] = vector()
        if index >= len(names) - 1:  # The chain holds the frame, so the cross members may have releases.
            member["release_start"] = pick([(), "pinned", [pick(dofs)]])
            member["release_end"] = pick([(), "pinned", ["rz"]])
        members[f"M{index}"] = member

    def somewhere():
        return pick([{"joint": pick(names[1:])}, {"member": f"M{rng.integers(3)}", "at": pick([0.25, 0.5, 0.75])}])

    def link():
        ends = pick([{"joint": pick(names[1:])}, {"joints": rng.choice(names, 2, replace=False).tolist()}])
        return ends | pick([{"dof": pick(dofs)}, {"direction": vector()}])

    tip, amplitude = names[-1], pick(["displacement", "velocity", "acceleration"])
    return truss.Frame(
        sections=sections,
        joints=joints | {"damper": joints[tip]},
        members=members,
        supports={"J0": "clamped", "J2": [pick(dofs)]},
        masses=[
            {"joint": pick(names), "mass": rng.uniform(0.5, 3), "offset": vector(0.1), "inertia": 0.01},
            {"joint": pick(names), "mass": 1, "inertia": [0.03, 0.02, 0.04, *rng.uniform(-0.005, 0.005, 3)]},
            {"joint": "damper", "mass": 0.3},
        ],
        springs=[
            *(link() | {"stiffness": 10 ** rng.uniform(3, 6), "loss_factor": pick([None, 0.2])} for _ in range(3)),
            {"joints": [tip, "damper"], "dof": "uy", "stiffness": 3e4},
        ],
        dashpots=[link() | {"coefficient": rng.uniform(1, 50)} for _ in range(rng.integers(3))],
        ties=[{"joints": [tip, "damper"], "dofs": [dof for dof in moves if dof != "uy"]}],
        damping=pick(
            [
                {"loss_factor": 0.03},
                {"mass_proportional": 15, "stiffness_proportional": 2e-5},
                {"rayleigh": {"ratios": [0.02, 0.02], "frequencies_hz": [30, 200]}, "loss_factor": 0.01},
            ]
        ),
        forces=[load(forces, **somewhere(), case="forces") for _ in range(2)],
        distributed_loads=[load(forces[:dimension], member=pick(list(members)), case="spread")],
        unbalances=[load([], **somewhere(), unbalance=1e-4, axis=pick("z" if dimension == 2 else "xyz"), case="rotor")],
        base_motions=[load([amplitude], dof=pick(moves), joints=pick([None, ["J0"]]), case="shaken")],
        gravity=[{"acceleration": vector(10), "case": "weight"}],
    )
