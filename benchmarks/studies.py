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
    """An objective of 10 ms that writes down every design that it is called with."""
    with log.open("a") as file:
        print(x.tobytes().hex(), file=file)
    time.sleep(0.01)
    return ellipsoid(x)


def study(folder):
    """The study that `kills` kills."""
    function = partial(logged, folder / "calls.txt")
    # With a fingerprint no stored design is checked on resuming, so every repeated call is lost work.
    options = {"method": "best-individuals", "budget": 1000, "fingerprint": "ellipsoid"}
    return designs.minimize(function, BOUNDS, store=folder / "study.db", **options)


def run_and_kill(folder, after_a_new_call, seconds):
    """Start the study in a process of its own, and kill it `seconds` after its start or its first new call."""
    log = folder / "calls.txt"
    size = log.stat().st_size
    process = multiprocessing.get_context("fork").Process(target=study, args=(folder,))
    process.start()
    while after_a_new_call and log.stat().st_size == size:
        time.sleep(0.001)
    time.sleep(seconds)
    assert process.is_alive(), "the study ended before the last kill"
    process.kill()
    process.join()


def committed_designs(folder):
    """The designs in the store, written as `logged` writes them."""
    if not (folder / "study.db").exists():
        return set()
    rows = designs.load_history(folder / "study.db").filter(regex=r"^x\d").to_numpy()
    return {x.tobytes().hex() for x in rows}


def kills(folder):
    """Fifty kill -9s of one study, at any moment from before its store exists."""
    reference = folder / "reference"
    reference.mkdir()
    expected = study(reference)
    log = folder / "calls.txt"
    log.touch()

    rng = np.random.default_rng(0)
    stores = []
    calls_before = []
    for kill in range(50):
        seconds = rng.uniform(0, 0.3) if kill else 0.005
        run_and_kill(folder, kill % 5 != 0, seconds)  # Every fifth kill falls in the start or the replay.
        stores.append(committed_designs(folder))
        calls_before.append(len(log.read_text().split()))

    result = study(folder)
    calls = log.read_text().split()
    redone = [committed & set(calls[count:]) for committed, count in zip(stores, calls_before, strict=True)]
    print("committed at the last kill:", len(stores[-1]))
    print("committed and lost:", sum(len(earlier - later) for earlier, later in pairwise(stores)))
    print("committed and redone:", sum(map(len, redone)))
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
    is_timing = False

    def __getattribute__(self, name):
        attribute = super().__getattribute__(name)
        if name not in ("claim", "add", "commit", "journal", "save_journal") or self.is_timing:
            return attribute

        def timed(*arguments, **keywords):
            self.is_timing = True  # One method may call another.
            started = time.perf_counter()
            returned = attribute(*arguments, **keywords)
            self.is_timing = False
            self.seconds += time.perf_counter() - started
            return returned

        return timed


def store(folder):
    """The boom's study as drawn, already compiled, so that the store's share is at its largest."""
    problem = designs.FrameProblem(designs.load(EXAMPLES / "boom.toml"))
    designs.minimize(problem, budget=700)
    started = time.perf_counter()
    with TimedStore(folder / "study.db") as timed:
        result = designs.minimize(problem, store=timed)
    seconds = time.perf_counter() - started
    size = (folder / "study.db").stat().st_size
    print(f"{result.nfev} evaluations in {seconds:.1f} s; store: {timed.seconds:.2f} s, {size / 1e6:.1f} MB")
    print(f"the store's share: {timed.seconds / seconds:.1%}")


def samples(folder):
    """A million boom designs into a CSV file, as `quietframe sample` does."""
    marks = [100_000, 250_000, 500_000, 1_000_000]
    problem = designs.boom_problem()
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
