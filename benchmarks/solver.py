"""The solver's speed and memory, beside peers in the same run: `python benchmarks/solver.py [PART ...]`.

The parts are boom, batches, tolerance, stand_in, scaling, space_boom, opensees and large. Run it on an idle machine.
OpenSeesPy is used if it is installed, and `large` needs Linux.
"""

import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context

import numpy as np
from ritz import RitzEnergy
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import splu
from threadpoolctl import threadpool_limits

import truss
from truss.backends.exact.kernels.waves import medium
from truss.backends.exact.matrices import SparseEquations
from truss.backends.exact.solver import Solver

BAND_HZ = 150, 250
HERTZ = np.linspace(*BAND_HZ, 128)


def seconds(*jobs, rounds=9, clock=time.process_time):
    """The median time of each job, after one round to warm up. They take turns, so that all meet the same machine."""
    times = np.empty((rounds + 1, len(jobs)))
    for row, column in np.ndindex(times.shape):
        start = clock()
        jobs[column]()
        times[row, column] = clock() - start
    return np.median(times[1:], axis=0)


def each(function, xy, repeats=1):
    """A job that calls `function` on each geometry."""
    return lambda: [function(one) for one in xy for _ in range(repeats)]


def moved(frame, count, by):
    """Geometries in which every joint without a support has moved at random, by up to `by` in each direction."""
    xy = np.repeat(frame.xy[None], count, axis=0)
    free = [joint not in frame.supports for joint in frame.joints]
    xy[:, free] += np.random.default_rng(0).uniform(-by, by, xy[:, free].shape)
    return xy


def worst_error(route, energy, xy):
    """A route's largest relative error, against `energy` at a tight tolerance."""
    return np.abs(np.array([route(one) for one in xy]) / energy.with_rtol(1e-9)(xy) - 1).max()


def compare(name, energy, peer, xy, repeats):
    """Time both on each geometry. Ours is so quick that it is timed over several `repeats`."""
    ours, theirs = seconds(each(energy, xy, repeats), each(peer, xy), rounds=5) / len(xy)
    ours /= repeats
    print(
        f"{name}: {ours * 1e3:.3f} ms (error {worst_error(energy, energy, xy):.0e}) against {theirs * 1e3:.1f} ms "
        f"(error {worst_error(peer, energy, xy):.0e}): {theirs / ours:.0f} times faster"
    )


def damped_boom_energy(**damping):
    """The boom's objective under other damping."""
    return truss.BandEnergy(truss.boom().replace(damping=damping), "J20-J21", BAND_HZ)


def boom():
    """The reference boom: its value beside Ritz vectors, and every other analysis in units of that value."""
    energy = truss.boom_energy()
    frame = energy.frame
    xy = moved(frame, 100, 0.25)
    compare("boom, beside Ritz vectors", energy, RitzEnergy(energy), xy[:30], repeats=20)
    analyses = {
        "value": energy,
        "value and gradient": energy.value_and_gradient,
        "value and gradient at rtol = 0.01": energy.with_rtol(0.01).value_and_gradient,
        "spectrum at 128 frequencies": partial(energy.spectrum, HERTZ),
        "frame.moved": frame.moved,
        "harmonic_response": lambda one: truss.harmonic_response(frame.moved(one), HERTZ).displacement("J21"),
        "static_response": lambda one: truss.static_response(frame.moved(one)).displacement("J21"),
    }
    times = seconds(*(each(analysis, xy) for analysis in analyses.values())) / len(xy)
    for name, own in zip(analyses, times, strict=True):
        print(f"{name}: {own * 1e3:.3f} ms, {own / times[0]:.2f} values")

    modal = damped_boom_energy(modal_ratio=0.01).for_search()
    lossy = damped_boom_energy(loss_factor=0.02)  # Its peaks are just as wide.
    under_ratio, under_loss = seconds(each(modal.value_and_gradient, xy), each(lossy.value_and_gradient, xy))
    print(f"a search's step under modal_ratio: {under_ratio / under_loss:.2f} times that under a loss factor")


def batches():
    """Batches of booms on two cores, by the clock on the wall."""
    energy = truss.boom_energy()
    xy = moved(energy.frame, 2000, 0.25)
    calls = {"values": energy, "gradients": energy.value_and_gradient, "spectra": partial(energy.spectrum, HERTZ)}
    for name, call in calls.items():
        one, two = seconds(
            partial(call, xy, threads=1), partial(call, xy, threads=2), rounds=5, clock=time.perf_counter
        )
        print(f"{name}: {len(xy) / two:.0f} a second on two cores, {one / two:.2f} times one core's rate")


def descended(measure, starts, by=0.25):
    """Where 150 steps of descent take some geometries, while each free joint stays within `by` of its place."""
    frame = measure.frame
    reach = by * np.array([[joint not in frame.supports] for joint in frame.joints])
    bounds = np.c_[(frame.xy - reach).ravel(), (frame.xy + reach).ravel()]

    def logarithm(x):
        value, gradient = measure.value_and_gradient(x.reshape(frame.xy.shape))
        return np.log(value), gradient.ravel() / value

    ends = [minimize(logarithm, one.ravel(), jac=True, bounds=bounds, options={"maxfun": 150}).x for one in starts]
    return np.reshape(ends, starts.shape)


def tolerance():
    """The worst error as a share of `rtol`, on random geometries and on those optimised at that same tolerance."""
    in_space = triangular_boom()
    measures = {
        "boom": (truss.boom_energy(), 0.25, 1000, 10),
        "a reaction of five bays": (truss.BandResponse(truss.boom(5), "reaction", "J0", (60, 300)), 0.25, 300, 5),
        "3-D boom": (truss.BandResponse(in_space, "velocity", "10.0", (150, 180)), 0.09, 100, 2),
    }
    for name, (measure, by, count, descents) in measures.items():
        xy = moved(measure.frame, count, by)
        for rtol in (1e-4, 1e-2):
            rough = measure.with_rtol(rtol)
            random = worst_error(rough, measure, xy) / rtol
            optimised = worst_error(rough, measure, descended(rough, xy[:descents], by)) / rtol
            print(f"{name}, rtol = {rtol:g}: {random:.2f} on random geometries, {optimised:.2f} on optimised ones")


def stand_in():
    """How far `for_search` is from the modal sum, on the regular boom, a random one and one optimised on it."""
    for ratio in (0.02, 0.05):
        modal_sum = damped_boom_energy(modal_ratio=ratio)
        quick = modal_sum.for_search()
        random = moved(quick.frame, 1, 0.25)
        xy = np.r_[quick.frame.xy[None], random, descended(quick, random)]
        errors_db = 10 * np.log10(quick(xy) / modal_sum(xy, threads=1))
        print(f"modal_ratio = {ratio}: {', '.join(f'{error:+.3f}' for error in errors_db)} dB")


def traced_peak(bays):
    """The most memory allocated for a boom's first answer."""
    tracemalloc.start()
    truss.boom_energy(bays)()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def scaling():
    """A boom of 100 bays against one of 10."""
    small = truss.boom_energy(10)
    big = truss.boom_energy(100)
    small()  # Loading the kernels is no part of either's memory.
    memory = traced_peak(100) / traced_peak(10)
    short, long = seconds(each(small, [None], 50), each(big, [None], 50))
    print(f"100 bays: {long / short:.1f} times the time and {memory:.1f} times the memory")


def triangular_boom():
    """Ten triangular bays of 6.35 mm aluminium rods, with one diagonal a face: 90 members."""
    side = 0.45
    corners = side / np.sqrt(3) * np.exp(2j * np.pi * np.arange(3) / 3)
    joints = {f"{i}.{k}": (side * i, corner.real, corner.imag) for i in range(11) for k, corner in enumerate(corners)}
    chord, diagonal, batten = (0, 0), (0, 1), (1, 1)  # The station at which each starts, and its step round.
    members = {}
    for bay, (station, step), corner in product(range(10), (chord, diagonal, batten), range(3)):
        start = f"{bay + station}.{corner}"
        end = f"{bay + 1}.{(corner + step) % 3}"
        members[f"{start}-{end}"] = {"joints": (start, end), "section": "rod"}
    return truss.Frame(
        sections={"rod": {"shape": "circle", "diameter": 6.35e-3, "E": 69e9, "poisson": 0.33, "density": 2700}},
        joints=joints,
        members=members,
        supports={f"0.{corner}": "clamped" for corner in range(3)},
        damping={"loss_factor": 0.01},
        forces=[{"joint": "1.0", "fy": 1}],
    )


def space_boom():
    """A boom in space, beside the cheapest Ritz setting that meets the same tolerance."""
    frame = triangular_boom()
    energy = truss.BandEnergy(frame, list(frame.members)[-3:], BAND_HZ, rtol=1e-3)
    xy = moved(frame, 3, 0.09)
    for elements, vectors in product((8, 12, 16, 24), (120, 140, 160)):
        peer = RitzEnergy(energy, elements, vectors, frequencies=240)
        if worst_error(peer, energy, xy) <= energy.rtol:
            break
    compare(f"3-D boom, beside {vectors} Ritz vectors on {elements} elements a member", energy, peer, xy, repeats=10)


def build_in_opensees(ops, mesh, nodes, xy):
    """Give OpenSees the Ritz route's mesh. `nodes` has the tags of each element's ends, with 0 where clamped."""
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    section = mesh.section
    made = set()
    for member, element in np.ndindex(nodes.shape[:2]):
        start, end = xy[mesh.ends[member]]
        first, second = nodes[member, element].tolist()
        tags = first or mesh.size + int(mesh.ends[member, 0]), second  # A clamped joint is tagged after the rest.
        for step, tag in enumerate(tags):
            if tag not in made:
                made.add(tag)
                ops.node(tag, *(start + (end - start) * (element + step) / mesh.elements))
                if tag >= mesh.size:
                    ops.fix(tag, 1, 1, 1)
        number = member * mesh.elements + element + 1
        ops.element(
            "elasticBeamColumn", number, *tags, section.EA, 1.0, section.EIz, 1, "-mass", section.mass, "-cMass"
        )
    ops.numberer("RCM")


def opensees():
    """The reference boom, beside a sum of OpenSeesPy's modes."""
    try:
        import openseespy.opensees as ops
    except (ImportError, RuntimeError):
        print("OpenSeesPy is not installed")
        return
    energy = truss.boom_energy()
    mesh = RitzEnergy(energy)
    nodes = mesh.equations[..., ::3] // 3 + 1
    loaded = np.flatnonzero(mesh.load) // 3 + 1
    wanted = np.union1d(nodes[mesh.measured], loaded).tolist()

    def modal_sum(xy, count=100):
        build_in_opensees(ops, mesh, nodes, xy)
        squares = np.array(ops.eigen(count))
        modes = np.zeros((mesh.size, count))
        for tag in wanted:
            modes[3 * tag - 3 : 3 * tag] = np.transpose([ops.nodeEigenvector(tag, i + 1) for i in range(count)])
        _, masses = mesh.element_matrices(xy)
        return mesh.modal_sum(squares, modes, masses)

    compare("boom, beside OpenSeesPy's modal sum", energy, modal_sum, moved(energy.frame, 3, 0.25), repeats=100)


def grid(bays):
    """A square grid of the boom's members, clamped along one side."""
    joints = {f"{i},{j}": (i, j) for i, j in product(range(bays + 1), repeat=2)}
    members = {}
    for start, (i, j) in joints.items():
        for end in (f"{i + 1},{j}", f"{i},{j + 1}"):
            if end in joints:
                members[f"{start}-{end}"] = {"joints": (start, end), "section": "beam"}
    supports = {f"0,{j}": "clamped" for j in range(bays + 1)}
    return truss.boom().replace(joints=joints, members=members, supports=supports, forces=[{"joint": "1,1", "fy": 1}])


def assembled(frame, frequency_hz):
    """The exact solver's matrix, for a frame with mass-proportional damping only."""
    solver = Solver(frame, frame.cases)
    matrices = SparseEquations(solver.system(frame, max(BAND_HZ), poles=True), solver.snapshot(frame))
    d = matrices.dynamic_stiffness(medium(2 * np.pi * frequency_hz, 0.0, frame.damping.mass_proportional, 0.0))
    g = matrices.g_of_unknowns
    return sparse.csc_array(g.T @ d @ g)


def solve_large(make_frame):
    """Time one large frame. It runs in a process of its own, whose peak memory is then this frame's."""
    import resource

    frame = make_frame()
    order = np.random.default_rng(0).permutation(list(frame.joints)).tolist()
    frame = frame.replace(joints={joint: frame.joints[joint] for joint in order})
    start = time.perf_counter()
    energy = truss.BandEnergy(frame, list(frame.members)[39], BAND_HZ)
    energy()
    first = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    matrix = assembled(frame, np.mean(BAND_HZ))
    load = np.ones(matrix.shape[0], complex)

    def by_splu(ordering):
        return splu(matrix, permc_spec=ordering).solve(load)

    peers = [partial(by_splu, ordering) for ordering in ("COLAMD", "MMD_AT_PLUS_A", "NATURAL")]
    ours, *theirs = seconds(energy, *peers, rounds=3)
    ours /= len(energy.frequencies_hz)
    return (
        f"{ours * 1e3:.2f} ms a frequency, {min(theirs) / ours:.0f} times faster than splu; "
        f"first answer in {first:.1f} s and {gigabytes:.2f} GB"
    )


def large():
    """Large frames, beside SciPy's sparse solver."""
    frames = {"10,000-member boom": partial(truss.boom, 2500), "30 x 30 grid": partial(grid, 30)}
    for name, make_frame in frames.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(f"{name}: {fresh.submit(solve_large, make_frame).result()}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boom, batches, tolerance, stand_in, scaling, space_boom, opensees, large)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
