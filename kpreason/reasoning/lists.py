"""RDF lists for rules: relations from a list to its parts, and loops over a list unrolled for each length."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from kpreason.compute.arrays import NONE, Ints, among, concat, distinct, locate, run_ends, run_starts
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import FIRST, LIST_CELL, LIST_MEMBER, NIL, REST
from kpreason.reasoning.rules import Atom, Rule, Slot, substitute, variables

MAX_UNROLLED = 100
"""The longest intersection, key or property chain that is used."""


def items(facts: Facts, head: int) -> list[int]:
    """Of one list, in order. There are none if it forks, loops or breaks off."""
    found: dict[int, int] = {}
    while head != NIL:
        first, rest = facts[FIRST].objects(head), facts[REST].objects(head)
        if head in found or len(first) != 1 or len(rest) != 1:
            return []
        found[head], head = int(first[0]), int(rest[0])
    return list(found.values())


class Lists:
    """The well-formed lists that the rules ask about."""

    def __init__(self, rules: list[Rule], asserted: Facts, terms: Terms) -> None:
        self._first, self._rest = asserted[FIRST], asserted[REST]
        self._cells, self._next, self._lengths = self._measure()
        self._asserted = asserted
        parts = [self._parts(self._heads(rule, over)) for rule, over in _uses(rules)]
        self.rules = [rule for rule in rules if not rule.loop]
        loops = [(rule, self._heads(rule, rule.loop.over)) for rule in rules if rule.loop]
        loops = [(rule, heads[self._lengths[heads] <= MAX_UNROLLED]) for rule, heads in loops]
        lengths = distinct(self._lengths[concat([heads for _, heads in loops])]).tolist()
        ids = iter(terms.encode(f"_:kp-item-{i}-of-{length}" for length in lengths for i in range(length)).tolist())
        self._nth = {length: list(islice(ids, length)) for length in lengths}
        """For each length, the predicates from a list to its items."""
        for rule, heads in loops:
            parts.append(self._items(heads))
            self.rules += [self._unroll(rule, length) for length in distinct(self._lengths[heads]).tolist()]
        order = {rule.name: place for place, rule in enumerate(rules)}
        self.rules.sort(key=lambda rule: order[rule.name])
        self.facts = Facts.union(parts)

    def length(self, heads: Ints) -> Ints:
        """0 for what is no well-formed list."""
        places, found = locate(self._cells, heads)
        return np.where(found, self._lengths[places], 0)

    def members(self, heads: Ints) -> Ints:
        """Of these lists; in order, if it is one list."""
        places, found = locate(self._cells, heads)
        places = places[found][self._lengths[places[found]] > 0]
        return self._first.objects(concat([cells for _, cells in self._walk(places)]))

    def _measure(self) -> tuple[Ints, Ints, Ints]:
        """The cells; the place of the next cell; and the length from each on, 0 if it loops or breaks off."""
        subjects, objects = self._rest.columns
        once = run_starts(subjects) & run_ends(subjects) & among(subjects, self._first.columns[0])
        cells, objects = subjects[once], objects[once]
        end, broken = len(cells), len(cells) + 1
        places, found = locate(cells, objects)
        following = np.append(np.where(objects == NIL, end, np.where(found, places, broken)), [end, broken])
        reach, lengths = following, np.append(np.ones(len(cells), np.int64), [0, 0])
        for _ in range(len(cells).bit_length()):  # pointer doubling
            reach, lengths = reach[reach], lengths + lengths[reach]
        return cells, following, np.where(reach == end, lengths, 0)

    def _heads(self, rule: Rule, variable: Slot) -> Ints:
        """Places of the lists that the variable can stand for."""
        via = [p for _, p, o in rule.body if o == variable and isinstance(p, int)]
        heads = (
            self._asserted[via[0]].columns[1]
            if via
            else self._cells[~among(self._cells, distinct(self._rest.columns[1]))]
        )
        places, found = locate(self._cells, distinct(heads))
        return places[found][self._lengths[places[found]] > 0] if len(self._cells) else NONE

    def _walk(self, heads: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Position by position: the lists that are that long, and their cells there."""
        at = heads
        while len(at):
            yield self._cells[heads], self._cells[at]
            more = self._lengths[at] > 1
            heads, at = heads[more], self._next[at[more]]

    def _linked(self, heads: Ints, predicate: int, cells: Ints) -> Facts:
        owners, items = self._first.follow(cells)
        return Facts.of(heads[owners], predicate, items)

    def _parts(self, places: Ints) -> Facts:
        steps = list(self._walk(places))
        heads, cells = (concat([step[i] for step in steps]) for i in (0, 1))
        return Facts.of(heads, LIST_CELL, cells) | self._linked(heads, LIST_MEMBER, cells)

    def _items(self, places: Ints) -> Facts:
        parts = []
        for length in distinct(self._lengths[places]).tolist():
            walk = self._walk(places[self._lengths[places] == length])
            parts += [self._linked(heads, p, cells) for p, (heads, cells) in zip(self._nth[length], walk, strict=True)]
        return Facts.union(parts)

    def _unroll(self, rule: Rule, length: int) -> Rule:
        """Repeat the loop's atoms for each item. `?item` is the item, and other variables of the loop are its own
        in each repeat, unless they also stand outside it or are the subject of an atom. With kp:inTurn, the object
        of one repeat is the subject of the next.
        """
        assert rule.loop is not None
        loop, body = rule.loop, list(rule.body)
        own = variables(loop.atoms) - variables(rule.body + rule.head) - {str(atom[0]) for atom in loop.atoms}
        for i, predicate in enumerate(self._nth[length]):
            names: dict[Slot, Slot] = {name: f"{name} {i}" for name in own | {"?item"}}
            if loop.in_turn:
                start, _, end = loop.atoms[0]
                names |= {start: f"?link {i}" if i else start, end: f"?link {i + 1}" if i + 1 < length else end}
            body += [(loop.over, predicate, names["?item"]), *_named(loop.atoms, names)]
        return replace(rule, body=tuple(body), loop=None)


def _named(atoms: tuple[Atom, ...], names: dict[Slot, Slot]) -> tuple[Atom, ...]:
    return substitute(atoms, lambda slot: names.get(slot, slot))


def _uses(rules: list[Rule]) -> list[tuple[Rule, Slot]]:
    return list(dict.fromkeys((rule, s) for rule in rules for s, p, _ in rule.body if p in (LIST_CELL, LIST_MEMBER)))
