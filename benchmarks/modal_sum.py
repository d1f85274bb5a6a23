"""CPU time of the modal sum under a modal ratio, for a new geometry at each call.

python benchmarks/modal_sum.py [SEED]

Put another release first on PYTHONPATH to time that one on the same designs, and to compare the last one's results.
"""

import sys
import time
from functools import partial
from itertools import combinations, pairwise

import numpy as np

import truss

DAMPING = {"modal_ratio": 0.02}
STEEL_TUBE = {"shape": "tube", "diameter": 0.06, "thickness": 0.003, "E": 210e9, "poisson": 0.3, "density": 7850}
DESIGNS = 3
FREQUENCIES = 128
MOVE = 0.1  # metres


def boom():
    """The reference boom, the member that is read, and the band."""
    return truss.boom().replace(damping=DAMPING), "J20-J21", (150, 250)


def boom_with_dashpot():
    """The same with a dashpot, which couples its modes."""
    frame, member, band_hz = boom()
    return frame.replace(dashpots=[{"joint": "J10", "dof": "uy", "coefficient": 500}]), member, band_hz


def small_boom():
    """One of two bays, where setting up costs more than solving."""
    return truss.boom(2).replace(damping=DAMPING), "J4-J5", (20, 120)


def shaken_mast():
    """A triangular mast of five storeys in space, on a moving base."""
    storeys = [[f"{leg}{storey}" for leg in "ABC"] for storey in range(6)]
    corners = [(0, 0), (1, 0), (0.5, 0.87)]
    joints = {}
    for height, storey in enumerate(storeys):
        joints |= {name: (*corner, height) for name, corner in zip(storey, corners, strict=True)}
    pairs = []
    for below, above in pairwise(storeys):
        pairs += [*zip(below, above, strict=True), *zip(below, np.roll(above, 1), strict=True), *combinations(above, 2)]
    frame = truss.Frame(
        sections={"tube": STEEL_TUBE},
        joints=joints,
        members={f"{start}-{end}": {"joints": (start, end), "section": "tube"} for start, end in pairs},
        supports=dict.fromkeys(storeys[0], "clamped"),
        damping=DAMPING,
        base_motions=[{"dof": "ux", "acceleration": 1}],
    )
    return frame, "A5-B5", (10, 150)


def calls(frame, member, band_hz):
    """Each job, as a function of the joints' coordinates."""
    hertz = np.linspace(*band_hz, FREQUENCIES)
    energy = truss.ClassicalBandEnergy(frame, [member], band_hz)
    jobs = {
        "mean": energy,
        "spectrum": partial(energy.spectrum, hertz),
        "response": lambda xy: truss.modal_response(frame.moved(xy), hertz).energy(member),
    }
    if hasattr(energy, "over"):  # Release 0.1.0 has no worst value.
        jobs["worst"] = truss.ClassicalBandEnergy(frame, [member], band_hz, over="worst")
    return jobs


def main(seed):
    """Print a line for each frame."""
    for case in (boom, boom_with_dashpot, shaken_mast, small_boom):
        frame, member, band_hz = case()
        designs = frame.xy + np.random.default_rng(seed).uniform(-MOVE, MOVE, (DESIGNS, *frame.xy.shape))
        jobs = calls(frame, member, band_hz)
        jobs["mean"](frame.xy)  # Prepares the measure.
        figures = []
        answers = {}
        for name, job in jobs.items():
            start = time.process_time()
            answers[name] = [job(xy) for xy in designs][-1]
            figures.append(f"{name} {1e3 * (time.process_time() - start) / DESIGNS:.0f} ms")
        print(f"{case.__name__}: {', '.join(figures)}")
        print(f"  mean {answers['mean']:.7e} J, least in the spectrum {answers['spectrum'].min():.7e} J")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
