import os
import resource
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing
from functools import partial
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from designs import EvaluationsFailed, StoreError, load_history, minimize
from designs.search import local
from designs.studies import database
from designs.studies.store import Store

from .toys import BOX, Climb, Counted, Multistart, assert_same, bowl

# With a fingerprint no stored design is evaluated again, so every call is a new evaluation.
study = partial(minimize, bounds=BOX, method=Climb(), budget=30, batch_size=4, fingerprint="bowl")


@pytest.fixture
def path(tmp_path):
    study(bowl, store=tmp_path / "study.db")
    return tmp_path / "study.db"


@given(st.integers(1, 29))
def test_a_resumed_study_redoes_nothing_and_ends_the_same(stop):
    first, second = Counted(interrupt_at=stop), Counted()
    with tempfile.TemporaryDirectory() as folder:
        assert study(first, store=f"{folder}/study.db").interrupted
        result = study(second, store=f"{folder}/study.db")
        pd.testing.assert_frame_equal(load_history(f"{folder}/study.db"), result.history)
    assert len(first.designs) + len(second.designs) == 30
    assert_same(result, study(bowl))


def test_a_slow_evaluation_is_committed_before_the_next_begins(tmp_path):
    committed = []
    function = Counted(lambda x: committed.append(len(load_history(tmp_path / "s.db"))) or 0, wait=0.002)
    study(function, budget=12, store=tmp_path / "s.db")
    assert committed == list(range(12))


def test_a_slow_local_search_resumes_from_its_middle(tmp_path, monkeypatch):
    run = partial(minimize, bounds=BOX, gradient=rosen_der, method=Multistart(), budget=50, fingerprint="rosen")
    expected = run(rosen)
    monkeypatch.setattr(local, "SECONDS_BETWEEN_PAUSES", 0)
    first, second = Counted(rosen, interrupt_at=37), Counted(rosen)
    run(first, store=tmp_path / "study.db")
    assert_same(run(second, store=tmp_path / "study.db"), expected)
    assert len(second.designs) == 50 - 37


def test_a_larger_budget_adds_a_phase(path):
    before, function = study(bowl, store=path), Counted()
    result = study(function, budget=50, store=path)
    assert (len(function.designs), result.nfev) == (20, 50)
    assert result.fun <= before.fun
    pd.testing.assert_frame_equal(result.history[:30], before.history)
    assert_same(study(bowl, budget=50, store=path), result)


def test_a_replay_that_strays_keeps_every_evaluation(tmp_path, monkeypatch):
    path, function = tmp_path / "study.db", Counted()
    before = study(Counted(interrupt_at=14), store=path)
    monkeypatch.setattr(Climb, "run", lambda self, study: (yield from study.evaluate([[0.0] * 3] * 99)))
    result = study(function, store=path)
    assert (len(function.designs), result.nfev) == (16, 30)
    pd.testing.assert_frame_equal(result.history[:14], before.history)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"fingerprint": "rosen"}, "fingerprint"),
        ({"fingerprint": None}, "fingerprint"),
        ({"bounds": [(-2, 3)] * 3}, "bounds"),
        ({"constraints": [sum]}, "constraints"),
        ({"seed": 1}, "seed"),
        ({"batch_size": 2}, "batch size"),
        ({"method": "cma-es"}, "method"),
        ({"budget": 29}, "budget of 30"),
    ],
)
def test_another_studys_store_is_refused_untouched(path, options, named):
    before = path.read_bytes()
    with pytest.raises(StoreError, match=named):
        study(**{"problem": bowl, "store": path} | options)
    assert path.read_bytes() == before


def test_failures_before_an_interruption_are_not_redone(tmp_path):
    def solver(x):
        return bowl(x) if x[0] > 1.5 else float("nan")

    with pytest.raises(KeyboardInterrupt):
        study(Counted(solver, interrupt_at=2), store=tmp_path / "study.db")
    assert_same(study(second := Counted(solver), store=tmp_path / "study.db"), study(solver))
    assert len(second.designs) == 28


def test_a_larger_budget_never_worsens_a_noisy_answer(tmp_path):
    def noisy(x):
        return bowl(x) + 50 * (zlib.crc32(x.tobytes()) / 2**32)

    run = partial(minimize, noisy, BOX, method="noisy", store=tmp_path / "study.db")
    values = [run(budget=budget).fun for budget in range(30, 150, 20)]
    assert values == sorted(values, reverse=True)


def test_a_mended_solver_may_use_a_store_that_holds_only_failures(tmp_path):
    with pytest.raises(EvaluationsFailed):
        study(lambda x: x[7], store=tmp_path / "study.db")
    assert_same(study(bowl, store=tmp_path / "study.db"), study(bowl))


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: os.truncate(path, path.stat().st_size // 2), "truncated"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "truncated"),
        (lambda path: os.truncate(path, 1), "not a quietframe store"),
        (lambda path: path.write_text("x,y\n1,2\n" * 100), "not a quietframe store"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "not a quietframe store"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "format version 3"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_refused_untouched(path, damage, message):
    damage(path)
    before = path.read_bytes()
    for action in (partial(study, bowl, store=path), partial(load_history, path)):
        with pytest.raises(StoreError, match=message):
            action()
    assert path.read_bytes() == before


def test_a_full_disk_is_named_and_the_study_resumes_afterwards(tmp_path):
    path = tmp_path / "study.db"
    study(Counted(interrupt_at=20), budget=200, store=path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, limits[1]))
    try:
        with pytest.raises(StoreError, match="disk is full"):
            study(Counted(wait=0.001), budget=200, store=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(load_history(path)) >= 20
    assert_same(study(Counted(), budget=200, store=path), study(bowl, budget=200))


def test_a_read_only_folder_is_named_and_can_still_be_read(path):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        os.chmod(folder, 0o555)
        os.seteuid(user or 65534)  # Permissions do not bind the superuser.
        try:
            with pytest.raises(StoreError, match="Permission denied"):
                study(bowl, budget=50, store=copy)
            assert len(load_history(copy)) == 30
        finally:
            os.seteuid(user)
        assert copy.read_bytes() == path.read_bytes()


def test_a_store_in_use_is_refused(path):
    with Store(path) as store:
        with pytest.raises(StoreError, match="in use"):
            study(bowl, store=path)
        assert study(bowl, store=store).nfev == 30


@pytest.mark.parametrize("name", ["a #1.db", "what?.db", "100%41.db", "file:a.db", "größe/a b.db"])
def test_any_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    result = study(bowl, store=name)
    assert (tmp_path / name).stat().st_size
    pd.testing.assert_frame_equal(load_history(name), result.history)


def test_sqlite_is_given_a_network_path_as_it_is(monkeypatch):
    opened = []
    connect = sqlite3.connect

    def record(file, uri=False, **options):
        opened.append((os.fspath(file), uri))
        return connect(":memory:")

    monkeypatch.setattr(sqlite3, "connect", record)
    database.connect(PureWindowsPath("//server/share/#1/study.db")).close()
    assert opened == [(r"\\server\share\#1\study.db", False)]


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="is a folder"):
        study(bowl, store=tmp_path)


def test_the_parts_of_a_constraint_and_a_searchs_failure_are_stored(tmp_path):
    def walled(x):
        return rosen(x) if x[0] < 0.5 else float("nan")

    with Store(tmp_path / "study.db") as store:
        options = {"gradient": rosen_der, "constraints": [lambda x: x[1:] - 5], "method": Multistart(), "budget": 150}
        result = minimize(walled, BOX, store=store, **options)
        outcomes = [entry.outcome for entry in store.entries()]
    assert any(outcome.setback for outcome in outcomes)
    worked = [outcome for outcome in outcomes if not outcome.error]
    assert [outcome.parts[0].tolist() for outcome in worked] == [(outcome.x[1:] - 5).tolist() for outcome in worked]
    pd.testing.assert_frame_equal(load_history(tmp_path / "study.db"), result.history)
