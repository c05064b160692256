"""Set operations on sorted integer arrays, and pairs of term ids packed into one integer."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Hashes: TypeAlias = NDArray[np.uint64]

NONE: Ints = np.empty(0, np.int64)
_MANY = 1000


def ints(values: Any) -> Ints:
    return np.asarray(values, dtype=np.int64)


def concat(arrays: list[Ints]) -> Ints:
    return arrays[0] if len(arrays) == 1 else np.concatenate([NONE, *arrays])


def pack(first: Ints | int, second: Ints | int) -> Ints:
    """Pairs as single integers that sort by `first`, then by `second`."""
    return (ints(first) << 32) | second


def unpack(pairs: Ints) -> tuple[Ints, Ints]:
    return pairs >> 32, pairs & 0xFFFFFFFF


def flip(pairs: Ints) -> Ints:
    first, second = unpack(pairs)
    return pack(second, first)


def run_starts(ordered: NDArray[Any]) -> Mask:
    """Where a value differs from the one before it."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def run_ends(ordered: NDArray[Any]) -> Mask:
    """Where a value differs from the one after it."""
    return run_starts(ordered[::-1])[::-1]


def distinct(values: Ints) -> Ints:
    """Sorted, each once. Sorting is several times faster than the hash table of `np.unique`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def locate(ordered: Ints, values: Ints) -> tuple[Ints, Mask]:
    """The place of each value in a sorted array, and whether it is there."""
    if not len(ordered):
        return np.zeros(len(values), np.int64), np.zeros(len(values), np.bool_)
    places = np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    return places, ordered[places] == values


def among(values: Ints, ordered: Ints) -> Mask:
    return locate(ordered, values)[1]


def spans(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """For the ranges [start, start + count): the number of the range, and the position, of each element."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(counts) - counts))[owners]


def ranges_of(pairs: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Start and count of the run that begins with each of `firsts`, in sorted packed pairs."""
    if len(firsts) > max(_MANY, len(pairs) // 8) and firsts.min() >= 0 and (size := firsts.max() + 1) < 8 * len(firsts):
        counts = np.bincount(pairs[: pairs.searchsorted(size << 32)] >> 32, minlength=size)  # quicker than searching
        return (np.cumsum(counts) - counts)[firsts], counts[firsts]
    starts = pairs.searchsorted(firsts << 32)
    return starts, pairs.searchsorted((firsts + 1) << 32) - starts


def follow(pairs: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Join: for every pair that begins with one of `firsts`, which one it is, and the pair's second half."""
    owners, places = spans(*ranges_of(pairs, firsts))
    return owners, pairs[places] & 0xFFFFFFFF


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct key with the positions that hold it."""
    if not len(keys):
        return
    if keys[0] == keys[-1] and (keys == keys[0]).all():
        yield int(keys[0]), np.arange(len(keys))
        return
    ordered, places = unpack(np.sort(pack(keys, np.arange(len(keys)))))
    bounds = [*np.flatnonzero(run_starts(ordered)).tolist(), len(keys)]
    for start, stop in pairwise(bounds):
        yield int(ordered[start]), places[start:stop]


def mix(*columns: NDArray[np.integer[Any]] | np.uint64 | int) -> Hashes:
    """A 64-bit hash of each row, the same on every machine (the SplitMix64 finaliser, chained)."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = (state ^ np.asarray(column).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def rank_within(keys: NDArray[Any], order_by: NDArray[Any]) -> Ints:
    """The rank, from 0, of each row among the rows with its key. Ties keep their order."""
    order = np.lexsort((order_by, keys))
    steps = np.arange(len(keys))
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = steps - np.maximum.accumulate(np.where(run_starts(keys[order]), steps, 0))
    return ranks


def components(left: Ints, right: Ints, size: int) -> Ints:
    """For each of `size` nodes, the least node that the undirected links connect it to."""
    least = np.arange(size)
    while len(left):
        np.minimum.at(least, np.maximum(left, right), np.minimum(left, right))
        while ((above := least[least]) != least).any():
            least = above
        left, right = least[left], least[right]
        left, right = left[left != right], right[left != right]
    return least


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the position of each key among them."""
    if len(keys) and keys.min() >= 0 and keys.max() < 2 * len(keys):  # a table is quicker than a sort
        is_used = np.bincount(keys) > 0
        return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[keys]
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(starts) - 1
    return keys[order][starts], numbers


def reduced(keys: Ints, values: Floats, combine: np.ufunc) -> tuple[Ints, Floats]:
    """The distinct keys in order, each with its values combined."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(run_starts(keys[order]))
    return keys[order][starts], combine.reduceat(values[order], starts)
