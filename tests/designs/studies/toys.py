"""Small objectives and strategies that exercise the loop without fitting anything."""

import time
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.optimize

from designs import LocalSearch, Strategy

BOX = [(-2.0, 2.0)] * 3


def bowl(x):
    return float(((x - 0.5) ** 2).sum())


def unlucky(x):
    """True for a fifth of all designs, scattered at random."""
    return zlib.crc32(x.tobytes()) % 5 == 0


class Counted:
    def __init__(self, function=bowl, interrupt_at=None, wait=0):
        self.function, self.interrupt_at, self.designs, self.wait = function, interrupt_at, [], [wait]

    def __call__(self, x):
        if len(self.designs) == self.interrupt_at:
            raise KeyboardInterrupt
        self.designs.append(x)
        time.sleep(self.wait[0])
        return self.function(x)


@dataclass
class Climb(Strategy):
    """Random steps about the best design, so that every proposal depends on the outcomes before it."""

    def run(self, study):
        low, high = study.problem.bounds.T
        with study.stage("plan"):
            yield from study.evaluate(study.rng.uniform(low, high, (8, len(low))))
        while True:
            centre = study.best.x if study.best else (low + high) / 2
            yield from study.evaluate(centre + study.rng.normal(0, 0.3, (study.batch_size, len(low))))


def descend(objective, start):
    found = scipy.optimize.minimize(objective.value_and_gradient, start, jac=True, bounds=objective.bounds)
    return found.x


@dataclass
class Multistart(Strategy):
    def run(self, study):
        low, high = study.problem.bounds.T
        while True:
            yield from study.search([LocalSearch(study.rng.uniform(low, high), 25, descend) for _ in range(3)])


def assert_same(result, expected):
    pd.testing.assert_frame_equal(result.history, expected.history, check_exact=True)
    np.testing.assert_array_equal(result.x, expected.x)
    assert (result.fun, result.nfev) == (expected.fun, expected.nfev)
