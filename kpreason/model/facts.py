"""Immutable sets of integer triples, held as one sorted array a predicate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from kpreason.compute.arrays import (
    NONE,
    Ints,
    Mask,
    among,
    concat,
    distinct,
    flip,
    follow,
    groups,
    ints,
    locate,
    pack,
    run_ends,
    run_starts,
    unpack,
)

Triple: TypeAlias = tuple[int, int, int]
_LONG = 1000  # pairs


class Relation:
    """The (subject, object) pairs of one predicate: packed, sorted, each once."""

    __slots__ = ("__weakref__", "_inverse", "pairs")

    def __init__(self, pairs: Ints, inverse: Ints | None = None) -> None:
        self.pairs = pairs
        self._inverse = inverse

    @staticmethod
    def of(subjects: Ints | int, objects: Ints | int) -> Relation:
        return Relation(distinct(np.atleast_1d(pack(subjects, objects))))

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def inverse(self) -> Ints:
        """The (object, subject) pairs, sorted."""
        if self._inverse is None:
            self._inverse = np.sort(flip(self.pairs))
        return self._inverse

    @property
    def columns(self) -> tuple[Ints, Ints]:
        return unpack(self.pairs)

    def follow(self, subjects: Ints) -> tuple[Ints, Ints]:
        """For each pair with one of these subjects: the position of that subject, and the object."""
        return follow(self.pairs, subjects) if len(self.pairs) and len(subjects) else (NONE, NONE)

    def follow_back(self, objects: Ints) -> tuple[Ints, Ints]:
        return self.flipped().follow(objects)

    def objects(self, subjects: Ints | int) -> Ints:
        return self.follow(np.atleast_1d(ints(subjects)))[1]

    def subjects(self, objects: Ints | int) -> Ints:
        return self.follow_back(np.atleast_1d(ints(objects)))[1]

    def holds(self, subjects: Ints | int, objects: Ints | int) -> Mask:
        return among(np.atleast_1d(pack(subjects, objects)), self.pairs)

    def flipped(self) -> Relation:
        return Relation(self.inverse, self.pairs)

    def then(self, other: Relation) -> Relation:
        """(a, c) for each (a, b) here and (b, c) there."""
        subjects, objects = self.columns
        owners, ends = other.follow(objects)
        return Relation.of(subjects[owners], ends)

    def about(self, subjects: Ints) -> Relation:
        owners, objects = self.follow(subjects)
        return Relation.of(subjects[owners], objects)

    def __or__(self, other: Relation) -> Relation:
        large, small = (self, other) if len(self) >= len(other) else (other, self)
        fresh = (small - large).pairs
        if not len(fresh):
            return large
        inverse = None if large._inverse is None else _insert(large._inverse, np.sort(flip(fresh)))
        return Relation(_insert(large.pairs, fresh), inverse)

    def __sub__(self, other: Relation) -> Relation:
        if self is other or not (len(self.pairs) and len(other.pairs)):
            return _EMPTY if self is other else self
        if len(other) >= len(self) // 8:
            rest = _without(self.pairs, other.pairs)
            return Relation(rest) if len(rest) < len(self) else self
        gone = other.pairs[among(other.pairs, self.pairs)]
        if not len(gone):
            return self
        inverse = None if self._inverse is None else _delete(self._inverse, flip(gone))
        return Relation(_delete(self.pairs, gone), inverse)


def _without(ordered: Ints, others: Ints) -> Ints:
    if _LONG < len(ordered) < len(others) * 1.1 < len(ordered) * 1.2:  # two versions of one relation, most likely
        ordered = _unpaired(ordered, others)
    if len(ordered) <= len(others):
        return ordered[~among(ordered, others)]
    places, found = locate(ordered, others)
    return np.delete(ordered, places[found])


def _unpaired(left: Ints, right: Ints) -> Ints:
    """What only one of them has. Merging is several times quicker than a search for each."""
    for _ in range(2):  # what both begin with, and what both end with, need not even be merged
        size = min(len(left), len(right))
        shared = np.append(left[:size] != right[:size], True).argmax()
        left, right = left[shared:][::-1], right[shared:][::-1]
    both = np.sort(np.concatenate([left, right]), kind="stable")
    return both[run_starts(both) & run_ends(both)]


def _insert(ordered: Ints, fresh: Ints) -> Ints:
    if len(fresh) > len(ordered) // 16:
        return np.sort(np.concatenate([ordered, fresh]), kind="stable")  # merges the two runs
    return np.insert(ordered, ordered.searchsorted(fresh), fresh)


def _delete(ordered: Ints, gone: Ints) -> Ints:
    return np.delete(ordered, ordered.searchsorted(gone))


_EMPTY = Relation(NONE)


class Facts:
    """A set of triples. Results share the relations that did not change, so keeping old versions is cheap."""

    __slots__ = ("relations",)

    def __init__(self, relations: Mapping[int, Relation] | None = None) -> None:
        self.relations = {p: relation for p, relation in (relations or {}).items() if len(relation.pairs)}

    @staticmethod
    def of(subjects: Ints | int, predicates: Ints | int, objects: Ints | int) -> Facts:
        """From columns, in any order and with repeats; a single id stands for a whole column."""
        if isinstance(predicates, int):
            return Facts({predicates: Relation.of(subjects, objects)})
        pairs = np.broadcast_to(pack(subjects, objects), predicates.shape)
        return Facts({p: Relation(distinct(pairs[rows])) for p, rows in groups(predicates)})

    @staticmethod
    def from_triples(triples: Iterable[Triple]) -> Facts:
        return Facts.of(*ints(list(triples)).reshape(-1, 3).T)

    @staticmethod
    def union(parts: Iterable[Facts]) -> Facts:
        found: dict[int, list[Relation]] = {}
        for part in parts:
            for p, relation in part.relations.items():
                found.setdefault(p, []).append(relation)
        return Facts(
            {
                p: same[0] if len(same) == 1 else Relation(distinct(concat([r.pairs for r in same])))
                for p, same in found.items()
            }
        )

    @property
    def predicates(self) -> Iterable[int]:
        return self.relations.keys()

    def __getitem__(self, predicate: int) -> Relation:
        return self.relations.get(predicate, _EMPTY)

    def __len__(self) -> int:
        return sum(map(len, self.relations.values()))

    def __bool__(self) -> bool:
        return bool(self.relations)

    def __iter__(self) -> Iterator[Triple]:
        return zip(*(column.tolist() for column in self.columns()), strict=True)

    def __contains__(self, triple: Triple) -> bool:
        s, p, o = triple
        return bool(self[p].holds(s, o)[0])

    def __or__(self, other: Facts) -> Facts:
        if not (self.relations and other.relations):
            return self if self.relations else other
        return Facts(self.relations | {p: self[p] | relation for p, relation in other.relations.items()})

    def __sub__(self, other: Facts) -> Facts:
        mine, theirs = self.relations, other.relations
        if not (shared := mine.keys() & theirs.keys()):
            return self
        return Facts(mine | {p: _EMPTY if mine[p] is theirs[p] else mine[p] - theirs[p] for p in shared})

    def __xor__(self, other: Facts) -> Facts:
        differing = [p for p in self.relations | other.relations if self[p] is not other[p]]
        return Facts({p: Relation(_unpaired(self[p].pairs, other[p].pairs)) for p in differing})

    def __and__(self, other: Facts) -> Facts:
        shared = {p: sorted((mine, other[p]), key=len) for p, mine in self.relations.items() if p in other.relations}
        return Facts({p: small - (small - large) for p, (small, large) in shared.items()})

    def columns(self) -> tuple[Ints, Ints, Ints]:
        subjects, objects = unpack(concat([relation.pairs for relation in self.relations.values()]))
        return subjects, np.repeat(ints(list(self.relations)), [len(r) for r in self.relations.values()]), objects

    def only(self, predicates: Iterable[int]) -> Facts:
        return Facts({p: self[p] for p in predicates})

    def without(self, predicates: Iterable[int]) -> Facts:
        return self.only(self.relations.keys() - set(predicates))

    def about(self, subjects: Ints) -> Facts:
        return Facts({p: relation.about(subjects) for p, relation in self.relations.items() if len(subjects)})

    def mentioning(self, marked: Mask) -> Facts:
        """The triples with a marked term in any position; `marked` is indexed by term id."""
        found = {}
        for p, relation in self.relations.items():
            either = marked.take(np.ascontiguousarray(relation.pairs).view(np.int32)).view(np.uint16)  # of both halves
            found[p] = relation if marked[p] else Relation(relation.pairs[either > 0])
        return Facts(found)

    def renamed(self, names: Ints) -> Facts:
        """With each term t replaced by names[t]. `names` must cover every term in use."""
        moved = self.mentioning(names != np.arange(len(names)))
        return (self - moved) | Facts.of(*(names[column] for column in moved.columns())) if moved else self
