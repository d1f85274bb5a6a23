"""An external program as a problem: one run for each design, in its own folder, with no shell."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from designs.problems.problem import Array, Constraint, Problem
from truss.model.table import Number, Positive, Table

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_TAIL_BYTES = 65536
_RUNS_REMEMBERED = 1024
_MAX_SECONDS = 1e8


class Command(Table):
    """The `[command]` table of a study file.

    The program finds the design in `design.json`, in its working folder. In `arguments`, a variable's name
    in braces becomes its value, and `{study}` the folder of the study file. The last line of standard output
    holds the objective and then one number for each of `constraints`, at most zero if that is met.
    """

    arguments: Annotated[tuple[str, ...], Field(min_length=1)]
    timeout_seconds: Annotated[Positive, Field(le=_MAX_SECONDS)]
    variables: Annotated[dict[str, tuple[Number, Number]], Field(min_length=1)]
    constraints: tuple[str, ...] = ()


class CommandFailed(RuntimeError):
    pass


class CommandProblem(Problem):
    """Runs `command` in a new folder under `runs`, which is kept. `study` stands for `{study}`."""

    def __init__(self, command: Command, runs: str | os.PathLike[str], study: str | os.PathLike[str] = ".") -> None:
        if "study" in command.variables:
            raise ValueError("a command's variable cannot be named 'study', which stands for the study's folder")
        constraints = [
            Constraint(name, partial(self._constraint, index)) for index, name in enumerate(command.constraints)
        ]
        super().__init__(list(command.variables.values()), names=command.variables, constraints=constraints)
        self.command, self.runs, self.study = command, Path(runs).resolve(), Path(study).resolve()
        self._levels: dict[bytes, list[float]] = {}
        self._running: set[subprocess.Popen[bytes]] = set()

    @property
    def fingerprint(self) -> str:
        """Covers the arguments and the files that they name under `{study}`, but not the time limit."""
        digest = hashlib.sha256(json.dumps(self.command.arguments).encode())
        for argument in self.command.arguments:
            path = self.study / argument.partition("{study}")[2].lstrip("/\\")
            if path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        return np.array([self._run(x)[0] for x in X])

    def abandon(self) -> None:
        for process in list(self._running):
            _kill(process)

    def _constraint(self, index: int, x: Array) -> float:
        return (self._levels.get(x.tobytes()) or self._run(x))[1 + index]

    def _run(self, x: Array) -> list[float]:
        self.runs.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.runs))
        design = dict(zip(self.names, x.tolist(), strict=True))
        (folder / "design.json").write_text(json.dumps(design), encoding="utf-8")
        values = design | {"study": self.study}
        arguments = [
            _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), argument)
            for argument in self.command.arguments
        ]
        self._execute(arguments, folder)
        numbers = _numbers(_last_line(folder / "stdout.txt"), 1 + len(self.constraints), folder)
        if len(self._levels) > 2 * _RUNS_REMEMBERED:
            self._levels = dict(list(self._levels.copy().items())[-_RUNS_REMEMBERED:])
        self._levels[x.tobytes()] = numbers
        return numbers

    def _execute(self, arguments: list[str], folder: Path) -> None:
        with (folder / "stdout.txt").open("wb") as output, (folder / "stderr.txt").open("wb") as errors:
            # Its own session, so that a time-out ends the processes that it started too.
            process = subprocess.Popen(
                arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, start_new_session=True
            )
        self._running.add(process)
        try:
            status = process.wait(self.command.timeout_seconds)
        except subprocess.TimeoutExpired:
            raise CommandFailed(f"timed out after {self.command.timeout_seconds:g} s, in {folder}") from None
        finally:
            _kill(process)
            self._running.discard(process)
        if status:
            ending = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
            raise CommandFailed(f"{ending}, in {folder}: {_last_line(folder / 'stderr.txt')[:300]}")


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _last_line(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        lines = file.read().decode("utf-8-sig", errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else ""


def _numbers(line: str, count: int, folder: Path) -> list[float]:
    with suppress(ValueError):
        numbers = [float(word) for word in line.lower().replace("d", "e").split()]  # Fortran writes 1.5D-3.
        if len(numbers) == count:
            return numbers
    wanted = "one number" if count == 1 else f"{count} numbers with spaces between"
    raise CommandFailed(f"the last line of output must be {wanted}, not {line[:100]!r}, in {folder}")
