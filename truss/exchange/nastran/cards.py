"""Bulk data as cards: fields that know their line, and their large-field spelling."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.errors import ModelError
from truss.model.table import DOFS

ROW = 8  # The data fields of one small-field line.
INTEGER = re.compile(r"[+-]?\d{1,16}", re.ASCII)
REAL = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[ED]([+-]?\d+)|([+-]\d+))?", re.ASCII)
ZERO = re.compile(r"[+-]?(?:0+\.?0*|\.0+)(?:[ED][+-]?\d+|[+-]\d+)?", re.ASCII)


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def error(self, cause: str) -> "DeckError":
        return DeckError(f"{self.file}, line {self.number}: {cause}")


class DeckError(ModelError):
    """Names the file and the line."""


class Card:
    """Fields count from 0 after the name, eight to a line. The card records which of them have been read."""

    def __init__(self, name: str, line: Line) -> None:
        self.name, self.line = name, line
        self.fields: list[str] = []
        self.lines: list[Line] = []
        self._read: set[int] = set()

    def error(self, cause: str, field: int = 0) -> DeckError:
        line = self.lines[field] if field < len(self.lines) else self.line
        return line.error(f"{self.name} {''.join(self.fields[:1])}".strip() + f": {cause}")

    @contextmanager
    def blame(self) -> Iterator[None]:
        try:
            yield
        except DeckError:
            raise
        except ModelError as error:
            raise self.error(str(error)) from None

    def text(self, field: int) -> str:
        self._read.add(field)
        return self.fields[field] if field < len(self.fields) else ""

    def integer(self, field: int, default: int | None = None) -> int:
        text = self.text(field)
        if not text and default is not None:
            return default
        if not INTEGER.fullmatch(text):
            raise self._misread(field, "a whole number")
        return int(text)

    def real(self, field: int, default: float | None = 0.0) -> float:
        text = self.text(field)
        if not text and default is not None:
            return default
        match = REAL.fullmatch(text)
        if not match or not isfinite(value := float(f"{match[1]}E{match[2] or match[3] or 0}")):
            raise self._misread(field, "a number")
        return value

    def reals(self, first: int, count: int = 3) -> NDArray:
        return np.array([self.real(field) for field in range(first, first + count)])

    def dofs(self, field: int) -> list[str]:
        text = self.text(field)
        if not re.fullmatch("[1-6]*|0", text):
            raise self._misread(field, "digits from 1 to 6")
        return [dof for digit, dof in enumerate(DOFS[3], 1) if str(digit) in text]

    def filled(self, first: int) -> list[int]:
        """The fields from `first` on that are not blank."""
        return [field for field in range(first, len(self.fields)) if self.fields[field]]

    def skip(self, *fields: int) -> None:
        """Pass over fields that cannot change the answer."""
        self._read.update(fields)

    def refuse(self, what: str, *fields: int) -> None:
        for field in fields:
            if self.real(field):
                raise self.error(f"{what} is not supported", field)

    def finish(self) -> None:
        """Refuse any field that holds something and was not read."""
        for field in self.filled(0):
            if field not in self._read and not ZERO.fullmatch(self.fields[field]):
                raise self.error(f"{self.fields[field]!r} in field {field % ROW + 2} is not supported", field)

    def _misread(self, field: int, wanted: str) -> DeckError:
        found = repr(self.text(field)[:40]) if self.text(field) else "a blank"
        return self.error(f"field {field % ROW + 2} needs {wanted}, not {found}", field)


def parse(lines: Iterable[Line]) -> list[Card]:
    """Join lines of small, large or free fields into cards."""
    cards: list[Card] = []
    expected = ""
    for line in lines:
        head, fields, marker, large = _split(line)
        if head[:1] not in ("", "+", "*"):
            cards.append(Card(head.rstrip("* "), line))
        elif not cards:
            raise line.error("this continuation has no card before it")
        elif head[1:] and expected and head[1:] != expected:
            raise line.error(f"continuation {head!r} is out of order: put it right after the line that it continues")
        card, expected = cards[-1], marker[1:]
        width = ROW // 2 if large else ROW
        fields = [""] * (-len(card.fields) % width) + fields + [""] * (-len(fields) % width if fields else width)
        card.fields += fields
        card.lines += [line] * len(fields)
    return cards


def _split(line: Line) -> tuple[str, list[str], str, bool]:
    """A line's first field, its data, its continuation marker, and whether its fields are large."""
    text = line.text.upper()
    free = "," in text[:72]
    text = text if free else text.expandtabs(8)
    head = (text.partition(",")[0] if free else text[:8]).strip()
    large = head.startswith("*") or head.endswith("*")
    if not re.fullmatch(r"([+*].*|[A-Z][A-Z0-9]* *\*?)?", head):
        raise line.error(f"{head[:24]!r} is no card's name; fields are 8 columns wide, or separated by commas")
    count = ROW // 2 if large else ROW
    if not free:
        fields = [text[start : start + 64 // count].strip() for start in range(8, 72, 64 // count)]
        return head, fields, text[72:80].strip(), large
    fields = [field.strip() for field in text.split(",")[1:]]
    while len(fields) > count and not fields[-1]:
        fields.pop()
    if len(fields) == count + 1 and not REAL.fullmatch(fields[-1].replace("+", "*", "." not in fields[-1])):
        return head, fields[:-1], fields[-1], large
    return head, fields, "", large  # A long line runs on into the next row of fields.


def spell(name: str, *fields: object) -> str:
    """A card in large fields, which keep at least ten digits."""
    texts = ["" if f is None else _spell_real(f) if isinstance(f, float) else str(f) for f in fields]
    rows = ["".join(text.rjust(16) for text in texts[start : start + 4]) for start in range(0, len(texts), 4)]
    rows += [""] * (len(rows) % 2)
    heads, tails = [f"{name}*", *"*" * (len(rows) - 1)], [*"*" * (len(rows) - 1), ""]
    return "\n".join(f"{h:8}{row:64}{t}".rstrip() for h, row, t in zip(heads, rows, tails, strict=True))


def _spell_real(value: float) -> str:
    for digits in range(15, 0, -1):
        mantissa, _, exponent = f"{value + 0.0:.{digits}G}".partition("E")
        text = mantissa + "." * ("." not in mantissa) + (f"E{int(exponent):+}" if exponent else "")
        if len(text) <= 16:
            break
    return text
