"""Boosted trees that ask the same question throughout each level, so that a leaf's number is a few comparisons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from kpreason.compute.arrays import Floats, Ints
from kpreason.compute.matrices import row_blocks

_TREES, _DEPTH, _RATE, _PENALTY = 48, 4, 0.3, 4
"""Few and shallow, with long steps and a penalty on each leaf: the pool needs a ranking, and no last digit."""
_CUTS, _OFFERED = 16, 256
"""Of one column; and how many of all of them one tree may choose from."""


@dataclass(frozen=True)
class Trees:
    columns: Ints
    cuts: Floats
    """With `columns`, trees × levels. A level sets its bit of the leaf's number where column > cut."""
    leaves: Floats
    """trees × leaves × outputs."""

    def __call__(self, table: Floats) -> Floats:
        """From columns × rows to rows × outputs."""
        count, depth = self.columns.shape
        leaves, found = self.leaves.reshape(count << depth, -1), []
        for rows in row_blocks(table.shape[1], count * (depth + leaves.shape[1])):
            part = table[:, rows[0] : rows[-1] + 1] if len(rows) else table
            numbers = np.zeros((count, len(rows)), np.uint8)
            for level in reversed(range(depth)):
                numbers += numbers
                numbers += part[self.columns[:, level]] > self.cuts[:, level, None]
            found.append(leaves.take(numbers + (np.arange(count, dtype=np.int32) << depth)[:, None], 0).sum(axis=0))
        return np.vstack(found)


def fit_trees(table: Floats, labels: Floats, start: Floats) -> Trees:
    """For a softmax that begins at the log-odds `start`. `table` is columns × rows, and `labels` is rows × classes."""
    (size, classes), random = labels.shape, np.random.default_rng(0)
    cuts = np.sort(table, axis=1)[:, np.arange(_CUTS) * size // _CUTS]
    columns, places = np.nonzero((np.diff(cuts, axis=1, prepend=-np.inf) > 0) & (cuts < table.max(axis=1)[:, None]))
    if not len(columns):
        return Trees(np.zeros((1, 0), np.int64), np.zeros((1, 0), np.float32), np.zeros((1, 1, classes), np.float32))
    cuts = cuts[columns, places]
    answers = (table[columns] > cuts[:, None]).astype(np.float32)
    chances = np.bincount(columns)[columns] ** -0.5
    scores, chosen, leaves = np.tile(start, (size, 1)), [], []
    for _ in range(_TREES):
        probabilities = softmax(np.asfortranarray(scores), axis=1)
        slopes = np.column_stack([labels - probabilities, (probabilities * (1 - probabilities)).mean(axis=1)])
        offered = random.choice(len(cuts), min(_OFFERED, -(-len(cuts) // 2)), replace=False, p=chances / chances.sum())
        asked, leaf = answers[offered], np.zeros(size, np.int64)
        for level in range(_DEPTH):
            spread = np.zeros((size, 1 << level, classes + 1), np.float32)
            spread[np.arange(size), leaf] = slopes
            yes = (asked @ spread.reshape(size, -1)).reshape(len(asked), 1 << level, classes + 1)
            sums = np.concatenate([spread.sum(axis=0) - yes, yes], axis=1)
            steps = sums[..., :-1] / (sums[..., -1:] + _PENALTY)
            best = int(np.einsum("qlc,qlc->q", steps, sums[..., :-1]).argmax())
            leaf += asked[best].astype(np.int64) << level
            chosen.append(offered[best])
        leaves.append(_RATE * steps[best])
        scores += leaves[-1][leaf]
    picks = np.reshape(chosen, (_TREES, _DEPTH))
    return Trees(columns[picks], cuts[picks], np.array(leaves))
