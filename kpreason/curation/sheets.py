"""Predictions as a spreadsheet, with what a reviewer needs to judge each."""

import csv
import io
from collections.abc import Sequence
from functools import reduce
from operator import or_

from kpreason.curation.listing import Prediction, is_most_specific, superclasses
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, distinct, ranges_of
from kpreason.model.facts import Relation
from kpreason.model.terms import Kind
from kpreason.predict.reification import published
from kpreason.runs.names import Names
from kpreason.runs.targets import last_targets
from kpreason.store.connection import Connection

DATA_COLUMNS = ("individual", "label", "class", "class_label", "confidence", "present_type")  # any may look like a mark
_COLUMNS = (*DATA_COLUMNS, "runner_up", "evidence", "verdict")


def as_csv(connection: Connection, predictions: Sequence[Prediction], evidence: Sequence[str]) -> str:
    names, terms, supers = Names(connection), connection.terms, superclasses(connection)
    individuals = terms.of_values(p.individual for p in predictions)
    classes = terms.of_values(p.cls for p in predictions)
    columns = (
        [p.individual for p in predictions],
        names.short(individuals),
        [p.cls for p in predictions],
        names.short(classes),
        [str(p.confidence) for p in predictions],
        _present_types(connection, individuals, supers),
        _runners_up(connection, individuals, classes, supers),
        evidence,
    )
    output = io.StringIO()
    csv.writer(output).writerows([_COLUMNS, *([*map(_as_text, row), ""] for row in zip(*columns, strict=True))])
    return output.getvalue()


def _present_types(connection: Connection, individuals: Ints, supers: Relation) -> list[str]:
    """The most specific of those that are asserted or deduced."""
    dataset, each = connection.dataset, distinct(individuals)
    predicates = {v.TYPE, *(target.predicate for target in last_targets(connection))}
    owners, classes = reduce(
        or_, (facts[p] for facts in (dataset.asserted, dataset[v.INFERRED]) for p in predicates)
    ).follow(each)
    is_own = connection.terms.kinds[classes] == Kind.IRI
    types = Relation.of(each[owners][is_own], classes[is_own])
    types = Relation(types.pairs[is_most_specific(connection, supers, types)])
    rows, classes = types.follow(individuals)
    found: list[list[str]] = [[] for _ in individuals]
    for row, name in zip(rows.tolist(), Names(connection).short(classes), strict=True):
        found[row].append(name)
    return ["; ".join(sorted(names)) for names in found]


def _runners_up(connection: Connection, individuals: Ints, classes: Ints, supers: Relation) -> list[str]:
    """The best other class that is published for the individual, superclasses aside."""
    guesses = published(connection.dataset[v.PREDICTED], connection.terms)
    rows, others = Relation(guesses.pairs).follow(individuals)
    is_rival = (others != classes[rows]) & ~supers.holds(classes[rows], others)
    rows, others = rows[is_rival], others[is_rival]
    values = guesses.value_of(individuals[rows], others).tolist()
    depths = ranges_of(supers.pairs, others)[1].tolist()  # of two equally likely classes, the narrower says more
    found = [""] * len(individuals)
    for value, _, name, row in sorted(zip(values, depths, Names(connection).short(others), rows.tolist(), strict=True)):
        found[row] = f"{name} ({value:g})"
    return found


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
