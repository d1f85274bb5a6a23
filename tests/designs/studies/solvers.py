"""External programs for the tests, and a study of one to be ended: python -m tests.designs.studies.solvers FOLDER."""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

import designs
from designs.problems.trees import is_alive
from designs.studies.executors import open_executor

from .toys import Climb

#: Starts a child, one that clears its environment, and an orphan in a session of its own. All note their ids.
FAMILY = """
import os, subprocess, sys, time
sleep = [sys.executable, "-S", "-c", "import time; time.sleep(120)"]
orphan = f"import subprocess; print(subprocess.Popen({sleep}, stdout=-3, start_new_session=True).pid)"
pids = [os.getpid(), subprocess.Popen(sleep).pid, subprocess.Popen(sleep, env={}).pid]
pids.append(int(subprocess.check_output([sys.executable, "-S", "-c", orphan])))
with open("pids.tmp", "w") as file:
    print(*pids, file=file)
os.rename("pids.tmp", "pids")
"""
LINGERING = FAMILY + "time.sleep(120)"


def problem(folder, code, *arguments, timeout=60, **keys):
    (folder / "solver.py").write_text(code)
    command = designs.Command(
        arguments=[sys.executable, "-S", "{study}/solver.py", *arguments],
        timeout_seconds=timeout,
        variables={"a": [-1, 1], "b": [0, 2]},
        **keys,
    )
    return designs.CommandProblem(command, runs=folder / "runs", study=folder)


def started(folder):
    """The ids of the processes that `FAMILY` has noted."""
    return [int(pid) for file in folder.glob("runs/*/pids") for pid in file.read_text().split()]


def living(pids):
    alive = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            if is_alive(psutil.Process(pid)):
                alive.append(pid)
    return alive


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_an_interrupt_ends_the_solvers(folder, executor):
    def interrupt(progress):
        wait_until(lambda: started(folder))
        raise KeyboardInterrupt

    first_answers = "import os, sys\ntry:\n    os.mkdir('../first'); print(1); sys.exit()\nexcept OSError:\n    pass\n"
    solver = problem(folder, first_answers + LINGERING)
    result = designs.minimize(solver, method=Climb(), budget=2, executor=executor, progress=interrupt)
    assert (result.interrupted, result.nfev) == (True, 1)
    assert not living(started(folder))


if __name__ == "__main__":
    executors = {
        "alone": lambda: open_executor(),
        "threads": lambda: open_executor(2, threads=True),
        "workers": lambda: open_executor(1),
        "pool": lambda: ProcessPoolExecutor(2, multiprocessing.get_context("fork")),
    }
    with executors[sys.argv[2]]() as executor:
        designs.minimize(problem(Path(sys.argv[1]), LINGERING), method=Climb(), executor=executor)
