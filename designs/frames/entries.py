"""Entries of a model file whose kind is named by one of their keys, as in `mass = true` or `joints = ["B"]`.

Each kind is a class. Quantities, variables and constraints each have a table from that key to the class.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import ClassVar, Self, TypeVar

from pydantic import PlainSerializer, create_model

from truss.errors import ModelError, unknown
from truss.model.table import Table

Keys = dict[str, object]
#: A key's type and its default, or `...` if it is required.
KeySpec = tuple[object, object]


class KeyedEntry(Table):
    """An entry of a design table."""

    #: The key that names this kind.
    KIND: ClassVar[str]

    def to_dict(self) -> Keys:
        """Its keys as a file has them. Their order is part of a problem's fingerprint, which stores hold."""
        keys = super().to_dict()
        leading = {key: keys[key] for key in self._leading_keys() if key in keys}
        return leading | keys

    def _leading_keys(self) -> tuple[str, ...]:
        return "name", self.KIND


class EntryFamily(KeyedEntry):
    """One class for several kinds that `truss` lists, such as every response. They differ only in their keys."""

    @classmethod
    @abstractmethod
    def keys_of_kind(cls, kind: str) -> dict[str, KeySpec]:
        """The keys that one kind adds to those of the family."""

    @classmethod
    @cache
    def of_kind(cls, kind: str) -> type[Self]:
        """The subclass for one kind."""
        subclass = create_model(cls.__name__, __base__=cls, **cls.keys_of_kind(kind))  # type: ignore[call-overload]
        subclass.KIND = kind
        return subclass

    def _leading_keys(self) -> tuple[str, ...]:
        return "name", *self.keys_of_kind(self.KIND)

    def __reduce__(self) -> tuple[object, ...]:
        # Another process has not made the subclass yet, so pickle cannot find it by its name.
        return _rebuilt, (type(self).__base__, self.KIND, self.to_dict())


def _rebuilt(family: type[EntryFamily], kind: str, keys: Keys) -> EntryFamily:
    return family.of_kind(kind)(**keys)


#: Makes a model write an entry by the entry's own class.
as_written = PlainSerializer(lambda entry: entry.to_dict())

Kind = TypeVar("Kind", bound=Table)


def keys_of(entry: object) -> Keys:
    """The keys that an entry gives, whether it is a table from a file or an object. A null states nothing."""
    if isinstance(entry, Table):
        return entry.to_dict()
    if not isinstance(entry, Mapping):
        raise ModelError(f"should be a table, got {entry!r:.60}")
    return {key: value for key, value in entry.items() if value is not None}


def chosen_key(keys: Keys, choices: Collection[str], known: Callable[[], Iterable[str]]) -> str:
    """The one of `choices` that an entry has. `known` lists every key that such an entry could have."""
    given = [key for key in choices if key in keys]
    if len(given) != 1:
        refuse_unknown(keys, known())
        raise ModelError(f"give exactly one of {', '.join(choices)}")
    return given[0]


def built(kind: type[Kind], keys: Keys, beside: str, known: Callable[[], Iterable[str]]) -> Kind:
    """An entry of this kind. A key that belongs to another kind is said not to go with the key `beside`."""
    foreign = [key for key in keys if key not in kind.model_fields]
    if foreign:
        refuse_unknown(keys, known())
        raise ModelError(f"{foreign[0]} does not go with {beside}")
    return kind(**keys)


def refuse_unknown(keys: Keys, known: Iterable[str]) -> None:
    """Raise `ModelError`, with the nearest known key, for a key that no kind has."""
    spellings = dict.fromkeys(known)
    for key in keys:
        if key not in spellings:
            raise unknown("key", key, spellings)
