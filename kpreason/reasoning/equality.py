"""`owl:sameAs` by representatives: all the names of one individual are replaced by one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, components, concat, distinct, ints, locate, ranges_of, run_starts
from kpreason.model.facts import Facts, Relation
from kpreason.model.literals import literal_values
from kpreason.model.terms import Kind, Terms, factorize
from kpreason.model.vocabulary import SAME_AS
from kpreason.reasoning.joins import Matches

REPLACED_RULES = frozenset({"eq-sym", "eq-trans", "eq-rep-s", "eq-rep-p", "eq-rep-o"})


@dataclass(frozen=True)
class Aliases:
    names: Relation = field(default_factory=lambda: Relation(NONE))
    """(name, representative) for every name of an individual that has several, the representative included."""

    def __bool__(self) -> bool:
        return len(self.names) > 0

    @cached_property
    def _columns(self) -> tuple[Ints, Ints]:
        return self.names.columns

    def representative(self, ids: Ints) -> Ints:
        if not self:
            return ids
        names, representatives = self._columns
        places, found = locate(names, ids)
        return np.where(found, representatives[places], ids)

    def representative_of(self, term: int) -> int:
        return int(self.representative(ints([term]))[0])

    def canonical(self, facts: Facts, terms: Terms) -> Facts:
        return facts.renamed(self.representative(np.arange(len(terms)))) if self else facts

    def count(self, representatives: Ints) -> Ints:
        return np.maximum(ranges_of(self.names.inverse, representatives)[1], 1)

    def spread(self, representatives: Ints) -> tuple[Ints, Ints]:
        """Every name of each individual: the position of the individual, and the name."""
        owners, names = self.names.follow_back(representatives)
        alone = np.flatnonzero(~self.names.holds(representatives, representatives))
        return concat([alone, owners]), concat([representatives[alone], names])

    def about_merged(self, facts: Facts, terms: Terms) -> Facts:
        return facts.mentioning(terms.mask(self._columns[1])) if self else Facts()

    def expanded(self, facts: Facts, terms: Terms) -> Facts:
        """The triples under every name."""
        columns = list(self.about_merged(facts, terms).columns())
        for place in range(3):
            owners, names = self.spread(columns[place])
            columns = [names if i == place else column[owners] for i, column in enumerate(columns)]
        return facts | Facts.of(*columns)

    def merging(self, left: Ints, right: Ints, terms: Terms) -> Aliases:
        left, right = (concat([old, new]) for old, new in zip(self._columns, (left, right), strict=True))
        nodes = distinct(concat([left, right]))
        preferred = _by_preference(nodes, terms)
        rank = np.argsort(preferred)  # of each of `nodes`
        least = components(rank[nodes.searchsorted(left)], rank[nodes.searchsorted(right)], len(nodes))
        return Aliases(Relation.of(preferred, preferred[least]))


def _by_preference(ids: Ints, terms: Terms) -> Ints:
    """Built-in terms first, as code and rules name them; then IRIs before blank nodes; then by text."""
    ordered = terms.ordered(ids)
    kinds = terms.kinds[ordered].astype(np.int64)
    return ordered[np.argsort(np.where(kinds == Kind.RESERVED, -1, kinds), kind="stable")]


def equated(found: Matches, member: str, terms: Terms) -> Facts:
    """Link the values of `member` that agree on all other variables: each to one of them, not each to each."""
    if not found.size:
        return Facts()
    members = found[member]
    keys = [_by_value(found[name], terms) for name in found.columns if name != member]
    order = np.lexsort([members, terms.kinds[members] == Kind.LITERAL, *keys])
    members = members[order]
    starts = _group_starts([terms.kinds[members] == Kind.LITERAL, *(key[order] for key in keys)])
    firsts = members[np.flatnonzero(starts)][np.cumsum(starts) - 1]
    return Facts.of(firsts[firsts != members], SAME_AS, members[firsts != members])


def _group_starts(keys: Sequence[np.ndarray]) -> np.ndarray:
    starts: np.ndarray = np.logical_or.reduce([run_starts(key) for key in keys])
    return starts


def _by_value(ids: Ints, terms: Terms) -> Ints:
    """Numbers that are equal for equal terms, and for literals of equal value."""
    literal = terms.kinds[ids] == Kind.LITERAL
    if not literal.any():
        return ids
    keys = ids.copy()
    keys[literal] = -1 - factorize(literal_values(terms, ids[literal])["key"])[1]
    return keys
