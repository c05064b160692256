"""What was learned about one question, in a form that can be saved. Whoever explains, lists or suggests reads this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.experts.svm import shortlists
from kpreason.features.table import Vocabulary
from kpreason.features.views import Scales
from kpreason.learn.linear import linear_scores
from kpreason.learn.pool import Pool, Scores
from kpreason.model.arrays import Floats, Ints, Mask, locate
from kpreason.model.constants import OVERLAP, SETTLED
from kpreason.model.matrices import Matrix, entries, highest_products, matrix, scale_rows
from kpreason.predict.guesses import Guesses
from kpreason.predict.likeness import Reference
from kpreason.predict.signs import Hearing, IsOpen, Norms, Signs

Calibrate = Callable[[Signs, Ints, Ints], Floats]
"""From signs, and the terms of their rows and columns, to probabilities."""


@dataclass(frozen=True)
class Adviser:
    """The part of a model that scores an individual by its own facts, without being fitted again."""

    weights: Mapping[str, Matrix]
    """By expert: features × classes."""
    pool: Pool
    by_names: Pool | None
    norms: Norms
    reference: Reference

    def scores(self, features: Matrix, is_described: Mask) -> Scores:
        length = self.pool.length
        scores = {name: highest_products(features, own, length) for name, own in self.weights.items() if name != "svm"}
        scores = {
            name: own if name == "profiles" else scale_rows(own, is_described * 1.0) for name, own in scores.items()
        }
        if "svm" in self.weights:
            lists = shortlists(list(scores.values()), self._by_class.shape[0], length)
            scores["svm"] = linear_scores(features, lists, self._by_class)
        return scores

    def hear(self, features: Matrix, is_described: Mask, is_open: IsOpen) -> Hearing:
        measures = self.reference.measure(features, np.full(len(is_described), -1), np.zeros_like(is_described))
        return Hearing.of(self.scores(features, is_described), self.pool, self.by_names, measures, is_open)

    @cached_property
    def _by_class(self) -> Matrix:
        return self.weights["svm"].T.tocsr()


@dataclass(frozen=True)
class Model:
    """Matrices are `individuals` × `classes`, or × the vocabulary."""

    individuals: Ints
    classes: Ints
    containers: Ints
    """With `individuals` and `classes`, term ids: the broader classes that these lie in."""
    under: Matrix
    """classes × containers."""
    is_exclusive: bool
    known: Matrix
    is_candidate: Mask
    confidences: Matrix
    """Before this store's audit and logic have had their say."""
    held_out: Matrix
    """For the examples: the pool's probability of their own classes and of the likeliest others."""
    shares: Floats
    noise: float
    """With the classes' `shares`: the rate of wrong labels."""
    features: Matrix
    vocabulary: Vocabulary
    scales: Scales
    text_property: str
    """That which holds most of the individuals' words, in N-Triples syntax; or ""."""
    adviser: Adviser
    weights: Mapping[str, float]
    says: Mapping[str, float]
    """With `weights`, by expert: the same in units that can be compared."""
    relations: Mapping[str, tuple[float, float]]

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.individuals)

    def rows_of(self, ids: Ints) -> Ints:
        """-1 for an individual that is no row."""
        places, found = locate(self.individuals[self._order], ids)
        return np.where(found, self._order[places], -1)

    @property
    def has_skill(self) -> bool:
        """Whether held-out examples get their own classes more often than the classes' shares would have it."""
        own = self.held_out.multiply(self.known).tocsr()
        return bool(own.data.sum() > (1 + OVERLAP) * self.shares[own.indices].sum() or own.data.mean() > SETTLED)

    @cached_property
    def is_example(self) -> Mask:
        return np.asarray(np.diff(self.held_out.indptr) > 0)

    @property
    def guesses(self) -> Guesses:
        rows, columns = entries(self.confidences)
        return Guesses.of(self.individuals[rows], self.classes[columns], self.confidences.data)


def calibrated(signs: Signs, calibrate: Calibrate, individuals: Ints, classes: Ints, *, is_exclusive: bool) -> Matrix:
    found = calibrate(signs | {"exclusive": float(is_exclusive)}, individuals, classes)
    return matrix(signs.rows, signs.columns, (len(individuals), len(classes)), found)
