"""Transitive closure in time proportional to its result."""

from collections.abc import Iterator

from kpreason.model.arrays import Ints, concat, distinct, pack, unpack
from kpreason.model.facts import Relation


def new_paths(relation: Relation, fresh: Relation, links: Relation) -> Iterator[Ints]:
    """The pairs that make `relation` transitive, in batches, if it was so before the `fresh` pairs joined it.

    Every pair of `relation` must be a path along `links`. Paths grow by one link at a time: joining paths with paths
    would find each pair once for every node on it.
    """
    known = [relation]  # then runs of halving sizes, so that adding a batch costs little
    starts, ends = fresh.columns
    frontier = fresh.pairs
    if len(fresh) < len(relation):
        owners, before = (relation - fresh).follow_back(starts)
        longer = Relation(distinct(pack(before, ends[owners]))) - relation
        known.append(longer)
        yield longer.pairs
        frontier = concat([frontier, longer.pairs])
    while len(frontier):
        starts, ends = unpack(frontier)
        owners, further = links.follow(ends)
        found = Relation(distinct(pack(starts[owners], further)))
        for run in known:
            found -= run
        yield (frontier := found.pairs)
        while len(known) > 1 and len(known[-1]) < 2 * len(found):
            found |= known.pop()
        known.append(found)


def transitive_closure(links: Relation) -> Relation:
    return Relation(distinct(concat([links.pairs, *new_paths(links, links, links)])))
