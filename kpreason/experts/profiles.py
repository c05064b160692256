"""How like the average member of each class an individual is. It needs only one example, and finds the shortlist."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from kpreason.compute.matrices import Matrix, highest_entries, highest_products, scale_columns, unit_rows
from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.linear import RIDGE
from kpreason.learn.training import TrainingSet


def profiles(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    found = problem.workers.map(_fold, (problem.features, problem.training), problem.training.all_folds)
    return Opinion(problem.training.joined([scores for scores, _ in found]), found[-1][1])


def _fold(shared: tuple[Matrix, TrainingSet], fold: int) -> tuple[Matrix, Matrix | None]:
    """The scores of its rows; and for the last fold, which every example teaches, the weights."""
    features, training = shared
    seen = np.flatnonzero(training.seen(fold))
    examples = features[seen]
    damping = (np.bincount(examples.indices, examples.data**2, examples.shape[1]) + RIDGE) ** -0.25
    centres = unit_rows(scale_columns(training.labels[seen].T.tocsr() @ examples, damping))
    # A feature speaks for a few classes only, which keeps the cost from growing with their number.
    weights = highest_entries(scale_columns(centres, damping).T.tocsr(), 4 * training.shortlist)
    scores = highest_products(features[training.rows(fold)], weights, training.shortlist)
    return scores, weights if fold == training.fold_count else None
