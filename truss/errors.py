"""The one error that `truss` raises for a model that it cannot solve as given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Real


class ModelError(ValueError):
    """Names the joint, member or key at fault."""


def unknown(kind: str, name: object, known: Iterable[str]) -> ModelError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    spellings = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(str(name).lower(), spellings, n=1)
    if nearest:
        return ModelError(f"unknown {kind} {name!r}; did you mean {spellings[nearest[0]]!r}?")
    choices = f"; choose from {', '.join(spellings.values())}" if 0 < len(spellings) <= 30 else ""
    return ModelError(f"unknown {kind} {name!r}{choices}")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place`, such as "members.AB", before the message of any `ModelError` that the block raises."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{place}: {error}") from None


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """`value` as an int. Raises a `ModelError` that names it, unless it is a whole number within the range."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value % 1 == 0):  # type: ignore[operator]
        raise ModelError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)  # type: ignore[call-overload]
