"""Kinds of value that several design tables share."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from truss.errors import ModelError, unknown
from truss.model.frame import Frame


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise ModelError("the list is empty")
    for name, count in Counter(names).items():
        if count > 1:
            raise ModelError(f"{name!r} is listed twice")
    return names


#: One item stands for a list of one.
listed = BeforeValidator(lambda value: [value] if isinstance(value, str | int | Mapping) else value)
Names = Annotated[tuple[str, ...], listed, AfterValidator(_distinct)]
# As text, true is refused where a plain integer field would read it as 1.
Whole = Annotated[int, BeforeValidator(lambda n: str(n).lower() if isinstance(n, bool) else n), Field(ge=0)]
Count = Annotated[Whole, Field(gt=0)]


def members_of(frame: Frame, names: tuple[str, ...]) -> list[str]:
    """The members named, where "all" stands for every one."""
    if names == ("all",) and "all" not in frame.members:
        return list(frame.members)
    for name in names:
        if name not in frame.members:
            raise unknown("member", name, frame.members)
    return list(names)
