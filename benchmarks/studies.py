"""What long studies must survive, and what the store and the executors cost.

    python benchmarks/studies.py kills | throughput | store | samples

`throughput` needs an idle machine. The others count CPU seconds, or count nothing that depends on load.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from standard_functions import ellipsoid

import designs
from designs.studies.store import Store

BOUNDS = [(-2, 3)] * 5
EXAMPLES = Path(__file__).parents[1] / "examples"


def logged(log, x):
    with log.open("a") as file:
        print(x.tobytes().hex(), file=file)
    time.sleep(0.01)
    return ellipsoid(x)


def study(folder):
    function = partial(logged, folder / "calls.txt")
    return designs.minimize(function, BOUNDS, method="best-individuals", budget=1000, store=folder / "study.db")


def kills(folder):
    """Fifty kill -9s of one study, at any moment from before its store exists."""
    (reference := folder / "reference").mkdir()
    expected, log = study(reference), folder / "calls.txt"
    log.touch()
    rng, snapshots = np.random.default_rng(0), []
    for kill in range(50):
        size = log.stat().st_size
        process = multiprocessing.get_context("fork").Process(target=study, args=(folder,))
        process.start()
        while kill % 5 and log.stat().st_size == size:  # Every fifth kill falls in the start or the replay.
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.3) if kill else 0.005)
        assert process.is_alive(), "the study ended before the last kill"
        process.kill()
        process.join()
        history = designs.load_history(folder / "study.db") if (folder / "study.db").exists() else []
        rows = history.filter(regex=r"^x\d").to_numpy() if len(history) else []
        snapshots.append(({x.tobytes().hex() for x in rows}, len(log.read_text().split())))
    result, calls = study(folder), log.read_text().split()
    stores = [committed for committed, _ in snapshots]
    print("committed at the last kill:", len(stores[-1]))
    print("committed and lost:", sum(len(a - b) for a, b in pairwise(stores)))
    print("committed and redone:", sum(len(committed & set(calls[count:])) for committed, count in snapshots))
    print("in flight and redone:", len(calls) - result.nfev)
    print("same history as an uninterrupted run:", result.history.equals(expected.history))


def throughput(folder):
    """160 one-second evaluations by the default method, with a store: 10 s at best on 16 workers."""
    from distributed import Client, LocalCluster

    designs.minimize(ellipsoid, BOUNDS, budget=64, batch_size=16)  # Compiles what needs compiling.
    with (
        ThreadPoolExecutor(16) as pool,
        LocalCluster(n_workers=16, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        client.run(exec, "import designs.studies.workers")  # Workers' start-up is not throughput.
        function = designs.FunctionProblem(lambda x: time.sleep(1) or np.arange(1, 6) @ x**2, BOUNDS)
        for name, executor in {"threads": pool, "dask": client}.items():
            started = time.perf_counter()
            result = designs.minimize(function, budget=160, batch_size=16, executor=executor, store=folder / name)
            print(f"{name}: {result.nfev / 16 / (time.perf_counter() - started):.0%} of the ideal throughput")


class TimedStore(Store):
    """Adds up the wall-clock time that the study spends in the store, waits for the disk included."""

    seconds = 0.0

    def __getattribute__(self, name):
        attribute = super().__getattribute__(name)
        if name not in ("claim", "add", "commit", "journal", "save_journal"):
            return attribute

        def timed(*arguments, **keywords):
            started = time.perf_counter()
            returned = attribute(*arguments, **keywords)
            self.seconds += time.perf_counter() - started
            return returned

        return timed


def store(folder):
    """The README's study, already compiled, so that the store's share is at its largest."""
    problem = designs.FrameProblem(designs.load(EXAMPLES / "boom.toml"))
    designs.minimize(problem, budget=700)
    started = time.perf_counter()
    with TimedStore(folder / "study.db") as timed:
        result = designs.minimize(problem, store=timed)
    seconds, size = time.perf_counter() - started, (folder / "study.db").stat().st_size
    print(f"{result.nfev} evaluations in {seconds:.1f} s; store: {timed.seconds:.2f} s, {size / 1e6:.1f} MB")
    print(f"the store's share: {timed.seconds / seconds:.1%}")


def samples(folder):
    """A million boom designs into a CSV file, as `quietframe sample` does."""
    marks, problem = [100_000, 250_000, 500_000, 1_000_000], designs.boom_problem()
    designs.evaluate_designs(problem, np.zeros((4, 36)))
    started = time.process_time()

    def report(progress):
        if progress.spent >= marks[0]:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{marks.pop(0):>9,}: {time.process_time() - started:.0f} CPU s, peak {peak:.0f} MiB", flush=True)

    designs.write_samples(problem, marks[-1], folder / "samples.csv", progress=report)


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (kills, throughput, store, samples)}
    if len(sys.argv) != 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        benchmarks[sys.argv[1]](Path(temporary))
