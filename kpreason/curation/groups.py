"""Predictions of one class for look-alike individuals, which one verdict can cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeVar

import numpy as np

from kpreason.curation import likeness
from kpreason.curation.listing import by_text, select, superclasses
from kpreason.model.arrays import Ints, concat, groups, ints
from kpreason.model.errors import InputError
from kpreason.runs.names import Names
from kpreason.runs.phrases import Phrases
from kpreason.runs.pipeline import Pipeline

SHOWN = 8
"""The members that a curator looks at before deciding a group."""
_SURE = 0.9
"""Doubtful predictions never hide in a group of sure ones."""


@dataclass(frozen=True)
class Crowd:
    """A group, by term ids. The members are in the order of their text."""

    cls: int
    members: Ints
    confidence: float


Some = TypeVar("Some", bound=Crowd)


@dataclass(frozen=True)
class Group:
    id: str
    """Follows from the class and the members, so it names no group once those have changed."""
    cls: str
    confidence: float
    """The mean."""
    members: Sequence[str]
    """The least typical first."""
    shared: Sequence[str]
    runner_up: str = ""


def crowds(pipeline: Pipeline) -> list[Crowd]:
    """Every most specific prediction is in one. The largest first."""
    terms, found = pipeline.connection.terms, list[Crowd]()
    guesses = select(pipeline.connection)
    order = by_text(pipeline.connection, guesses)
    individuals, classes, values = guesses.individuals[order], guesses.classes[order], guesses.values[order]
    for _, rows in groups(2 * ints(terms.decode(classes).rank("dense")) + (values >= _SURE)):
        cls, members, leader = int(classes[rows[0]]), individuals[rows], np.arange(len(rows))
        if dossier := likeness.dossier_of(pipeline.dossiers(), members, cls):
            places = dossier.rows_of(members)
            known = np.flatnonzero(places >= 0)
            leader[known] = known[likeness.leaders(dossier.features[places[known]])]
        found += [Crowd(cls, members[own], round(float(values[rows[own]].mean()), 3)) for _, own in groups(leader)]
    return sorted(found, key=lambda crowd: (-len(crowd.members), -crowd.confidence))


def chosen(pipeline: Pipeline, found: Sequence[Some], classes: Sequence[str], min_confidence: float) -> list[Some]:
    """Those of the classes or of classes below them."""
    named = Names(pipeline.connection).classes(classes, pipeline.targets())
    wanted = set(concat([named, superclasses(pipeline.connection).subjects(named)]).tolist()) if classes else None
    return [crowd for crowd in found if crowd.confidence >= min_confidence and (wanted is None or crowd.cls in wanted)]


def described(pipeline: Pipeline, found: Sequence[Crowd]) -> list[Group]:
    terms, phrases, groups = pipeline.connection.terms, Phrases(pipeline.connection), []
    for crowd in found:
        dossier = likeness.dossier_of(pipeline.dossiers(), crowd.members, crowd.cls)
        members = terms.values(likeness.least_typical_first(dossier, crowd.members, SHOWN)).to_list()
        runner_up = "".join(terms.values(likeness.rivals(dossier, crowd.members, crowd.cls)[0][:1]))
        shared = likeness.shared(dossier, crowd.members, phrases)
        groups.append(Group(_id(pipeline, crowd), terms.value(crowd.cls), crowd.confidence, members, shared, runner_up))
    return groups


def with_id(pipeline: Pipeline, id: str) -> Group:
    for crowd in crowds(pipeline):
        if _id(pipeline, crowd) == id.strip().lower():
            return described(pipeline, [crowd])[0]
    raise InputError(f"There is no group {id}, or its members have changed. List them again with: kpreason groups")


def _id(pipeline: Pipeline, crowd: Crowd) -> str:
    texts = pipeline.connection.terms.decode(concat([ints([crowd.cls]), crowd.members]))
    return sha256(" ".join(texts).encode()).hexdigest()[:10]
