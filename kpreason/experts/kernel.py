"""Ridge regression on an individual's own facts and their pairs, with a learned weight for each property."""

from collections.abc import Mapping

import numpy as np

from kpreason.experts.problem import Opinion, Problem
from kpreason.labels.examples import rarest, stratified
from kpreason.learn.gaussian import kernel_ridge, learn_kernel
from kpreason.model.arrays import Floats, Ints
from kpreason.model.constants import FOLDS, SAMPLE, WEIGHING_SAMPLE
from kpreason.model.matrices import Matrix, scale_columns, unit_rows


def kernel(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The weights that score an example were learned without it. Others get the mean over those sets of weights."""
    if not problem.suits_a_kernel:
        return None
    labels, vocabulary = problem.labels_of(SAMPLE), problem.vocabulary
    count = min(FOLDS, -(-len(labels) // max(len(labels) - WEIGHING_SAMPLE, 1)))
    folds = stratified(rarest(problem.training.labels[: len(labels)]), count)
    shared = problem.features, vocabulary.groups, vocabulary.parts, labels, folds
    found = np.array(problem.workers.map(_scores, shared, range(count)))
    scores = found.mean(axis=0)
    scores[: len(labels)] = found[folds, np.arange(len(labels))]
    return problem.opinion(scores)


def _scores(shared: tuple[Matrix, Ints, Ints, Floats, Ints], fold: int) -> Floats:
    features, groups, parts, labels, folds = shared
    sample = np.flatnonzero(folds != fold)[:WEIGHING_SAMPLE]
    found = learn_kernel(features[sample], groups, parts, labels[sample])
    return kernel_ridge(unit_rows(scale_columns(features, np.sqrt(found.weights))), labels, found.bend, found.noise)
