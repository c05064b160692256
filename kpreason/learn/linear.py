"""One-against-the-rest linear classifiers with squared hinge loss, for more examples than a kernel matrix holds."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from kpreason.learn.lesson import Expansion, Lesson, Scores
from kpreason.learn.workers import blocks, in_threads
from kpreason.model.arrays import Floats, Ints, Mask, numbered
from kpreason.model.matrices import Matrix, beside, row_sums, with_values

_Batch = tuple[Ints, Ints, Matrix, Any, Floats]
"""Rows, the columns that they have, their features in those columns, the transpose, and how far each may step."""


def fit_linear(features: Matrix, lesson: Lesson, cost: float) -> Scores:
    """Minimise ½‖w‖² + cost · Σ max(0, 1 − y (w·x − 1))² for each class.

    With that offset a class begins by rejecting everything. So in a problem with many classes, nearly every
    (row, class) pair stays inactive and costs no update.
    """
    rows = np.random.default_rng(0).permutation(lesson.examples)
    batches, slack = [], np.float32(0.5 / cost)
    reaches = 1 / (row_sums(with_values(features, features.data**2)) + slack)
    for part in np.array_split(rows, max(len(rows) // 64, min(len(rows), 16))):
        batch = features[part]
        used, places = numbered(batch.indices.astype(np.int64))
        narrow = sparse.csr_array((batch.data, places.astype(np.int32), batch.indptr), (len(part), len(used)))
        batches.append((part, used, narrow, narrow.T, reaches[part, None]))
    solve = partial(_fit_classes, features, lesson, batches, slack)
    values, duals = zip(*in_threads(solve, blocks(lesson.classes, min(128, -(-lesson.classes // 2)))), strict=True)
    return Scores(
        np.hstack(values) / 2, lesson.is_held_out, Expansion(features, features, beside(list(duals)) * np.float32(0.5))
    )


def _fit_classes(
    features: Matrix, lesson: Lesson, batches: list[_Batch], slack: np.float32, classes: Ints
) -> tuple[Floats, Matrix]:
    """The last fold's solution is where the one with all examples starts."""
    positive = lesson.labels[:, classes].toarray() > 0
    values, duals = np.empty(positive.shape, np.float32), np.zeros(positive.shape, np.float32)
    epochs = int(np.clip(20_000 // len(lesson.examples), 3, 10))
    for fold in range(lesson.held_out):
        duals[:] = 0
        weights = np.zeros((features.shape[1], len(classes)), np.float32)
        mean = _ascend(weights, duals, batches, positive, lesson.seen(fold), slack, epochs)
        hidden = np.flatnonzero(lesson.folds == fold)
        values[hidden] = features[hidden] @ (features.T @ mean).toarray()
    mean = _ascend(weights, duals, batches, positive, lesson.is_example, slack, epochs // 2)
    others = np.flatnonzero(~lesson.is_held_out)
    values[others] = features[others] @ (features.T @ mean).toarray()
    return values, mean


def _ascend(
    weights: Floats, duals: Floats, batches: list[_Batch], positive: Mask, seen: Mask, slack: np.float32, epochs: int
) -> Matrix:
    """Ascent on the dual: each row of a batch proposes its best change, and each class takes the best share of all.

    Where classes cannot be told apart, every batch swings all scores. So the result is the mean over the last epoch.
    """
    random = np.random.default_rng(0)
    mean = np.zeros_like(duals)
    for turn, place in enumerate(np.hstack([random.permutation(len(batches)) for _ in range(epochs)]).tolist()):
        rows, used, batch, transposed, reach = batches[place]
        dual, member, local = duals[rows], positive[rows], weights.take(used, axis=0)
        gradient = np.float32(2) * member - batch @ local - slack * dual
        change = gradient * (reach * seen[rows, None]) + dual
        change *= member == (change > 0)  # a member's dual is never below 0, and no other's is above
        change -= dual
        effect = transposed @ change
        gain = np.einsum("ij,ij->j", change, gradient)
        bend = np.einsum("ij,ij->j", effect, effect) + slack * np.einsum("ij,ij->j", change, change)
        step = np.minimum(gain / np.maximum(bend, 1e-12), 1).astype(np.float32)
        change *= step
        duals[rows] = dual + change
        if (left := epochs - turn / len(batches)) <= 1:
            mean[rows] = dual + change * np.float32(left)
        effect *= step
        effect += local
        weights[used] = effect
    return sparse.csr_array(mean)
