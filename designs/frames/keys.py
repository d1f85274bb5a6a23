"""Kinds of value that several design tables share, and the names that output gives their entries."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import Annotated, Protocol, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.parts import check_member

ALL = ("all",)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | Mapping) else value


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise ModelError("the list is empty")
    for name, count in Counter(names).items():
        if count > 1:
            raise ModelError(f"{name!r} is listed twice")
    return names


def _boolean_as_text(value: object) -> object:
    """As text, true is refused where a plain integer field would read it as 1."""
    return str(value).lower() if isinstance(value, bool) else value


#: Lets one item stand for a list of one.
listed = BeforeValidator(_as_list)
Names = Annotated[tuple[str, ...], listed, AfterValidator(_distinct)]
Whole = Annotated[int, BeforeValidator(_boolean_as_text), Field(ge=0)]
Count = Annotated[Whole, Field(gt=0)]


def members_of(frame: Frame, names: tuple[str, ...]) -> list[str]:
    """The members named, where "all" stands for every one."""
    if names == ALL and "all" not in frame.members:
        return list(frame.members)
    for name in names:
        check_member(frame, name)
    return list(names)


class Labelled(Protocol):
    """Something that output lists."""

    @property
    def label(self) -> str:
        """What output calls it."""


Item = TypeVar("Item", bound=Labelled)


def by_name(items: Iterable[Item]) -> dict[str, Item]:
    """The items under their labels, which are numbered where they repeat."""
    named: dict[str, Item] = {}
    for item in items:
        named[unused_name(item.label, named)] = item
    return named


def unused_name(label: str, taken: Container[str]) -> str:
    """`label`, with a number after it if it is taken."""
    name = label
    count = 1
    while name in taken:
        count += 1
        name = f"{label} {count}"
    return name
