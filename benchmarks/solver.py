"""The solver's speed and memory, beside peers in the same run: `python benchmarks/solver.py [PART ...]`.

Run it on an idle machine. OpenSeesPy is used if it is installed.
"""

import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from ritz import RitzEnergy
from scipy import sparse
from scipy.sparse.linalg import splu
from threadpoolctl import threadpool_limits

import truss
from truss.backends.exact.solver import Solver


def seconds(*jobs, rounds=9):
    """The median time of each job. They take turns, so that all meet the same machine."""
    times = np.empty((rounds + 1, len(jobs)))
    for row, column in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[column]()
        times[row, column] = time.perf_counter() - start
    return np.median(times[1:], axis=0)


def moved(frame, count, by):
    xy = np.repeat(frame.xy[None], count, axis=0)
    free = [joint not in frame.supports for joint in frame.joints]
    xy[:, free] += np.random.default_rng(0).uniform(-by, by, xy[:, free].shape)
    return xy


def worst_error(values, energy, xy):
    return np.abs(np.array(values) / energy.with_rtol(1e-9)(xy) - 1).max()


def compare(name, energy, peer, xy, repeats):
    def ours():
        return [energy(one) for one in xy for _ in range(repeats)]

    exact, other = seconds(ours, lambda: [peer(one) for one in xy], rounds=5) / len(xy) / [repeats, 1]
    errors = [worst_error([route(one) for one in xy], energy, xy) for route in (energy, peer)]
    print(
        f"{name}: {exact * 1e3:.3f} ms (error {errors[0]:.0e}) against {other * 1e3:.1f} ms "
        f"(error {errors[1]:.0e}): {other / exact:.0f} times faster"
    )


def boom():
    energy = truss.boom_energy()
    xy = moved(energy.frame, 4000, 0.25)
    compare("boom, beside Ritz vectors", energy, RitzEnergy(energy), xy[:30], repeats=20)
    value, both = seconds(*(lambda f=f: [f(one) for one in xy[:300]] for f in (energy, energy.value_and_gradient)))
    print(f"value and gradient: {both / 300 * 1e3:.3f} ms, {both / value:.1f} times the value")
    one, two = seconds(lambda: energy(xy, threads=1), lambda: energy(xy, threads=2))
    print(f"batch: {len(xy) / two:.0f} geometries a second on two cores, {one / two:.2f} times one core's rate")


def traced_peak(bays):
    tracemalloc.start()
    truss.boom_energy(bays)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling():
    small, large = truss.boom_energy(10), truss.boom_energy(100)
    memory = traced_peak(100) / traced_peak(10)
    short, long = seconds(*(lambda f=f: [f() for _ in range(50)] for f in (small, large)))
    print(f"100 bays: {long / short:.1f} times the time and {memory:.1f} times the memory")


def space_boom():
    """Ten triangular bays of 6.35 mm aluminium rods, with one diagonal a face: 90 members."""
    corners = 0.45 / np.sqrt(3) * np.exp(2j * np.pi * np.arange(3) / 3)
    joints = {f"{i}.{k}": (0.45 * i, c.real, c.imag) for i in range(11) for k, c in enumerate(corners)}
    pairs = [
        (f"{i + a}.{k}", f"{i + 1}.{(k + b) % 3}")
        for i in range(10)
        for a, b in ((0, 0), (0, 1), (1, 1))
        for k in range(3)
    ]
    frame = truss.Frame(
        sections={"rod": {"shape": "circle", "diameter": 6.35e-3, "E": 69e9, "poisson": 0.33, "density": 2700}},
        joints=joints,
        members={f"{a}-{b}": {"joints": (a, b), "section": "rod"} for a, b in pairs},
        supports={f"0.{k}": "clamped" for k in range(3)},
        damping={"loss_factor": 0.01},
        forces=[{"joint": "1.0", "fy": 1}],
    )
    energy = truss.BandEnergy(frame, list(frame.members)[-3:], (150, 250), rtol=1e-3)
    xy = moved(frame, 3, 0.09)
    # The cheapest of a ladder of settings that meets the same tolerance.
    for elements, vectors in ((e, v) for e in (8, 12, 16, 24) for v in (120, 140, 160)):
        peer = RitzEnergy(energy, elements, vectors, frequencies=240)
        if worst_error([peer(one) for one in xy], energy, xy) <= energy.rtol:
            break
    compare(f"3-D boom, beside {vectors} Ritz vectors on {elements} elements a member", energy, peer, xy, repeats=10)


def opensees():
    try:
        import openseespy.opensees as ops
    except (ImportError, RuntimeError):
        return print("OpenSeesPy is not installed")
    energy = truss.boom_energy()
    mesh = RitzEnergy(energy)
    nodes = mesh.equations[..., ::3] // 3 + 1  # of each element's ends; 0 where clamped
    wanted = np.unique(np.r_[nodes[mesh.measured].ravel(), np.flatnonzero(mesh.load) // 3 + 1]).tolist()

    def modal_sum(xy, count=100):
        ops.wipe()
        ops.model("basic", "-ndm", 2, "-ndf", 3)
        ops.geomTransf("Linear", 1)
        made, p = set(), mesh.section
        for member, element in np.ndindex(nodes.shape[:2]):
            (a, b), tags = xy[mesh.ends[member]], nodes[member, element].tolist()
            tags[0] = tags[0] or mesh.size + int(mesh.ends[member, 0])
            for end, tag in enumerate(tags):
                if tag not in made:
                    made.add(tag)
                    ops.node(tag, *(a + (b - a) * (element + end) / mesh.elements))
                    if tag >= mesh.size:
                        ops.fix(tag, 1, 1, 1)
            number = member * mesh.elements + element + 1
            ops.element("elasticBeamColumn", number, *tags, p.EA, 1.0, p.EIz, 1, "-mass", p.mass, "-cMass")
        ops.numberer("RCM")
        squares, modes = np.array(ops.eigen(count)), np.zeros((mesh.size, count))
        for tag in wanted:
            modes[3 * tag - 3 : 3 * tag] = np.transpose([ops.nodeEigenvector(tag, i + 1) for i in range(count)])
        return mesh.modal_sum(squares, modes, mesh.element_matrices(xy)[1])

    compare("boom, beside OpenSeesPy's modal sum", energy, modal_sum, moved(energy.frame, 3, 0.25), repeats=100)


def grid(bays):
    joints = {f"{i},{j}": (i, j) for i in range(bays + 1) for j in range(bays + 1)}
    pairs = [(a, b) for a, (i, j) in joints.items() for b in (f"{i + 1},{j}", f"{i},{j + 1}") if b in joints]
    return truss.boom().replace(
        joints=joints,
        members={f"{a}-{b}": {"joints": (a, b), "section": "beam"} for a, b in pairs},
        supports={f"0,{j}": "clamped" for j in range(bays + 1)},
        forces=[{"joint": "1,1", "fy": 1}],
    )


def solve_large(name):
    import resource

    frame = truss.boom(2500) if name == "10,000-member boom" else grid(30)
    order = np.random.default_rng(0).permutation(list(frame.joints)).tolist()
    frame = frame.replace(joints={joint: frame.joints[joint] for joint in order})
    start, energy = time.perf_counter(), truss.BandEnergy(frame, list(frame.members)[39], (150, 250))
    energy()
    first, memory = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    solver = Solver(frame, frame.cases)
    system = solver.system(frame, 250, poles=True)
    g, parameters = system.place(frame.xy, solver.properties.nominal)
    g = g[:, system.unknowns]
    matrix = sparse.csc_array(g.T @ system.dynamic_stiffness(parameters, 2 * np.pi * 200, damped=True) @ g)
    load = np.ones(matrix.shape[0], complex)
    orders = ("COLAMD", "MMD_AT_PLUS_A", "NATURAL")
    ours, *peers = seconds(energy, *(lambda o=o: splu(matrix, permc_spec=o).solve(load) for o in orders), rounds=3)
    ours /= len(energy.frequencies_hz)
    return (
        f"{name}: {ours * 1e3:.2f} ms a frequency, {min(peers) / ours:.0f} times faster than splu; "
        f"first answer in {first:.1f} s and {memory:.2f} GB"
    )


def large():
    for name in ("10,000-member boom", "30 x 30 grid"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(solve_large, name).result())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boom, scaling, space_boom, opensees, large)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
