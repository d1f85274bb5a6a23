"""A study's evaluations in SQLite. It holds numbers and text only, so that loading runs no code."""

import json
import math
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from designs.search.local import Journal
from designs.search.outcomes import Outcome
from designs.studies.result import history_table

FORMAT_VERSION = 1
FAILURES_BEFORE_GIVING_UP = 20
_APPLICATION_ID = int.from_bytes(b"QFst")
_SECONDS_BETWEEN_COMMITS = 1.0
_TABLES = (
    "settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "phases (phase INTEGER PRIMARY KEY, budget INTEGER NOT NULL)",
    """evaluations (phase INTEGER, position INTEGER, task TEXT NOT NULL, stage TEXT NOT NULL, fidelity TEXT,
        cost REAL NOT NULL, value REAL, error TEXT, x BLOB NOT NULL, constraints BLOB NOT NULL,
        PRIMARY KEY (phase, position))""",
    "journals (task TEXT PRIMARY KEY, journal TEXT NOT NULL)",
)
_COLUMNS = "x, value, constraints, error, cost, fidelity, stage"


class StoreError(ValueError):
    """A store is damaged, in use, not writable, or another study's."""


class Store:
    """An open store, locked against other studies until it is closed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        file = self.path.resolve()
        with _explained(self.path, "open"), ExitStack() as stack:
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(f"{file}.lock", timeout=0, thread_local=False))
            except Timeout:
                raise StoreError(f"{self.path} is in use by another running study") from None
            self._database = stack.enter_context(closing(_connect(file, "rwc")))
            self._is_new = _verify(self._database, self.path)
            self._resources = stack.pop_all()
        self._committed_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._resources:
            self.commit()

    def claim(self, settings: Mapping[str, Any]) -> None:
        """Make a new store this study's, or confirm that an old one is."""
        with self._writing() as database, database:
            if self._is_new:
                database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                for table in _TABLES:
                    database.execute(f"CREATE TABLE {table}")
                rows = [(name, json.dumps(value)) for name, value in settings.items()]
                database.executemany("INSERT INTO settings VALUES (?, ?)", rows)
            if self._only_failed(settings.get("fingerprint")):
                # Nothing but failures means a broken solver, which deserves another try once it is mended.
                database.execute("DELETE FROM evaluations")
                mended = json.dumps(settings["fingerprint"])
                database.execute("UPDATE settings SET value = ? WHERE name = 'fingerprint'", (mended,))
            self._require_same(_settings(database), settings)
        self._is_new = False

    def _only_failed(self, fingerprint: str | None) -> bool:
        """A study that was merely interrupted after a first few failures keeps them."""
        query = "SELECT count(*), count(error), sum(cost) FROM evaluations"
        count, failures, spent = self._database.execute(query).fetchone()
        if not count or failures < count:
            return False
        ended = count >= FAILURES_BEFORE_GIVING_UP or spent + spent / count > self.budgets()[-1]
        return ended or fingerprint != _settings(self._database)["fingerprint"]

    def _require_same(self, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            if stored.get(name) != value:
                what = "model's fingerprint" if name == "fingerprint" else name
                detail = "" if isinstance(value, list) else f" ({stored.get(name)!r}, not {value!r})"
                raise StoreError(
                    f"{self.path} belongs to another study: it differs in its {what}{detail}. "
                    "Use the same model and settings to resume it, or another path for a new study"
                )

    def budgets(self) -> list[int]:
        """The total budget at each phase."""
        return [budget for (budget,) in self._database.execute("SELECT budget FROM phases ORDER BY phase")]

    def add_phase(self, budget: int) -> None:
        with self._writing() as database:
            database.execute("INSERT INTO phases VALUES ((SELECT count(*) FROM phases), ?)", (budget,))
        self.commit()

    def outcomes_before(self, phase: int) -> list[Outcome]:
        return _outcomes(self._database, phase)

    def tasks_of(self, phase: int) -> dict[int, tuple[str, Outcome]]:
        """Each stored position's task digest and outcome."""
        query = f"SELECT position, task, {_COLUMNS} FROM evaluations WHERE phase = ?"
        return {row[0]: (row[1], _outcome(*row[2:])) for row in self._database.execute(query, (phase,))}

    def add(self, phase: int, position: int, task: str, outcome: Outcome) -> None:
        x, constraints = (array.astype("<f8").tobytes() for array in (outcome.x, outcome.constraints))
        row = (x, outcome.value, constraints, outcome.error, outcome.cost, outcome.fidelity, outcome.stage)
        with self._writing() as database:
            query = f"INSERT INTO evaluations (phase, position, task, {_COLUMNS}) VALUES (?{', ?' * 9})"
            database.execute(query, (phase, position, task, *row))
            database.execute("DELETE FROM journals WHERE task = ?", (task,))

    def journal(self, task: str) -> Journal:
        row = self._database.execute("SELECT journal FROM journals WHERE task = ?", (task,)).fetchone()
        return json.loads(row[0]) if row else []

    def save_journal(self, task: str, journal: Journal) -> None:
        text = json.dumps(journal, default=lambda array: array.tolist())
        with self._writing() as database:
            database.execute("INSERT OR REPLACE INTO journals VALUES (?, ?)", (task, text))

    def commit(self, urgent: bool = True) -> None:
        if urgent or time.monotonic() > self._committed_at + _SECONDS_BETWEEN_COMMITS:
            with _explained(self.path, "write"):
                self._database.commit()
            self._committed_at = time.monotonic()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with _explained(self.path, "write"):
            if not self._database.in_transaction:
                self._database.execute("BEGIN IMMEDIATE")
            yield self._database


def load_history(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The committed evaluations of a store, as in `Result.history`. The study may still be running."""
    file = Path(path)
    if not file.is_file():
        raise FileNotFoundError(f"there is no store at {file}")
    # "rw" lets SQLite roll back what a killed process left half written; it also opens read-only files.
    with _explained(file, "read"), closing(_connect(file.resolve(), "rw")) as database:
        if _verify(database, file):
            return history_table([], [], [])
        settings = _settings(database)
        return history_table(_outcomes(database, math.inf), settings["variables"], settings["constraints"])


def _connect(file: Path, mode: str) -> sqlite3.Connection:
    uri = f"{file.as_uri()}?mode={mode}"
    database = sqlite3.connect(uri, uri=True, timeout=60, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def _verify(database: sqlite3.Connection, path: Path) -> bool:
    """Refuses anything but a sound store or an empty file, and says whether it is empty."""
    database.execute("BEGIN")  # Holds a running study's commits off while the size is compared.
    pragmas = ("application_id", "user_version", "page_count", "page_size", "quick_check")
    application, version, pages, page_size, check = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas
    )
    size = path.stat().st_size
    database.rollback()
    if size and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a quietframe store")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, newer than this release's {FORMAT_VERSION}; "
            "upgrade quietframe to open it"
        )
    if check != "ok" or size < pages * page_size:
        raise StoreError(f"{path} is damaged or truncated; restore it from a copy, or use another path")
    return size == 0


@contextmanager
def _explained(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        cause = {
            "SQLITE_CORRUPT": "it is damaged or truncated",
            "SQLITE_NOTADB": "it is not a quietframe store",
            "SQLITE_IOERR_WRITE": "the disk is full or failing",
        }.get(getattr(error, "sqlite_errorname", ""), error)
        raise StoreError(f"cannot {action} the store {path}: {cause}") from error
    except OSError as error:
        raise StoreError(f"cannot {action} the store {path}: {error.strerror}") from error


def _settings(database: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT name, value FROM settings")}


def _outcomes(database: sqlite3.Connection, before_phase: float) -> list[Outcome]:
    query = f"SELECT {_COLUMNS} FROM evaluations WHERE phase < ? ORDER BY phase, position"
    return [_outcome(*row) for row in database.execute(query, (before_phase,))]


def _outcome(x: bytes, value: float | None, constraints: bytes, *rest: Any) -> Outcome:
    design, levels = (np.frombuffer(data, "<f8").astype(float) for data in (x, constraints))
    return Outcome(design, math.nan if value is None else value, levels, *rest)
