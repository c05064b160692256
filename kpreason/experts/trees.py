"""Boosted trees on numbers, counts, their means nearby, and the neighbours' classes. Links may join unlike things."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from kpreason.compute.arrays import Floats
from kpreason.compute.matrices import Matrix, column_counts, matrix, reciprocal, row_sums, scale_rows
from kpreason.experts.problem import Opinion, Problem
from kpreason.experts.votes import NeighbourClasses
from kpreason.features.views import together
from kpreason.learn.training import TrainingSet
from kpreason.learn.trees import fit_trees

_MOST_ROWS, _MOST_COLUMNS = 2500, 64
"""Examples, and columns of each kind. Small trees have no use for more."""


def trees(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """Each fold's trees score that fold, and all together the candidates."""
    training = problem.training
    if not problem.has_few_classes or problem.is_large or not training.turns.any():
        return None
    shared = _table(problem), NeighbourClasses.of(problem), training
    found = problem.workers.map(_fold, shared, range(min(training.fold_count, training.turns.max() + 1)))
    scores = np.empty(training.labels.shape, np.float32)
    for fold, (held_out, _) in enumerate(found):
        scores[training.rows(fold)] = held_out
    scores[training.examples :] = np.mean([others for _, others in found], axis=0)
    return problem.opinion(scores)


def _table(problem: Problem) -> Floats:
    """columns × rows."""
    around, training = problem.surroundings, problem.training
    views, network = around.views, around.network
    rows, steps, counts = network.uses
    degrees = matrix(rows, steps, (len(network), len(network.step_ids)), np.log1p(counts))
    parts = (views.level.counts, degrees, together([views.value.shared(), views.type]))
    own = np.hstack([_commonest(part, training.examples) for part in parts])
    near = around.mean @ own
    table = np.hstack([own[: training.size], near[: training.size], around.mean[: training.size] @ near])
    return np.ascontiguousarray(table[:, np.ptp(table[: training.examples], axis=0) > 0].T)


def _commonest(columns: Matrix, examples: int) -> Floats:
    """Those that most examples have, and then those that most nodes have."""
    order = np.lexsort((-column_counts(columns), -column_counts(columns[:examples])))
    return np.asarray(columns[:, order[:_MOST_COLUMNS]].toarray())


def _fold(shared: tuple[Floats, NeighbourClasses, TrainingSet], fold: int) -> tuple[Floats, Floats]:
    table, around, training = shared
    counts = around.without(fold)
    shares = scale_rows(counts, reciprocal(row_sums(counts) + 0.5))
    table = np.vstack([table, _commonest(shares, training.examples).T])
    seen, start = np.flatnonzero(training.seen(fold))[:_MOST_ROWS], np.log(training.shares)
    labels = training.labels[seen].toarray()
    model = fit_trees(table[:, seen], labels / labels.sum(axis=1, keepdims=True), start)
    held_out, others = table[:, training.rows(fold)], table[:, training.examples :]
    return softmax(start + model(held_out), axis=1), softmax(start + model(others), axis=1)
