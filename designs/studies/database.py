"""A store's SQLite file: its tables, their versions, and errors that name their cause."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"QFst")
_SECONDS_TO_WAIT_FOR_A_COMMIT = 60

#: The statements that lead to each version from the one before.
_MIGRATIONS = {
    1: (
        f"PRAGMA application_id = {_APPLICATION_ID}",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE phases (phase INTEGER PRIMARY KEY, budget INTEGER NOT NULL)",
        """CREATE TABLE evaluations (phase INTEGER, position INTEGER, task TEXT NOT NULL, stage TEXT NOT NULL,
            fidelity TEXT, cost REAL NOT NULL, value REAL, error TEXT, x BLOB NOT NULL, constraints BLOB NOT NULL,
            PRIMARY KEY (phase, position))""",
        "CREATE TABLE journals (task TEXT PRIMARY KEY, journal TEXT NOT NULL)",
    ),
    2: ("ALTER TABLE evaluations ADD COLUMN details TEXT",),
}
_CAUSES = {
    "SQLITE_CORRUPT": "it is damaged or truncated",
    "SQLITE_NOTADB": "it is not a quietframe store",
    "SQLITE_IOERR_WRITE": "the disk is full or failing",
}


class StoreError(ValueError):
    """A store is damaged, in use, not writable, or another study's. The file is left as it was."""


def connect(file: Path) -> sqlite3.Connection:
    """Open the file at an absolute path. A read-only one opens too, and fails when it is written."""
    # By its path, not a URI, in which SQLite refuses the host of a network drive.
    database = sqlite3.connect(
        file, timeout=_SECONDS_TO_WAIT_FOR_A_COMMIT, isolation_level=None, check_same_thread=False
    )
    database.execute("PRAGMA trusted_schema = OFF")
    database.row_factory = sqlite3.Row
    return database


def verify(database: sqlite3.Connection, path: Path) -> None:
    """Raise a StoreError unless the file is a sound store, or empty."""
    database.execute("BEGIN")  # Holds a running study's commits off while the size is compared.
    try:
        application = _pragma(database, "application_id")
        version = version_of(database)
        is_sound = database.execute("PRAGMA quick_check").fetchone()[0] == "ok"
        expected_size = _pragma(database, "page_count") * _pragma(database, "page_size")
        size = path.stat().st_size
    finally:
        database.rollback()
    if size and application != _APPLICATION_ID:
        raise StoreError(f"{path} is not a quietframe store")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, newer than this release's {FORMAT_VERSION}; "
            "upgrade quietframe to open it"
        )
    if not is_sound or size < expected_size:
        raise StoreError(f"{path} is damaged or truncated; restore it from a copy, or use another path")


def version_of(database: sqlite3.Connection) -> int:
    """The file's format version, which is 0 while it is empty."""
    return _pragma(database, "user_version")


def migrate(database: sqlite3.Connection) -> None:
    """Within a transaction, bring an empty or older file up to this release's format."""
    for version in range(version_of(database) + 1, FORMAT_VERSION + 1):
        for statement in _MIGRATIONS[version]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {version}")


@contextmanager
def explained(path: Path, action: str) -> Iterator[None]:
    """Turn the block's errors of SQLite and the file system into a StoreError about `path`."""
    try:
        yield
    except sqlite3.ProgrammingError as error:  # Python's own, such as for a closed store, have no SQLite name.
        raise StoreError(f"cannot {action} the store {path}: {error}") from error
    except sqlite3.Error as error:
        raise StoreError(f"cannot {action} the store {path}: {_CAUSES.get(error.sqlite_errorname, error)}") from error
    except OSError as error:
        raise StoreError(f"cannot {action} the store {path}: {error.strerror}") from error


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchone()[0]
