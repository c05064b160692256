"""Individuals and their links, numbered by their text so that nothing depends on the order of the input."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kpreason.model.arrays import NONE, Ints, Mask, concat, distinct, follow, pack, run_starts
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, step_of
from kpreason.model.terms import Terms


@dataclass(frozen=True)
class Evidence:
    """The links that may tell something about an individual, in both directions."""

    terms: Terms
    is_individual: Mask
    is_described: Mask
    """The individuals that are the subject of a link."""
    types: Relation
    """Asserted (individual, class) pairs, other than those that are being learned."""
    _index: Ints
    """Packed (individual, position in the next two)."""
    _steps: Ints
    _targets: Ints
    hidden: Ints = field(default_factory=lambda: NONE)
    """Steps that are not to be seen."""

    @staticmethod
    def of(facts: Facts, terms: Terms, is_individual: Mask, types: Relation, ignored: Collection[int]) -> Evidence:
        usable = [p for p in facts.predicates if describes(p, terms) and p not in ignored]
        subjects, predicates, objects = facts.only(usable).columns()
        own, back = (np.flatnonzero(is_individual[end] & (subjects != objects)) for end in (subjects, objects))
        steps = concat([step_of(predicates[own], backward=False), step_of(predicates[back], backward=True)])
        index = np.sort(pack(concat([subjects[own], objects[back]]), np.arange(len(steps))))
        targets = concat([objects[own], subjects[back]])
        return Evidence(terms, is_individual, terms.mask(subjects[own]), types, index, steps, targets)

    def hiding(self, steps: Ints, classes: Ints) -> Evidence:
        is_hidden = self.terms.mask(classes)[self.types.columns[1]]
        return replace(self, hidden=steps, types=Relation(self.types.pairs[~is_hidden]))

    def links(self, ids: Ints) -> tuple[Ints, Ints, Ints]:
        """For each link of these terms: the position of the term, the step, and the term at the other end."""
        rows, places = follow(self._index, ids)
        if len(self.hidden):
            seen = ~np.isin(self._steps[places], self.hidden)
            rows, places = rows[seen], places[seen]
        return rows, self._steps[places], self._targets[places]

    def sharing_a_step(self, ids: Ints, others: Ints) -> Mask:
        """Whether each term has a step that one of the others has."""
        is_used = np.zeros(2 * len(self.terms), np.bool_)
        is_used[self.links(others)[1]] = True
        rows, steps, _ = self.links(ids)
        return np.bincount(rows[is_used[steps]], minlength=len(ids)) > 0

    def degrees(self, ids: Ints) -> Ints:
        return self._index.searchsorted((ids + 1) << 32) - self._index.searchsorted(ids << 32)

    def around(self, ids: Ints) -> Network:
        rows, steps, targets = self.links(ids)
        place = np.zeros(2 * len(self.terms), np.int64)
        things = self.terms.ordered(distinct(targets))
        place[things] = np.arange(len(things))
        targets = place[targets]
        properties = self.terms.ordered(distinct(steps >> 1))
        step_ids = np.column_stack([step_of(properties, backward=False), step_of(properties, backward=True)]).ravel()
        place[step_ids] = np.arange(len(step_ids))
        steps = place[steps]
        order = np.argsort((rows * len(step_ids) + steps) * len(things) + targets)
        return Network(self, ids, step_ids, things, rows[order], steps[order], targets[order])


@dataclass(frozen=True)
class Network:
    """Some individuals, which are the rows of every matrix made from it, and what they link to."""

    evidence: Evidence
    individuals: Ints
    step_ids: Ints
    """Forward and backward in turn."""
    things: Ints
    rows: Ints
    steps: Ints
    targets: Ints
    """With `rows` and `steps`, one entry a link, sorted. Positions in `individuals`, `step_ids` and `things`."""

    def __len__(self) -> int:
        return len(self.individuals)

    @property
    def terms(self) -> Terms:
        return self.evidence.terms

    def row_of(self, ids: Ints) -> Ints:
        """-1 for a term that is not among the individuals."""
        return self._rows_by_id[ids]

    @cached_property
    def _rows_by_id(self) -> Ints:
        rows = np.full(len(self.terms), -1)
        rows[self.individuals] = np.arange(len(self))
        return rows

    @cached_property
    def uses(self) -> tuple[Ints, Ints, Ints]:
        """Each (row, step) that occurs, and how often."""
        starts = np.flatnonzero(run_starts(self.rows) | run_starts(self.steps))
        return self.rows[starts], self.steps[starts], np.diff(starts, append=len(self.rows))
