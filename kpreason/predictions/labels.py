"""Who a family learns from, and who it is asked about."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask, distinct, mix, rank_within
from kpreason.model.facts import Facts, Relation
from kpreason.model.matrices import Matrix, column_counts, entries, pattern, row_sums
from kpreason.model.terms import Terms, checksums
from kpreason.predictions.exclusions import Exclusions
from kpreason.predictions.families import NO_PARENT, Family
from kpreason.predictions.giveaways import Giveaways
from kpreason.predictions.taxonomy import Taxonomy
from kpreason.reasoning.closure import Closure
from kpreason.similarity.network import Evidence

_ENOUGH = 10


@dataclass(frozen=True)
class Knowledge:
    """All that the closure says which bears on predicting."""

    taxonomy: Taxonomy
    exclusions: Exclusions
    ignored: frozenset[int]

    @staticmethod
    def of(closure: Closure, rejected: Facts, named: Ints, ignored: Ints) -> Knowledge:
        taxonomy = Taxonomy.of(closure, named)
        return Knowledge(taxonomy, Exclusions.of(taxonomy, rejected), frozenset(ignored.tolist()))

    @cached_property
    def evidence(self) -> Evidence:
        """Asserted links only: a deduced one may follow from the very label that is held out."""
        taxonomy = self.taxonomy
        stated = taxonomy.closure.stated
        return Evidence.of(stated, taxonomy.terms, taxonomy.is_individual, taxonomy.stated_types, self.ignored)

    @cached_property
    def giveaways(self) -> Giveaways:
        return Giveaways.of(self.taxonomy)

    def evidence_for(self, family: Family) -> Evidence:
        return self.evidence.hiding(self.giveaways.steps_to(self.taxonomy.classes[family.classes]))

    def members(self, family: Family) -> Ints:
        return self._with(row_sums(self.taxonomy.signatures[:, family.classes]) > 0)

    def unplaced(self, family: Family) -> Ints:
        """The known members of the parent that have none of the family's classes."""
        signatures = self.taxonomy.signatures
        inside = True if family.parent == NO_PARENT else row_sums(signatures[:, [family.parent]]) > 0
        return self._with((row_sums(signatures[:, family.classes]) == 0) & inside)

    def incomplete(self, family: Family) -> Ints:
        """Members that may lack a second class: one of theirs is elsewhere seen with one that they do not have."""
        taxonomy = self.taxonomy
        held = taxonomy.signatures[:, family.classes]
        together = taxonomy.overlaps(family.classes)
        together.data *= together.data >= 0.002 * taxonomy.sizes[family.classes][entries(together)[0]]
        return self._with(row_sums(pattern(held @ pattern(together))) > row_sums(held))

    def _with(self, signatures: Mask) -> Ints:
        return self.taxonomy.individuals[signatures[self.taxonomy.signature_of]]

    def examples(self, family: Family) -> Examples:
        """The members that are fit to learn from.

        A candidate is one whose class cannot be deduced, and the fair examples are like it in that. Members that a
        domain or a range gives away only make up the numbers where there are too few others.
        """
        taxonomy = self.taxonomy
        members = np.setdiff1d(self.members(family), taxonomy.closure.suspects, assume_unique=True)
        everyone = Examples.of(members, taxonomy.memberships(members)[:, family.classes], taxonomy.terms)
        rarest = everyone.strata
        ids = taxonomy.classes[family.classes]
        below = taxonomy.terms.mask(taxonomy.classes[entries(taxonomy.above[:, family.classes])[0]])
        owners, stated = taxonomy.stated_types.follow(members)
        is_stated = np.bincount(owners[below[stated]], minlength=len(members)) > 0
        fair = is_stated & ~self._given_away(members, ids[rarest])
        if fair.sum() < 3 * _ENOUGH:
            return everyone
        ever_stated = np.bincount(rarest[is_stated], minlength=len(ids)) > 0
        keep = fair | ~ever_stated[rarest] | (rank_within(rarest, (everyone.ranks + 1) * ~fair) < _ENOUGH)
        return Examples(members[keep], rarest[keep], rank_within(rarest[keep], everyone.ranks[keep]))

    def _given_away(self, members: Ints, classes: Ints) -> Mask:
        certain = self.giveaways.certain
        found = np.zeros(len(members), np.bool_)
        stated = self.taxonomy.closure.stated
        for step in distinct(certain.subjects(distinct(classes))).tolist():
            has_step = self.taxonomy.terms.mask(stated[step >> 1].columns[step & 1])[members]
            found |= has_step & np.isin(classes, certain.objects(step))
        return found

    def other_types(self, family: Family, types: Relation) -> Relation:
        """Without the classes that a label of the family would give away, or be given away by."""
        return Relation(types.pairs[~self.taxonomy.terms.mask(self.taxonomy.related(family.classes))[types.columns[1]]])


@dataclass(frozen=True)
class Examples:
    ids: Ints
    strata: Ints
    """The rarest class of each."""
    ranks: Ints
    """A place within the stratum that is as good as random, and follows from the individual's name."""

    @staticmethod
    def of(ids: Ints, labels: Matrix, terms: Terms) -> Examples:
        rows, classes = entries(labels)
        rarest = np.zeros(len(ids), np.int64)
        order = np.argsort(-column_counts(labels)[classes], kind="stable")
        rarest[rows[order]] = classes[order]  # the rarest is written last
        return Examples(ids, rarest, rank_within(rarest, mix(checksums(terms.decode(ids)))))

    def __len__(self) -> int:
        return len(self.ids)

    def at_most(self, each: int) -> tuple[Examples, Floats]:
        """A sample, and how many examples each one stands for."""
        kept = self.ranks < each
        counts = np.bincount(self.strata)
        return Examples(self.ids[kept], self.strata[kept], self.ranks[kept]), np.maximum(counts / each, 1)[
            self.strata[kept]
        ]

    def quota(self, total: int) -> int:
        """The most of each stratum that keeps a sample within a total."""
        return max(int(np.cumsum(np.bincount(self.ranks)).searchsorted(total, "right")), _ENOUGH)

    def folds(self, count: int) -> Ints:
        """Stratified, and even in size."""
        counts = np.bincount(self.strata)
        return ((np.cumsum(counts) - counts)[self.strata] + self.ranks) % count
