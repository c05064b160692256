"""Predictions of one class for look-alike individuals, which one verdict can cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeVar

import numpy as np

from kpreason.curation import likeness
from kpreason.curation.listing import select, superclasses
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, groups, ints
from kpreason.model.errors import InputError
from kpreason.runs.run import Run

SHOWN = 8
"""The members that a curator looks at before deciding a group."""
_SURE = 0.9
"""Doubtful predictions never hide in a group of sure ones."""


@dataclass(frozen=True)
class Crowd:
    """A group, by term ids. The members are in the order of their text."""

    predicate: int
    cls: int
    members: Ints
    confidence: float


Some = TypeVar("Some", bound=Crowd)


@dataclass(frozen=True)
class Group:
    id: str
    """Follows from the property, the class and the members, so it names no group once those have changed."""
    cls: str
    confidence: float
    """The mean."""
    members: Sequence[str]
    """The least typical first."""
    shared: Sequence[str]
    runner_up: str = ""
    property: str = v.RDF + "type"


def crowds(run: Run) -> list[Crowd]:
    """Every most specific prediction is in one. The largest first."""
    terms, found = run.terms, list[Crowd]()
    individuals, properties, classes, values = vars(select(run).in_text_order(run)).values()
    kinds = ints((terms.decode(classes) + terms.decode(properties)).rank("dense"))
    for _, rows in groups(2 * kinds + (values >= _SURE)):
        p, cls, members, leader = (
            int(properties[rows[0]]),
            int(classes[rows[0]]),
            individuals[rows],
            np.arange(len(rows)),
        )
        if model := likeness.model_of(run.models(p), members, cls):
            places = model.rows_of(members)
            known = np.flatnonzero(places >= 0)
            leader[known] = known[likeness.leaders(model.features[places[known]])]
        found += [Crowd(p, cls, members[own], round(float(values[rows[own]].mean()), 3)) for _, own in groups(leader)]
    return sorted(found, key=lambda crowd: (-len(crowd.members), -crowd.confidence))


def chosen(run: Run, found: Sequence[Some], classes: Sequence[str], min_confidence: float) -> list[Some]:
    """Those of the classes or of classes below them."""
    named, properties = run.names.values(classes, run.targets), {crowd.predicate for crowd in found if classes}
    wanted = {(p, c) for p in properties for c in concat([named, superclasses(run, p).subjects(named)]).tolist()}
    return [c for c in found if c.confidence >= min_confidence and (not classes or (c.predicate, c.cls) in wanted)]


def described(run: Run, found: Sequence[Crowd]) -> list[Group]:
    terms, groups = run.terms, []
    for crowd in found:
        model = likeness.model_of(run.models(crowd.predicate), crowd.members, crowd.cls)
        members = terms.values(likeness.least_typical_first(model, crowd.members, SHOWN)).to_list()
        runner_up = "".join(terms.values(likeness.rivals(model, crowd.members, crowd.cls)[0][:1]))
        shared = likeness.shared(run, model, crowd.members)
        cls, p = terms.value(crowd.cls), terms.value(crowd.predicate)
        groups.append(Group(_id(run, crowd), cls, crowd.confidence, members, shared, runner_up, p))
    return groups


def with_id(run: Run, id: str) -> Group:
    for crowd in crowds(run):
        if _id(run, crowd) == id.strip().lower():
            return described(run, [crowd])[0]
    raise InputError(f"There is no group {id}, or its members have changed. List them again with: kpreason groups")


def _id(run: Run, crowd: Crowd) -> str:
    texts = run.terms.decode(concat([ints([crowd.predicate, crowd.cls]), crowd.members]))
    return sha256(" ".join(texts).encode()).hexdigest()[:10]
