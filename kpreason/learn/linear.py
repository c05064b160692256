"""A linear classifier for each class, learned from its members and from the rows that might be taken for members.

Each minimises ½ λ ‖w‖² + ½ Σ loss, where a member's loss is max(0, 1 − w·x)² and another row's is max(0, w·x)². The
cost follows the length of the shortlists, and not the number of classes.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from kpreason.compute.arrays import NONE, Floats, Ints, Mask, run_starts
from kpreason.compute.matrices import Indices, Matrix, entry_rows, matrix, under, with_values
from kpreason.learn.training import TrainingSet
from kpreason.learn.workers import Workers
from kpreason.model.paths import batches_of

RIDGE = 0.4
"""The noise of a label, for rows of unit length."""
_STEPS = 12
"""The ranking of classes has settled by then."""
_BLOCK = 1 << 20
"""Entries that are solved together."""


def fit_linear(
    features: Matrix, shortlists: Matrix, training: TrainingSet, ridge: float, workers: Workers, *, blind: bool = False
) -> tuple[Matrix, Matrix]:
    """Held-out scores on the shortlists, rows × classes; and the weights, classes × features.

    If `blind`, the first features are the classes, and no class sees itself.
    """
    size = training.examples
    cases = (with_values(shortlists, np.ones(shortlists.nnz)) + 2 * training.labels)[:size].T.tocsr()
    costs = np.rint(with_values(cases, np.ones(cases.nnz)) @ np.diff(features.indptr)[:size]).astype(np.int64)
    blocks = [(cases[start:stop], start if blind else -training.classes) for start, stop in batches_of(costs, _BLOCK)]
    found = workers.map(_fit_block, (features[:size], training.folds, training.fold_count, ridge), blocks)
    held_out, weights = under([scores for scores, _ in found]).T.tocsr(), under([weights for _, weights in found])
    # A class that is off an example's shortlist gets no score, even if it is the example's own.
    held_out = held_out.multiply(with_values(shortlists[:size], np.ones(shortlists[:size].nnz))).tocsr()
    return under([held_out, linear_scores(features[size:], shortlists[size:], weights)]), weights


def linear_scores(features: Matrix, shortlists: Matrix, weights: Matrix) -> Matrix:
    by_class, dense = shortlists.T.tocsr(), np.zeros(features.shape[1], np.float32)
    values = np.empty(by_class.nnz, np.float32)
    for cls in np.flatnonzero(np.diff(by_class.indptr)).tolist():
        rows, own = slice(*by_class.indptr[cls : cls + 2]), slice(*weights.indptr[cls : cls + 2])
        dense[weights.indices[own]] = weights.data[own]
        values[rows] = features[by_class.indices[rows]] @ dense
        dense[weights.indices[own]] = 0
    return with_values(by_class, values).T.tocsr()


def _fit_block(shared: tuple[Matrix, Ints, int, float], block: tuple[Matrix, int]) -> tuple[Matrix, Matrix]:
    """The cases are classes × rows, 2 or more for a member. The first class must not see the feature `hidden`."""
    (features, folds, count, ridge), (cases, hidden) = shared, block
    classes = entry_rows(cases)
    if not cases.nnz:
        return cases, matrix(NONE, NONE, (cases.shape[0], features.shape[1]))
    # Transposing sorts the entries by feature and then by class, so each (feature, class) becomes one row.
    by_feature = features[cases.indices].T.tocsr()
    owners = classes.astype(np.int32)[by_feature.indices]
    is_start = run_starts(owners)
    is_start[by_feature.indptr[:-1][np.diff(by_feature.indptr) > 0]] = True
    starts = np.append(np.flatnonzero(is_start), by_feature.nnz).astype(np.int32)
    design = sparse.csr_array((by_feature.data, by_feature.indices, starts), (len(starts) - 1, cases.nnz))
    # What most rows of a class's problem have is damped, which also makes the problem well conditioned.
    damping = (1 + np.add.reduceat(design.data**2, starts[:-1]) / 4) ** np.float32(-0.25)
    columns = np.repeat(np.arange(features.shape[1], dtype=np.int32), np.diff(by_feature.indptr))[starts[:-1]]
    owners = owners[starts[:-1]]
    damping *= columns != owners + hidden
    design.data *= np.repeat(damping, np.diff(starts))
    own = folds[cases.indices]
    duals, scores = _descend(design, cases.data >= 2, own != np.arange(count + 1)[:, None], cases.indptr, ridge)
    weights = design @ duals[-1] * damping
    kept = np.flatnonzero(abs(weights) > 0.01 * ridge)
    shape = cases.shape[0], features.shape[1]
    held_out = with_values(cases, scores[own, np.arange(cases.nnz)])
    return held_out, matrix(owners[kept], columns[kept], shape, weights[kept])


def _descend(design: Matrix, is_member: Mask, seen: Mask, bounds: Indices, ridge: float) -> tuple[Floats, Floats]:
    """Conjugate gradients with w = design @ duals, for all folds and classes at once. Arrays are folds × cases."""
    sizes = np.diff(bounds)
    starts, sizes = bounds[:-1][sizes > 0], sizes[sizes > 0]
    is_lone = np.diff(design.indptr) == 1  # a feature of one case adds only to that case's likeness to itself
    alone = design.indptr[:-1][is_lone]
    diagonal = np.bincount(design.indices[alone], design.data[alone] ** 2, design.shape[1]).astype(np.float32)
    shared = design[np.flatnonzero(~is_lone)].T
    by_feature = shared.T.tocsc()  # products are quicker by columns than by rows, so it is kept both ways

    def total(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=1)

    def each(above: Floats, below: Floats) -> Floats:
        return np.repeat((above / (below + 1e-12)).clip(0), sizes, axis=1)

    penalty, target = np.float32(ridge), is_member.astype(np.float32)
    duals, scores, direction, effect, last = np.zeros((5, *seen.shape), np.float32)
    last_size = np.full((len(seen), len(starts)), np.inf, np.float32)
    for _ in range(_STEPS):
        errors = target - scores
        is_active = seen & np.where(is_member, errors >= 0, errors <= 0)
        descent = errors * is_active - penalty * duals
        image = descent * diagonal + (shared @ (by_feature @ descent.T)).T
        size = total(descent * image)
        carried = each(size - total(last * image), last_size)  # Polak and Ribière
        direction, effect, last, last_size = descent + carried * direction, image + carried * effect, descent, size
        step = each(total(descent * effect), total(effect * (effect * is_active + penalty * direction)))
        duals += step * direction
        scores += step * effect
    return duals, scores
