"""Ridge regression on an individual's own facts and their pairs, with a learned weight for each property."""

from collections.abc import Mapping

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask
from kpreason.compute.matrices import Matrix, column_counts, highest_entries, scale_columns, unit_rows
from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.gaussian import kernel_ridge, learn_kernel

_MOST_EXAMPLES = 2500
"""Its cost is cubic in their number; and with more, the linear classifier is as good."""
_WEIGHED = 300
"""Examples on which the weights of properties are learned, at a cost cubic in their number."""
_FAIR_SHARE = 0.1
"""A class matters if it has this much of its usual share among the other rows."""


def kernel(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The weights that score an example were learned without it. Others get the mean over those sets of weights."""
    if problem.is_large or problem.training.examples > _MOST_EXAMPLES:
        return None
    labels, vocabulary = problem.labels_of(_MOST_EXAMPLES), problem.vocabulary
    count = min(problem.training.fold_count, -(-len(labels) // max(len(labels) - _WEIGHED, 1)))
    turns = problem.training.turns[: len(labels)]
    folds, count = turns % count, min(count, turns.max() + 1)
    shared = problem.features, vocabulary.groups, vocabulary.parts, labels, turns, folds, _matters(problem, earlier)
    found = np.array(problem.workers.map(_scores, shared, range(count)))
    scores = found.mean(axis=0)
    scores[: len(labels)] = found[folds, np.arange(len(labels))]
    return problem.opinion(scores)


def _matters(problem: Problem, earlier: Mapping[str, Opinion]) -> Mask:
    """The examples of the classes that a fair share of the other rows look like. The weights are for those."""
    training = problem.training
    if "profiles" not in earlier:
        return np.ones(training.size, np.bool_)
    crowds = column_counts(highest_entries(earlier["profiles"].scores[training.examples :], 1))
    return np.asarray(training.labels @ (crowds + 1 >= _FAIR_SHARE * training.shares * crowds.sum()) > 0)


def _scores(shared: tuple[Matrix, Ints, Ints, Floats, Ints, Ints, Mask], fold: int) -> Floats:
    features, groups, parts, labels, turns, folds, matters = shared
    sample = np.flatnonzero((folds != fold) & (matters[: len(folds)] | (turns == fold + 1)))[:_WEIGHED]
    found = learn_kernel(features[sample], groups, parts, labels[sample])
    return kernel_ridge(
        unit_rows(scale_columns(features, np.sqrt(found.weights))), labels, turns, found.bend, found.noise
    )
