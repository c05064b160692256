"""What was worked out from a value, kept for as long as that value lives."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

Kept = TypeVar("Kept")


class Memo(Generic[Kept]):
    """One result for each owner. Two threads may both make it, since the lock is not held meanwhile."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: WeakKeyDictionary[object, tuple[Hashable, Kept]] = WeakKeyDictionary()

    def of(self, owner: object, make: Callable[[], Kept], key: Hashable = None) -> Kept:
        """It is made again if the `key` is not that of last time."""
        with self._lock:
            last = self._kept.get(owner)
        if last is None or last[0] != key:
            last = key, make()
            with self._lock:
                self._kept[owner] = last
        return last[1]
