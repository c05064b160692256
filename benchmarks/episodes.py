"""Episodes: runs of the predictor whose guesses are recorded with their signs, and with whether they were true."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import expit

from benchmarks.cases import UNFAIR, Case, public, read, unlabelled
from benchmarks.measuring import DATA
from benchmarks.plain_cases import plain
from benchmarks.synthetic_cases import synthetic
from kpreason.labels import hierarchies
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, distinct
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.settings import METHODS
from kpreason.model.terms import Kind, Terms
from kpreason.predict.signs import Signs

FILES = {
    "lubm": "lubm/lubm1.nt.gz",
    "biopax": "ontologies/biopax.owl",
    "family": "ontologies/family-benchmark_rich_background.owl",
}
"""Further graphs, in which everybody has a type."""
_WHOLE = (*FILES, "aifb-publications", "brick-soda")
"""Each is also run as it was published, with nothing to find."""
_SITUATIONS = (*UNFAIR, *UNFAIR, "fair", "unseen", "names", "single", "complete", "shuffled")
_MOST_ROWS = 80
"""Individuals that one question of an episode adds."""


@dataclass(frozen=True)
class Episode:
    graph: str
    situation: str
    signs: Signs
    is_true: Mask


def uncalibrated(signs: Signs, *_: Ints) -> Floats:
    return expit(signs.get("odds"))


def record(case: Case, random: np.random.Generator, most: int = _MOST_ROWS) -> list[Episode]:
    heard: list[tuple[Signs, Ints, Ints]] = []

    def listen(signs: Signs, individuals: Ints, classes: Ints) -> Floats:
        heard.append((signs, individuals[signs.rows], classes[signs.columns]))
        return uncalibrated(signs)

    taxonomy = case.run(1, calibrate=listen)[1]
    truth = case.truth | (case.facts[case.target.predicate] if case.target.is_typing else Relation(NONE))
    truth = Relation.of(*map(taxonomy.closure.aliases.representative, truth.columns))
    implied = truth.then(Relation(NONE) if taxonomy.target.is_placing else taxonomy.supers)
    # Among subjects that exclude each other, a broad one is right only where no narrower one is.
    is_one = not taxonomy.target.is_typing and all(signs.get("exclusive").all() for signs, _, _ in heard)
    truth = truth - implied if is_one else truth | implied
    found = []
    for signs, individuals, classes in heard:
        is_open = ~np.isin(individuals, case.unknown) & ~taxonomy.types.holds(individuals, classes)
        # The hidden individuals must not drown among those that have nothing to find.
        is_hidden = np.isin(individuals, case.hidden.columns[0])
        drawn = [
            random.permutation(distinct(individuals[is_open & side]))[:size]
            for side, size in ((is_hidden, most), (~is_hidden, most))
        ]
        hidden, others = (len(distinct(individuals[is_open & side])) for side in (is_hidden, ~is_hidden))
        drawn[1] = drawn[1][: max(len(drawn[0]) * others // hidden, 1) if hidden else most]
        if (kept := is_open & np.isin(individuals, concat(drawn))).any():
            found.append(
                Episode(case.graph, case.situation, signs[kept], truth.holds(individuals[kept], classes[kept]))
            )
    return found


@cache
def source(name: str) -> Case:
    if name not in FILES:
        return public(name)
    facts = read(DATA / FILES[name], terms := Terms())
    return _of_types(Case(name, terms, facts, Target(), NONE, Relation(NONE), Relation(NONE)), facts)


def _of_types(case: Case, facts: Facts) -> Case:
    types = Relation(facts[v.TYPE].pairs[case.terms.kinds[facts[v.TYPE].columns[1]] == Kind.IRI])
    unknown = NONE if case.graph in FILES else unlabelled(facts, types, case.terms)
    return Case(
        case.graph,
        case.terms,
        facts - Facts({v.TYPE: types}),
        Target(),
        distinct(types.columns[1]),
        types,
        types,
        unknown=unknown,
    )


@cache
def other_tasks(name: str) -> list[Case]:
    """The graph's other types, and each property that gives many individuals one of a few values."""
    case = source(name)
    terms, facts = case.terms, case.facts | Facts({case.target.predicate: case.truth})
    found = [_of_types(case, facts)] if len(distinct(facts[v.TYPE].columns[1])) > len(case.classes) + 3 else []
    for p in terms.ordered(np.array(list(case.facts.predicates))).tolist():
        members, values = map(distinct, facts[p].columns)
        if (
            describes(p, terms)
            and len(members) >= 100
            and 2 <= len(values) <= len(members) / 5
            and len(facts[p]) < 10 * len(members)
        ):
            rest = facts.without([p])
            unknown = unlabelled(rest, facts[p], terms, anybody=True)
            found.append(
                Case(name, terms, rest, Target(p, NO_HIERARCHY, False), values, facts[p], facts[p], unknown=unknown)
            )
    return [own for own in found if len(own.classes) > 1]


def _shrunk(case: Case, random: np.random.Generator) -> Case:
    """With a part of the classes and of their members. The others leave the graph, unless it is small."""
    individuals, classes = case.truth.columns
    if case.target.predicate == v.SUBCLASS_OF:
        return case
    size, kept = int(200 * 20 ** random.random()), np.ones(len(classes), np.bool_)
    if len(case.classes) > 12 and case.has_one_each and random.random() < 0.7:
        counts = np.bincount(classes)[case.classes.clip(0, classes.max())] ** 0.5 + 1e-9
        kept = np.isin(
            classes, random.choice(case.classes, random.integers(2, 13), replace=False, p=counts / counts.sum())
        )
    members = distinct(individuals[kept])
    if len(members) <= 3000 and kept.all():
        return case
    members = random.permutation(members)[: size * (1 if case.has_one_each else 2)]
    is_gone = case.terms.mask(
        concat(
            [individuals, case.unknown[random.random(len(case.unknown)) > len(members) / len(distinct(individuals))]]
        )
    )
    is_gone[members] = False
    facts = Facts({p: Relation(own.pairs[~is_gone[own.columns[0]]]) for p, own in case.facts.relations.items()})
    truth = Relation(case.truth.pairs[~is_gone[individuals]])
    unknown = concat([case.unknown, np.flatnonzero(is_gone)])
    return replace(case, facts=facts, truth=truth, classes=distinct(truth.columns[1]), unknown=unknown)


def _varied(case: Case, random: np.random.Generator) -> Case:
    situation, who = str(random.choice(_SITUATIONS)), case.truth.columns[0]
    if situation == "shuffled" and case.target.predicate != v.SUBCLASS_OF:
        case = replace(case, truth=Relation.of(who, random.permutation(case.truth.columns[1])))
    if len(case.classes) < 3 and situation in ("unseen", "names"):
        situation = "skewed"
    share = 1.0 if situation == "complete" else float(random.choice([0.05, 0.15, 0.3, 0.5, 0.5, 0.5, 0.8]))
    case = case.split(situation, random, share, int(random.choice([2, 3, 5, 5, 5, 10, 20])))
    if not case.has_one_each and random.random() < 0.6:  # members lack some of their classes
        case = replace(
            case, known=Relation(case.known.pairs[random.random(len(case.known)) > random.choice([0.05, 0.1, 0.25])])
        )
    elif not case.target.is_typing and random.random() < 0.5:
        case = _with_hierarchy(case, random)
    return case


def _with_hierarchy(case: Case, random: np.random.Generator) -> Case:
    """Broad subjects imply no narrower ones, except where the narrower one was replaced by them."""
    knowledge, _ = case.knowledge()
    closure = knowledge.taxonomy.closure
    orders = [
        p for p in hierarchies.usual_hierarchies(case.terms).tolist() if len(closure.stated[p].objects(case.classes))
    ]
    if not orders or knowledge.taxonomy.target.is_placing:
        return case
    vague = Relation(case.known.pairs[random.random(len(case.known)) < random.choice([0, 0, 0.1])])
    broad = vague.then(closure.stated[orders[0]])
    return replace(
        case,
        target=replace(case.target, hierarchy=orders[0]),
        known=(case.known - vague) | broad,
        truth=case.truth | broad,
    )


def _with_rejections(case: Case, random: np.random.Generator) -> Case:
    """A curator has decided some of the likely guesses: all that came up, or only the false ones."""
    guesses = case.run(0.4, calibrate=uncalibrated)[0].published
    guesses = guesses[np.isin(guesses.classes, case.classes) & ~np.isin(guesses.individuals, case.unknown)]
    is_true, count = case.truth.holds(guesses.individuals, guesses.classes), int(random.choice([3, 5, 10, 40]))
    seen = random.permutation(np.flatnonzero(~is_true | (random.random() < 0.4)))[: min(count, len(guesses) // 3)]
    accepted, rejected = (Relation(np.sort(guesses.pairs[seen[side]])) for side in (is_true[seen], ~is_true[seen]))
    return replace(case, known=case.known | accepted, rejected=rejected)


def episodes(name: str, numbers: range) -> Iterator[Episode]:
    for number in numbers:
        random = np.random.default_rng([number, *name.encode()])
        if name == "plain":
            yield from record(plain(number), random)
            continue
        if name == "synthetic":
            case = synthetic(number)
        elif number == 0 and name in _WHOLE:
            case = replace(source(name), known=source(name).truth, situation="whole")
        else:
            others = other_tasks(name) if random.random() < 0.35 else []
            case = _varied(_shrunk(others[random.integers(len(others))] if others else source(name), random), random)
        if len(case.known) < 2:
            continue
        if random.random() < (0.2 if name == "synthetic" else 0.12):
            case = _with_rejections(case, random)
        elif random.random() < 0.15 and len(case.classes) < 30 and len(case.truth) < 1500 and len(case.facts) < 80_000:
            case = replace(case, method=str(random.choice(METHODS[1:])))
        yield from record(case, random)
