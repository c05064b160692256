"""Which members are learned from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, distinct, mix, rank_within
from kpreason.compute.matrices import rarest, row_sums
from kpreason.labels.giveaways import Giveaways
from kpreason.labels.questions import Question
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.terms import Terms, checksums

_FEWEST, _MOST = 10, 2500
"""Of one class's examples: what sampling leaves it, about where a mean settles; and what is enough to learn it."""


def shuffled(ids: Ints, terms: Terms) -> Ints:
    """Positions, in an order that is as good as random and follows from the names alone, whatever their namespace."""
    texts = terms.decode(ids)
    by_text = texts.arg_sort().to_numpy()
    hashes = checksums(texts.str.replace(r"^<.*[/#:]([^/#:]+/?>)$", "$1"))[by_text]
    return np.asarray(by_text[np.argsort(mix(hashes, rank_within(hashes, 0 * hashes)), kind="stable")], np.int64)


@dataclass(frozen=True)
class Examples:
    rows: Ints
    """Positions among the question's members, shuffled."""
    counts: Floats
    """How many members each stands for."""

    @staticmethod
    def of(question: Question, taxonomy: Taxonomy, giveaways: Giveaways, decided: Ints, most: int) -> Examples:
        """A sample of about `most` that spares the small classes and those `decided` by a verdict.

        A candidate is one whose class cannot be deduced, and the fair examples are like it in that. Members by
        deduction alone only make up the numbers, unless nobody is stated to be one.
        """
        rows = shuffled(question.members, taxonomy.terms)
        ids, strata = question.members[rows], rarest(question.labels)[rows]
        classes = question.classes[strata]
        is_stated = row_sums(taxonomy.as_matrix(taxonomy.stated_types, ids) @ taxonomy.above[:, question.classes]) > 0
        is_fair = is_stated & ~_given_away(ids, taxonomy.classes[classes], taxonomy, giveaways)
        ranks = rank_within(strata, 1 * ~is_fair - np.isin(ids, decided))
        kept = is_fair | (ranks < _FEWEST) | (np.bincount(strata, is_fair) == 0)[strata]
        rows, strata, ranks = rows[kept], strata[kept], ranks[kept]
        quota = int(np.clip(np.cumsum(np.bincount(ranks)).searchsorted(most, "right"), _FEWEST, _MOST))
        counts = np.maximum(np.bincount(strata) / quota, 1)[strata[ranks < quota]]
        return Examples(rows[ranks < quota], counts)


def _given_away(members: Ints, classes: Ints, taxonomy: Taxonomy, giveaways: Giveaways) -> Mask:
    found, stated = np.zeros(len(members), np.bool_), taxonomy.closure.stated
    for step in distinct(giveaways.certain.subjects(distinct(classes))).tolist():
        has_step = taxonomy.terms.mask(stated[step >> 1].columns[step & 1])[members]
        found |= has_step & np.isin(classes, giveaways.certain.objects(step))
    return found
