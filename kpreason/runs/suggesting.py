"""What a run's model would say of individuals that it has not seen. Nothing is fitted, and nothing is stored."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyoxigraph as ox

from kpreason.labels.hierarchies import pairs_of
from kpreason.labels.wikidata import Denials
from kpreason.model.arrays import NONE, Ints, distinct
from kpreason.model.errors import InputError, LimitError
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import find_individuals
from kpreason.model.settings import Predicting, require
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.predictor import belief_about
from kpreason.predict.publishing import best, publishable
from kpreason.reasoning.closure import Closure
from kpreason.runs.run import Run
from kpreason.store.formats.parsing import Document

_LEAST, _MOST_INDIVIDUALS = 0.01, 100_000


@dataclass(frozen=True)
class Suggestion:
    individual: str
    property: str
    cls: str
    confidence: float
    class_label: str = ""


def suggest(run: Run, given: Document | str, top: int) -> list[Suggestion]:
    """For the individuals of a document, or for a text: the best first, and `top` for each and each property."""
    require(top > 0, f"--top needs a number above 0, not {top}.")
    run.require_model()
    facts = _of_text(run, given) if isinstance(given, str) else _of_document(run, given)
    closure, subjects = run.reasoner.assuming(run.closure, facts), distinct(facts.columns()[0])
    is_individual, is_term = find_individuals(facts, run.terms, NONE), run.terms.kinds == Kind.IRI
    found: list[Suggestion] = []
    for p in filter(run.models, run.knowledge):
        is_wanted = is_term if run.target(p).is_placing and not isinstance(given, str) else is_individual
        found += _suggestions(run, p, closure, subjects[is_wanted[subjects]], top)
    return sorted(found, key=lambda own: (-own.confidence, own.individual, own.property, own.cls))


def _suggestions(run: Run, p: int, closure: Closure, subjects: Ints, top: int) -> Iterator[Suggestion]:
    terms, knowledge = run.terms, run.knowledge[p]
    without = Denials.of(closure.stated, terms, p).items
    ids = terms.ordered(np.setdiff1d(closure.aliases.representative(subjects), without))
    if len(ids) > _MOST_INDIVIDUALS:
        raise LimitError(f"Suggestions are for {_MOST_INDIVIDUALS:,} individuals at most. Load more, and predict.")
    settings = replace(knowledge.settings, min_confidence=_LEAST, target_precision=None, top=None)
    guesses = best(of_newcomers(run, p, closure, ids, settings), knowledge.taxonomy, top)
    triples = terms.values(guesses.individuals), [terms.value(p)] * len(guesses), terms.values(guesses.classes)
    return map(Suggestion, *triples, guesses.values.tolist(), run.names.labels(guesses.classes))


def of_newcomers(run: Run, p: int, closure: Closure, ids: Ints, settings: Predicting) -> Guesses:
    """What the run's model would publish of these individuals, as a later closure has them."""
    if not len(ids):
        return Guesses()
    knowledge = replace(_about(run.knowledge[p], closure, ids), settings=settings)
    return publishable(belief_about(knowledge, run.models(p), ids, run.audits[p]), knowledge, run.reasoner)[0]


def _about(knowledge: Knowledge, closure: Closure, ids: Ints) -> Knowledge:
    """With the classes that these individuals have in a later closure. The vocabulary stays as it was."""
    taxonomy, p = knowledge.taxonomy, knowledge.taxonomy.target.predicate
    stated = pairs_of(closure.stated, closure.terms, p, closure.facts)
    types = closure.facts[p].about(np.sort(ids)) | stated.about(np.sort(ids))
    types |= types.then(taxonomy.supers)
    types = Relation(types.pairs[np.isin(types.columns[1], taxonomy.classes)])
    # A new term may have children, and none of those can be its parent.
    stated = stated if taxonomy.target.is_placing else types - (types - stated)
    taxonomy = replace(taxonomy, closure=closure, types=types, stated_types=stated)
    denied = knowledge.exclusions.denied | Denials.of(closure.stated, closure.terms, p).values
    return replace(knowledge, exclusions=replace(knowledge.exclusions, taxonomy=taxonomy, denied=denied))


def _of_document(run: Run, document: Document) -> Facts:
    table = document.table
    ids = run.terms.encode(table.texts.str.replace("^_:", "_:new-"))
    return Facts.of(*(ids[column] for column in table.columns[:3]))


def _of_text(run: Run, text: str) -> Facts:
    """One record, for all targets: it has the text where the examples of the first target have most of theirs."""
    require(bool(text.strip()), "The text is empty.")
    if broken := re.search("[\ud800-\udfff]", text):
        raise InputError(f"The text is not UTF-8 at character {broken.start() + 1}. Send it as UTF-8.")
    for model in (model for p in run.knowledge for model in run.models(p) if model.reader.text_property):
        triple = run.terms.encode(["_:text", model.reader.text_property, str(ox.Literal(text))])
        return Facts.from_triples([tuple(triple.tolist())])
    raise InputError("The last run learned from no text. Give the record as RDF.")
