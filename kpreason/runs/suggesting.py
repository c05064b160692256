"""What a run's model would say of individuals that it has not seen. Nothing is fitted, and nothing is stored."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import NONE, Ints, distinct, ints
from kpreason.labels.hierarchies import pairs_of
from kpreason.labels.wikidata import Denials
from kpreason.model.errors import InputError, LimitError
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import find_individuals
from kpreason.model.naming import ends
from kpreason.model.progress import log
from kpreason.model.settings import Predicting, require
from kpreason.model.tables import some
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.predictor import belief_about
from kpreason.predict.publishing import best, publishable
from kpreason.reasoning.closure import Closure
from kpreason.runs import rows
from kpreason.runs.cells import Column, Concepts
from kpreason.runs.rows import Mapped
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


class Table(NamedTuple):
    source: Any
    mapped: Mapped


Given: TypeAlias = Document | Table | str | Mapping[str, str]
"""Records; a text; or texts by their ids."""


def suggest(run: Run, given: Given, top: int) -> list[Suggestion]:
    """The best first, and `top` for each individual and each property."""
    require(top > 0, f"--top needs a number above 0, not {top}.")
    run.require_model()
    ids: Mapping[str, str] = {}
    if isinstance(given, Table):
        given, ids = _of_table(run, given)
    elif isinstance(given, Mapping):
        ids = {f"_:new-{number}": str(id) for number, id in enumerate(given)}
    facts = _of_document(run, given) if isinstance(given, Document) else _of_texts(run, given)
    closure, subjects = run.reasoner.assuming(run.closure, facts), distinct(facts.columns()[0])
    is_individual, is_term = find_individuals(facts, run.terms, NONE), run.terms.kinds == Kind.IRI
    found: list[Suggestion] = []
    for p in filter(run.models, run.knowledge):
        is_wanted = is_term if run.target(p).is_placing and isinstance(given, Document) and not ids else is_individual
        found += _suggestions(run, p, closure, subjects[is_wanted[subjects]], top)
    found = [replace(own, individual=ids[own.individual]) if own.individual in ids else own for own in found]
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


def _text_property(run: Run) -> str:
    """Where the examples of the first target have most of their words."""
    for model in (model for p in run.knowledge for model in run.models(p) if model.reader.text_property):
        return model.reader.text_property
    raise InputError("The last run learned from no text. Give the record as RDF.")


def _of_texts(run: Run, texts: str | Mapping[str, str]) -> Facts:
    """Each is one record, for all targets."""
    named = (
        {"_:text": texts} if isinstance(texts, str) else {f"_:new-{n}": text for n, text in enumerate(texts.values())}
    )
    for id, text in {"": texts}.items() if isinstance(texts, str) else texts.items():
        which = f"The text {id!r}" if id else "The text"
        require(isinstance(text, str) and bool(text.strip()), f"{which} is empty.")
        if broken := re.search("[\ud800-\udfff]", text):
            raise InputError(f"{which} is not UTF-8 at character {broken.start() + 1}. Send it as UTF-8.")
    (p,), values = run.terms.encode([_text_property(run)]), [str(ox.Literal(text)) for text in named.values()]
    return Facts.of(run.terms.encode(named), int(p), run.terms.encode(values))


def _of_table(run: Run, table: Table) -> tuple[Document, dict[str, str]]:
    """With the ids of the rows that get no IRI. A column is the property that ends in its name.

    If none is, the cells are texts.
    """
    (grid, base, id), asserted = table.mapped.read(table.source, run), run.dataset.asserted
    used = run.terms.decode(ints(list(asserted.predicates))).sort()
    known = dict(zip(ends(used).str.to_lowercase(), used, strict=True))
    targets = ends(run.terms.decode(ints(list(run.knowledge)))).to_list()
    columns, found = (
        dict(rows.columns_of(grid, Concepts(asserted, run.terms), {id}, targets)),
        list[tuple[str, Column]](),
    )
    for name in list(columns):
        if p := f"<{base}{name}>" if f"<{base}{name}>" in used else known.get(name.lower()):
            found.append((p, columns.pop(name)))
    if not any(len(column.values) for _, column in found):
        found = [(_text_property(run), column) for column in columns.values()]
    elif columns:
        log.warning("%s: the store has no property named %s, so that is no evidence.", grid.name, some(list(columns)))
    if base and id is not None:
        return rows.as_document(grid, rows.individuals(grid, id, base), found), {}
    ids = [f"line {line}" for line in grid.lines] if id is None else grid.columns[id].to_list()
    subjects = pl.Series([f"_:{number}" for number in range(len(grid))], dtype=pl.String)
    return rows.as_document(grid, subjects, found), {f"_:new-{number}": own for number, own in enumerate(ids)}
