"""What there is to find out, as flat questions: which of these classes does each candidate have?

The first question is about the most specific classes that anybody has. Someone who has only a broader type is a
candidate there, and no example. Each further question puts the next broader types in place of those below them.
A subject needs one question only, since a broad one is an answer like any other.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import NONE, Floats, Ints, Mask, distinct
from kpreason.model.constants import FEW, OVERLAP
from kpreason.model.matrices import Matrix, entries, keep_entries, pattern, row_sums, scale_columns, scale_rows


@dataclass(frozen=True)
class Question:
    classes: Ints
    """Numbers in the taxonomy. All have members."""
    members: Ints
    """Term ids of those who have one of them."""
    labels: Matrix
    """members × classes."""
    others: Ints
    """Term ids of all other individuals."""
    is_exclusive: bool
    """Whether the data shows that a member of one class has no other."""
    below: Matrix
    """Between all the taxonomy's classes: 1 where the first lies strictly under the second."""

    @property
    def may_lack_some(self) -> bool:
        """Whether enough members have several classes to learn what goes with what."""
        return int((np.diff(self.labels.indptr) > 1).sum()) >= FEW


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

    def question(classes: Ints, labels: Matrix) -> Question:
        is_member = (row_sums(labels) > 0)[signature_of]
        members, others = taxonomy.individuals[is_member], taxonomy.individuals[~is_member]
        return Question(classes, members, labels[signature_of[is_member]], others, _is_exclusive(labels, counts), below)

    if not taxonomy.target.is_typing:
        return [question(stops, specific[:, stops])] if len(stops) else []
    between, reached, found = below[stops][:, stops], np.zeros(len(stops), np.bool_), []
    while not reached.all():
        ready = between.T @ ~reached == 0
        reached = ready if (ready != reached).any() else ~np.zeros_like(reached)
        classes = stops[reached & (between @ reached == 0)]
        found.append(question(classes, held[:, classes]))
    return found


def most_specific(held: Matrix, below: Matrix) -> Matrix:
    return pattern((held - pattern(held @ below)).tocsr())


def _is_exclusive(labels: Matrix, counts: Floats) -> bool:
    held = row_sums(labels)
    return bool(counts[held > 1].sum() <= OVERLAP * counts[held > 0].sum())


def _contained(held: Matrix, counts: Floats) -> Matrix:
    """classes × classes: where nearly all members of the first have the second, as Mint lies inside Concept."""
    common: Matrix = (held.T @ scale_rows(held, counts)).tocsr()
    sizes, (inner, outer) = common.diagonal(), entries(common)
    return pattern(keep_entries(common, (common.data >= (1 - OVERLAP) * sizes[inner]) & (sizes[outer] > sizes[inner])))


def _with_rivals(taxonomy: Taxonomy, named: Ints) -> Mask:
    is_named = np.isin(np.arange(len(taxonomy.classes)), named)
    parents, (signatures, _) = taxonomy.as_matrix(taxonomy.parents, taxonomy.classes), taxonomy.signatures
    is_sibling = parents @ (parents.T @ is_named) > 0
    overlaps = signatures.T @ (signatures @ is_named) > 0
    return np.asarray(is_named | (is_sibling & ~overlaps))
