"""Calibration holds for individuals that are like the examples. For the others, confidence is cut or withheld."""

from __future__ import annotations

import numpy as np

from kpreason.model.arrays import Floats, Mask
from kpreason.model.matrices import Matrix, beside, column_counts, pattern, row_sums
from kpreason.propagation.minimise import minimise

UNLIKE = 0.25
"""The least factor for an individual that still shares some properties with the examples."""
_MOST_ROWS = 5_000


def familiarity(has: Matrix, is_example: Mask) -> Floats:
    """Low where few of a row's properties occur in any example, unless that is as common among the examples."""
    has = pattern(has)
    users = column_counts(has[np.flatnonzero(is_example)])
    seen = np.where(is_example, has @ (users > 1), has @ (users > 0))
    level = (seen > 0).astype(np.int64) + ((seen > 0) & (2 * seen >= row_sums(has)))
    among_examples, among_others = (
        np.bincount(level[rows], minlength=3) / max(rows.sum(), 1) for rows in (is_example, ~is_example)
    )
    ratio = np.clip(2 * among_examples / np.maximum(among_others, 1e-9), (0, UNLIKE, 1), 1)
    return np.asarray(ratio[level])


def typicality(has: Matrix, types: Matrix, is_example: Mask, is_unplaced: Mask) -> Floats:
    """Low where a row is of a sort that never got a class of this family, as outside authors get no staff rank.

    A logistic model tells examples from unplaced individuals. A row is atypical if its odds are far below those of
    nearly all examples. Having another type can count against a row; lacking one cannot, as types go missing together.
    """
    features = pattern(beside([has, types]))
    sides = [np.flatnonzero(side) for side in (is_example, is_unplaced)]
    if not all(map(len, sides)):
        return np.ones(len(is_example))
    examples, others = (rows[:: -(-len(rows) // _MOST_ROWS)] for rows in sides)
    rows = np.concatenate([examples, others])
    sample, truth = features[rows].astype(np.float64), is_example[rows]
    units = np.append(column_counts(sample) / 5 + 1, len(rows) / 5) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        values = scaled * units
        weights = values[:-1]
        logits = sample @ weights + values[-1]
        errors = 0.5 + 0.5 * np.tanh(logits / 2) - truth
        value = np.logaddexp(0, logits).sum() - logits @ truth + weights @ weights / 2
        return float(value), np.append(sample.T @ errors + weights, errors.sum()) * units

    highest = np.concatenate([np.full(has.shape[1], np.inf), np.zeros(types.shape[1]), [np.inf]])
    weights = (minimise(loss, np.zeros(len(units)), 40, -np.inf, highest=highest, tolerance=1e-5) * units)[:-1]
    logits = features @ weights
    return np.asarray(np.clip(3 * np.exp(np.minimum(logits - np.quantile(logits[examples], 0.05), 0)), UNLIKE, 1))
