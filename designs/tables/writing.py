"""CSV in which text stays text."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write to a file opened with `newline=""`. Numbers keep every digit; NaN and None leave the cell empty.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` takes off.
    """
    writer = csv.writer(file)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def unescape(text: str) -> str:
    """A cell without the apostrophe that `write_csv` may have put before it."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    is_nan = value != value
    return None if is_nan else value
