"""A linear classifier on an individual's own facts, for the classes that the earlier experts find plausible."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kpreason.compute.matrices import Matrix, beside, highest, highest_entries, total, unit_rows
from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.linear import RIDGE, fit_linear


def svm(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    training, cost = problem.training, problem.settings.parameters.get("cost")
    lists = shortlists([opinion.scores for opinion in earlier.values()], training.classes, training.shortlist)
    scores, weights = fit_linear(problem.features, lists, training, 0.5 / cost if cost else RIDGE, problem.workers)
    return Opinion(scores, weights.T.tocsr())


def svm_alone(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    """With no other expert to follow the links, it also sees what is said of the neighbours."""
    if problem.settings.kernels or not problem.has_links:
        return svm(problem, earlier)
    features = unit_rows(beside([problem.features, problem.surroundings.nearby(problem.training.size)]))
    return Opinion(svm(replace(problem, features=features), earlier).scores)


def shortlists(scores: Sequence[Matrix], classes: int, length: int) -> Matrix:
    """The best of the first `classes` by the sum of these scores; all of them if they are no more."""
    if classes <= length:
        return highest(np.ones((scores[0].shape[0], classes)), length)
    width = max(own.shape[1] for own in scores)
    return highest_entries(total(scores, width)[:, :classes], length)
