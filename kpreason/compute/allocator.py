"""glibc keeps what a thread has freed for that thread alone, which doubles the peak memory of a run."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_freed_memory() -> None:
    """Among all threads that start from now on. It is a choice for a whole program."""
    _call("mallopt", _M_ARENA_MAX, 1)


def give_memory_back() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
