"""What every kind of uncertainty gives, and the keys that several share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count
from numbers import Real
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from designs.frames.entries import KeyedEntry
from designs.frames.keys import Whole, listed
from designs.frames.uncertainties.departures import Departures
from truss.errors import ModelError, unknown
from truss.model.frame import Frame
from truss.model.table import Number

MOST_NAMES_SHOWN = 4
#: Independent errors, each uniform between −1 and 1.
Errors = Iterator[float]
Item = TypeVar("Item")


def _as_range(value: object) -> object:
    if not isinstance(value, Real):
        return value
    if not 0 < float(value) < 1:
        raise ModelError(f"expected a fraction such as 0.05 for ±5 %, or factors such as [0.5, 2]; got {value!r}")
    return 1 - float(value), 1 + float(value)


def _positive_and_rising(factors: tuple[float, float]) -> tuple[float, float]:
    low, high = factors
    if not 0 < low < high:
        raise ModelError(f"the factors {list(factors)} must be above 0 and run from low to high, such as [0.9, 1.1]")
    return factors


def _fraction_of(factors: tuple[float, float]) -> float | None:
    """The fraction that stands for these factors, if one does."""
    low, high = factors
    fraction = round((high - low) / 2, 12)
    return fraction if (1 - fraction, 1 + fraction) == factors else None


#: The least and the greatest factor on a value. A fraction f stands for 1 − f and 1 + f.
Factors = Annotated[
    tuple[Number, Number],
    BeforeValidator(_as_range),
    AfterValidator(_positive_and_rising),
    PlainSerializer(lambda factors: _fraction_of(factors) or factors),
]


def _all_as_none(entries: object) -> object:
    if isinstance(entries, list | tuple) and not entries:
        raise ModelError("the list is empty")
    if isinstance(entries, str) and entries != "all":
        raise ModelError(f'expected "all", or numbers in the table, counting from 0; got {entries!r}')
    return () if isinstance(entries, str) else entries


#: Entries of a table, by their numbers. None at all stands for "all".
Numbers = Annotated[
    tuple[Whole, ...], listed, BeforeValidator(_all_as_none), PlainSerializer(lambda entries: entries or "all")
]


class UncertaintyEntry(KeyedEntry):
    """An entry of `[[uncertainties]]`. A new kind gives `KIND`, a field of that name, `apply` and `describe`.

    The items that it lists each err by themselves, unless they go `together`. Its factors are uniform, or on a log
    `scale` their logarithms are.
    """

    together: bool = False
    scale: Literal["linear", "log"] = "linear"

    @abstractmethod
    def apply(self, departures: Departures, errors: Errors) -> None:
        """Record what it does to one real frame. It takes the same number of `errors` whatever their values."""

    @abstractmethod
    def describe(self, frame: Frame) -> str:
        """A phrase for a report, such as "±3 % on the stiffness of each member"."""

    def error_count(self, frame: Frame) -> int:
        """How many errors it takes. Raises `ModelError` if it names something that the frame lacks."""
        taken = count()
        self.apply(Departures(frame), (0.0 for _ in taken))
        return next(taken)

    def grouped(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        """The items that share each error."""
        return [items] if self.together else [[item] for item in items]

    def factor(self, factors: tuple[float, float], error: float) -> float:
        """The factor within a range that an error stands for."""
        low, high = factors
        share = (1 + error) / 2
        return low * (high / low) ** share if self.scale == "log" else low + (high - low) * share

    def listing(self, noun: str, items: Sequence[object], available: int) -> str:
        """Its items in words, such as "each member" or "springs 0 and 1 together"."""
        if len(items) == 1:
            return f"the {noun}" if available == 1 else f"{noun} {items[0]}"
        plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
        if len(items) == available:
            return f"all {plural} together" if self.together else f"each {noun}"
        named = f"{len(items)} {plural}" if len(items) > MOST_NAMES_SHOWN else f"{plural} {in_words(items)}"
        return f"{named} together" if self.together else f"each of {named}"


def entries_of(frame: Frame, table: str, numbers: tuple[int, ...]) -> list[int]:
    """The entries that some `Numbers` stand for. Raises `ModelError` if the frame's table lacks one."""
    available = range(len(getattr(frame, table)))
    if not available:
        raise ModelError(f"the frame has no {table}")
    for number in numbers:
        if number not in available:
            raise unknown(f"entry of {table}", number, map(str, available))
        if numbers.count(number) > 1:
            raise ModelError(f"{table}: {number} is listed twice")
    return list(numbers or available)


def noun_of(table: str) -> str:
    """One entry of a table in words, such as "base motion"."""
    return table.replace("_", " ").removesuffix("es" if table.endswith("sses") else "s")


def describe_factors(factors: tuple[float, float]) -> str:
    """Such as "±3 %" or "a factor of 0.5 to 2"."""
    low, high = factors
    fraction = _fraction_of(factors)
    return f"±{100 * fraction:g} %" if fraction else f"a factor of {low:.3g} to {high:.3g}"


def in_words(items: Sequence[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last
