"""What there is to find out, as flat questions: which of these classes does each candidate have?

The first question is about the most specific classes that anybody has. Someone who has only a broader type is a
candidate there, and no example. Each further question puts the next broader types in place of those below them.
A subject needs one question only, since a broad one is an answer like any other.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints, Mask, distinct
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entries,
    keep_entries,
    pattern,
    row_sums,
    scale_columns,
    scale_rows,
)
from kpreason.labels.taxonomy import Taxonomy

OVERLAP = 0.15
"""The share of members with two classes, or of a class outside its container, that wrong types can explain."""
_LEAST_SHARED = 3
"""Members that two classes must share to go together. Two may be a mistake."""
_CROSSING = 1 / 3
"""The share of a tag's members, at least, that have another class too."""
_MOST_TAGS = 3
"""Where more classes cut across the others, the classes simply overlap."""
_LEAST_WITH_SEVERAL = 10
"""Members with several classes, from which on it can be learned what goes with what."""


@dataclass(frozen=True)
class Question:
    classes: Ints
    """Numbers in the taxonomy. All have members."""
    members: Ints
    """Term ids of those who have one of them."""
    held: Matrix
    """members × classes."""
    labels: Matrix
    """The same, but where classes exclude each other, without those that only come along with a member's own."""
    others: Ints
    """Term ids of the other individuals, less those of an earlier question's class whose members mostly have none."""
    is_exclusive: bool
    """Whether the data shows that a member has one label and no other."""
    is_tag: Mask
    """The classes that cut across the others, as Imported does across Book and Film."""
    below: Matrix
    """Between all the taxonomy's classes: 1 where the first lies strictly under the second."""

    @property
    def may_lack_some(self) -> bool:
        return int((np.diff(self.held.indptr) > 1).sum()) >= _LEAST_WITH_SEVERAL

    @property
    def companions(self) -> Matrix:
        """classes × classes: of the members with the first as a label, the share that the second comes along with.

        A few more are taken to lack it, so that a small class proves little.
        """
        together = (self.labels.T @ (self.held - self.labels)).tocsr()
        return scale_rows(together, 1 / (column_counts(self.labels) + _LEAST_SHARED))


def find_questions(taxonomy: Taxonomy, named: Ints = NONE) -> list[Question]:
    """The most specific first. Several `named` classes are learned alone, with their declared siblings as rivals."""
    signatures, signature_of = taxonomy.signatures
    counts = np.bincount(signature_of, minlength=signatures.shape[0]).astype(np.float32)
    is_used = taxonomy.speaks_for == np.arange(len(taxonomy.classes))
    if len(named) > 1:
        is_used &= _with_rivals(taxonomy, taxonomy.speaks_for[named])
    held, below = pattern(scale_columns(signatures, is_used * 1.0)), taxonomy.strictly_above
    if taxonomy.target.is_typing and not _is_exclusive(most_specific(held, below), counts):
        nested = pattern(below + _contained(held, counts))
        below = nested if _is_exclusive(most_specific(held, nested), counts) else below
    specific = most_specific(held, below)
    stops = distinct(entries(specific)[1])

    def question(classes: Ints, held: Matrix, earlier: Ints = NONE) -> Question:
        is_member, own = row_sums(held) > 0, specific[:, earlier]
        is_elsewhere = own @ (2 * (own.T @ (counts * is_member)) <= own.T @ counts) > 0
        is_member, is_other = is_member[signature_of], (~is_member & ~is_elsewhere)[signature_of]
        members, others = taxonomy.individuals[is_member], taxonomy.individuals[is_other]
        labels, is_tag = _without_companions(held, counts, has_tags=taxonomy.target.is_typing)
        if not (is_exclusive := _is_exclusive(labels, counts)):
            labels, is_tag = held, np.zeros_like(is_tag)
        rows = signature_of[is_member]
        return Question(classes, members, held[rows], labels[rows], others, is_exclusive, is_tag, below)

    if not (taxonomy.target.is_typing and len(stops)):
        return [question(stops, specific[:, stops])]
    between, reached, found = below[stops][:, stops], np.zeros(len(stops), np.bool_), []
    while not reached.all():
        ready = between.T @ ~reached == 0
        reached = ready if (ready != reached).any() else ~np.zeros_like(reached)
        classes = stops[reached & (between @ reached == 0)]
        found.append(question(classes, held[:, classes], stops[reached]))
    return found


def most_specific(held: Matrix, below: Matrix) -> Matrix:
    return pattern((held - pattern(held @ below)).tocsr())


def _is_exclusive(labels: Matrix, counts: Floats) -> bool:
    held = row_sums(labels)
    return bool(counts[held > 1].sum() <= OVERLAP * counts[held > 0].sum())


def _shared_members(held: Matrix, counts: Floats) -> Matrix:
    found: Matrix = held.T.tocsr() @ scale_rows(held, counts)
    return found


def _contained(held: Matrix, counts: Floats) -> Matrix:
    """classes × classes: where nearly all members of the first have the second, as Mint lies inside Concept."""
    common = _shared_members(held, counts)
    sizes, (inner, outer) = common.diagonal(), entries(common)
    return pattern(keep_entries(common, (common.data >= (1 - OVERLAP) * sizes[inner]) & (sizes[outer] > sizes[inner])))


def _without_companions(held: Matrix, counts: Floats, *, has_tags: bool) -> tuple[Matrix, Mask]:
    """Less each class that goes with another of the row's, and less the tags beside any other class; and the tags."""
    common = _shared_members(held, counts)
    sizes, (first, second) = common.diagonal(), entries(common)
    is_later = (sizes[second] > sizes[first]) | ((sizes[second] == sizes[first]) & (second > first))
    goes_with = is_later & (common.data >= np.maximum((1 - OVERLAP) * sizes[first], _LEAST_SHARED))
    held = most_specific(held, pattern(keep_entries(common, goes_with)))

    partners = np.diff(pattern(_shared_members(held, counts)).indptr) - 1
    crossing = held.T @ (counts * (row_sums(held) > 1))
    is_tag = has_tags & (partners > 1) & (crossing >= np.maximum(_CROSSING * (held.T @ counts), _LEAST_SHARED))
    is_tag &= is_tag.sum() <= _MOST_TAGS
    rows, classes = entries(held)
    return keep_entries(held, ~is_tag[classes] | (held @ ~is_tag == 0)[rows]), is_tag


def _with_rivals(taxonomy: Taxonomy, named: Ints) -> Mask:
    is_named = np.isin(np.arange(len(taxonomy.classes)), named)
    parents, (signatures, _) = taxonomy.as_matrix(taxonomy.parents, taxonomy.classes), taxonomy.signatures
    is_sibling = parents @ (parents.T @ is_named) > 0
    overlaps = signatures.T @ (signatures @ is_named) > 0
    return np.asarray(is_named | (is_sibling & ~overlaps))
