"""From a question to a problem for the experts: who is a row, and what may be seen of them."""

import numpy as np
import polars as pl

from kpreason.compute.arrays import NONE, Ints, Mask, concat, distinct
from kpreason.compute.matrices import Matrix, column_counts, entries, matrix, widened
from kpreason.experts.names import name_keys
from kpreason.experts.problem import Problem
from kpreason.experts.relations import Relator
from kpreason.features.copies import originals
from kpreason.features.table import NAMING, Vocabulary, own_views
from kpreason.features.texts import labels_of
from kpreason.features.views import View, Views
from kpreason.features.words import words
from kpreason.labels.examples import Examples, shuffled
from kpreason.labels.questions import Question
from kpreason.learn.training import TrainingSet
from kpreason.learn.workers import Workers
from kpreason.model.facts import Relation
from kpreason.predict.knowledge import Knowledge

_MOST_EXAMPLES = 40_000
"""Past this, accuracy grows by tenths of a point and the cost linearly."""
_MOST_FOR_BROAD_CLASSES = 1200
"""Broad classes are few, and far apart."""


def pose(knowledge: Knowledge, question: Question, candidates: Ints, workers: Workers, *, is_first: bool) -> Problem:
    """The first question has the classes without members too."""
    taxonomy, terms, settings = knowledge.taxonomy, knowledge.taxonomy.terms, knowledge.settings
    unused, most = (
        (np.setdiff1d(knowledge.unused, taxonomy.classes[question.classes], assume_unique=True), _MOST_EXAMPLES)
        if is_first
        else (NONE, _MOST_FOR_BROAD_CLASSES)
    )
    sample = Examples.of(question, taxonomy, knowledge.giveaways, knowledge.decided, most)
    examples, taught = question.members[sample.rows], taxonomy.classes[question.classes]
    members = (
        question.members
        if question.may_lack_some and is_first
        else np.intersect1d(question.members, knowledge.audited.columns[0])
    )
    others = np.setdiff1d(concat([candidates, members]), examples)
    individuals, classes = concat([examples, others[shuffled(others, terms)]]), concat([taught, unused])

    def by_term(of_members: Matrix) -> Relation:
        members, columns = entries(of_members)
        return Relation.of(question.members[members], columns)

    memberships, shape = by_term(question.held), (len(individuals), len(taught))
    known = widened(matrix(*memberships.follow(individuals), shape), len(classes))
    labels = matrix(*by_term(question.labels).follow(examples), shape)

    views, is_candidate = Views(knowledge.evidence(question).around(individuals)), np.isin(individuals, candidates)
    class_labels = labels_of(taxonomy.closure, classes)
    if not _are_named_alike(views, is_candidate, class_labels[1]):
        views = Views(views.network, reads_iris=False)
    relator = Relator(taxonomy, taught, views, settings, knowledge.pairs)
    options = relator.options()
    found = options if settings.method == "svm" and settings.kernels else own_views(views, knowledge.embedder) + options
    wanted = distinct(name_keys(class_labels[1], terms))
    is_broad = column_counts(question.below[question.classes])[taxonomy.number[classes]] > 0
    is_untyped = is_candidate | (known @ is_broad > 0)
    kept = [_telling(view, is_untyped) | np.isin(view.keys(terms), wanted) for view in found]
    vocabulary, first = Vocabulary.of(found, terms, kept), originals(views, len(examples))
    return Problem(
        taxonomy=taxonomy,
        settings=settings,
        workers=workers,
        individuals=individuals,
        classes=classes,
        class_labels=class_labels,
        is_exclusive=question.is_exclusive,
        training=TrainingSet(labels, sample.counts / np.bincount(first)[first], first),
        known=known,
        is_candidate=is_candidate,
        memberships=memberships,
        views=views,
        vocabulary=vocabulary,
        features=vocabulary.features(found, terms),
        relator=relator,
        embedder=knowledge.embedder,
    )


def _are_named_alike(views: Views, is_new: Mask, class_names: pl.Series) -> bool:
    """Whether a word of a new individual's IRI is in a member's, or in a class's name. If none is, IRIs mislead."""
    counts, is_in_name = views.name.counts, views.name.values.is_in(words(class_names)[1].implode()).to_numpy()
    return bool(not is_new.any() or ((counts.T @ is_new > 0) & ((counts.T @ ~is_new > 0) | is_in_name)).any())


def _telling(view: View, is_untyped: Mask) -> Mask:
    """The columns that two rows have, less the parts of names that only tell who was typed and who was not."""
    users = column_counts(view.counts)
    if view.kind not in NAMING or not is_untyped.any():
        return users >= 2
    asked = np.rint(view.counts.T.astype(bool) @ is_untyped.astype(np.float32))
    known = users - asked
    is_usual = (2 * asked > is_untyped.sum()) | (2 * known > (~is_untyped).sum())
    is_chance = (known == 1) & (view.kind == "name form")  # one name shows no scheme
    return np.asarray((users >= 2) & ~((asked * known == 0) & is_usual) & ~is_chance)
