"""A study to be killed: python -m tests.designs.studies.victim FOLDER [pool]."""

import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import designs

from .toys import BOX, Climb, bowl


def logged(log, x):
    with open(log, "a") as file:
        print(x.tobytes().hex(), file=file)
    time.sleep(0.004)
    return bowl(x)


def run(folder, **options):
    function = partial(logged, Path(folder, "calls.txt"))
    store = Path(folder, "study.db")
    options |= {"method": Climb(), "budget": 200, "batch_size": 3, "fingerprint": "bowl"}
    return designs.minimize(function, BOX, store=store, **options)


if __name__ == "__main__":
    pool = ProcessPoolExecutor(2, multiprocessing.get_context("fork")) if "pool" in sys.argv else None
    result = run(sys.argv[1], executor=pool)
    print(result.interrupted, result.fun)
