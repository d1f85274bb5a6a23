"""Objectives as people write them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse

import truss
from designs import EvaluationsFailed, minimize
from designs.studies.fingerprint import fingerprint_of

from .toys import BOX, Climb, Counted, bowl

TARGET = 0


def shifted(x):
    return bowl(x - TARGET)


def closure(target):
    def objective(x):
        total = 0
        for value in x:
            total += value - target
        return total

    return objective


class Model:
    def __init__(self, target):
        self.target, self.calls = target, 0

    def __call__(self, x):
        self.calls += 1
        return self.solve(x)

    def solve(self, x):
        return bowl(x - self.target) if x.ndim == 1 else self.solve(x[0])


def reading(data):
    return lambda x: bowl(x, data)


@pytest.mark.parametrize(
    "make",
    [
        closure,
        Model,
        lambda n: closure(float(n)),
        lambda n: Model(n).solve,
        lambda n: partial(pow, n),
        lambda n: partial(lambda target, x: x - target, n),
        lambda n: lambda x, target=n: x - target,
        lambda n: eval(f"lambda x: x - {n}"),
        lambda n: reading([n]),
        lambda n: reading(truss.boom_energy(bays=n + 1)),
        lambda n: reading(truss.boom_energy(bays=2, rtol=1e-4 * n)),
        lambda n: reading({"case": str(n)}),
        lambda n: reading(np.array([n])),
        lambda n: reading(SimpleNamespace(bays=n)),
        lambda n: reading(n * scipy.sparse.eye(2)),
    ],
)
def test_another_parameter_is_another_objective(make):
    assert fingerprint_of(make(1)) == fingerprint_of(make(1)) != fingerprint_of(make(2))


def test_a_global_of_a_called_function_counts(monkeypatch):
    before = fingerprint_of(lambda x: 2 * shifted(x))
    assert fingerprint_of(lambda x: 2 * shifted(x)) == before
    monkeypatch.setitem(globals(), "TARGET", 1)
    assert fingerprint_of(lambda x: 2 * shifted(x)) != before


def test_counters_logs_caches_and_switches_do_not_count(tmp_path, monkeypatch):
    def make(stop, delay, log):
        calls, state, cache, count, model = [], {"n": 0}, {}, 0, Model(1)
        sums, rng, frame = np.zeros(3), np.random.default_rng(), truss.boom(bays=2)

        def objective(x):
            nonlocal count
            count += 1
            state["n"] += 1
            sums[:] += x
            calls.append(x)
            if len(calls) == stop:
                raise KeyboardInterrupt
            if os.environ.get("CRASH") == str(count):
                os._exit(1)
            time.sleep(delay)
            with open(log, "a") as file:
                file.write(f"{count}\n")
            cache[x.tobytes()] = model(x) + rng.normal() + len(frame.joints)
            return cache[x.tobytes()]

        return objective

    used = make(5, 0.001, str(tmp_path / "first"))
    used(np.ones(3))
    before = fingerprint_of(used)
    monkeypatch.setenv("CRASH", "7")
    assert before == fingerprint_of(make(None, 0.0, str(tmp_path / "second")))


def test_a_masked_value_is_a_failure_and_a_fraction_is_a_number():
    result = minimize(lambda x: np.ma.masked if x[0] < 0 else Fraction(3, 2), BOX, method=Climb(), budget=8)
    assert result.fun == 1.5


def test_a_constraint_that_is_true_or_false_is_refused():
    with pytest.raises(EvaluationsFailed, match="must return a number"):
        minimize(bowl, BOX, constraints=[lambda x: x[0] < 0], method=Climb(), budget=8)


def test_idle_workers_are_pointed_out(recwarn):
    with ThreadPoolExecutor(2) as pool:
        run = partial(minimize, Counted(wait=0.002), BOX, method=Climb(), budget=16, executor=pool)
        run(batch_size=2)
        assert not recwarn
        with pytest.warns(UserWarning, match="batch_size"):
            run()
