"""Predictions of one class for look-alike individuals, which one verdict can cover."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from typing import Self, TypeVar

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, concat, groups, ints
from kpreason.curation import likeness
from kpreason.curation.listing import select, superclasses
from kpreason.model import vocabulary as v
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
    confidences: Floats

    @property
    def confidence(self) -> float:
        return round(float(self.confidences.mean()), 3)

    def only(self, kept: Mask) -> Self:
        return replace(self, members=self.members[kept], confidences=self.confidences[kept])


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
    """Every most specific prediction is in one."""
    terms, found = run.terms, list[Crowd]()
    individuals, properties, classes, values = vars(select(run).in_text_order(run)).values()
    kinds = ints((terms.decode(classes) + terms.decode(properties)).rank("dense"))
    for _, rows in groups(2 * kinds + (values >= _SURE)):
        p, cls = int(properties[rows[0]]), int(classes[rows[0]])
        members, leader = individuals[rows], np.arange(len(rows))
        if model := likeness.model_of(run, p, members, cls):
            places = model.rows_of(members)
            known = np.flatnonzero(places >= 0)
            leader[known] = known[likeness.leaders(model.features[places[known]])]
        if values[rows[0]] >= _SURE:  # or most of a collection of texts would be groups of one
            leader[np.bincount(leader)[leader] == 1] = len(rows)
        found += [Crowd(p, cls, members[own], values[rows[own]]) for _, own in groups(leader)]
    return found


def chosen(run: Run, found: Sequence[Some], classes: Sequence[str], min_confidence: float) -> list[Some]:
    """Those of the classes or of classes below them, each without its members below that confidence. Largest first."""
    named, properties = run.lookup.values(classes, run.targets), {crowd.predicate for crowd in found if classes}
    wanted = {(p, c) for p in properties for c in concat([named, superclasses(run, p).subjects(named)]).tolist()}
    found = [c.only(c.confidences >= min_confidence) for c in found if not classes or (c.predicate, c.cls) in wanted]
    return sorted((c for c in found if len(c.members)), key=lambda crowd: (-len(crowd.members), -crowd.confidence))


def described(run: Run, found: Sequence[Crowd]) -> list[Group]:
    terms, groups = run.terms, []
    traits = likeness.shared(run, [(crowd.members, crowd.predicate, crowd.cls) for crowd in found])
    for crowd, shared in zip(found, traits, strict=True):
        model = likeness.model_of(run, crowd.predicate, crowd.members, crowd.cls)
        members = terms.values(likeness.least_typical_first(model, crowd.members, SHOWN)).to_list()
        runner_up = "".join(terms.values(likeness.rivals(run, crowd.predicate, crowd.members, crowd.cls)[0][:1]))
        cls, p = terms.value(crowd.cls), terms.value(crowd.predicate)
        groups.append(Group(_id(run, crowd), cls, crowd.confidence, members, shared, runner_up, p))
    return groups


def with_id(run: Run, id: str) -> Group:
    """It may be the surest part of a group, as a least confidence leaves it."""
    id, start = id.strip().lower(), cache(lambda *terms: _digest(run, ints(terms))[:5])
    for crowd in (own for own in crowds(run) if id.startswith(start(own.predicate, own.cls))):
        for part in (crowd.only(crowd.confidences >= least) for least in np.unique(crowd.confidences)):
            if _id(run, part) == id:
                return described(run, [part])[0]
    raise InputError(f"There is no group {id}, or its members have changed. List them again with: kpreason groups")


def _id(run: Run, crowd: Crowd) -> str:
    return _digest(run, ints([crowd.predicate, crowd.cls]))[:5] + _digest(run, crowd.members)[:9]


def _digest(run: Run, ids: Ints) -> str:
    return sha256(" ".join(run.terms.decode(ids)).encode()).hexdigest()
