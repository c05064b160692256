"""What an expert is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

from kpreason.compute.arrays import Floats, Ints, Mask
from kpreason.compute.matrices import Matrix, entry_rows, highest, highest_products, keep_entries
from kpreason.experts.relations import Relator
from kpreason.features.coverage import ClassNames
from kpreason.features.embeddings import Embedder
from kpreason.features.network import Evidence
from kpreason.features.surroundings import Surroundings
from kpreason.features.table import Vocabulary
from kpreason.features.texts import labels_of
from kpreason.features.views import Views
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.training import SHORTLIST, TrainingSet
from kpreason.learn.workers import Workers
from kpreason.model.facts import Relation
from kpreason.model.settings import Predicting

Shared = TypeVar("Shared")
_MOST_ROWS = 100_000
"""Past this, the experts that are dense in the rows cost more than they add."""


@dataclass(frozen=True)
class Opinion:
    scores: Matrix
    """rows × classes, with each row's best; what is left out counts as 0. An example's owe nothing to its labels."""
    weights: Matrix | None = None
    """features × classes, where the scores are linear in the features. Such an expert can score a newcomer."""
    relations: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By the name that `--weight` takes: the weight, and the share of the examples' similarity."""


class Expert(Protocol):
    def __call__(self, problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
        """None where it has nothing to go by. `earlier` are the opinions of the stages before its own."""


@dataclass(frozen=True)
class Problem:
    """One question, as matrices. Rows are `individuals`, and the training set has the first of `classes`."""

    taxonomy: Taxonomy
    settings: Predicting
    workers: Workers
    individuals: Ints
    classes: Ints
    class_labels: tuple[Ints, pl.Series]
    """Each with the position of its class."""
    is_exclusive: bool
    training: TrainingSet
    known: Matrix
    """rows × classes: what each row has, whether it is an example or not."""
    is_candidate: Mask
    memberships: Relation
    """(term, column) of all members, also those that are no rows."""
    views: Views
    vocabulary: Vocabulary
    features: Matrix
    relator: Relator
    embedder: Embedder | None = None

    @property
    def evidence(self) -> Evidence:
        return self.views.network.evidence

    @property
    def has_few_classes(self) -> bool:
        """So that each row can have a score for each."""
        return self.training.classes <= 2 * SHORTLIST

    @property
    def is_large(self) -> bool:
        return self.training.size > _MOST_ROWS

    @property
    def has_links(self) -> bool:
        """Whether an example is linked to something that has facts of its own."""
        network = self.views.network
        return bool(
            self.evidence.is_described[network.things[network.targets[network.rows < self.training.examples]]].any()
        )

    @cached_property
    def surroundings(self) -> Surroundings:
        return Surroundings.of(self.views)

    @cached_property
    def is_described(self) -> Mask:
        """Whether a row has a fact of its own, stated or deduced, and is not merely linked to."""
        return self.taxonomy.described(self.individuals)

    @cached_property
    def class_names(self) -> tuple[ClassNames, Matrix]:
        """With the stems that each row has."""
        closure, others = self.taxonomy.closure, np.setdiff1d(self.taxonomy.classes, self.classes)
        return ClassNames.of(*self.class_labels, len(self.classes), self.views, labels_of(closure, others)[1])

    @cached_property
    def coverage(self) -> tuple[Matrix, Matrix]:
        return self.class_names[0].coverage(self.class_names[1], self.training.shortlist)

    @property
    def is_example(self) -> Mask:
        return np.arange(self.training.size) < self.training.examples

    @cached_property
    def known_of_examples(self) -> Matrix:
        return keep_entries(self.known, self.is_example[entry_rows(self.known)])

    def opinion(self, scores: Floats) -> Opinion:
        return Opinion(highest(scores, self.training.shortlist))

    def linear(self, weights: Matrix) -> Opinion:
        """Of weights that owe nothing to any label."""
        return Opinion(highest_products(self.features, weights, self.training.shortlist), weights)

    def by_folds(self, scores: Callable[[Shared, int], Matrix], shared: Shared) -> Matrix:
        """`scores` gives those of one fold's rows."""
        return self.training.joined(self.workers.map(scores, shared, self.training.all_folds))

    def labels_of(self, count: int) -> Floats:
        """Of the first examples, dense."""
        return np.asarray(self.training.labels[: min(count, self.training.examples)].toarray())
