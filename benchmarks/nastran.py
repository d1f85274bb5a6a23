"""Nastran exchange: two public decks against their printed results, and round trips of random frames.

python -m benchmarks.nastran [FOLDER]

FOLDER holds t03131a.inp (github.com/nasa/NASTRAN-95), and beam_modes.dat with cbar_cbeam.blk
(github.com/SteveDoyle2/pyNastran).
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import truss
from tests.truss.exchange.test_nastran_writing import expressible
from tests.truss.random_frames import random_frame
from tests.truss.verification.published import nastran95_platform

BEAM_MODES_F06 = np.repeat([456.6603, 2674.588, 3554.923, 4507.487, 6626.104, 11111.59], [2, 2, 1, 1, 2, 2])
SEEDS, TOP_HZ = 15, 250


def worst(computed, expected):
    return np.abs(computed / expected - 1).max()


def lumped(frame):
    """With each element's mass and torsional inertia halved onto its grids, as Nastran's default has them."""
    masses = list(frame.masses)
    for member, length in zip(frame.members.values(), frame.lengths, strict=True):
        p = frame.sections[member.section].properties
        half = {"mass": p.mass * length / 2, "inertia": [p.torsional_inertia * length / 2, 0, 0]}
        masses += [half | {"joint": joint} for joint in member.joints]
    sections = {name: s.replace(density=0, added_mass_per_length=0) for name, s in frame.sections.items()}
    return frame.replace(sections=sections, masses=masses)


def public_decks(folder):
    platform = truss.read_nastran(folder / "t03131a.inp").frame
    print(f"t03131a.inp: {worst(truss.natural_frequencies(platform, 30), nastran95_platform(truss)[:, 1]):.1e}")
    beam = truss.read_nastran(folder / "beam_modes.dat").frame
    as_read = truss.natural_frequencies(beam, 10)
    print("beam_modes.dat:", as_read.round(2), (100 * (as_read / BEAM_MODES_F06 - 1)).round(2), "%")
    print(f"  with lumped mass: {worst(truss.natural_frequencies(lumped(beam), 10), BEAM_MODES_F06):.1e}")


def round_trips():
    errors = []
    with TemporaryDirectory() as folder:
        for frame in (expressible(random_frame(seed, d, seed % 2)) for seed in range(SEEDS) for d in (2, 3)):
            truss.write_nastran(frame, Path(folder, "frame.bdf"), [0, TOP_HZ])
            back = truss.read_nastran(Path(folder, "frame.bdf")).frame
            before = truss.natural_frequencies(frame, below_hz=TOP_HZ)
            exact = truss.natural_frequencies(back, len(before))
            meshed = truss.FiniteElements(back, 1).natural_frequencies(len(before))
            errors.append([worst(exact, before), worst(meshed, before)])
    print("{} round trips: {:.1e} exact, {:.1e} with one element a card".format(len(errors), *np.max(errors, axis=0)))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        public_decks(Path(sys.argv[1]))
    round_trips()
