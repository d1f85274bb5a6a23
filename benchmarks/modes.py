"""Natural frequencies beside SciPy's `eigsh`, in one run: `python benchmarks/modes.py [PART ...]`.

The parts are first, boom, space, deck and many. Every call gets a new geometry. Times are CPU time on one thread.
"""

import sys
import time
from itertools import product

import numpy as np
from ritz import RitzEnergy
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from threadpoolctl import threadpool_limits

import truss

SEED = 21
EDGES = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
TUBE = {"shape": "tube", "diameter": 0.1, "thickness": 0.005, "E": 210e9, "poisson": 0.3, "density": 7850}


def moved(frame, count, by):
    """Geometries in which every joint without a support has moved at random, by up to `by` in each direction."""
    xy = np.repeat(frame.xy[None], count, axis=0)
    free = [joint not in frame.supports for joint in frame.joints]
    xy[:, free] += np.random.default_rng(SEED).uniform(-by, by, xy[:, free].shape)
    return xy


def cpu_seconds(jobs, rounds):
    """Each job's median time. A job is given the round's number, and they take turns; round 0 only warms up."""
    times = np.empty((rounds + 1, len(jobs)))
    for turn, column in np.ndindex(times.shape):
        start = time.process_time()
        jobs[column](turn)
        times[turn, column] = time.process_time() - start
    return np.median(times[1:], axis=0)


def cubic_matrices(frame, elements, geometries):
    """The stiffness and the mass of each geometry, with so many cubic elements a member."""
    loaded = frame.replace(forces=[{"joint": list(frame.joints)[-1], "fy": 1}], damping={"loss_factor": 0.1})
    mesh = RitzEnergy(truss.BandEnergy(loaded, next(iter(frame.members)), (1, 2)), elements)
    return [tuple(map(mesh.assemble, mesh.element_matrices(xy))) for xy in geometries]


def by_eigsh(stiffness, mass, count):
    """The lowest frequencies, by shift and invert with SciPy's defaults."""
    squares = eigsh(stiffness, count, mass, sigma=0, return_eigenvectors=False)
    return np.sqrt(np.sort(squares)) / (2 * np.pi)


def by_tuned_eigsh(stiffness, mass, count):
    """The same with a symmetric ordering and no pivoting, which suit a large frame far better."""
    options = {"SymmetricMode": True}
    factor = splu(sparse.csc_array(stiffness), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    inverse = LinearOperator(stiffness.shape, factor.solve, dtype=float)
    squares = eigsh(stiffness, count, mass, sigma=0, OPinv=inverse, return_eigenvectors=False)
    return np.sqrt(np.sort(squares)) / (2 * np.pi)


def compare(name, frame, count, xy, elements):
    """Our frequencies and our modes, beside `eigsh` on matrices that are already assembled."""
    matrices = cubic_matrices(frame, elements, xy)
    jobs = [
        lambda turn: truss.natural_frequencies(frame.moved(xy[turn]), count),
        lambda turn: truss.natural_modes(frame.moved(xy[turn]), count),
        lambda turn: by_eigsh(*matrices[turn], count),
        lambda turn: by_tuned_eigsh(*matrices[turn], count),
    ]
    frequencies, modes, plain, tuned = 1e3 * cpu_seconds(jobs, len(xy) - 1)
    error = np.abs(jobs[-1](0) / jobs[0](0) - 1).max()
    print(
        f"{name}: {count} frequencies in {frequencies:.1f} ms, and {modes:.1f} ms with shapes; eigsh on {elements} "
        f"elements a member (error {error:.0e}) takes {plain:.1f} ms, or {tuned:.1f} ms tuned: "
        f"{plain / frequencies:.1f} and {tuned / frequencies:.1f} times as long"
    )


def first():
    """The boom's first frequency with its gradient, in units of its band energy."""
    energy = truss.boom_energy()
    frequency = truss.NaturalFrequency(energy.frame)
    rounds, calls = 15, 40
    xy = moved(energy.frame, (rounds + 1) * calls, 0.25).reshape(rounds + 1, calls, -1, 2)
    jobs = [
        lambda turn: [energy(one) for one in xy[turn]],
        lambda turn: [frequency.value_and_gradient(one) for one in xy[turn]],
    ]
    value, both = 1e3 * cpu_seconds(jobs, rounds) / calls
    print(f"first frequency with its gradient: {both:.3f} ms, or {both / value:.1f} values of {value:.3f} ms")


def boom():
    """The reference boom's 42 frequencies below about 250 Hz."""
    frame = truss.boom()
    compare("boom", frame, 42, moved(frame, 21, 0.25), elements=12)


def lattice(bays, steps):
    """Steel tubes on a grid of 3 m, clamped at its foot. From each joint, a member takes each of the `steps`."""
    points = list(product(*(range(count + 1) for count in bays)))
    joints = {str(point): 3.0 * np.array(point) for point in points}
    members = {}
    for point, step in product(points, steps):
        end = tuple(np.add(point, step).tolist())
        if str(end) in joints and (point[2] or end[2]):
            members[f"{point}-{end}"] = {"joints": (str(point), str(end)), "section": "tube"}
    supports = {str(point): "clamped" for point in points if not point[2]}
    return truss.Frame(sections={"tube": TUBE}, joints=joints, members=members, supports=supports)


def space():
    """The lowest 20 modes of frames of about 1,000 members."""
    building = lattice((5, 5, 11), EDGES)
    tower = lattice((1, 1, 84), [*EDGES, (1, 0, 1), (0, 1, 1)])
    symmetric = building.xy * np.linspace(1, 1.1, 4)[:, None, None]  # Its roots stay repeated.
    for name, frame, xy, elements in (
        ("building", building, moved(building, 4, 0.1), 2),
        ("building", building, moved(building, 4, 0.1), 6),
        ("symmetric building", building, symmetric, 2),
        ("braced tower", tower, moved(tower, 4, 0.1), 4),
    ):
        compare(f"{name} of {len(frame.members):,} members", frame, 20, xy, elements)


def deck():
    """A deck whose lowest modes are those of single members, crowded together. `eigsh` takes seconds on it."""
    frame = lattice((11, 11, 1), [*EDGES, (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 1)])
    compare(f"braced deck of {len(frame.members):,} members", frame, 20, moved(frame, 2, 0.1), elements=8)


def many():
    """1,000 of the boom's frequencies, against 100."""
    frame = truss.boom()
    xy = moved(frame, 4, 0.25)
    jobs = [
        lambda turn: truss.natural_frequencies(frame.moved(xy[turn]), 100),
        lambda turn: truss.natural_frequencies(frame.moved(xy[turn]), 1000),
    ]
    hundred, thousand = 1e3 * cpu_seconds(jobs, len(xy) - 1)
    print(f"100 frequencies in {hundred:.0f} ms and 1,000 in {thousand:.0f} ms: {thousand / hundred:.0f} times as long")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (first, boom, space, deck, many)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
