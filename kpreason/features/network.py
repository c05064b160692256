"""Individuals and their links, numbered by their text so that nothing depends on the order of the input."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct, follow, ints, pack, run_starts
from kpreason.features.links import contents_of_parts, members_of_lists, with_implied
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, step_of
from kpreason.model.terms import Terms
from kpreason.reasoning.closure import Closure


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
    _inner: int
    """From this position on, a link leads to what a list or a blank node holds."""
    hidden: Ints = field(default_factory=lambda: NONE)
    """Steps that are not to be seen."""

    @staticmethod
    def of(
        facts: Facts,
        terms: Terms,
        is_individual: Mask,
        types: Relation,
        ignored: Collection[int],
        closure: Closure | None = None,
    ) -> Evidence:
        """`facts` are all that the `closure` states, or a part. Its axioms say which properties mean the same."""
        used = ints([p for p in (closure.stated if closure else facts).predicates if describes(p, terms)])
        used = np.setdiff1d(used, ints(list(ignored)))
        links = with_implied(facts.only(used.tolist()), closure.facts if closure else facts, terms, ignored, used)
        listed = members_of_lists(links, facts, terms) - links
        held = listed | (contents_of_parts(links | listed, terms) - links)
        parts = [_from_individuals(own, is_individual, backward=way) for own, way in ((links, False), (links, True))]
        parts += [_from_individuals(own, is_individual, backward=way) for own, way in ((held, False), (listed, True))]
        owners, steps, targets = (concat([part[column] for part in parts]) for column in range(3))
        index, inner = np.sort(pack(owners, np.arange(len(steps)))), len(parts[0][0]) + len(parts[1][0])
        return Evidence(terms, is_individual, terms.mask(parts[0][0]), types, index, steps, targets, inner)

    @property
    def steps(self) -> Ints:
        return np.flatnonzero(np.bincount(self._steps))

    def hiding(self, steps: Ints, classes: Ints) -> Evidence:
        is_hidden = self.terms.mask(classes)[self.types.columns[1]]
        return replace(self, hidden=steps, types=Relation(self.types.pairs[~is_hidden]))

    def links(self, ids: Ints) -> tuple[Ints, Ints, Ints]:
        """For each link of these terms: the position of the term, the step, and the term at the other end."""
        rows, places = self._places(ids)
        return rows, self._steps[places], self._targets[places]

    def _places(self, ids: Ints) -> tuple[Ints, Ints]:
        rows, places = follow(self._index, ids)
        if len(self.hidden):
            seen = ~np.isin(self._steps[places], self.hidden)
            rows, places = rows[seen], places[seen]
        return rows, places

    def sharing_a_step(self, ids: Ints, others: Ints) -> Mask:
        """Whether each term has a step that one of the others has."""
        is_used = np.zeros(2 * len(self.terms), np.bool_)
        is_used[self.links(others)[1]] = True
        rows, steps, _ = self.links(ids)
        return np.bincount(rows[is_used[steps]], minlength=len(ids)) > 0

    def around(self, ids: Ints) -> Network:
        rows, places = self._places(ids)
        steps, targets = self._steps[places], self._targets[places]
        place = np.zeros(2 * len(self.terms), np.int64)
        things = self.terms.ordered(distinct(targets))
        place[things] = np.arange(len(things))
        targets = place[targets]
        properties = self.terms.ordered(distinct(steps >> 1))
        step_ids = np.column_stack([step_of(properties, backward=False), step_of(properties, backward=True)]).ravel()
        place[step_ids] = np.arange(len(step_ids))
        steps = place[steps]
        order = np.argsort((rows * len(step_ids) + steps) * len(things) + targets)
        is_inner = (places >= self._inner)[order]
        return Network(self, ids, step_ids, things, rows[order], steps[order], targets[order], is_inner)


def _from_individuals(links: Facts, is_individual: Mask, *, backward: bool) -> tuple[Ints, Ints, Ints]:
    """The individual, the step and the other end."""
    subjects, predicates, objects = links.columns()
    starts, ends = (objects, subjects) if backward else (subjects, objects)
    kept = np.flatnonzero(is_individual[starts] & (starts != ends))
    return starts[kept], step_of(predicates[kept], backward=backward), ends[kept]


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
    is_inner: Mask
    """Whether the target is held by a list or a blank node, and is not the value itself."""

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
        counts = np.diff(np.append(0, np.cumsum(~self.is_inner))[np.append(starts, len(self.rows))])
        return self.rows[starts], self.steps[starts], counts.clip(1)
