"""Who has each plain fact: one that can be said in a few words, and that a query can count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kpreason.compute.arrays import Floats, Ints, Mask, concat, locate
from kpreason.compute.matrices import (
    Matrix,
    beside,
    column_counts,
    entries,
    keep_entries,
    pattern,
    row_sums,
    scale_rows,
    with_columns,
    with_values,
)
from kpreason.experts.problem import Problem
from kpreason.features.views import View, Views, together
from kpreason.model.facts import Relation

KINDS = ("has", "value", "content", "word", "number", "linked type", "type", "name", "name form", "origin")
FORWARD, BACKWARD, NEITHER = range(3)
_MOST_WITHOUT = 0.25
"""A mark of a class is a fact that no more than this share of its examples lack."""


def plain_views(views: Views) -> list[View]:
    """Of numbers only halves and quarters, and of names no patterns."""
    found: list[View] = [getattr(views, kind.replace(" ", "_")) for kind in KINDS]
    patterns = {"number": "/[24]$", "name form": "^(starts|ends|is)"}
    return [
        view.only(np.flatnonzero(view.values.str.contains(patterns[view.kind]))) if view.kind in patterns else view
        for view in found
    ]


@dataclass(frozen=True)
class PlainFacts:
    """Those that a model's rows have."""

    keys: Ints
    """Sorted."""
    kinds: Ints
    """Positions in KINDS."""
    sides: Ints
    properties: Ints
    """The fact of having any value of the same property; -1 where no property leads to it."""

    @staticmethod
    def of(views: Views, is_example: Mask) -> PlainFacts:
        plain = plain_views(views)
        keys, steps = concat([own.keys(views.network.terms) for own in plain]), concat([own.steps for own in plain])
        kinds = np.repeat(np.arange(len(plain)), [len(own.steps) for own in plain])
        is_kept = [
            (column_counts(own.counts) > 1)
            | ((own.counts.T @ is_example > 0) & (own.kind in ("has", "type", "origin")))
            for own in plain
        ]
        kept = np.flatnonzero(np.concatenate(is_kept))
        kept = kept[np.argsort(keys[kept])]
        steps, properties, wholes = steps[kept], np.full(len(kept), -1), np.flatnonzero(kinds[kept] == 0)
        owners, found = Relation.of(steps[wholes], wholes).follow(steps)
        properties[owners] = found
        return PlainFacts(keys[kept], kinds[kept], np.where(steps < 0, NEITHER, steps & 1), properties)

    def __len__(self) -> int:
        return len(self.keys)

    def are(self, *kinds: str) -> Mask:
        return np.isin(self.kinds, [KINDS.index(kind) for kind in kinds])

    def columns(self, plain: Sequence[View], views: Views) -> Ints:
        """For each column of these views; -1 for a fact that is not here."""
        places, is_here = locate(self.keys, concat([own.keys(views.network.terms) for own in plain]))
        return np.where(is_here, places, -1)

    def held(self, views: Views) -> Matrix:
        """individuals × facts."""
        plain = plain_views(views)
        found = pattern(with_columns(together(plain), self.columns(plain, views), len(self)))
        found.sort_indices()
        return found


@dataclass(frozen=True)
class Census:
    facts: PlainFacts
    sizes: Ints
    """For each class: its examples."""
    examples: int
    members: Matrix
    """classes × facts: how many of the class's examples have it, where two do or it is a property or a type."""
    users: Floats
    """For each fact: how many examples have it."""
    others: Matrix
    other_sizes: Ints
    """With `others`, for each parent of an only child and then for everyone: those who are no examples."""
    origins: Matrix
    """classes × facts: how many members have an origin."""
    typed: Floats
    """For each fact that is an origin: how many with any class have it."""

    @staticmethod
    def of(problem: Problem, facts: PlainFacts, held: Matrix, parents: Matrix, has_only_child: Mask) -> Census:
        """`held` is rows × facts, and `parents` is rows × parents."""
        labels, is_example = problem.known_of_examples, problem.is_example
        is_origin = facts.are("origin")[held.indices]
        plain, origins = keep_entries(held, ~is_origin), keep_entries(held, is_origin)
        members = labels.T.tocsr() @ plain
        everyone = sparse.csr_array(np.full((len(is_example), 1), np.count_nonzero(problem.training.sizes) == 1))
        families = pattern(
            scale_rows(beside([keep_entries(parents, has_only_child[parents.indices]), everyone]), ~is_example * 1.0)
        )
        is_typed = row_sums(problem.known) + row_sums(parents) > 0
        return Census(
            facts=facts,
            sizes=column_counts(labels),
            examples=problem.training.examples,
            members=_searchable(keep_entries(members, (members.data > 1) | facts.are("has", "type")[members.indices])),
            users=plain.T @ is_example.astype(np.float32),
            others=_searchable(families.T.tocsr() @ plain),
            other_sizes=column_counts(families),
            origins=_searchable(problem.known.T.tocsr() @ origins),
            typed=origins.T @ is_typed.astype(np.float32),
        )

    @cached_property
    def marks(self) -> Matrix:
        """classes × facts: the share of the class's examples that lack a mark, by Jeffreys' rule. A name is none."""
        classes, facts = entries(self.members)
        without = (self.sizes[classes] - self.members.data + 0.5) / (self.sizes[classes] + 1)
        is_mark = (without < _MOST_WITHOUT) & ~self.facts.are("name", "name form")[facts]
        return keep_entries(with_values(self.members, without), is_mark)


def _searchable(counts: Matrix) -> Matrix:
    counts.sort_indices()
    return counts
