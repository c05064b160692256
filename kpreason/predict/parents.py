"""The broader classes that those of a question lie under. Whoever is known to be in one stays within it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Ints, Mask, concat, distinct, ints
from kpreason.compute.matrices import Matrix, column_counts, entries, keep_entries, pattern, scale_rows, widened
from kpreason.labels.questions import OVERLAP, Question, most_specific
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v


@dataclass(frozen=True)
class Parents:
    ids: Ints
    under: Matrix
    """classes × parents."""
    below: Matrix
    """parents × parents."""
    is_covered: Mask
    """The parents that are declared to be a union of classes with examples."""
    is_broad: Mask
    """For each class: whether it is one of the parents, and in the question for its name alone."""

    @staticmethod
    def of(taxonomy: Taxonomy, question: Question, classes: Ints) -> Parents:
        outer = np.flatnonzero(column_counts(question.below[question.classes]))
        under, ids = question.below[taxonomy.number[classes]][:, outer], taxonomy.classes[outer]
        if taxonomy.target.is_typing:  # whatever the ontology says, a class lies where its members are
            inside = widened(question.held, len(classes)).T.tocsr() @ taxonomy.memberships(question.members)[:, outer]
            shares = scale_rows(
                inside,
                1 / np.pad(column_counts(question.held), (0, len(classes) - len(question.classes)), constant_values=1),
            )
            under = pattern(under + keep_entries(shares, shares.data > OVERLAP))
        is_broad = np.isin(classes, ids) & (np.arange(len(classes)) >= len(question.classes))
        return Parents(ids, under, question.below[outer][:, outer], np.isin(ids, _covered(taxonomy, classes)), is_broad)

    @property
    def families(self) -> Ints:
        """For each class: its narrowest parent that has another class too, or -1."""
        classes, parents = entries(self.under)
        sizes, found = column_counts(self.under)[parents], np.full(self.under.shape[0], -1)
        order = np.flatnonzero(sizes > 1)[np.argsort(-sizes[sizes > 1], kind="stable")]
        found[classes[order]] = parents[order]  # the narrowest is written last
        return found

    def held_by(self, taxonomy: Taxonomy, individuals: Ints) -> Matrix:
        """individuals × parents: the narrowest that each is in."""
        return most_specific(taxonomy.memberships(individuals)[:, taxonomy.number[self.ids]], self.below)


def _covered(taxonomy: Taxonomy, classes: Ints) -> Ints:
    closure, used = taxonomy.closure, classes[taxonomy.sizes[taxonomy.number[classes]] > 0]
    unions = closure.facts[v.UNION_OF] | closure.facts[v.DISJOINT_UNION_OF]
    heads = distinct(unions.columns[1]).tolist() if taxonomy.target.is_typing else []
    wholes = unions.subjects(ints([at for at in heads if np.isin(closure.lists.members(ints([at])), used).all()]))
    return concat([wholes, taxonomy.supers.subjects(wholes)])
