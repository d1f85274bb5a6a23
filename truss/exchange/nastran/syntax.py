"""From lines of small, large or free fields to cards."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from truss.exchange.nastran.cards import ROW, Card, DeckError, DeckLine, as_number

SMALL, LARGE = 8, 16  # Columns in a field.
DATA_START, DATA_END, LINE_END = 8, 72, 80
CONTINUING = ("+", "*")

_HEAD = re.compile(r"([+*].*|[A-Z][A-Z0-9]* *\*?)?")


class SplitLine(NamedTuple):
    """A line in its parts. Nastran ignores the first character of both markers."""

    line: DeckLine
    #: The card's name, or the marker by which this line continues another.
    head: str
    fields: list[str]
    #: The marker by which another line continues this one.
    tail: str
    #: The fields with no blank column between them and a neighbour.
    touching: list[int]
    #: Whether no blank column parts the last field from the tail.
    touches_tail: bool = False

    @property
    def is_continuation(self) -> bool:
        """Whether it belongs to a card that starts on another line."""
        return not self.head or self.head.startswith(CONTINUING)

    @property
    def head_marker(self) -> str:
        """The name of the marker that it starts with, which may be empty."""
        return self.head[1:].strip()

    @property
    def tail_marker(self) -> str:
        """The name of the marker that it ends with, which may be empty."""
        return self.tail[1:].strip()

    def error(self, cause: str) -> DeckError:
        """An error that points to this line."""
        return self.line.error(cause)


def parse(lines: Iterable[DeckLine]) -> list[Card]:
    """Join lines into cards. A continuation follows the line with its marker; without one, the line before it."""
    split = [_split(line) for line in lines]
    successors = _successors(split)
    unused = set(range(len(split)))
    cards = []
    for first, start in enumerate(split):
        if start.is_continuation:
            continue
        card = Card(start.head.rstrip("* "), start.line)
        index: int | None = first
        while index is not None:
            part = split[index]
            card.extend(part.line, part.fields, _fields_a_line(part.head), part.touching)
            unused.remove(index)
            index = successors.get(index)
            is_marked = index is not None and bool(split[index].head_marker)
            if not is_marked:
                _refuse_overrun(part)
        if part.tail.strip().startswith(CONTINUING):
            card.unfinished = part.error(f"the continuation {part.tail.strip()!r} of this line is missing")
        cards.append(card)
    if unused:
        raise split[min(unused)].error("this continuation has no card before it")
    return cards


def _successors(lines: list[SplitLine]) -> dict[int, int]:
    """For each line that is continued, the line that continues it."""
    successors = {}
    for index, (before, line) in enumerate(pairwise(lines)):
        if line.is_continuation and line.head_marker in ("", before.tail_marker):
            successors[index] = index + 1
    placed = set(successors.values())
    apart = [index for index, line in enumerate(lines) if line.is_continuation and index not in placed]

    waiting = defaultdict(list)
    for index, line in enumerate(lines):
        if line.tail_marker and index not in successors:
            waiting[line.tail_marker].append(index)
    for index in apart:
        line = lines[index]
        parents = waiting.pop(line.head_marker, [])
        if not parents:
            raise line.error(f"continuation {line.head!r} is out of order: no unfinished line ends with its marker")
        if len(parents) > 1:
            numbers = " or ".join(str(lines[parent].line.number) for parent in parents[:2])
            raise line.error(f"continuation {line.head!r} could belong to line {numbers}")
        successors[parents[0]] = index
    return successors


def _refuse_overrun(part: SplitLine) -> None:
    """Refuse a number that reaches into the marker's field. Other text there, like a sequence number, means nothing."""
    tail = part.tail.strip()
    if "." in tail and as_number(tail) is not None:
        raise part.error(f"{tail!r} stands beyond column {DATA_END}, where only a continuation marker may")
    is_sequence_number = len(tail) == SMALL
    if part.touches_tail and not is_sequence_number and as_number(part.fields[-1] + tail) is not None:
        raise part.error(f"{part.fields[-1] + tail!r} runs past column {DATA_END}, which would cut it short")


def _fields_a_line(head: str) -> int:
    is_large = head.startswith("*") or head.endswith("*")
    return ROW * SMALL // LARGE if is_large else ROW


def _split(line: DeckLine) -> SplitLine:
    text = line.text.upper()
    split = _split_free(line, text) if "," in text[:DATA_END] else _split_fixed(line, text.expandtabs(SMALL))
    if not _HEAD.fullmatch(split.head):
        raise line.error(f"{split.head[:24]!r} is no card's name; fields are 8 columns wide, or separated by commas")
    return split


def _split_fixed(line: DeckLine, text: str) -> SplitLine:
    text = text[:LINE_END].ljust(LINE_END)
    head = text[:DATA_START].strip()
    width = (DATA_END - DATA_START) // _fields_a_line(head)
    starts = range(DATA_START, DATA_END, width)
    fields = [text[start : start + width].strip() for start in starts]
    touching = []
    for index, edge in enumerate(starts[1:]):
        if " " not in text[edge - 1 : edge + 1]:
            touching += [index, index + 1]
    touches_tail = " " not in text[DATA_END - 1 : DATA_END + 1]
    return SplitLine(line, head, fields, text[DATA_END:].rstrip(), touching, touches_tail)


def _split_free(line: DeckLine, text: str) -> SplitLine:
    head, *fields = (field.strip() for field in text.split(","))
    count = _fields_a_line(head)
    while len(fields) > count and not fields[-1]:
        fields.pop()
    # Without a marker at its end, a long line runs on into the next row of fields.
    tail = fields.pop() if len(fields) == count + 1 and _is_marker(fields[-1]) else ""
    return SplitLine(line, head, fields, tail, touching=[])


def _is_marker(field: str) -> bool:
    """`+1` is a marker, but `+1.` is a number."""
    return as_number(field) is None or (field.startswith("+") and "." not in field)
