"""The one error that `truss` raises for a model that it cannot solve as given."""

from collections.abc import Iterable
from difflib import get_close_matches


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
