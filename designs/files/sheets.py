"""The tables in CSV files and workbooks, each known by its columns."""

import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from designs.tables import Table, read_table
from truss.errors import ModelError

MAX_SHEETS = 30
NAMES = ("name", "id", "label", "no", "number", "nr")
JOINT_NAMES = ("joint", "node", "grid", "point")
MEMBER_NAMES = ("member", "element", "beam", "bar")
END_FORMS = ("from{0} to{0}", "start{0} end{0}", "{0}1 {0}2", "{0}a {0}b", "{0}i {0}j")
ENDS = [["from", "to"], ["start", "end"], *(form.format(word).split() for form in END_FORMS for word in JOINT_NAMES)]
SUPPORTS = ("support", "supports", "restraint")
UNIT = re.compile(r"\s*[(\[](.*)[)\]]$")
UNIT_SYSTEMS = ({"m", "N", "kg", "Pa"}, {"mm", "N", "t", "MPa"}, {"in", "lbf", "psi"}, {"in", "kip", "ksi"})


def _listed(columns: Iterable[str]) -> str:
    return ", ".join(map(repr, columns))


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", UNIT.sub("", header).casefold())


class Sheet:
    """Finds a table's columns whatever their case, spacing and unit, and knows which are `unused`."""

    def __init__(self, table: Table, source: str) -> None:
        self.table, self.source = table, source
        self.filled = [column for column in table.columns if any(table.text(column))]
        self.unused = list(self.filled)
        self.units: dict[str, str] = {}
        self._columns: dict[str, list[str]] = {}
        for column in self.unused:
            self._columns.setdefault(_plain(column), []).append(column)
        self.ends = next((pair for pair in ENDS if all(map(self.has, pair))), None)

    @property
    def kind(self) -> str | None:
        if self.ends or (self.has("x1") and self.has("x2")):
            return "members"
        if self.has("x") and self.has("y"):
            return "joints"
        if self.has("E") or self.has("EA"):
            return "sections"
        return "supports" if self.has(*SUPPORTS) and len(self._columns) == 2 else None

    def has(self, *names: str) -> bool:
        return any(_plain(name) in self._columns for name in names)

    def column(self, *names: str) -> str:
        found = next((self._columns[key] for key in map(_plain, names) if key in self._columns), None)
        if not found:
            raise ModelError(f"{self.source} needs a column {names[0]!r}; it has values in {_listed(self.filled)}")
        if len(found) > 1:
            raise ModelError(f"{self.source}: {names[0]!r} could be any of the columns {found}")
        if found[0] in self.unused:
            self.unused.remove(found[0])
        return found[0]

    def text(self, *names: str) -> list[str]:
        cells = self.table.text(self.column(*names)) if self.has(*names) else [""] * len(self.table)
        return [unicodedata.normalize("NFC", cell) for cell in cells]  # An accent can be typed in two ways.

    def numbers(self, name: str, blank: float | None = None) -> list[float]:
        column = self.column(name)
        if unit := UNIT.search(column):
            self.units[column] = unit[1]
        return self.table.numbers(column, blank).tolist()

    def optional(self, name: str) -> list[float | None]:
        """A column's numbers, with None for its empty cells."""
        if not self.has(name):
            return [None] * len(self.table)
        return [number if text else None for number, text in zip(self.numbers(name, 0.0), self.text(name), strict=True)]

    def places(self) -> list[str]:
        return [f"{self.source}, row {row}" for row in self.table.rows]

    def names(self, kinds: Sequence[str]) -> list[str]:
        return self.text(self.column(*name_columns(kinds)))


def name_columns(kinds: Sequence[str]) -> list[str]:
    """What the column that names a table's rows may be called."""
    return [*kinds, *(kind + name for kind in kinds for name in NAMES), *NAMES]


def read_sheets(path: Path, decimal: str | None, notes: list[str]) -> Iterator[Sheet]:
    expect = ("x", "x1", "from", "start", "section", *NAMES[:2], *JOINT_NAMES[:2], *MEMBER_NAMES[:2])
    titles: list[Any] = _titles(path) or [None]
    if len(titles) > MAX_SHEETS:
        raise ModelError(f"{path} has more than the limit of {MAX_SHEETS} sheets")
    for title in titles:
        source = f"{path}, sheet {title!r}" if title else str(path)
        try:
            sheet = Sheet(replace(read_table(path, expect, title, decimal), source=source), source)
            if sheet.kind is None:
                raise ModelError(
                    f"{source} has values in {_listed(sheet.filled)}, but joints need x and y; "
                    "members need from and to, or x1, y1, x2 and y2; sections need E or EA"
                )
        except ValueError as error:
            if len(titles) == 1 or re.search("joint|node|member|element|section|support", title, re.I):
                raise
            notes.append(f"ignored the sheet {title!r}: {error}")
        else:
            yield sheet


def _titles(path: Path) -> list[str]:
    """The names of a workbook's sheets. What is wrong with any other file is for `read_table` to say."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("xl/workbook.xml") as part:
            sheets = ElementTree.fromstring(part.read(10**7)).iterfind(".//{*}sheet")
            return [sheet.attrib["name"] for sheet in sheets]
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return []


def check_units(sheets: list[Sheet]) -> None:
    units = {column: unit for sheet in sheets for column, unit in sheet.units.items()}
    symbols = {symbol for unit in units.values() for symbol in re.findall("n(?=m)|[a-zµ]+", unit.casefold())}
    # The coordinates may be in any one unit of length, if nothing else states another unit.
    lengths_alone = len(symbols) == 1 and any(_plain(column) in ("x", "x1") for column in units)
    if not lengths_alone and not any(symbols <= set(map(str.casefold, system)) for system in UNIT_SYSTEMS):
        raise ModelError(
            f"the columns {_listed(units)} are not in one consistent set of units, and none is converted: "
            "use m, N, kg and Pa, or mm, N, t and MPa"
        )
