"""Transitive closure in time proportional to its result."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kpreason.compute.arrays import Ints, concat, distinct, flip, pack, ranges_of, spans, unpack
from kpreason.model.facts import Relation

_BATCH = 1 << 20  # pairs made at once, so that a caller can stop long before a hub has filled the memory


def new_paths(relation: Relation, fresh: Relation, links: Relation) -> Iterator[Ints]:
    """The pairs that make `relation` transitive, in batches, if it was so before the `fresh` pairs joined it.

    Every pair of `relation` must be a path along `links`. Paths grow by one link at a time: joining paths with paths
    would find each pair once for every node on it.
    """
    known = [relation]  # then runs of halving sizes, so that adding a batch costs little

    def unseen(pairs: Ints) -> Ints:
        found = Relation(distinct(pairs))
        for run in known:
            found -= run
        new = found.pairs
        while len(known) > 1 and len(known[-1]) < 2 * len(found):
            found |= known.pop()
        known.append(found)
        return new

    frontier = [fresh.pairs]
    if len(fresh) < len(relation):
        for backwards in _extended(flip(fresh.pairs), (relation - fresh).inverse):
            frontier.append(unseen(flip(backwards)))
            yield frontier[-1]
    while len(paths := concat(frontier)):
        frontier = []
        for longer in _extended(paths, links.pairs):
            frontier.append(unseen(longer))
            yield frontier[-1]


def _extended(paths: Ints, links: Ints) -> Iterator[Ints]:
    """(a, c) for each path (a, b) and link (b, c), in batches."""
    firsts, lasts = unpack(paths)
    starts, counts = ranges_of(links, lasts)
    for begin, end in batches_of(counts, _BATCH):
        owners, places = spans(starts[begin:end], counts[begin:end])
        yield pack(firsts[begin:end][owners], unpack(links[places])[1])


def batches_of(counts: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows whose counts add up to about `size`."""
    cuts = np.cumsum(counts).searchsorted(np.arange(size, counts.sum(), size), "right").tolist()
    return pairwise(sorted({0, *cuts, len(counts)}))


def transitive_closure(links: Relation) -> Relation:
    return Relation(distinct(concat([links.pairs, *new_paths(links, links, links)])))
