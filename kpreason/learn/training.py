"""What is learned from, and how each example gets a score that owes nothing to its own label."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, concat, rank_within
from kpreason.compute.matrices import Matrix, column_counts, entry_rows, keep_entries, rarest, under

SHORTLIST = 16
"""Classes that are weighed for an individual. It has as many more for every _LABELS_A_LIST that examples have."""
_LABELS_A_LIST = 5
_MANY_EXAMPLES = 833
"""From here on a third of them is hardly missed, so three folds do the work of five."""
_TURNS = 25
"""Into which the examples are dealt. Where leaving rows out costs nothing, each turn is left out by itself."""


@dataclass(frozen=True)
class TrainingSet:
    """The examples are the first rows, in random order. An example is a negative one for the classes that it lacks."""

    labels: Matrix
    """rows × classes, 1 for an example of the class."""
    counts: Floats
    """For each example: how many individuals it stands for."""
    originals: Ints | None = None
    """For each example: the first of those that it is a copy of, or itself."""

    @cached_property
    def turns(self) -> Ints:
        """For each example. A turn takes one of every class: left out alone, an example would find its class short."""
        rows = np.arange(self.examples)
        originals = rows if self.originals is None else self.originals
        strata = np.where(originals == rows, rarest(self.labels[: self.examples]), -1)
        return np.asarray(rank_within(strata, rows)[originals] % _TURNS)

    @property
    def fold_count(self) -> int:
        return 5 if self.examples < _MANY_EXAMPLES else 3

    @property
    def all_folds(self) -> range:
        return range(self.fold_count + 1)

    @cached_property
    def folds(self) -> Ints:
        """For each row. All that are no examples are in one more fold, the last, so that every example teaches them."""
        return np.pad(self.turns % self.fold_count, (0, self.size - self.examples), constant_values=self.fold_count)

    @property
    def size(self) -> int:
        return self.labels.shape[0]

    @property
    def examples(self) -> int:
        return len(self.counts)

    @property
    def classes(self) -> int:
        return self.labels.shape[1]

    @cached_property
    def sizes(self) -> Ints:
        return column_counts(self.labels)

    @cached_property
    def shares(self) -> Floats:
        """Of the labels that the examples stand for, by Jeffreys' rule."""
        counts = self.labels[: self.examples].T @ self.counts + 0.5
        return np.asarray(counts / counts.sum(), np.float32)

    @property
    def shortlist(self) -> int:
        each = self.labels.nnz // max(self.examples, 1)
        return SHORTLIST * (1 + each // _LABELS_A_LIST) + each

    def seen(self, fold: int) -> Mask:
        """The rows that teach the fold."""
        return np.asarray((self.folds < self.fold_count) & (self.folds != fold))

    def seen_labels(self, fold: int) -> Matrix:
        return keep_entries(self.labels, self.seen(fold)[entry_rows(self.labels)])

    def rows(self, fold: int) -> Ints:
        return np.flatnonzero(self.folds == fold)

    def joined(self, by_fold: list[Matrix]) -> Matrix:
        """Each fold's rows, back in their places."""
        return under(by_fold)[np.argsort(concat([self.rows(fold) for fold in self.all_folds]))]
