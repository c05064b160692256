"""Labels that spread over all links alike, through any node. It joins individuals that are several links apart."""

from collections.abc import Mapping

import numpy as np

from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.spreading import as_shares


def reach(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    if not problem.has_few_classes or not problem.has_links:
        return None
    training, around = problem.training, problem.surroundings
    scores = np.empty(training.labels.shape, np.float32)
    for fold in training.all_folds:
        seeds = np.zeros((len(around.network), training.classes), np.float32)
        seeds[: training.size] = training.seen_labels(fold).toarray()
        spread = as_shares(around.diffused(seeds)[: training.size], ~training.seen(fold), training.shares)
        scores[training.rows(fold)] = spread[training.rows(fold)]
    return problem.opinion(scores)
