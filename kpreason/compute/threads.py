"""Using all cores. numpy, scipy and polars let go of Python's lock while they work."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_POOL = ThreadPoolExecutor(min(_CORES, 8), "kpreason")
"""The only one. Its threads start when they are needed."""


def in_threads(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """A task may call this in turn: the caller does whatever no thread has begun, so it never waits for a free one."""
    if len(items) <= 1:
        return list(map(task, items))
    futures = [_POOL.submit(copy_context().run, task, item) for item in items]
    try:
        own = {place: task(items[place]) for place in range(len(items)) if futures[place].cancel()}
        return [own[place] if place in own else future.result() for place, future in enumerate(futures)]
    finally:
        wait([future for future in futures if not future.cancel()])


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    return cast(tuple[Item, Result], tuple(in_threads(lambda task: task(), [first, second])))
