"""Scoring individuals that a model was not fitted with, by their own facts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kpreason.features.network import Evidence
from kpreason.features.table import own_views
from kpreason.features.views import Views
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, Mask
from kpreason.model.facts import Facts, Relation
from kpreason.model.matrices import Matrix, matrix, row_sums
from kpreason.predict.calibrator import shipped
from kpreason.predict.guesses import Guesses
from kpreason.predict.homes import Homes
from kpreason.predict.model import Model, calibrated
from kpreason.predict.posing import NO_CLASS, Knowledge
from kpreason.predict.predictor import combined
from kpreason.predict.signs import Hearing
from kpreason.reasoning.closure import Closure


def views_of(closure: Closure, ids: Ints, model: Model) -> Views:
    """All that is stated of these terms. The model's vocabulary lacks what it must not see."""
    terms, is_own = closure.terms, closure.terms.mask(ids)
    facts: Facts = closure.stated.mentioning(is_own)
    return Views(Evidence.of(facts, terms, is_own, closure.stated[v.TYPE], ()).around(ids), model.scales)


def features_of(knowledge: Knowledge, ids: Ints, model: Model) -> Matrix:
    closure = knowledge.taxonomy.closure
    return model.vocabulary.features(own_views(views_of(closure, ids, model), knowledge.embedder), closure.terms)


def _hear(knowledge: Knowledge, ids: Ints, model: Model, features: Matrix, homes: Homes) -> Hearing:
    def is_open(rows: Ints, columns: Ints) -> Mask:
        is_out = knowledge.exclusions.ruled_out(ids[rows], model.classes[columns])
        return np.asarray((model.classes[columns] != NO_CLASS) & homes.allow(rows, columns) & ~is_out)

    return model.adviser.hear(features, knowledge.taxonomy.described(ids), is_open)


def advise(knowledge: Knowledge, models: Sequence[Model], ids: Ints) -> Guesses:
    """Before logic. Whoever has a class of an exclusive question gets no other."""
    taxonomy, found = knowledge.taxonomy, []
    for model in models:
        features, (owners, held) = features_of(knowledge, ids, model), taxonomy.types.follow(ids)
        is_placed = np.bincount(owners, np.isin(held, model.classes), len(ids)) > 0
        is_asked = (features @ _is_telling(model) > 0) & ~(is_placed & model.is_exclusive & taxonomy.target.is_typing)
        homes = _homes(model, Relation.of(owners, held), len(ids), is_typing=taxonomy.target.is_typing)
        signs = model.adviser.norms.signs(_hear(knowledge, ids, model, features, homes), is_asked)
        signs |= {
            "described": taxonomy.described(ids)[signs.rows] * 1.0,
            "in a container": homes.has_one[signs.rows] * 1.0,
        }
        confidences = calibrated(signs, shipped(), ids, model.classes, is_exclusive=model.is_exclusive).tocoo()
        found.append(Guesses.of(ids[confidences.row], model.classes[confidences.col], confidences.data))
    return combined(models, found, taxonomy)


def _is_telling(model: Model) -> Mask:
    """The properties, types and words that an example has."""
    is_fact = model.vocabulary.of_kinds("has", "type", "word", "letters")
    return np.asarray(is_fact & (model.adviser.reference.known > 0))


def _homes(model: Model, types: Relation, size: int, *, is_typing: bool) -> Homes:
    """Of the containers that a row is in, those with the fewest classes under them. A subject binds nothing."""
    rows, columns = types.then(Relation.of(model.containers, np.arange(len(model.containers)))).columns
    widths, least = row_sums(model.under.T.tocsr())[columns], np.full(size, np.inf)
    np.minimum.at(least, rows, widths)
    kept = (widths == least[rows]) & is_typing
    return Homes(model.containers, model.under, matrix(rows[kept], columns[kept], (size, len(model.containers))))
