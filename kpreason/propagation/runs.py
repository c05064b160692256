"""Cross-validation as extra columns: every learner solves all folds and all classes together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.model.matrices import Matrix, column_counts


@dataclass(frozen=True)
class Runs:
    """Run r learns from the labelled nodes outside fold r. The last run learns from all.

    A column is one class in one run, numbered run · classes + class.
    """

    labels: Matrix
    """nodes × classes, 1 for a member. A labelled node is a negative example of the classes that it lacks."""
    negatives: Matrix
    """nodes × classes, 1 where an unlabelled node is known to be no member."""
    folds: Ints
    """For each node; -1 where it is unlabelled."""
    held_out: int
    """The number of folds that get a run."""
    is_sample: bool = False
    """Whether there were more labels than these."""

    @property
    def size(self) -> int:
        return self.labels.shape[0]

    @property
    def classes(self) -> int:
        return self.labels.shape[1]

    @property
    def count(self) -> int:
        return self.held_out + 1

    @cached_property
    def labelled(self) -> Mask:
        return self.folds >= 0

    @property
    def are_scarce(self) -> bool:
        """Whether few neighbours have a label, so that it pays to look further."""
        return bool(self.labelled.mean() < 0.25)

    @cached_property
    def scored(self) -> Mask:
        """The labelled nodes that some run has not seen."""
        return self.labelled & (self.folds < self.held_out)

    @cached_property
    def shares(self) -> Floats:
        counts = column_counts(self.labels) + 0.5
        return np.asarray(counts / counts.sum(), np.float32)

    @cached_property
    def _judge(self) -> Ints:
        return np.where(self.scored, self.folds, self.held_out)

    def training(self, columns: Ints, nodes: Ints | slice = slice(None)) -> Mask:
        """nodes × columns: whether the node's label is seen."""
        runs = columns // self.classes
        return np.asarray(self.labelled[nodes, None] & ((self.folds[nodes, None] != runs) | (runs == self.held_out)))

    def members(self, columns: Ints, nodes: Ints | slice = slice(None)) -> Mask:
        """nodes × columns: whether the node is seen to be a member."""
        return (self.labels[nodes][:, columns % self.classes].toarray() > 0) & self.training(columns, nodes)

    def judged(self, columns: Ints) -> list[tuple[Ints, Ints]]:
        """For each run among the columns: the nodes whose honest scores it gives, and the places of its columns."""
        runs = columns // self.classes
        return [(np.flatnonzero(self._judge == run), np.flatnonzero(runs == run)) for run in np.unique(runs)]

    def honest(self, scores: Floats) -> Floats:
        """From nodes × runs × classes to nodes × classes: each node's scores from a run that has not seen its label."""
        return scores[np.arange(self.size), self._judge]
