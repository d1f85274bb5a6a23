"""The case control: which sets of cards each subcase selects."""

import re
from typing import NamedTuple

from truss.exchange.nastran.cards import DeckLine

# A command may be cut short, down to four letters.
_SUBCASE = re.compile(r"SUBC(A|AS|ASE)?")
_SELECTIONS = {"SPC": "SPC", "MPC": "MPC", "LOAD": "LOAD", "SDAMPING": r"SDAM\w*"}
# These bring in other matrices, masses, preloads or loads.
_REFUSED = re.compile(r"[KMB]2(GG|PP)|K42G?G?|P2G|TFL|STAT(S|SU|SUB)?|NSM|(TEMP|DEFO|MFLU|DLOA|LOADS)\w*")
# These ask for nothing.
_PASSIVE = re.compile(r"|(TITL|SUBT|LABE)\w*|ECHO|PARAM")
_COMMAND = re.compile(r"\s*([A-Z]\w*|)")


class Selection(NamedTuple):
    """The number of a set, and the line that chooses it."""

    number: int
    line: DeckLine


class CaseControl:
    """What the lines above BEGIN BULK ask for.

    Attributes
    ----------
    is_active
        Whether they ask for anything. If not, the deck is taken as bulk data alone.
    parameters
        The PARAM lines, which may stand here too, in free fields.
    ignored
        A line for each other command.
    """

    def __init__(self, lines: list[DeckLine]) -> None:
        self.is_active = False
        self.parameters: list[DeckLine] = []
        self.ignored: dict[str, DeckLine] = {}
        self._above_subcases: dict[str, Selection] = {}
        self._subcases: list[dict[str, Selection]] = []
        ends = [index for index, line in enumerate(lines) if line.text.strip().upper() == "CEND"]
        self._has_executive_section = bool(ends)
        start = ends[0] + 1 if ends else 0
        for line in lines[start:]:
            self._read(line)

    @property
    def notes(self) -> list[str]:
        """Lists what was ignored."""
        ignored = ["the executive section", *self.ignored] if self._has_executive_section else [*self.ignored]
        return [f"ignored control: {', '.join(ignored)}"] if ignored else []

    def requested(self, command: str) -> dict[int, DeckLine]:
        """The sets that the subcases use, each with the line that chooses it."""
        return dict(subcase[command] for subcase in self._whole_subcases() if command in subcase)

    def is_in_every_subcase(self, command: str) -> bool:
        """Whether each subcase selects such a set."""
        return all(command in subcase for subcase in self._whole_subcases())

    def _whole_subcases(self) -> list[dict[str, Selection]]:
        return [self._above_subcases | own for own in self._subcases] or [self._above_subcases]

    def _read(self, line: DeckLine) -> None:
        command = _COMMAND.findall(line.text.upper())[0]
        selected = [name for name, spelling in _SELECTIONS.items() if re.fullmatch(spelling, command)]
        if not _PASSIVE.fullmatch(command):
            self.is_active = True
        if command == "PARAM":
            self.parameters.append(line._replace(text=re.sub(r"[\s,]+", ",", line.text.strip())))
        elif _REFUSED.fullmatch(command):
            raise line.error(f"{command} would change the answer, and is not supported")
        elif _SUBCASE.fullmatch(command):
            self._subcases.append({})
        elif selected:
            self._select(selected[0], line)
        elif command:
            self.ignored[command] = line

    def _select(self, name: str, line: DeckLine) -> None:
        found = re.search(r"=\s*(\d{1,16})\s*$", line.text)
        if not found:
            raise line.error(f"{name} needs = and the number of a set")
        subcase = self._subcases[-1] if self._subcases else self._above_subcases
        selection = Selection(int(found[1]), line)
        if subcase.setdefault(name, selection).number != selection.number:
            raise line.error(f"a subcase has one {name} set, but this is its second")
