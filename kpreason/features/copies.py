"""Records that were entered more than once."""

import numpy as np

from kpreason.compute.arrays import Ints, components, concat, mix
from kpreason.compute.matrices import Matrix, holders_hash, pattern, rarity, row_sums, scale_columns
from kpreason.features.views import Views, together

_ALIKE = 0.8
"""The share of two records' information that they must have in common: an id or a date may differ."""
_SORTINGS, _HASHES = 3, 2
"""Records are sorted so often by so many min-hashes, which brings nine in ten such pairs side by side."""
_MOST_COPIES = 10
"""More that are alike are a kind of thing, and no accident of an import."""


def originals(views: Views, examples: int) -> Ints:
    """For each of the first rows: the first that has the same values and words, and more of them than chance explains.

    Where a later row is a copy too, examples may well vouch for each other, and each is its own original.
    """
    parts = [view.shared() for view in (views.value, views.content, views.word)]
    facts = pattern(together(parts))
    size, information = facts.shape[0], scale_columns(facts, rarity(facts))
    totals = row_sums(information)
    by_chance = 2 * np.log(size)  # the nats that some two of so many rows share anyway
    rows = np.flatnonzero(totals > by_chance)
    left, right = _neighbours(facts[rows], holders_hash(facts))
    left, right = rows[left], rows[right]
    shared = row_sums(information[left].multiply(facts[right]).tocsr())
    is_copy = (shared > by_chance) & (2 * shared >= _ALIKE * (totals[left] + totals[right]))
    first = components(left[is_copy], right[is_copy], size)
    is_apart = (np.bincount(first) > _MOST_COPIES)[first] | np.isin(first, first[examples:])
    return np.where(is_apart, np.arange(size), first)[:examples]


def _neighbours(facts: Matrix, keys: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows that may well be alike. No row is empty."""
    left, right = [], []
    for sorting in range(_SORTINGS if facts.nnz else 0):
        orders = (mix(keys, sorting, seed).astype(np.uint32) for seed in range(_HASHES))
        signatures = mix(*(np.minimum.reduceat(order[facts.indices], facts.indptr[:-1]) for order in orders))
        rows = np.argsort(signatures, kind="stable")
        is_same = signatures[rows[1:]] == signatures[rows[:-1]]
        left.append(rows[1:][is_same])
        right.append(rows[:-1][is_same])
    return concat(left), concat(right)
