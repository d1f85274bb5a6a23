"""Keeps what is costly to prepare, within bounds."""

import os
import sys
from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

Kept = TypeVar("Kept")


class BoundedCache(Generic[Kept]):
    """Keeps the entries that were used last, while their sizes add up to no more than `capacity`.

    It is meant to last as long as the process, and threads may share it.
    """

    def __init__(self, capacity: float) -> None:
        self.capacity = capacity
        self.clear()
        if sys.platform != "win32":  # A forked child would otherwise wait for a lock that no thread of its own holds.
            os.register_at_fork(after_in_child=self.clear)

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        """Forget everything. No other thread may be using it."""
        self._lock = Lock()
        self._entries: OrderedDict[Hashable, tuple[Kept, float]] = OrderedDict()
        self._size = 0.0

    def find(self, key: Hashable) -> Kept | None:
        """What is kept under a key, if anything."""
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
        kept, _ = entry
        return kept

    def keep(self, key: Hashable, kept: Kept, size: float = 1.0) -> None:
        """Keep something, unless its key is taken or it is larger than the whole cache."""
        with self._lock:
            if key in self._entries or size > self.capacity:
                return
            self._entries[key] = kept, size
            self._size += size
            while self._size > self.capacity:
                _, (_, dropped) = self._entries.popitem(last=False)
                self._size -= dropped
