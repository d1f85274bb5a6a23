"""Evaluates a space-filling plan into a CSV file, in flat memory and without losing finished work."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from designs.plans.latin import MAX_ANNEALED_POINTS, latin_hypercube
from designs.problems.problem import Array, Problem
from designs.search.study import Point
from designs.studies.result import Progress
from designs.studies.workers import Workers
from designs.tables import write_csv

BLOCK = 4096
MAX_SAMPLES = 10**9


def write_samples(
    problem: Problem,
    count: int,
    path: str | os.PathLike[str],
    *,
    seed: int = 0,
    executor: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> int:
    """Evaluate `count` designs, write them to `path`, and return how many failed.

    The plan is an optimal Latin hypercube or, past 3,000 designs, a scrambled Sobol' sequence. Rows gather
    in a `.partial` file beside `path`, from which the same call resumes.
    """
    if not 1 <= count <= MAX_SAMPLES:
        raise ValueError(f"the number of samples must be from 1 to {MAX_SAMPLES:,}, not {count}")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    if Path(path).exists():
        raise FileExistsError(f"{path} exists already, and may hold costly samples; choose another name")
    identity = hashlib.sha256(repr((problem.fingerprint, problem.bounds.tolist(), count, seed)).encode())
    partial = Path(f"{path}.{identity.hexdigest()[:8]}.partial")
    header = [*problem.names, "value", *(constraint.name for constraint in problem.constraints), "error"]
    try:
        lock = FileLock(f"{partial}.lock", timeout=0).acquire()
    except Timeout:
        raise ValueError(f"{path} is being written by another running study") from None
    with lock:
        done, failures = _resume(partial, header)
        with partial.open("a", encoding="utf-8", newline="") as file, Workers(problem, executor) as workers:
            for outcomes in _in_order(workers, _plan(problem, count, seed), done):
                errors = [" ".join(o.error.split()) if o.error else None for o in outcomes]
                numbers = [[*o.x.tolist(), o.value, *o.constraints.tolist()] for o in outcomes]
                file.write(_lines(None, [[*row, error] for row, error in zip(numbers, errors, strict=True)]))
                file.flush()
                done, failures = done + len(outcomes), failures + sum(map(bool, errors))
                if failures == done >= 20:
                    partial.unlink()
                    raise ValueError(f"all {done} evaluations so far have failed, with {errors[0]}")
                if progress:
                    progress(Progress("sampling", done, count, None))
            os.fsync(file.fileno())
        partial.replace(path)
    Path(f"{partial}.lock").unlink(missing_ok=True)
    return failures


def _plan(problem: Problem, count: int, seed: int) -> Iterator[Array]:
    from scipy.stats import qmc

    low, high = problem.bounds.T
    if count <= MAX_ANNEALED_POINTS:
        yield low + (high - low) * latin_hypercube(count, len(low), seed=seed)
        return
    sequence = qmc.Sobol(len(low), seed=seed)
    for start in range(0, count, BLOCK):
        yield low + (high - low) * sequence.random(BLOCK)[: count - start]


def _in_order(workers: Workers, blocks: Iterator[Array], skip: int) -> Iterator[list[Any]]:
    """Outcomes in the plan's order, as soon as all before them are known."""
    for block in blocks:
        tasks, skip = dict(enumerate(map(Point, block[skip:]))), max(skip - len(block), 0)
        waiting: dict[int, Any] = {}
        due = 0
        for answers, _ in workers.run(tasks):
            waiting.update(answers)
            ready = []
            while due in waiting:
                ready.append(waiting.pop(due))
                due += 1
            if ready:
                yield ready


def _resume(partial: Path, header: list[str]) -> tuple[int, int]:
    """Leave the header and whole rows in the file, and count those rows and their failures."""
    head, rows, failures = _lines(header, []).encode(), 0, 0
    with partial.open("a+b") as file:
        file.seek(0)
        if file.read(len(head)) != head:
            file.truncate(0)
            file.write(head)
            return 0, 0
        end = len(head)
        for line in file:
            if line.endswith(b"\n"):
                rows, failures, end = rows + 1, failures + (not line.endswith(b",\r\n")), end + len(line)
        file.truncate(end)
    return rows, failures


def _lines(header: list[str] | None, rows: list[list[Any]]) -> str:
    text = io.StringIO(newline="")
    write_csv(text, header or [], rows)
    return text.getvalue() if header else text.getvalue().partition("\n")[2]
