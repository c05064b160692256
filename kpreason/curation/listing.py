"""The predictions of a store, filtered and ordered for review."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from kpreason.compute.arrays import Floats, Ints, Mask, among, concat, distinct, ints, pack, ranges_of
from kpreason.labels.hierarchies import pairs_of, parents
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.membership import NO_HIERARCHY
from kpreason.model.paths import transitive_closure
from kpreason.model.settings import ORDERS, require, require_choice
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.runs.run import Run

_MOST_ASKED = 100
"""Questions that fill a sitting. After them come the most doubtful predictions."""


@dataclass(frozen=True)
class Prediction:
    individual: str
    cls: str
    confidence: float
    individual_label: str = ""
    class_label: str = ""
    property: str = v.RDF + "type"


@dataclass(frozen=True)
class Listing:
    """Predicted triples as columns, with their confidences."""

    individuals: Ints
    properties: Ints
    classes: Ints
    confidences: Floats

    @staticmethod
    def of(by_predicate: Mapping[int, Guesses]) -> Listing:
        parts = [Guesses(), *by_predicate.values()]
        properties = np.repeat(ints([0, *by_predicate]), list(map(len, parts)))
        individuals, classes = concat([own.individuals for own in parts]), concat([own.classes for own in parts])
        return Listing(individuals, properties, classes, np.concatenate([own.values for own in parts]))

    def __len__(self) -> int:
        return len(self.properties)

    def __getitem__(self, rows: Mask | Ints) -> Listing:
        return Listing(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: Listing) -> Listing:
        return Listing(*map(np.append, vars(self).values(), vars(other).values()))

    def in_text_order(self, run: Run) -> Listing:
        """By individual, class and property: an order that does not depend on term ids."""
        columns = self.properties, self.classes, self.individuals
        return self[ints(np.lexsort([run.terms.decode(ids).rank("dense").to_numpy() for ids in columns]))]

    def keys(self, run: Run) -> pl.Series:
        values = run.terms.values
        return values(self.individuals) + " " + values(self.properties) + " " + values(self.classes)


def select(
    run: Run,
    classes: Sequence[str] = (),
    individuals: Sequence[str] = (),
    min_confidence: float = 0.0,
    max_confidence: float = 1.0,
    *,
    all_classes: bool = False,
    property: str | None = None,
) -> Listing:
    """Unless classes are named or `all_classes` is set, a class is left out for a subclass or an equivalent."""
    require(0 <= min_confidence <= 1 and 0 <= max_confidence <= 1, "A confidence lies between 0 and 1.")
    found = {}
    whom = run.lookup.individuals(individuals) if individuals else None
    what = run.lookup.values(classes, run.targets) if classes else None
    for p in run.lookup.properties([property]).tolist() if property else run.published:
        guesses = run.published.get(p, Guesses())
        guesses = guesses[(guesses.values >= min_confidence) & (guesses.values <= max_confidence)]
        if whom is not None:
            guesses = guesses[np.isin(guesses.individuals, whom)]
        if what is not None:
            guesses = guesses[np.isin(guesses.classes, what)]
        elif not all_classes:
            guesses = guesses[is_most_specific(run, p, superclasses(run, p), Relation(guesses.pairs))]
        found[p] = guesses
    return Listing.of(found)


def superclasses(run: Run, p: int) -> Relation:
    """Of each value of the property, the equivalent ones included."""
    asserted, inferred, hierarchy = run.dataset.asserted, run.dataset[v.INFERRED], run.target(p).hierarchy
    return (
        transitive_closure(pairs_of(asserted, run.terms, hierarchy))
        | inferred[hierarchy]
        | asserted[v.SAME_AS]
        | inferred[v.SAME_AS]
    )


def broader(run: Run, p: int) -> Relation:
    """As people see the vocabulary: also where a narrow value does not imply the broad one."""
    if (target := run.target(p)).hierarchy != NO_HIERARCHY:
        return superclasses(run, p)
    return transitive_closure(parents(run.closure, target))


def paths(run: Run, p: int, classes: Ints) -> list[Ints]:
    """For each value of the property, the longest line of broader ones that ends in it, the broadest first."""
    supers, found = broader(run, p), []
    strict = supers - supers.flipped()
    for cls in classes.tolist():
        above, line = strict.objects(cls), [cls]
        above = run.terms.ordered(above[run.terms.kinds[above] == Kind.IRI])
        for broad in above[np.argsort(-ranges_of(strict.pairs, above)[1], kind="stable")].tolist():
            line += [broad] * bool(strict.holds(line[-1], broad)[0])
        found.append(ints(line[::-1]))
    return found


def is_most_specific(run: Run, p: int, supers: Relation, types: Relation) -> Mask:
    """For each (individual, class): whether no other class of that individual says as much.

    Of equivalent classes, the one that the user's own triples name most often stands for all.
    """
    individuals, classes = types.columns
    owners, above = supers.follow(classes)
    ordered = run.terms.ordered(distinct(concat([classes, above])))
    uses = ranges_of(run.dataset.asserted[p].inverse, ordered)[1]
    rank = np.zeros(len(run.terms), np.int64)
    rank[ordered[np.argsort(-uses, kind="stable")]] = np.arange(len(ordered))
    outranked = (rank[classes[owners]] < rank[above]) | ~supers.holds(above, classes[owners])
    return ~among(types.pairs, distinct(pack(individuals[owners], above)[outranked]))


def worth(run: Run, found: Listing, order: str) -> Floats:
    """Higher for what comes first, of rows in text order. The order "ask" is that of the questions."""
    require_choice("order", order, ORDERS)
    if order != "ask" or run.model is None:
        return found.confidences
    from kpreason.predict.asking import in_order

    values, keys = found.confidences * (1 - found.confidences), pack(found.individuals, found.properties)
    for turn, asked in enumerate(islice(in_order(run.crowds, len(run.terms)), _MOST_ASKED)):
        values[keys == pack(asked.individual, asked.crowd.predicate)] += _MOST_ASKED - turn
    return values


def listed(run: Run, found: Listing, order: str = "confidence", limit: int | None = None) -> list[Prediction]:
    found, values, labels = found.in_text_order(run), run.terms.values, run.names.labels
    found = found[np.argsort(-worth(run, found, order), kind="stable")[:limit]]
    columns = values(found.individuals), values(found.classes), found.confidences.tolist()
    return list(map(Prediction, *columns, labels(found.individuals), labels(found.classes), values(found.properties)))
