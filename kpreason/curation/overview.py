"""What a reviewer sees around a prediction: the classes at a glance, and an individual's neighbours."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import concat, ints
from kpreason.model.naming import NAMING_PROPERTIES
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.runs.names import Names
from kpreason.store.connection import Connection


@dataclass(frozen=True)
class ClassSummary:
    cls: str
    name: str
    predictions: int
    precision: float
    """Estimated: the mean of the confidences."""


@dataclass(frozen=True)
class Neighbour:
    property: str
    backward: bool
    name: str
    is_literal: bool
    classes: list[str]
    is_like: bool
    """Whether it is known to have the class in question."""


def summarise(connection: Connection, guesses: Guesses) -> list[ClassSummary]:
    classes, counts, means = guesses.by_class()
    names = connection.terms.values(classes), Names(connection).short(classes)
    columns = *names, counts.tolist(), means.round(3).tolist()
    return sorted(map(ClassSummary, *columns), key=lambda row: (-row.predictions, row.name))


def neighbours(
    connection: Connection, individual: str, cls: str, telling: Collection[str], most: int
) -> tuple[list[Neighbour], int]:
    """A few of the individual's links, and the number of all. Those to `telling` terms and to members come first."""
    names, terms, asserted = Names(connection), connection.terms, connection.dataset.asserted
    x, c = int(names.individuals([individual])[0]), int(names.classes([cls])[0])
    relations = asserted.without([v.TYPE, *terms.find(NAMING_PROPERTIES).tolist()]).relations
    found = [(p, False, relation.objects(x)) for p, relation in relations.items()]
    found += [(p, True, relation.subjects(x)) for p, relation in relations.items()]
    sizes, ends = [len(ends) for _, _, ends in found], concat([ends for _, _, ends in found])
    link = np.repeat(np.arange(len(found)), sizes)
    is_like = asserted[v.TYPE].holds(ends, c) | connection.dataset[v.INFERRED][v.TYPE].holds(ends, c)
    is_telling = terms.values(ends).is_in(list(telling)).to_numpy()
    rows = np.lexsort((terms.decode(ends).rank("dense"), terms.kinds[ends], ~is_like, ~is_telling))[:most]
    shown = []
    for row, name in zip(rows.tolist(), names.short(ends[rows]), strict=True):
        (p, backward, _), classes = found[link[row]], asserted[v.TYPE].objects(ends[row : row + 1])
        stated = sorted(names.short(classes[terms.kinds[classes] == Kind.IRI]))
        is_literal = bool(terms.kinds[ends[row]] == Kind.LITERAL)
        shown.append(Neighbour(names.short(ints([p]))[0], backward, name, is_literal, stated, bool(is_like[row])))
    return shown, len(ends)
