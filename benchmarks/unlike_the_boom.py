"""Two frames for the as-built benchmark that have little in common with the boom."""

import designs
import truss

STEEL = {"E": 210e9, "density": 7850}


def mast(storeys=4):
    """A steel mast of least mass, whose tubes are sized under a limit on its top's vibration and on its sway."""
    joints = {f"{side}{level}": [x, 2.0 * level] for level in range(storeys + 1) for side, x in (("L", 0), ("R", 1.5))}
    members = {}
    sections = {}
    for top in range(1, storeys + 1):
        ends = {
            "leg": [(f"L{top - 1}", f"L{top}"), (f"R{top - 1}", f"R{top}")],
            "brace": [(f"L{top - 1}", f"R{top}")],
            "rail": [(f"L{top}", f"R{top}")],
        }
        for kind, pairs in ends.items():
            sections[f"{kind}{top}"] = {"shape": "tube", "diameter": 0.08, "thickness": 0.004, **STEEL}
            members |= {"-".join(pair): {"joints": pair, "section": f"{kind}{top}"} for pair in pairs}
    peak = f"R{storeys}"
    frame = truss.Frame(
        sections=sections,
        joints=joints,
        members=members,
        supports={"L0": "clamped", "R0": "clamped"},
        masses=[{"joint": peak, "mass": 40}],
        damping={"loss_factor": 0.04},
        forces=[{"joint": "L1", "fx": 100}, {"joint": peak, "fx": 2000, "case": "wind"}],
    )
    sway = [{"joint": peak, "dof": "ux"}]
    return designs.Model(
        frame=frame,
        objective={"mass": True},
        variables=[{"sections": [name], "diameter": [0.02, 0.12]} for name in sections],
        constraints=[
            {"name": "vibration", "velocity": sway, "band_hz": [40, 70], "case": "default", "max_ratio": 0.5},
            {"name": "sway", "displacement": sway, "static": True, "case": "wind", "max_ratio": 2.5},
        ],
        tolerance={"values": 0.02},
    )


def floor(panels=6):
    """A Warren girder under a machine. Its top joints move and its chords are sized, for a quiet spot on the deck."""
    deck = {f"D{index}": [1.5 * index, 0.0] for index in range(panels + 1)}
    top = {f"T{index}": [1.5 * index + 0.75, 1.0] for index in range(panels)}
    pairs = {
        "deck": [(f"D{index}", f"D{index + 1}") for index in range(panels)],
        "top": [(f"T{index}", f"T{index + 1}") for index in range(panels - 1)],
        "web": [(f"T{index}", f"D{index + step}") for index in range(panels) for step in (0, 1)],
    }
    frame = truss.Frame(
        sections={name: {"shape": "tube", "diameter": 0.05, "thickness": 0.003, **STEEL} for name in pairs},
        joints=deck | top,
        members={"-".join(pair): {"joints": pair, "section": name} for name in pairs for pair in pairs[name]},
        supports={"D0": "pinned", f"D{panels}": ["uy"]},
        masses=[{"joint": "D1", "mass": 30}],
        damping={"loss_factor": 0.02},
        forces=[{"joint": "D1", "fy": 50}],
    )
    return designs.Model(
        frame=frame,
        objective={"velocity": [{"joint": f"D{panels - 2}", "dof": "uy"}], "band_hz": [90, 130]},
        variables=[
            {"joints": list(top), "dx": [-0.7, 0.7], "dy": [-0.6, 0.6]},
            *({"sections": [name], "diameter": [0.03, 0.08]} for name in pairs),
        ],
        constraints=[{"mass": True, "max_ratio": 1.05}, {"natural_frequency": 1, "min_ratio": 0.9}],
    )
