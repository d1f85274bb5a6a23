"""Nothing that a command starts outlives its run, or its study."""

import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest

import designs
from designs.problems import programs

from . import solvers
from .solvers import FAMILY, LINGERING, living, problem, started, wait_until


def outcome(solver):
    return designs.evaluate_designs(solver, [[0.1, 1.0]])[0]


def test_a_command_that_forks_and_exits_leaves_nothing_but_other_processes_alone(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert outcome(problem(tmp_path, FAMILY + "print(7)")).value == 7
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert len(started(tmp_path)) == 4
    assert not living(started(tmp_path))


@pytest.mark.parametrize("has_sessions", [True, False], ids=["POSIX", "Windows"])
def test_a_time_out_ends_the_whole_tree(tmp_path, monkeypatch, has_sessions):
    wait = programs._wait

    def wait_once_all_have_started(process, seconds):
        wait_until(lambda: started(tmp_path))
        return wait(process, seconds)

    monkeypatch.setattr(programs, "_wait", wait_once_all_have_started)
    monkeypatch.setattr(programs, "_HAS_SESSIONS", has_sessions)
    assert "timed out after 0.05 s" in outcome(problem(tmp_path, LINGERING, timeout=0.05)).error
    assert not living(started(tmp_path))


@pytest.mark.parametrize("pool", [lambda: ThreadPoolExecutor(2), lambda: ProcessPoolExecutor(2, get_context("fork"))])
def test_an_interrupt_ends_the_solvers_that_are_running(tmp_path, pool):
    with pool() as executor:
        solvers.assert_an_interrupt_ends_the_solvers(tmp_path, executor)


@pytest.mark.parametrize(
    ("executor", "ending"),
    [("alone", signal.SIGTERM), ("threads", signal.SIGHUP), ("workers", signal.SIGKILL), ("pool", signal.SIGTERM)],
)
def test_a_study_that_is_ended_takes_every_process_with_it(tmp_path, executor, ending):
    arguments = [sys.executable, "-m", solvers.__name__, tmp_path, executor]
    with subprocess.Popen(
        arguments,
        cwd=Path(__file__).parents[3],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # nohup ignores it.
    ) as study:
        try:
            wait_until(lambda: started(tmp_path))
            descendants = [child.pid for child in psutil.Process(study.pid).children(recursive=True)]
        finally:
            study.send_signal(ending)
    wait_until(lambda: not living([*descendants, *started(tmp_path)]))
