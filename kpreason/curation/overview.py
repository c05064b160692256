"""All that the store says of one individual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.curation import likeness
from kpreason.curation.listing import is_most_specific, superclasses
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, distinct, ints, rank_within
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind
from kpreason.predict.reification import published
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline


@dataclass(frozen=True)
class Named:
    iri: str
    """Or a blank node's label. It is empty for a literal."""
    name: str
    classes: Sequence[str] = ()
    """The names of its asserted classes."""
    language: str = ""


@dataclass(frozen=True)
class Fact:
    property: Named
    value: Named
    backward: bool


@dataclass(frozen=True)
class Typing:
    cls: Named
    status: str
    """asserted, accepted, deduced, predicted, rejected, removed or ruled out."""
    reason: str
    confidence: float | None = None


@dataclass(frozen=True)
class Example:
    individual: Named
    likeness: float


@dataclass(frozen=True)
class Profile:
    individual: Named
    types: Sequence[Typing]
    facts: Sequence[Fact]
    total_facts: int
    examples: Sequence[Example]
    """The typed individuals that the model finds most like it."""


def named(pipeline: Pipeline, ids: Ints, *, with_classes: bool = False) -> list[Named]:
    connection, terms = pipeline.connection, pipeline.connection.terms
    is_literal = terms.kinds[ids] == Kind.LITERAL
    classes: list[list[str]] = [[] for _ in ids]
    found = [connection.dataset.asserted[t.predicate].follow(ids) for t in pipeline.targets()] if with_classes else []
    owners, own = (concat([part[side] for part in found]) for side in (0, 1))
    owners, own = owners[terms.kinds[own] == Kind.IRI], own[terms.kinds[own] == Kind.IRI]
    names = np.array(Names(connection).short(concat([ids, own])), object)
    for owner, name in zip(owners.tolist(), names[len(ids) :], strict=True):
        classes[owner].append(name)
    iris, languages = terms.values(ids).to_numpy().copy(), terms.decode(ids).str.extract(r'"@([\w-]+)$').fill_null("")
    if is_literal.any():
        iris[is_literal], names[: len(ids)][is_literal] = "", terms.literals(ids[is_literal])["form"].to_numpy()
    return list(map(Named, iris, names[: len(ids)], map(sorted, classes), languages))


def facts_of(pipeline: Pipeline, x: int, most: int) -> tuple[list[Fact], int]:
    """Some of the asserted links, and the number of all. No property gets a second before each has one."""
    terms, asserted = pipeline.connection.terms, pipeline.connection.dataset.asserted
    predicates = terms.ordered(ints(list(asserted.without(t.predicate for t in pipeline.targets()).predicates)))
    found = [asserted[p].objects(x) for p in predicates.tolist()]
    found += [asserted[p].subjects(x) for p in predicates.tolist()]
    ends, step = concat(found), np.repeat(np.arange(len(found)), [len(ends) for ends in found])
    turn = rank_within(step, terms.decode(ends).rank("dense").to_numpy())
    rows = np.lexsort((step, turn))[:most]
    rows = rows[np.lexsort((turn[rows], step[rows]))]
    backward, place = np.divmod(step[rows], max(len(predicates), 1))
    both = named(pipeline, concat([predicates[place], ends[rows]]), with_classes=True)
    return list(map(Fact, both[: len(rows)], both[len(rows) :], (backward > 0).tolist())), len(ends)


def examples_of(pipeline: Pipeline, x: int, cls: int | None = None) -> list[Example]:
    one = ints([pipeline.closure().aliases.representative_of(x)])
    nearest, cosines = likeness.nearest_examples(likeness.dossier_of(pipeline.dossiers(), one, cls), one)
    return list(map(Example, named(pipeline, nearest, with_classes=True), cosines.astype(float).round(3).tolist()))


def profile(pipeline: Pipeline, individual: str, most_facts: int) -> Profile:
    x = int(Names(pipeline.connection).individuals([individual])[0])
    facts, total = facts_of(pipeline, x, most_facts)
    return Profile(named(pipeline, ints([x]))[0], _types(pipeline, x), facts, total, examples_of(pipeline, x))


def _types(pipeline: Pipeline, x: int) -> list[Typing]:
    connection, terms, dataset = pipeline.connection, pipeline.connection.terms, pipeline.connection.dataset
    supers, guesses, targets = superclasses(connection), published(dataset[v.PREDICTED], terms), pipeline.targets()

    def of(facts: Facts) -> Ints:
        return distinct(concat([facts[target.predicate].objects(x) for target in targets]))

    def narrowest(classes: Ints) -> Ints:
        return classes[is_most_specific(connection, supers, Relation.of(x, classes))] if len(classes) else classes

    known, guessed = distinct(concat([of(dataset.asserted), of(dataset[v.INFERRED])])), of(dataset[v.PREDICTED])
    sources = concat([narrowest(known), narrowest(guessed)])
    kinds = {
        "accepted": (of(dataset.accepted), "By a verdict."),
        "asserted": (of(dataset.asserted), "The data says so."),
        "deduced": (known, "It follows from its facts and the ontology."),
        "predicted": (guessed, "It resembles the members."),
        "removed": (dataset[v.DECISIONS][v.REMOVED_FROM].objects(x), "A verdict overrides the data."),
        "rejected": (dataset.rejected[v.NOT_A].objects(x), "By a verdict."),
        "ruled out": (_ruled_out(pipeline, x), "It would contradict what is known, or a verdict."),
    }
    found: dict[int, tuple[str, str]] = {}
    for status, (classes, reason) in kinds.items():
        classes = terms.ordered(classes[terms.kinds[classes] <= Kind.RESERVED])
        for c in classes[np.argsort(~np.isin(classes, sources), kind="stable")].tolist():
            is_implied = status in ("deduced", "predicted") and c not in sources
            below = sources[supers.holds(sources, c)] if is_implied else sources[:0]
            found.setdefault(c, (status, f"Every {connection.show(below[0])} is one." if len(below) else reason))
    ids = ints(list(found))
    confidences = [value or None for value in guesses.value_of(x, ids).tolist()]
    return [Typing(n, *found[c], p) for c, n, p in zip(found, named(pipeline, ids), confidences, strict=True)]


def _ruled_out(pipeline: Pipeline, x: int) -> Ints:
    """The broadest of the classes in use that it cannot have."""
    closure, found = pipeline.closure(), []
    for target in pipeline.targets():
        taxonomy = Taxonomy.of(closure, target)
        one = np.full(len(taxonomy.classes), closure.aliases.representative_of(x))
        out = Exclusions.of(taxonomy, pipeline.connection.dataset.rejected).ruled_out(one, taxonomy.classes)
        found.append(taxonomy.classes[out & (taxonomy.strictly_above @ out.astype(np.float32) == 0)])
    return concat(found)
