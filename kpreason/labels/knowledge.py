"""Who a family learns from, and who it is asked about."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.labels.exclusions import Exclusions
from kpreason.labels.families import NO_PARENT, Family
from kpreason.labels.giveaways import Giveaways
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, distinct, mix, rank_within
from kpreason.model.constants import ENOUGH
from kpreason.model.facts import Facts, Relation
from kpreason.model.matrices import Matrix, column_counts, entries, row_sums
from kpreason.model.terms import Kind, Terms, checksums


@dataclass(frozen=True)
class Knowledge:
    """All that the closure and the verdicts say which bears on predicting."""

    taxonomy: Taxonomy
    exclusions: Exclusions
    rejected: Relation
    audited: Relation
    """The (individual, class) pairs of an audit's random sample that have a verdict."""

    @staticmethod
    def of(taxonomy: Taxonomy, verdicts: Facts, drawn: Relation) -> Knowledge:
        closure = taxonomy.closure
        rejected = closure.aliases.canonical(verdicts, closure.terms)[v.NOT_A]
        drawn = Relation.of(*map(closure.aliases.representative, drawn.columns))
        decided = rejected.holds(*drawn.columns) | taxonomy.types.holds(*drawn.columns)
        return Knowledge(taxonomy, Exclusions.of(taxonomy, verdicts), rejected, Relation(drawn.pairs[decided]))

    @cached_property
    def giveaways(self) -> Giveaways:
        return Giveaways.of(self.taxonomy)

    @cached_property
    def _rdf_types(self) -> Relation:
        stated = self.taxonomy.closure.stated[v.TYPE]
        return Relation(stated.pairs[self.taxonomy.terms.kinds[stated.columns[1]] == Kind.IRI])

    @cached_property
    def visible_types(self) -> Relation:
        """Asserted only: a deduced one may follow from the very label that is held out."""
        return self._rdf_types | self.taxonomy.stated_types

    def other_types(self, family: Family) -> Relation:
        """Without the classes that a label of the family would give away, or be given away by."""
        related, types = self.taxonomy.terms.mask(self.taxonomy.related(family.classes)), self.visible_types
        return Relation(types.pairs[~related[types.columns[1]]])

    def members(self, family: Family) -> Ints:
        return self._with(row_sums(self.taxonomy.signatures[:, family.classes]) > 0)

    def unplaced(self, family: Family) -> Ints:
        """The known members of the parent that have none of the family's classes."""
        signatures = self.taxonomy.signatures
        inside = True if family.parent == NO_PARENT else row_sums(signatures[:, [family.parent]]) > 0
        found = self._with((row_sums(signatures[:, family.classes]) == 0) & inside)
        if self.taxonomy.target.predicate == v.TYPE:
            return found
        # Topics are for papers, not for their authors: whoever has a type must share one with a member.
        kinds, mask = self._rdf_types, self.taxonomy.terms.mask
        alike = mask(kinds.subjects(distinct(kinds.objects(self.members(family)))))
        return np.asarray(found[(alike | ~mask(kinds.columns[0]))[found]])

    def _with(self, signatures: Mask) -> Ints:
        return self.taxonomy.individuals[signatures[self.taxonomy.signature_of]]

    def examples(self, family: Family, *, disputed_too: bool = False) -> Examples:
        """The members that are fit to learn from; with `disputed_too`, all of them.

        A candidate is one whose class cannot be deduced, and the fair examples are like it in that. Members that a
        domain or a range gives away only make up the numbers where there are too few others.
        """
        taxonomy = self.taxonomy
        members = np.setdiff1d(self.members(family), NONE if disputed_too else taxonomy.closure.suspects)
        everyone = Examples.of(members, taxonomy.memberships(members)[:, family.classes], taxonomy.terms)
        rarest = everyone.strata
        ids = taxonomy.classes[family.classes]
        below = taxonomy.terms.mask(taxonomy.classes[entries(taxonomy.above[:, family.classes])[0]])
        owners, stated = taxonomy.stated_types.follow(members)
        is_stated = np.bincount(owners[below[stated]], minlength=len(members)) > 0
        fair = is_stated & ~self._given_away(members, ids[rarest])
        if fair.sum() < 3 * ENOUGH or disputed_too:
            return everyone
        ever_stated = np.bincount(rarest[is_stated], minlength=len(ids)) > 0
        keep = fair | ~ever_stated[rarest] | (rank_within(rarest, (everyone.ranks + 1) * ~fair) < ENOUGH)
        return Examples(members[keep], rarest[keep], rank_within(rarest[keep], everyone.ranks[keep]))

    def _given_away(self, members: Ints, classes: Ints) -> Mask:
        certain = self.giveaways.certain
        found = np.zeros(len(members), np.bool_)
        stated = self.taxonomy.closure.stated
        for step in distinct(certain.subjects(distinct(classes))).tolist():
            has_step = self.taxonomy.terms.mask(stated[step >> 1].columns[step & 1])[members]
            found |= has_step & np.isin(classes, certain.objects(step))
        return found

    def strangers(self, family: Family, ids: Ints, examples: Ints) -> Mask:
        """Who was asserted to be of another kind, which none of the examples is."""
        taxonomy = self.taxonomy
        owners, classes = taxonomy.stated_types.follow(ids)
        is_other = ~taxonomy.terms.mask(taxonomy.related(family.classes))[classes]
        is_shared = is_other & taxonomy.terms.mask(taxonomy.stated_types.objects(examples))[classes]
        return np.asarray(
            (np.bincount(owners, is_other, len(ids)) > 0) & (np.bincount(owners, is_shared, len(ids)) == 0)
        )

    def is_covering(self, family: Family) -> bool:
        """Whether the ontology says that the parent is the union of some of the family's classes."""
        if family.parent == NO_PARENT:
            return False
        taxonomy, facts = self.taxonomy, self.taxonomy.closure.facts
        parent, unions = taxonomy.classes[[family.parent]], facts[v.UNION_OF] | facts[v.DISJOINT_UNION_OF]
        return any(
            np.isin(taxonomy.closure.lists.members(np.array([head])), taxonomy.classes[family.classes]).all()
            for head in unions.objects(concat([parent, taxonomy.supers.objects(parent)])).tolist()
        )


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

    def beside(self, ids: Ints, terms: Terms) -> Examples:
        """With these individuals as one more stratum."""
        strata = np.full(len(ids), self.strata.max(initial=0) + 1)
        ranks = rank_within(strata, mix(checksums(terms.decode(ids))))
        return Examples(concat([self.ids, ids]), concat([self.strata, strata]), concat([self.ranks, ranks]))

    def beginning_with(self, ids: Ints) -> Examples:
        return Examples(self.ids, self.strata, rank_within(self.strata, (self.ranks + 1) * ~np.isin(self.ids, ids)))

    def at_most(self, total: int, each: int | None = None) -> tuple[Examples, Floats]:
        """A sample that spares the small strata, and how many examples each one in it stands for."""
        quota = max(int(np.cumsum(np.bincount(self.ranks)).searchsorted(total, "right")), ENOUGH)
        quota = min(quota, each or quota)
        kept = self.ranks < quota
        stands_for = np.maximum(np.bincount(self.strata) / quota, 1)[self.strata[kept]]
        return Examples(self.ids[kept], self.strata[kept], self.ranks[kept]), stands_for

    def folds(self, count: int) -> Ints:
        """Stratified, and even in size."""
        counts = np.bincount(self.strata)
        return ((np.cumsum(counts) - counts)[self.strata] + self.ranks) % count
