"""The predictions of a store, filtered and ordered for review."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, Mask, among, concat, distinct, ints, pack, ranges_of
from kpreason.model.facts import Relation
from kpreason.model.paths import transitive_closure
from kpreason.model.settings import ORDERS, require, require_choice
from kpreason.predict.guesses import Guesses
from kpreason.predict.reification import published
from kpreason.runs.names import Names
from kpreason.runs.targets import last_targets
from kpreason.store.connection import Connection

if TYPE_CHECKING:
    from kpreason.runs.dossier import Dossier


@dataclass(frozen=True)
class Prediction:
    individual: str
    cls: str
    confidence: float
    individual_label: str = ""
    class_label: str = ""


def select(
    connection: Connection,
    classes: Sequence[str] = (),
    individuals: Sequence[str] = (),
    min_confidence: float = 0.0,
    max_confidence: float = 1.0,
    *,
    all_classes: bool = False,
) -> Guesses:
    """Unless classes are named or `all_classes` is set, a class is left out for a subclass or an equivalent."""
    require(0 <= min_confidence <= 1 and 0 <= max_confidence <= 1, "A confidence lies between 0 and 1.")
    names, dataset = Names(connection), connection.dataset
    guesses = published(dataset[v.PREDICTED], connection.terms)
    guesses = guesses[(guesses.values >= min_confidence) & (guesses.values <= max_confidence)]
    if individuals:
        guesses = guesses[np.isin(guesses.individuals, names.individuals(individuals))]
    if classes:
        return guesses[np.isin(guesses.classes, names.classes(classes, last_targets(connection)))]
    if all_classes:
        return guesses
    return guesses[is_most_specific(connection, superclasses(connection), Relation(guesses.pairs))]


def superclasses(connection: Connection) -> Relation:
    """Of each class, the equivalent ones included."""
    asserted, inferred = connection.dataset.asserted, connection.dataset[v.INFERRED]
    supers = inferred[v.SUBCLASS_OF]
    for hierarchy in {target.hierarchy for target in last_targets(connection)}:
        supers |= transitive_closure(asserted[hierarchy])
    return supers | asserted[v.SAME_AS] | inferred[v.SAME_AS]


def is_most_specific(connection: Connection, supers: Relation, types: Relation) -> Mask:
    """For each (individual, class): whether no other class of that individual says as much.

    Of equivalent classes, the one that the user's own triples name most often stands for all.
    """
    individuals, classes = types.columns
    owners, above = supers.follow(classes)
    ordered = connection.terms.ordered(distinct(concat([classes, above])))
    uses = ranges_of(connection.dataset.asserted[v.TYPE].inverse, ordered)[1]
    rank = np.zeros(len(connection.terms), np.int64)
    rank[ordered[np.argsort(-uses, kind="stable")]] = np.arange(len(ordered))
    outranked = (rank[classes[owners]] < rank[above]) | ~supers.holds(above, classes[owners])
    return ~among(types.pairs, distinct(pack(individuals[owners], above)[outranked]))


def by_text(connection: Connection, guesses: Guesses) -> Ints:
    """The guesses' places in the order of their individuals, and then of their classes."""
    columns = guesses.classes, guesses.individuals
    return ints(np.lexsort([connection.terms.decode(ids).rank("dense").to_numpy() for ids in columns]))


def listed(
    connection: Connection,
    guesses: Guesses,
    order: str,
    limit: int | None,
    dossiers: Callable[[], Sequence[Dossier]] = list,
) -> list[Prediction]:
    """The order "ask" puts first the verdicts that would teach the model in `dossiers` most."""
    require_choice("order", order, ORDERS)
    terms, worth, rows = connection.terms, guesses.values, by_text(connection, guesses)
    if order == "ask":
        from kpreason.curation.asking import worth_asking

        worth = worth_asking(guesses, rows, dossiers())
    rows = rows[np.argsort(-worth[rows], kind="stable")][:limit]
    individuals, classes, names = guesses.individuals[rows], guesses.classes[rows], Names(connection)
    columns = terms.values(individuals), terms.values(classes), guesses.values[rows].tolist()
    return list(map(Prediction, *columns, names.labels(individuals), names.labels(classes)))
