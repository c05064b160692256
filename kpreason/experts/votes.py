"""Votes by counting: of the examples that have a trait, what share is in each class?"""

from collections.abc import Mapping

import numpy as np

from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.training import TrainingSet
from kpreason.model.arrays import numbered, pack
from kpreason.model.matrices import (
    Matrix,
    entries,
    highest,
    highest_entries,
    highest_products,
    keep_entries,
    matrix,
    pattern,
    reciprocal,
    scale_rows,
    with_values,
)


def neighbours(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The traits are the classes of an individual's neighbours, by property. They need not be its own."""
    traits = [pattern(own) for own in neighbour_classes(problem)]
    if not traits[-1].nnz:
        return None
    return Opinion(problem.training.joined([votes(own, problem.training, fold) for fold, own in enumerate(traits)]))


def neighbour_classes(problem: Problem) -> list[Matrix]:
    """For each fold, with its labels hidden: rows × (step, class), the number of such neighbours."""
    network, training = problem.views.network, problem.training
    ends = network.things[network.targets]
    links, classes = problem.memberships.follow(ends)
    rows = network.row_of(ends[links])
    folds = np.where((rows >= 0) & (rows < training.examples), training.folds[rows], -1)
    keys, columns = numbered(pack(network.steps[links], classes))
    shape = training.size, len(keys)
    return [matrix(network.rows[links[folds != f]], columns[folds != f], shape) for f in training.all_folds]


def votes(traits: Matrix, training: TrainingSet, fold: int, *, are_classes: bool = False) -> Matrix:
    """For the fold's rows. The surest trait counts most: it is the cube root of the sum of the cubed shares."""
    seen, length = np.flatnonzero(training.seen(fold)), training.shortlist
    holders = traits[seen].T.tocsr()
    shares = scale_rows(holders @ training.labels[seen], 1 / (np.diff(holders.indptr) + 2))
    if are_classes:  # which do not vote for themselves
        shares = keep_entries(shares, np.not_equal(*entries(shares)))
    weights = highest_entries(with_values(shares, shares.data**3), 4 * length)
    found = highest_products(traits[training.rows(fold)], weights, length)
    return with_values(found, np.cbrt(found.data))


def sdtype(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    """Paulheim and Bizer's vote: each property gives its shares, weighted by how far they are from the overall ones."""
    has, training, found = problem.views.has.counts, problem.training, []
    for fold in training.all_folds:
        labels, seen = training.seen_labels(fold), training.seen(fold).astype(np.float32)
        users = has.T @ seen
        shares = (has.T @ labels).toarray() * reciprocal(users)[:, None]
        weights = ((shares - seen @ labels / max(seen.sum(), 1)) ** 2).sum(axis=1) * (users > 0)
        own = has[training.rows(fold)]
        found.append(
            highest(own @ (shares * weights[:, None]) * reciprocal(own @ weights)[:, None], training.shortlist)
        )
    return Opinion(training.joined(found))
