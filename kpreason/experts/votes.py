"""Votes by counting: of the examples that have a trait, what share is in each class?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Ints, numbered, pack, unpack
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entry_rows,
    highest,
    highest_products,
    keep_entries,
    matrix,
    pattern,
    reciprocal,
    scale_rows,
    with_values,
)
from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.training import TrainingSet


def neighbours(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The traits are the classes of an individual's neighbours, by property. They need not be its own."""
    around = NeighbourClasses.of(problem)
    return Opinion(problem.by_folds(_fold, (around, problem.training))) if around.classes.nnz else None


def _fold(shared: tuple[NeighbourClasses, TrainingSet], fold: int) -> Matrix:
    around, training = shared
    return votes(pattern(around.without(fold)), training, fold)


@dataclass(frozen=True)
class NeighbourClasses:
    links: Matrix
    """rows × (step, neighbour)."""
    classes: Matrix
    """(step, neighbour) × (step, class)."""
    folds: Ints
    """For each (step, neighbour): the fold of the neighbour if it is an example, or else -1."""

    @staticmethod
    def of(problem: Problem) -> NeighbourClasses:
        network, training = problem.views.network, problem.training
        pairs, pair_of = numbered(pack(network.steps, network.things[network.targets]))
        steps, ends = unpack(pairs)
        owners, classes = problem.memberships.follow(ends)
        keys, columns = numbered(steps[owners] * len(problem.classes) + classes)
        rows = network.row_of(ends)
        return NeighbourClasses(
            matrix(network.rows, pair_of, (training.size, len(pairs))),
            matrix(owners, columns, (len(pairs), len(keys))),
            np.where((rows >= 0) & (rows < training.examples), training.folds[rows], -1),
        )

    def without(self, fold: int) -> Matrix:
        """With the fold's labels hidden: rows × (step, class), the number of such neighbours."""
        return keep_entries(self.links, self.folds[self.links.indices] != fold) @ self.classes


def votes(traits: Matrix, training: TrainingSet, fold: int, *, are_classes: bool = False) -> Matrix:
    """For the fold's rows. The surest trait counts most: it is the cube root of the sum of the cubed shares."""
    seen, length = np.flatnonzero(training.seen(fold)), training.shortlist
    holders, asked = traits[seen].T.tocsr(), traits[training.rows(fold)]
    used = np.flatnonzero(column_counts(asked))
    counts = highest_products(holders[used], training.labels[seen], 4 * length + are_classes)
    shares = scale_rows(counts, 1 / (np.diff(holders.indptr)[used] + 2))
    if are_classes:  # which do not vote for themselves
        shares = keep_entries(shares, used[entry_rows(shares)] != shares.indices)
    found = highest_products(asked[:, used], with_values(shares, shares.data**3), length)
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
