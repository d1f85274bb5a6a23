"""A deck's cards by name and number, its parameters, and the sets that its case control selects."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain

from truss.exchange.nastran.cards import ROW, Card, DeckLine, as_number
from truss.exchange.nastran.control import CaseControl
from truss.exchange.nastran.source import DeckSource
from truss.exchange.nastran.syntax import parse

# Cards that choose a solution or its output, and leave the structure and its loads alone.
IGNORED_CARDS = {
    *("EIGR", "EIGRL", "EIGC", "EIGB", "TSTEP", "NLPARM"),
    *("FREQ", "FREQ1", "FREQ2", "FREQ3", "FREQ4", "FREQ5"),
    *("USET", "USET1", "PLOTEL", "SET1", "SET3", "SEQGP", "MDLPRM", "DEBUG", "ECHOON", "ECHOOFF"),
}
# Parameters that scale the matrices or change what is solved, with the values that do not.
NEUTRAL_PARAMETERS = dict.fromkeys(("CK1", "CK2", "CM1", "CM2", "CB1", "CB2", "CP1", "CP2", "CK3"), 1) | {"INREL": 0}
# The fields of PARAM.
NAME, VALUE, IMAGINARY_PART = range(3)


class Deck:
    """Hands out cards, and remembers which were asked for. `notes` gathers what the reader ignores or assumes."""

    def __init__(self, source: DeckSource) -> None:
        self.path = source.path
        self.control = CaseControl(source.control)
        self.notes = source.notes + self.control.notes
        self._asked: set[str] = set()
        self._cards: dict[str, list[Card]] = defaultdict(list)
        for card in parse(self.control.parameters) + parse(source.bulk):
            if card.unfinished and not _has_all_that_matters(card):
                raise card.unfinished
            self._cards[card.name].append(card)

        self._parameters: dict[str, list[Card]] = defaultdict(list)
        for card in self.cards("PARAM"):
            if not card.text(NAME).replace("_", "").isalnum():
                raise card.error("this is no parameter's name; its value belongs in the next field")
            self._parameters[card.text(NAME)].append(card)
        for name, neutral in NEUTRAL_PARAMETERS.items():
            found = self.parameter(name)
            if found and (_value(found, VALUE) not in (neutral, "") or _value(found, IMAGINARY_PART)):
                raise found.error("this parameter would change the answer, and is not supported")

    def cards(self, *names: str) -> list[Card]:
        """All cards of these names."""
        self._asked.update(names)
        return [card for name in names for card in self._cards.get(name, ())]

    def numbered(self, *names: str) -> dict[int, Card]:
        """Cards that share a range of identification numbers, by number."""
        found: dict[int, Card] = {}
        for card in self.cards(*names):
            first = found.setdefault(card.integer(0), card)
            if (first.name, first.fields) != (card.name, card.fields):
                raise card.error(f"this number is taken by the {first.name} on line {first.line.number}")
        return found

    def defaults(self, name: str) -> Card:
        """The one card, such as GRDSET or BAROR, that fills the blanks of others. A blank one if there is none."""
        first, *others = self.cards(name) or [Card(name, DeckLine(str(self.path), 0, ""))]
        for card in others:
            if card.fields != first.fields:
                raise card.error(f"a deck has one {name}, and there is another on line {first.line.number}")
        return first

    def parameter(self, name: str) -> Card | None:
        """A PARAM card, which then no longer counts as ignored."""
        cards = self._parameters.pop(name, [])
        for card in cards[1:]:
            if any((_value(card, field) or 0) != (_value(cards[0], field) or 0) for field in (VALUE, IMAGINARY_PART)):
                raise card.error("this parameter is given twice, with different values")
        return cards[0] if cards else None

    def factor(self, name: str, default: float) -> float:
        """The value of a parameter that is a real number, 0 or more."""
        card = self.parameter(name)
        if card is None:
            return default
        card.refuse("an imaginary part", IMAGINARY_PART)
        value = card.real(VALUE, default=None)
        if value < 0:
            raise card.error("a negative value is not supported")
        return value

    def requested(self, command: str, defined: Collection[int]) -> dict[int, DeckLine]:
        """The sets that the subcases use, each with the line that chooses it. All must be among the `defined`."""
        requested = self.control.requested(command)
        for number, line in requested.items():
            if number not in defined:
                raise line.error(f"no card defines {command} set {number}")
        return requested

    def selected(self, command: str, cards: list[Card]) -> int | None:
        """The one set of `cards` that the case control chooses; or, where there is no case control, the only one."""
        sets = {card.integer(0): card.line for card in cards}
        chosen = self.control.requested(command) if self.control.is_active else sets
        if len(chosen) > 1:
            second_line = list(chosen.values())[1]
            raise second_line.error(
                f"a frame has one {command} set, but the deck has {', '.join(map(str, chosen))}: "
                f"choose one with a single line {command} = N above BEGIN BULK"
            )
        if self.requested(command, sets) and not self.control.is_in_every_subcase(command):
            self.notes.append(f"{command} = {min(chosen)} applies, although some subcases do without it")
        if sets and not chosen:
            self.notes.append(f"the case control has no {command} = N, so as in Nastran no such set applies")
        return min(chosen, default=None)

    def refuse_unknown(self, known: Collection[str]) -> None:
        """Raise an error for a card that is neither `known` nor harmless, or that stands in the wrong place."""
        for name, line in self.control.ignored.items():
            if name in known and "=" not in line.text:
                raise line.error(f"this {name} card stands above BEGIN BULK; move it below")
        for name, (first, *_) in self._cards.items():
            if name not in known and name not in IGNORED_CARDS and name != "PARAM":
                raise first.line.error(f"{name} cards are not supported, and leaving them out could change the answer")
        for card in chain.from_iterable(self._cards.values()):
            for field in card.filled(ROW):
                if card.fields[field] in known or card.fields[field] == "PARAM":
                    raise card.error(f"the {card.fields[field]} below it is indented, and so continues it", field)

    def note_unused(self, command: str, unused: Collection[int]) -> None:
        """List the sets that do not apply because another is chosen."""
        if unused:
            self.notes.append(
                f"left out, since they are not chosen: {command} sets {', '.join(map(str, sorted(unused)))}"
            )

    def ignored(self) -> list[str]:
        """The names of the cards and parameters that nothing has asked for, with their counts."""
        unasked = {name: len(cards) for name, cards in self._cards.items() if name not in self._asked}
        names = [f"{name} ({count})" if count > 1 else name for name, count in unasked.items()]
        return names + [f"PARAM {name}" for name in self._parameters]


def _has_all_that_matters(card: Card) -> bool:
    """Whether nothing that could follow would change the answer. After its first row, a MAT1 has only stress limits."""
    return card.name in IGNORED_CARDS or (card.name == "MAT1" and len(card.fields) >= ROW)


def _value(parameter: Card, field: int) -> float | str:
    """A parameter may be a real, a whole number or a word."""
    text = parameter.text(field)
    number = as_number(text)
    return text if number is None else number
