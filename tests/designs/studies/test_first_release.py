"""Stores that release 0.1.0 wrote, by the calls below, open whole and can be extended."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import designs

from .toys import BOX, bowl, unlucky

SOLVER = b"import sys\nprint(float(open('../../load.txt').read()) * float(sys.argv[1]) ** 2, sys.argv[1])\n"


def stated_function(store, budget=45):
    def function(x):
        return float("nan") if unlucky(x) else bowl(x)

    options = {"constraints": {"left": lambda x: x[0]}, "fingerprint": "bowl", "method": "ga"}
    return designs.minimize(function, BOX, budget=budget, store=store, **options)


def function(store, budget=60, load=1.0):
    options = {"gradient": lambda x: load * (2 * x - 1), "constraints": {"left": lambda x: x[:2] - 0.2}}
    return designs.minimize(lambda x: load * bowl(x), BOX, budget=budget, store=store, **options)


def amended_robust_function(store, budget=30, load=1.0):
    problem = designs.RobustProblem(designs.FunctionProblem(bowl, BOX), 0.1, samples=2)
    return designs.minimize(problem, constraints=[lambda x: load * x[0]], budget=budget, store=store)


def command(store, budget=10, load=1.0):
    folder = Path(store).parent
    (folder / "solver.py").write_bytes(SOLVER)
    (folder / "load.txt").write_text(str(load))
    arguments = ["python", "-S", "{study}/solver.py", "{a}"]
    table = designs.Command(arguments=arguments, timeout_seconds=60, variables={"a": [-1, 1]}, constraints=["left"])
    return designs.minimize(designs.CommandProblem(table, folder / "runs", folder), budget=budget, store=store)


FILES = {
    stated_function: "store-version-1.db",
    function: "store-version-1-function.db",
    amended_robust_function: "store-version-1-robust.db",
    command: "store-version-1-command.db",
}


@pytest.fixture
def store(study, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return Path(shutil.copy(Path(__file__).with_name(FILES[study]), tmp_path))


def query(store, text):
    with closing(sqlite3.connect(store)) as database:
        return database.execute(text).fetchone()


@pytest.mark.parametrize("study", FILES)
def test_it_opens_whole_resumes_and_extends(study, store):
    history = designs.load_history(store)
    rows, spent, values = query(store, "SELECT count(*), sum(cost), sum(value) FROM evaluations")
    assert (len(history), history["cost"].sum(), history["value"].sum()) == pytest.approx((rows, spent, values))
    assert query(store, "PRAGMA user_version") == (1,)

    best = history["value"][history["feasible"]].min()
    assert study(store).fun == best
    longer = study(store, budget=int(spent) + 10)
    assert longer.nfev > spent
    assert longer.fun <= best
    pd.testing.assert_frame_equal(longer.history[:rows], history)
    pd.testing.assert_frame_equal(designs.load_history(store), longer.history)
    assert query(store, "PRAGMA user_version") == (2,)


@pytest.mark.parametrize("study", [function, amended_robust_function, command])
def test_a_changed_model_is_refused_untouched(study, store):
    before = store.read_bytes()
    with pytest.raises(designs.StoreError, match="of a stored design was"):
        study(store, budget=100, load=2.0)
    assert store.read_bytes() == before
