"""Matching a rule's body against facts. The join order is chosen as it goes, from samples of the real matches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from kpreason.compute.arrays import Ints, Mask, among, concat, groups, pack, ranges_of, spans, unpack
from kpreason.model.facts import Facts, Relation
from kpreason.model.paths import batches_of
from kpreason.model.terms import Terms
from kpreason.reasoning.arithmetic import compute
from kpreason.reasoning.builtins import BUILTINS
from kpreason.reasoning.rules import Atom, Computation, Rule, Slot, Test

_CHUNK = 1 << 20  # rows held at once, so that memory stays bounded however large a join is
_SAMPLE = 128


class Source(Protocol):
    @property
    def predicates(self) -> Iterable[int]: ...
    def __getitem__(self, predicate: int) -> Relation: ...
    def __len__(self) -> int: ...


Goal: TypeAlias = tuple[Atom, Source]
Tests: TypeAlias = Sequence[Test | Computation]


@dataclass(frozen=True)
class Matches:
    """A table with a column for each bound variable."""

    columns: dict[str, Ints]
    size: int

    @staticmethod
    def join(parts: Sequence[Matches]) -> Matches:
        if len(parts) == 1:
            return parts[0]
        names = parts[0].columns if parts else ()
        return Matches(
            {name: concat([part.columns[name] for part in parts]) for name in names}, sum(p.size for p in parts)
        )

    def knows(self, slot: Slot) -> bool:
        return isinstance(slot, int) or slot in self.columns

    def __getitem__(self, slot: Slot) -> Ints:
        return np.full(self.size, slot) if isinstance(slot, int) else self.columns[slot]

    def by(self, slot: Slot) -> Iterable[tuple[int, Ints]]:
        """Each value of the slot, with its rows."""
        return [(slot, np.arange(self.size))] if isinstance(slot, int) else groups(self.columns[slot])

    def take(self, rows: Ints) -> Matches:
        return Matches({name: column[rows] for name, column in self.columns.items()}, len(rows))

    def where(self, passed: Mask) -> Matches:
        return self if passed.all() else self.take(np.flatnonzero(passed))

    def bind(self, values: Iterable[tuple[Slot, Ints]]) -> Matches:
        """Give each slot its values, keeping the rows where that agrees with what the slot already is."""
        bound, checks = Matches(dict(self.columns), self.size), []
        for slot, column in values:
            if bound.knows(slot):
                checks.append(bound[slot] == column)
            else:
                bound.columns[str(slot)] = column
        return bound.where(np.logical_and.reduce(checks)) if checks else bound

    def facts(self, atoms: Iterable[Atom]) -> Facts:
        return Facts.union(Facts.of(self[s], p if isinstance(p, int) else self[p], self[o]) for s, p, o in atoms)


ANYTHING = Matches({}, 1)


def can_match(atom: Atom, source: Source) -> bool:
    """A quick test that spares most rules, whose vocabulary the data does not use, from any planning."""
    _, p, o = atom
    if isinstance(p, str):
        return len(source) > 0
    relation = source[p]
    if isinstance(o, str) or not len(relation):
        return len(relation) > 0
    start, stop = relation.inverse.searchsorted([o << 32, (o + 1) << 32])
    return bool(stop > start)


def match(
    atoms: Sequence[Atom], tests: Tests, facts: Facts, terms: Terms, seed: Matches = ANYTHING
) -> Iterator[Matches]:
    if all(can_match(atom, facts) for atom in atoms):
        yield from _solve([(atom, facts) for atom in atoms], tests, seed, terms)


def match_recent(rule: Rule, facts: Facts, recent: Sequence[Source], terms: Terms) -> Iterator[Matches]:
    """The matches in which some atom reads its source in `recent`. A match may come more than once."""
    if all(can_match(atom, facts) for atom in rule.body):
        for place, source in enumerate(recent):
            if can_match(rule.body[place], source):
                goals: list[Goal] = [(atom, source if i == place else facts) for i, atom in enumerate(rule.body)]
                yield from _solve(goals, rule.tests, ANYTHING, terms)


def supports(rule: Rule, wanted: Facts, facts: Facts, terms: Terms) -> Iterator[tuple[Atom, Matches]]:
    """The matches by which the rule concludes wanted triples, each with the head atom that does."""
    for atom in rule.head:
        candidates = wanted.only([atom[1]]) if isinstance(atom[1], int) else wanted
        seed = Matches({}, len(candidates)).bind(zip(atom, candidates.columns(), strict=True))
        if seed.size:
            yield from ((atom, found) for found in match(rule.body, rule.tests, facts, terms, seed))


def _solve(goals: list[Goal], tests: Tests, found: Matches, terms: Terms) -> Iterator[Matches]:
    waiting: list[Test | Computation] = []
    for test in tests:
        if not found.size:
            return
        if isinstance(test, Test) and found.knows(test.left) and found.knows(test.right):
            found = found.where(BUILTINS[test.builtin](terms, found[test.left], found[test.right]))
        elif isinstance(test, Computation) and not goals:  # last, so that it makes no term for a match that fails
            results = compute(test.builtin, terms, [found[slot] for slot in test.arguments])
            found = found.where(results >= 0).bind([(test.result, results[results >= 0])])
        else:
            waiting.append(test)
    if not found.size:
        return
    if not goals:
        yield found
        return
    best = _cheapest(goals, found)
    held: list[Matches] = []
    size = 0
    for piece in _extend(goals[best], found):
        held.append(piece)
        size += piece.size
        if size >= _CHUNK:
            yield from _solve(goals[:best] + goals[best + 1 :], waiting, Matches.join(held), terms)
            held, size = [], 0
    yield from _solve(goals[:best] + goals[best + 1 :], waiting, Matches.join(held), terms)


def _cheapest(goals: list[Goal], found: Matches) -> int:
    known = [sum(map(found.knows, atom)) for atom, _ in goals]
    if len(goals) == 1 or 3 in known:
        return known.index(max(known))
    sample = found.take(np.arange(0, found.size, found.size // _SAMPLE)) if found.size > 2 * _SAMPLE else found
    costs = []
    for goal in goals:
        costs.append(_growth(goal, sample))
        if costs[-1] <= 1:
            break
    return costs.index(min(costs))


def _growth(goal: Goal, sample: Matches) -> float:
    """By what factor the goal would multiply the rows."""
    (s, p, o), source = goal
    if not sample.knows(p):
        return min(len(source), 1000) if sample.knows(s) or sample.knows(o) else len(source)
    total = 0
    for predicate, rows in sample.by(p):
        total += int(_ranges(source[predicate], s, o, sample, rows)[2].sum())
    return total / sample.size


def _ranges(relation: Relation, s: Slot, o: Slot, found: Matches, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """An index of the relation, and the start and count of each row's part of it."""
    if found.knows(s):
        return relation.pairs, *ranges_of(relation.pairs, found[s][rows])
    if found.knows(o):
        return relation.inverse, *ranges_of(relation.inverse, found[o][rows])
    return relation.pairs, np.zeros(len(rows), np.int64), np.full(len(rows), len(relation))


def _extend(goal: Goal, found: Matches) -> Iterator[Matches]:
    (s, p, o), source = goal
    if not found.knows(p):
        for predicate in source.predicates:
            yield from _extend(goal, found.bind([(p, np.full(found.size, predicate))]))
        return
    for predicate, rows in found.by(p):
        relation = source[predicate]
        if not len(relation):
            continue
        if found.knows(s) and found.knows(o):
            yield found.take(rows[among(pack(found[s][rows], found[o][rows]), relation.pairs)])
            continue
        index, starts, counts = _ranges(relation, s, o, found, rows)
        for begin, end in batches_of(counts, _CHUNK) if counts.sum() > _CHUNK else [(0, len(counts))]:
            owners, places = spans(starts[begin:end], counts[begin:end])
            first, second = unpack(index[places])
            values = [(o, second)] if found.knows(s) else [(s, second)] if found.knows(o) else [(s, first), (o, second)]
            yield found.take(rows[begin:end][owners]).bind(values)
