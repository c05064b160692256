"""Which classes are open to an individual, given the broader ones that it is known to have."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.labels.questions import Question, most_specific
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, Mask, concat, distinct, ints
from kpreason.model.constants import OVERLAP
from kpreason.model.matrices import Matrix, column_counts, entries, keep_entries, matrix, pattern, row_sums, scale_rows


@dataclass(frozen=True)
class Homes:
    containers: Ints
    """Term ids of the classes that those of a question lie under."""
    under: Matrix
    """classes × containers."""
    held: Matrix
    """rows × containers: the narrowest that each is in."""

    @staticmethod
    def of(taxonomy: Taxonomy, question: Question, individuals: Ints, classes: Ints) -> Homes:
        below = question.below
        outer = np.flatnonzero(column_counts(below[question.classes]))
        held = most_specific(taxonomy.memberships(individuals)[:, outer], below[outer][:, outer])
        under = below[taxonomy.number[classes]][:, outer]
        if taxonomy.target.is_typing:  # whatever the ontology says, a class lies where its members are
            inside = question.labels.T.tocsr() @ taxonomy.memberships(question.members)[:, outer]
            shares = scale_rows(inside, 1 / column_counts(question.labels))
            under = pattern(under + matrix(*entries(keep_entries(shares, shares.data > OVERLAP)), under.shape))
        return Homes(taxonomy.classes[outer], under, held)

    @property
    def has_one(self) -> Mask:
        return np.asarray(np.diff(self.held.indptr) > 0)

    def is_narrower(self, rows: Ints, columns: Ints) -> Mask:
        """Whether the class lies under one that the row has."""
        inside, asked = np.zeros(len(rows), np.bool_), np.flatnonzero(self.has_one[rows])
        inside[asked] = row_sums(self.held[rows[asked]].multiply(self.under[columns[asked]]).tocsr()) > 0
        return inside

    def cover(self, taxonomy: Taxonomy, classes: Ints) -> Mask:
        """The rows that must have one of these classes, since a container of theirs is declared to be their union."""
        closure, used = taxonomy.closure, classes[taxonomy.sizes[taxonomy.number[classes]] > 0]
        unions = closure.facts[v.UNION_OF] | closure.facts[v.DISJOINT_UNION_OF]
        heads = distinct(unions.columns[1]).tolist() if taxonomy.target.is_typing else []
        wholes = unions.subjects(ints([at for at in heads if np.isin(closure.lists.members(ints([at])), used).all()]))
        return np.asarray(self.held @ np.isin(self.containers, concat([wholes, taxonomy.supers.subjects(wholes)])) > 0)

    def allow(self, rows: Ints, columns: Ints) -> Mask:
        """Whoever is known to be in a container stays within it."""
        return np.asarray(~self.has_one[rows] | self.is_narrower(rows, columns))
