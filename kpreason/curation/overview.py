"""All that the store says of one individual."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Ints, concat, distinct, ints, rank_within
from kpreason.curation import likeness
from kpreason.curation.listing import is_most_specific, superclasses
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.runs.entailment import exclusions
from kpreason.runs.run import Run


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
    confidence: float | None
    property: Named
    value: str
    """The class's IRI, or a literal in N-Triples syntax."""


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


def named(run: Run, ids: Ints, *, with_classes: bool = False) -> list[Named]:
    terms = run.terms
    is_literal = terms.kinds[ids] == Kind.LITERAL
    classes: list[list[str]] = [[] for _ in ids]
    found = [run.dataset.asserted[t.predicate].follow(ids) for t in run.targets] if with_classes else []
    owners, own = (concat([part[side] for part in found]) for side in (0, 1))
    owners, own = owners[terms.kinds[own] == Kind.IRI], own[terms.kinds[own] == Kind.IRI]
    names = np.array(run.names.apart(concat([ids, own])), object)
    for owner, name in zip(owners.tolist(), names[len(ids) :], strict=True):
        classes[owner].append(name)
    iris, languages = terms.values(ids).to_numpy().copy(), terms.decode(ids).str.extract(r'"@([\w-]+)$').fill_null("")
    if is_literal.any():
        iris[is_literal], names[: len(ids)][is_literal] = "", terms.literals(ids[is_literal])["form"].to_numpy()
    return list(map(Named, iris, names[: len(ids)], map(sorted, classes), languages))


def facts_of(run: Run, x: int, most: int, *, with_values: bool = False) -> tuple[list[Fact], int]:
    """Some of the asserted links, and the number of all. No property gets a second before each has one.

    Its values of the completed properties are among them only `with_values`.
    """
    terms, asserted = run.terms, run.dataset.asserted
    predicates = terms.ordered(ints(list(asserted.predicates)))
    hidden = [] if with_values else [target.predicate for target in run.targets]
    found = [NONE if p in hidden else asserted[p].objects(x) for p in predicates.tolist()]
    found += [asserted[p].subjects(x) for p in predicates.tolist()]
    ends, step = concat(found), np.repeat(np.arange(len(found)), [len(ends) for ends in found])
    turn = rank_within(step, terms.decode(ends).rank("dense").to_numpy())
    rows = np.lexsort((step, turn))[:most]
    rows = rows[np.lexsort((turn[rows], step[rows]))]
    backward, place = np.divmod(step[rows], max(len(predicates), 1))
    both = named(run, concat([predicates[place], ends[rows]]), with_classes=True)
    return list(map(Fact, both[: len(rows)], both[len(rows) :], (backward > 0).tolist())), len(ends)


def examples_of(run: Run, x: int, p: int | None = None, cls: int = v.THING) -> list[Example]:
    one = ints([run.closure.aliases.representative_of(x)])
    models = (likeness.model_of(run, q, one, cls) for q in run.model or () if p in (None, q))
    nearest, cosines = likeness.nearest_examples(next(filter(None, models), None), one)
    return list(map(Example, named(run, nearest, with_classes=True), cosines.astype(float).round(3).tolist()))


def profile(run: Run, individual: str, most_facts: int) -> Profile:
    x = int(run.lookup.individuals([individual])[0])
    facts, total = facts_of(run, x, most_facts)
    decided = run.terms.ordered(ints(list(run.dataset.verdicts.triples.about(ints([x])).predicates))).tolist()
    types = [one for p in dict.fromkeys([*(t.predicate for t in run.targets), *decided]) for one in _types(run, x, p)]
    return Profile(named(run, ints([x]))[0], types, facts, total, examples_of(run, x))


def _types(run: Run, x: int, p: int) -> list[Typing]:
    terms, dataset, supers = run.terms, run.dataset, superclasses(run, p)

    def of(facts: Facts) -> Ints:
        return facts[p].objects(x)

    def narrowest(classes: Ints) -> Ints:
        return classes[is_most_specific(run, p, supers, Relation.of(x, classes))] if len(classes) else classes

    known, guessed = distinct(concat([of(dataset.asserted), of(dataset[v.INFERRED])])), of(dataset[v.PREDICTED])
    sources = concat([narrowest(known), narrowest(guessed)])
    kinds = {
        "accepted": (of(dataset.accepted), "By a verdict."),
        "asserted": (of(dataset.asserted), "The data says so."),
        "deduced": (known, "It follows from its facts and the ontology."),
        "predicted": (guessed, "It resembles the members."),
        "removed": (of(dataset.removed), "A verdict overrides the data."),
        "rejected": (of(dataset.rejected), "By a verdict."),
        "ruled out": (_ruled_out(run, x, p), "It would contradict what is known, or a verdict."),
    }
    found: dict[int, tuple[str, str]] = {}
    for status, (classes, reason) in kinds.items():
        classes = terms.ordered(classes[terms.kinds[classes] != Kind.BLANK])
        for c in classes[np.argsort(~np.isin(classes, sources), kind="stable")].tolist():
            is_implied = status in ("deduced", "predicted") and c not in sources
            below = sources[supers.holds(sources, c)] if is_implied else sources[:0]
            found.setdefault(c, (status, f"Every {run.show(below[0])} is one." if len(below) else reason))
    ids = ints(list(found))
    confidences = [value or None for value in run.published.get(p, Guesses()).value_of(x, ids).tolist()]
    property, *classes_named = named(run, concat([ints([p]), ids]))
    rows = zip(found.values(), classes_named, confidences, terms.values(ids), strict=True)
    return [Typing(cls, *standing, confidence, property, value) for standing, cls, confidence, value in rows]


def _ruled_out(run: Run, x: int, p: int) -> Ints:
    """The broadest of the classes in use that it cannot have."""
    found = exclusions(run, p, run.closure)
    classes = found.taxonomy.classes
    out = found.ruled_out(np.full(len(classes), run.closure.aliases.representative_of(x)), classes)
    return np.asarray(classes[out & (found.taxonomy.strictly_above @ out.astype(np.float32) == 0)])
