"""Individuals that are to be scored, with all that is known of them: a run's candidates and newcomers alike."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints, Mask
from kpreason.compute.matrices import Matrix, matrix, pattern, row_sums, scale_columns, scale_rows
from kpreason.features.views import Views
from kpreason.labels.taxonomy import declared_classes
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.parents import Parents


@dataclass(frozen=True)
class Candidates:
    """Each field has a row for each."""

    ids: Ints
    facts: Matrix
    coverage: Matrix
    """× classes: how much of the class's name its words cover."""
    known: Matrix
    labels: Matrix
    """With `known`, × classes: what it has, and what it is an example of. It is no witness for itself."""
    parents: Matrix
    is_stated: Mask
    """Whether the data gives it a class. Unlike a missing one, that was somebody's choice."""
    is_class: Mask
    is_described: Mask
    """Whether it has a fact of its own, stated or deduced. With `is_bare`, none is stated."""
    is_bare: Mask
    is_linked_to: Mask
    properties: Floats
    """How many it has, in either direction."""

    @staticmethod
    def of(
        knowledge: Knowledge, views: Views, classes: Ints, parents: Parents, facts: Matrix, coverage: Matrix
    ) -> Candidates:
        taxonomy, ids, has = knowledge.taxonomy, views.network.individuals, views.has
        stated = (taxonomy.stated_types - knowledge.accepted).follow(ids)[0]
        return Candidates(
            ids=ids,
            facts=facts,
            coverage=coverage,
            known=pattern(
                scale_columns(taxonomy.memberships(ids)[:, taxonomy.number[classes]], ~parents.is_broad * 1.0)
            ),
            labels=matrix(NONE, NONE, coverage.shape),
            parents=parents.held_by(taxonomy, ids),
            is_stated=np.bincount(stated, minlength=len(ids)) > 0,
            is_class=np.isin(ids, declared_classes(taxonomy.closure)),
            is_described=taxonomy.described(ids),
            is_bare=~taxonomy.described(ids, taxonomy.closure.stated),
            is_linked_to=has.counts @ (has.steps & 1 == 1) > 0,
            properties=row_sums(has.counts),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints) -> Candidates:
        return Candidates(*(getattr(self, own.name)[rows] for own in fields(self)))

    @property
    def has_parent(self) -> Mask:
        return np.asarray(np.diff(self.parents.indptr) > 0)

    @property
    def has_stated_parent(self) -> Mask:
        return self.has_parent & self.is_stated

    def without_parents(self) -> Candidates:
        return replace(self, parents=pattern(0 * self.parents))

    def undecided(self, stated: Matrix) -> Candidates:
        """As they were before their verdicts: without the `stated` classes, and any parent that only those gave."""
        is_kept = self.is_stated | (row_sums(self.known) == 0) | (row_sums(stated) == 0)
        return replace(
            self, known=pattern(self.known - stated), parents=pattern(scale_rows(self.parents, is_kept * 1.0))
        )
