"""CPU time and peak memory to read, convert and check Nastran decks of 26,000 elements.

python benchmarks/large_deck.py [read] [convert] [check]

Each job runs in a new process, so its figures include Python's start and the imports.
"""

import itertools
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

#: The joints along x, y and z of each lattice.
LATTICES = {"cube": (21, 21, 21), "tower": (3, 3, 1239)}
SECTIONS = 20
TOWARDS_Y = [("0.", "1.", "0."), ("0.", "0.", "1."), ("1.", "0.", "0.")]
REPORT = """
import atexit, resource, time
peak_gb = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
atexit.register(lambda: print(f"{time.process_time():.1f} s, {peak_gb():.2f} GB"))
"""
COMMAND = "from designs.cli import main; import sys; sys.argv[1:] = {}; main()"
JOBS = {
    "read": "import truss; truss.read_nastran('deck.bdf')",
    "convert": COMMAND.format(["convert", "deck.bdf", "model.toml"]),
    "check": COMMAND.format(["check", "model.toml"]),
}


def card(*fields):
    """A line of small fields."""
    return "".join(f"{field!s:<8}" for field in fields)


def lattice_deck(shape):
    """The lines of a deck: CBARs between the neighbours in a slightly uneven lattice, which is clamped at its base."""
    rng = np.random.default_rng(0)
    numbers = 1 + np.arange(np.prod(shape)).reshape(shape)
    yield from ["SOL 103", "CEND", "SPC = 1", "BEGIN BULK", card("MAT1", 1, "2.1+11", "", "0.3", "7850.")]
    for section in range(SECTIONS):
        yield card("PBAR", section + 1, 1, f"{1 + section / 10:.1f}-3", "2.-6", "3.-6", "4.-6")
    elements = itertools.count(1)
    for place, grid in np.ndenumerate(numbers):
        yield card("GRID", grid, "", *(f"{x:.3f}" for x in place + rng.uniform(-0.05, 0.05, 3)))
        for axis, step in enumerate(np.eye(3, dtype=int)):
            if place[axis]:
                neighbour = numbers[tuple(place - step)]
                yield card("CBAR", next(elements), rng.integers(SECTIONS) + 1, neighbour, grid, *TOWARDS_Y[axis])
    for grid in numbers[:, :, 0].ravel():
        yield card("SPC1", 1, 123456, grid)
    yield "ENDDATA"


def main(jobs):
    """Print a line for each lattice and job. Only the tower is checked: the cube's modes take far longer."""
    for name, shape in LATTICES.items():
        with TemporaryDirectory() as folder:
            lines = list(lattice_deck(shape))
            Path(folder, "deck.bdf").write_text("\n".join(lines))
            elements = sum(line.startswith("CBAR") for line in lines)
            for job in jobs:
                if (name, job) == ("cube", "check"):
                    continue
                command = [sys.executable, "-c", REPORT + JOBS[job]]
                output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
                print(f"{name} of {elements:,} elements, {job}: {output.splitlines()[-1]}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(JOBS))
