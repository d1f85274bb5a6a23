import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from designs import StoreError, load_history, minimize

from . import victim
from .toys import BOX, Climb, assert_same, bowl


def calls(folder):
    log = folder / "calls.txt"
    return log.read_text().split() if log.exists() else []


def stored(folder):
    return [x.tobytes().hex() for x in load_history(folder / "study.db")[["x0", "x1", "x2"]].to_numpy()]


@contextmanager
def running(folder, *options):
    """The study in a process of its own, once it has made ten more evaluations."""
    target = len(calls(folder)) + 10
    with subprocess.Popen(
        [sys.executable, "-m", victim.__name__, folder, *options],
        cwd=Path(__file__).parents[3],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as process:
        try:
            while len(calls(folder)) < target:
                assert process.poll() is None
                time.sleep(0.002)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_killed_at_random_moments_a_study_loses_and_redoes_nothing(tmp_path):
    snapshots = []
    for delay in np.random.default_rng(0).uniform(0, 0.05, 3):
        with running(tmp_path):
            time.sleep(delay)
        snapshots.append((set(stored(tmp_path)), len(calls(tmp_path))))
    assert_same(victim.run(tmp_path), minimize(bowl, BOX, method=Climb(), budget=200, batch_size=3))
    for committed, count in snapshots:
        assert len(set(calls(tmp_path)[:count]) - committed) <= 1
        assert not committed & set(calls(tmp_path)[count:])


def test_a_second_process_is_refused_but_orphaned_workers_hold_no_lock(tmp_path):
    with running(tmp_path, "pool") as process:
        os.killpg(process.pid, signal.SIGSTOP)  # So that its workers cannot exit with it.
        with pytest.raises(StoreError, match="in use"):
            victim.run(tmp_path)
        process.kill()
        process.wait()
        assert victim.run(tmp_path).nfev == 200


def test_ctrl_c_reports_the_best_so_far(tmp_path):
    with running(tmp_path) as process:
        process.send_signal(signal.SIGINT)
        interrupted, best = process.communicate(timeout=30)[0].split()
    assert interrupted == "True"
    assert float(best) <= load_history(tmp_path / "study.db")["value"].min()
    assert float(best) in [bowl(np.frombuffer(bytes.fromhex(call))) for call in calls(tmp_path)]
    assert max(Counter(calls(tmp_path)).values()) == 1
