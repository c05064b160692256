"""How well what the vocabulary says of a class fits an individual. It needs no example, as Lake_Constance shows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, concat, numbered
from kpreason.compute.matrices import Matrix, entries, greatest, highest, matrix, pattern, scale_rows, tf_idf, unit_rows
from kpreason.experts.problem import Opinion, Problem
from kpreason.features.texts import definitions, spaced
from kpreason.features.views import View, dense_view, spelling
from kpreason.model.individuals import step_of
from kpreason.model.naming import matching, names
from kpreason.model.terms import Terms


def by_name(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The class's labels and synonyms, in any language, against the individual's."""
    return _matched(problem, "name letters", *problem.class_labels)


def by_coverage(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """How much of the class's name the individual's words cover."""
    scores = scale_rows(problem.coverage[1], problem.is_described * 1.0)
    return Opinion(scores) if scores.nnz else None


def by_mention(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The same against all its text."""
    return _matched(problem, "letters", *problem.class_labels)


def by_definition(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    return _matched(problem, "letters", *definitions(problem.taxonomy.closure, problem.classes))


def by_domain(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The properties whose domain or range it is, strictly or only as schema.org suggests."""
    facts, terms = problem.taxonomy.closure.stated, problem.taxonomy.terms
    found = [
        (places, step_of(properties, backward=end == "range"))
        for end in ("domain", "range")
        for p in matching(facts, terms, rf"[#/]{end}(Includes)?>$")
        for places, properties in [facts[p].follow_back(problem.classes)]
    ]
    steps, columns = numbered(concat([steps for _, steps in found]))
    said = pattern(matrix(concat([places for places, _ in found]), columns, (len(problem.classes), len(steps))))
    view = View("has", tf_idf(said), steps, pl.repeat("", len(steps), eager=True, dtype=pl.String))
    return _opinion(problem, problem.vocabulary.counts(view, terms))


def by_meaning(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """The class's name and definition, as a sentence model reads them."""
    if problem.embedder is None:
        return None
    closure = problem.taxonomy.closure
    owners, texts = definitions(closure, problem.classes)
    defined = pl.repeat("", len(problem.classes), eager=True, dtype=pl.String).scatter(owners, texts)
    vectors = problem.embedder(
        spaced(names(closure.stated, closure.terms, problem.classes)) + ". " + defined, "passage"
    )
    weights = unit_rows(problem.vocabulary.counts(dense_view("meaning", vectors - vectors.mean(axis=0)), closure.terms))
    used = np.flatnonzero(problem.vocabulary.of_kinds("meaning"))
    scores = problem.features[:, used].toarray() @ weights[:, used].toarray().T
    return Opinion(highest(scores.clip(0), problem.training.shortlist), weights.T.tocsr())


def name_keys(labels: pl.Series, terms: Terms) -> Ints:
    """The features that could match a class's name, though only one individual had them."""
    return concat([spelling(kind, labels).keys(terms) for kind in ("letters", "name letters")])


def _matched(problem: Problem, kind: str, owners: Ints, texts: pl.Series) -> Opinion | None:
    """Each text counts in full, so that a label in one language is not diluted by the others."""
    vocabulary, view = problem.vocabulary, spelling(kind, texts)
    weights = vocabulary.counts(replace(view, counts=tf_idf(view.counts)), problem.taxonomy.terms)
    rows, columns = entries(weights)
    return _opinion(problem, greatest(owners[rows], columns, (len(problem.classes), len(vocabulary)), weights.data))


def _opinion(problem: Problem, weights: Matrix) -> Opinion | None:
    """A bare IRI is not typed by its name."""
    if not weights.nnz:
        return None
    found = problem.linear(weights.T.tocsr())
    return Opinion(scale_rows(found.scores, problem.is_described * 1.0), found.weights)
