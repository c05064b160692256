"""Reading individuals that a model was not fitted with, by their own facts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, Ints, concat
from kpreason.compute.matrices import Matrix, highest_products, scale_rows
from kpreason.experts.svm import shortlists
from kpreason.features.coverage import ClassNames
from kpreason.features.links import records_of
from kpreason.features.network import Evidence
from kpreason.features.numbers import Scales
from kpreason.features.table import Vocabulary, own_views
from kpreason.features.views import Views
from kpreason.learn.linear import linear_scores
from kpreason.learn.pool import Scores
from kpreason.model import vocabulary as v
from kpreason.model.individuals import step_of
from kpreason.predict.candidates import Candidates
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.scoring import Scorer


@dataclass(frozen=True)
class Reader:
    vocabulary: Vocabulary
    scales: Scales
    reads_iris: bool
    hidden_forward: Ints
    hidden_backward: Ints
    """With `hidden_forward`: the properties that would give a class away."""
    usual_types: Ints
    """What the examples are besides, if nearly all are something."""
    text_property: str
    """That which holds most of the individuals' words, in N-Triples syntax; or ""."""
    class_names: ClassNames
    weights: Mapping[str, Matrix]
    """By expert: features × classes."""

    def views(self, knowledge: Knowledge, ids: Ints, steps: Ints | None = None) -> Views:
        """Of all that is stated of these terms, or of some steps alone."""
        closure, terms = knowledge.taxonomy.closure, knowledge.taxonomy.terms
        facts = records_of(closure.stated, terms, ids)
        evidence = Evidence.of(facts, terms, terms.mask(ids), closure.stated[v.TYPE], knowledge.no_evidence, closure)
        hidden = concat([step_of(self.hidden_forward, backward=False), step_of(self.hidden_backward, backward=True)])
        if steps is not None:
            hidden = np.setdiff1d(evidence.steps, steps)
        return Views(evidence.hiding(hidden, NONE).around(ids), self.scales, reads_iris=self.reads_iris)

    def candidates(self, knowledge: Knowledge, scorer: Scorer, views: Views) -> tuple[Candidates, Matrix]:
        """With the scores of the expert `coverage`."""
        shares, scores = self.class_names.coverage(self.class_names.found(views), scorer.pool.length)
        facts = scorer.census.facts.held(views)
        return Candidates.of(knowledge, views, scorer.classes, scorer.parents, facts, shares), scores

    def read(self, knowledge: Knowledge, scorer: Scorer, ids: Ints) -> tuple[Candidates, Scores, Matrix]:
        """With their features."""
        views, length = self.views(knowledge, ids), scorer.pool.length
        own, coverage = self.candidates(knowledge, scorer, views)
        features = self.vocabulary.features(own_views(views, knowledge.embedder), views.network.terms)
        scores = {
            name: highest_products(features, weights, length) for name, weights in self.weights.items() if name != "svm"
        }
        scores["coverage"] = coverage
        scores = {
            name: x if name == "profiles" else scale_rows(x, own.is_described * 1.0) for name, x in scores.items()
        }
        if "svm" in self.weights:
            lists = shortlists(list(scores.values()), self._by_class.shape[0], length)
            scores["svm"] = linear_scores(features, lists, self._by_class)
        return own, scores, features

    @cached_property
    def _by_class(self) -> Matrix:
        return self.weights["svm"].T.tocsr()
