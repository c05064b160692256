"""What is provably not so: disjoint classes, and single verdicts. Disjointness stays at the level of classes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct
from kpreason.compute.matrices import Matrix, matrix, pattern, row_sums
from kpreason.labels.taxonomy import Taxonomy
from kpreason.labels.wikidata import Denials
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation


@dataclass(frozen=True)
class Exclusions:
    taxonomy: Taxonomy
    apart: Relation
    """Pairs of classes, named or not, that an axiom declares disjoint; in both directions."""
    denied: Relation
    """(individual, class) that a verdict, the data or a DL reasoner rules out."""

    @staticmethod
    def of(taxonomy: Taxonomy, rejected: Facts) -> Exclusions:
        closure, predicate = taxonomy.closure, taxonomy.target.predicate
        facts, denied = closure.facts, closure.aliases.canonical(rejected, closure.terms)[predicate]
        denied |= Denials.of(closure.stated, closure.terms, predicate).values
        if not taxonomy.target.is_typing:  # axioms about classes do not bind what a thing is about
            return Exclusions(taxonomy, Relation(NONE), denied)
        apart = facts[v.DISJOINT_WITH] | facts[v.COMPLEMENT_OF]
        lists = facts[v.MEMBERS].objects(facts[v.TYPE].subjects(v.ALL_DISJOINT_CLASSES))
        for head in concat([lists, facts[v.DISJOINT_UNION_OF].columns[1]]):
            members = closure.aliases.representative(closure.lists.members(np.array([head])))
            left, right = np.repeat(members, len(members)), np.tile(members, len(members))
            apart |= Relation.of(left[left != right], right[left != right])
        return Exclusions(taxonomy, apart | apart.flipped(), denied | facts[v.NOT_A])

    @cached_property
    def _sides(self) -> Ints:
        return distinct(self.apart.columns[0])

    def _on_sides(self, owners: Ints, classes: Ints, size: int) -> Matrix:
        on = np.isin(classes, self._sides)
        return pattern(matrix(owners[on], self._sides.searchsorted(classes[on]), (size, len(self._sides))))

    def _under(self, classes: Ints) -> Matrix:
        """Classes, by term id, × the sides that they lie under."""
        owners, supers = self.taxonomy.supers.follow(classes)
        return self._on_sides(concat([owners, np.arange(len(classes))]), concat([supers, classes]), len(classes))

    def _against(self, classes: Ints) -> Matrix:
        left, right = self.apart.columns
        return pattern(self._under(classes) @ self._on_sides(self._sides.searchsorted(left), right, len(self._sides)))

    def disjoint(self, first: Ints, second: Ints) -> Matrix:
        """Between two lists of classes, by term id."""
        return pattern((self._against(first) @ self._under(second).T).tocsr())

    def _holds(self, individuals: Ints) -> Matrix:
        taxonomy = self.taxonomy
        found = [types.follow(individuals) for types in (taxonomy.closure.facts[v.TYPE], taxonomy.types)]
        return self._on_sides(concat([f[0] for f in found]), concat([f[1] for f in found]), len(individuals))

    def ruled_out(self, individuals: Ints, classes: Ints) -> Mask:
        """For each (individual, class)."""
        out: Mask = self.denied.holds(individuals, classes) | (individuals == classes)
        if self.taxonomy.target.is_placing:  # which would close a loop
            return out | self.taxonomy.supers.holds(classes, individuals)
        if len(self.denied):
            suspects = np.flatnonzero(np.isin(individuals, self.denied.columns[0]))
            owners, supers = self.taxonomy.supers.follow(classes[suspects])
            out[suspects[owners[self.denied.holds(individuals[suspects[owners]], supers)]]] = True
        out |= self.taxonomy.supers.holds(classes, v.NOTHING)
        if len(self.apart):
            kinds, people = distinct(classes), distinct(individuals)
            against = self._against(kinds)
            impossible = row_sums(against.multiply(self._under(kinds)).tocsr()) > 0
            clash = against[kinds.searchsorted(classes)].multiply(self._holds(people)[people.searchsorted(individuals)])
            out |= (row_sums(clash.tocsr()) > 0) | impossible[kinds.searchsorted(classes)]
        return out
