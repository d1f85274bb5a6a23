"""A deck's files, what its case control selects, and its cards by name and number."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from truss.errors import ModelError
from truss.exchange.nastran.cards import REAL, Card, Line, parse

MAX_BYTES = 200_000_000  # Of a deck with all that it includes.
MAX_INCLUDES = 1000
MAX_DEPTH = 20

# Cards that choose a solution or its output, and leave the structure and its loads alone.
IGNORED_CARDS = {
    *("EIGR", "EIGRL", "EIGC", "EIGB", "TSTEP", "NLPARM"),
    *("FREQ", "FREQ1", "FREQ2", "FREQ3", "FREQ4", "FREQ5"),
    *("USET", "USET1", "PLOTEL", "SET1", "SET3", "SEQGP", "MDLPRM", "DEBUG", "ECHOON", "ECHOOFF"),
}
# Case control that brings in other matrices, masses, preloads or loads.
REFUSED_COMMANDS = re.compile(r"[KMB]2(GG|PP)|K42GG|P2G|TFL|STATSUB|NSM|TEMP\w*|DEFORM|MFLUID|DLOAD|LOADSET")
# Parameters that scale the matrices or change what is solved, with the values that do not.
NEUTRAL_PARAMETERS = dict.fromkeys(("CK1", "CK2", "CM1", "CM2", "CB1", "CB2", "CP1", "CP2", "CK3"), 1) | {"INREL": 0}


class Deck:
    def __init__(self, path: Path, include_root: Path | None) -> None:
        self.path, self.notes = path, list[str]()
        self._root = (include_root or path.parent).resolve()
        self._bytes = self._includes = 0
        control, bulk = self._sections()
        self.has_case_control = False
        """Whether it asks for anything. If not, the deck is taken as bulk data alone."""
        # What is selected above the first subcase, and then in each: the set's number and its line.
        self._subcases: list[dict[str, tuple[int, Line]]] = [{}]
        self._ignored_commands: dict[str, Line] = {}
        self._cards: dict[str, list[Card]] = defaultdict(list)
        for card in parse([*self._read_control(control), *bulk]):
            self._cards[card.name].append(card)
        self._asked: set[str] = set()

        self._parameters: dict[str, list[Card]] = defaultdict(list)
        for card in self.cards("PARAM"):
            self._parameters[card.text(0)].append(card)
        for name, neutral in NEUTRAL_PARAMETERS.items():
            if (found := self.parameter(name)) and (found.real(1, neutral) != neutral or found.real(2)):
                raise found.error("this parameter would change the answer, and is not supported")

    def cards(self, *names: str) -> list[Card]:
        self._asked.update(names)
        return [card for name in names for card in self._cards.get(name, ())]

    def numbered(self, *names: str) -> dict[int, Card]:
        """Cards that share a range of identification numbers."""
        found: dict[int, Card] = {}
        for card in self.cards(*names):
            first = found.setdefault(card.integer(0), card)
            if (first.name, first.fields) != (card.name, card.fields):
                raise card.error(f"this number is taken by the {first.name} on line {first.line.number}")
        return found

    def parameter(self, name: str) -> Card | None:
        """A PARAM card, which then no longer counts as ignored."""
        cards = self._parameters.pop(name, [])
        values = [[c.real(n) if REAL.fullmatch(c.text(n) or "0") else c.text(n) for n in (1, 2)] for c in cards]
        for card, value in zip(cards, values, strict=True):
            if value != values[0]:
                raise card.error("this parameter is given twice, with different values")
        return next(iter(cards), None)

    def requested(self, command: str) -> dict[int, Line]:
        """The sets that the subcases use, each with the line that chooses it."""
        return dict(subcase[command] for subcase in self._resolved_subcases() if command in subcase)

    def _resolved_subcases(self) -> list[dict[str, tuple[int, Line]]]:
        common, *subcases = self._subcases
        return [common | own for own in subcases] or [common]

    def selected(self, command: str, cards: list[Card]) -> int | None:
        """The set that the case control chooses; or, where there is no case control, the only one."""
        sets = {card.integer(0): card for card in cards}
        chosen = self.requested(command) if self.has_case_control else {n: c.line for n, c in sets.items()}
        if len(chosen) > 1:
            raise list(chosen.values())[1].error(
                f"a frame has one {command} set, but the deck has {', '.join(map(str, chosen))}: "
                f"choose one with a single line {command} = N above BEGIN BULK"
            )
        for number, line in chosen.items():
            if number not in sets:
                raise line.error(f"no card defines {command} set {number}")
            if self.has_case_control and not all(command in own for own in self._resolved_subcases()):
                self.notes.append(f"{command} = {number} applies, although some subcases do without it")
            return number
        if sets:
            self.notes.append(f"the case control has no {command} = N, so as in Nastran no such set applies")
        return None

    def refuse_unknown(self, known: set[str]) -> None:
        for name, line in self._ignored_commands.items():
            if name in known and "=" not in line.text:
                raise line.error(f"this {name} card stands above BEGIN BULK; move it below")
        for name, cards in self._cards.items():
            if name not in known | IGNORED_CARDS | {"PARAM"}:
                raise cards[0].line.error(
                    f"{name} cards are not supported, and leaving them out could change the answer"
                )

    def ignored(self) -> list[str]:
        counts = Counter({name: len(cards) for name, cards in self._cards.items() if name not in self._asked})
        cards = [name + f" ({count})" * (count > 1) for name, count in counts.items()]
        return cards + [f"PARAM {name}" for name in self._parameters]

    def _sections(self) -> tuple[list[Line], list[Line]]:
        control: list[Line] = []
        bulk: list[Line] = []
        for line in self._lines(self.path, 0):
            if re.match(r"\s*ENDDATA", line.text, re.I):
                if line.file != str(self.path):
                    self.notes.append(f"as in Nastran, nothing is read after the ENDDATA in {line.file}")
                break
            if not re.match(r"\s*BEGIN\s+BULK\s*$", line.text, re.I):
                bulk.append(line)
            elif not control:  # An included mesh may repeat it.
                control, bulk = [*bulk, line], []
        else:
            if control:
                self.notes.append("the deck has no ENDDATA: check that it is complete")
        return control, bulk

    def _read_control(self, lines: list[Line]) -> list[Line]:
        """Note what is selected. Returns the PARAM lines, which may stand here too."""
        ends = [index for index, line in enumerate(lines) if line.text.strip().upper() == "CEND"]
        parameters, ignored = [], self._ignored_commands
        for line in lines[ends[0] + 1 if ends else 0 : -1]:
            command = "".join(re.findall(r"^\s*([A-Z]\w*)", line.text.upper()))
            if command == "PARAM":
                parameters.append(line._replace(text=re.sub(r"[\s,]+", ",", line.text.strip())))
            elif REFUSED_COMMANDS.fullmatch(command):
                raise line.error(f"{command} would change the answer, and is not supported")
            elif command == "SUBCASE":
                self._subcases.append({})
            elif command in ("SPC", "MPC", "LOAD") or command.startswith("SDAM"):
                number = re.search(r"=\s*(\d{1,16})\s*$", line.text)
                if not number:
                    raise line.error(f"{command} needs = and the number of a set")
                name = "SDAMPING" if command.startswith("SDAM") else command
                if self._subcases[-1].setdefault(name, (int(number[1]), line))[0] != int(number[1]):
                    raise line.error(f"a subcase has one {name} set, but this is its second")
            elif command:
                ignored[command] = line
            self.has_case_control |= command not in ("", "TITLE", "SUBTITLE", "LABEL", "ECHO", "PARAM")
        if ends or ignored:
            self.notes.append(f"ignored control: {', '.join(['the executive section'] * bool(ends) + [*ignored])}")
        return parameters

    def _lines(self, path: Path, depth: int) -> Iterator[Line]:
        """The lines that hold data, with each INCLUDE replaced by its file's."""
        with path.open("rb") as file:
            content = file.read(MAX_BYTES - self._bytes + 1)
        self._bytes += len(content)
        if self._bytes > MAX_BYTES:
            raise ModelError(f"{self.path}: the deck is larger than the limit of {MAX_BYTES // 10**6} MB")
        if b"\0" in content:
            raise ModelError(f"{path} is not plain text; save it as ASCII or UTF-8")
        # Comments come in any encoding, and a stray byte in a field is refused where that field is read.
        texts = re.split(r"\r\n?|\n", content.decode("utf-8-sig", errors="replace").rstrip("\x1a"))
        lines = (Line(str(path), number, text) for number, text in enumerate(texts, 1))
        for line in lines:
            if include := re.match(r"\s*INCLUDE\b\s*(.*)", line.text, re.I):
                yield from self._lines(self._included(line, include[1].strip(), lines, depth), depth + 1)
            elif (text := line.text.partition("$")[0].rstrip()).strip():
                yield line._replace(text=text)

    def _included(self, line: Line, name: str, following: Iterator[Line], depth: int) -> Path:
        """A deck from elsewhere must not read this machine's other files, so it stays within one folder."""
        if name.startswith(("'", '"')):
            while name.count(name[0]) < 2:  # A quoted name may go on over several lines.
                if len(name) > 1024 or (more := next(following, None)) is None:
                    raise line.error("the INCLUDE's file name has no closing quote")
                name += more.text.strip()
            name = name.split(name[0])[1]
        else:
            name = name.partition("$")[0].strip()
        self._includes += 1
        if depth >= MAX_DEPTH or self._includes > MAX_INCLUDES:
            raise line.error(
                f"INCLUDE {name!r} passes the limit of {MAX_INCLUDES} files, {MAX_DEPTH} deep; "
                "does a file include itself?"
            )
        places = [folder / name.replace("\\", "/") for folder in (self.path.parent, Path(line.file).parent)]
        inside = [place for place in places if Path(os.path.realpath(place)).is_relative_to(self._root)]
        for place in inside:
            if place.is_file():
                return place
        if len(inside) < len(places):
            raise line.error(
                f"INCLUDE {name!r} is not in the folder {self._root}; move it there, or widen the folder "
                "with --include-root (include_root in Python)"
            )
        raise line.error(f"INCLUDE {name!r}: there is no such file")
