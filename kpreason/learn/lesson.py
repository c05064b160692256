"""What a channel is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.model.matrices import Matrix, column_counts


@dataclass(frozen=True)
class Lesson:
    """Rows are examples and candidates. An example is a negative one for the classes that it lacks."""

    labels: Matrix
    """rows × classes, 1 for a member."""
    counts: Floats
    """How many typed individuals each row stands for; 0 for a candidate."""
    folds: Ints
    """For each row; -1 for a candidate."""
    held_out: int
    """How many folds must be scored by a model that has not seen them."""
    denied: Matrix | None = None
    """rows × classes, where the last class is "none of these": all that is known of its examples is that they lack
    these classes. They may well have another."""

    @property
    def size(self) -> int:
        return self.labels.shape[0]

    @property
    def classes(self) -> int:
        return self.labels.shape[1]

    @cached_property
    def is_example(self) -> Mask:
        return self.folds >= 0

    @cached_property
    def examples(self) -> Ints:
        return np.flatnonzero(self.is_example)

    @cached_property
    def is_held_out(self) -> Mask:
        return self.is_example & (self.folds < self.held_out)

    @cached_property
    def sizes(self) -> Ints:
        return column_counts(self.labels)

    @cached_property
    def shares(self) -> Floats:
        """Of the labels that the examples stand for, by Jeffreys' rule."""
        counts = self.labels.T @ self.counts + 0.5
        return np.asarray(counts / counts.sum(), np.float32)

    @cached_property
    def is_rejected(self) -> Mask:
        """The examples of "none of these"."""
        return np.asarray((self.labels[:, [-1]].toarray()[:, 0] > 0) & (self.denied is not None))

    def seen(self, fold: int) -> Mask:
        """The examples outside a fold."""
        return np.asarray(self.is_example & (self.folds != fold))


@dataclass(frozen=True)
class Expansion:
    """A model as Σ_i duals_i (s_i + bend · s_i²), with s = basis · features[row]. It is what `explain` takes apart."""

    features: Matrix
    basis: Matrix
    duals: Matrix
    """rows × classes; `features` and `basis` have the same rows and the same columns."""
    bend: float = 0.0


@dataclass(frozen=True)
class Scores:
    values: Floats
    """rows × classes."""
    is_held_out: Mask
    """The examples whose scores owe nothing to their own labels."""
    expansion: Expansion
    optimism: float = 0.0
    """Nats by which even those may flatter, since the weights of the evidence saw all labels."""
