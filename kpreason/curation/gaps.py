"""Groups of similar individuals that fit no known class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.features.views import Views
from kpreason.labels.examples import shuffled
from kpreason.labels.questions import OVERLAP, Question, find_questions
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, groups, rank_within
from kpreason.model.matrices import column_counts, entries, row_sums
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.runs.run import Run
from kpreason.runs.traits import Traits, of_kinds, phrase

_LEAST_CROWD, _MOST_COMPARED = 3, 2500
"""Individuals that make a kind, since two may be alike by chance; and typed ones that are enough to compare with."""
_KINDS = ("word", "type", "has", "linked type", "name", "value")
_MOST_GAPS, _MOST_TRAITS = 50, 4
"""For one parent, and for one gap: as many as anybody reads."""


@dataclass(frozen=True)
class Gap:
    parent: str
    members: Sequence[str]
    evidence: Sequence[str]
    """What nearly all the members have, and the typed individuals beside them do not."""
    property: str = v.RDF + "type"


def find_gaps(run: Run) -> list[Gap]:
    """The largest first."""
    run.require_model()
    found = list[Gap]()
    for p, knowledge in run.knowledge.items():
        taxonomy = knowledge.taxonomy
        for question, model in zip(
            find_questions(taxonomy, taxonomy.number[knowledge.named])[:1], run.models(p), strict=False
        ):
            ids, parents = _uncovered(knowledge, question, model, run.published.get(p, Guesses()))
            for parent, at in groups(parents):
                found += _gaps_of(run, knowledge, question, run.terms.ordered(ids[at]), parent)
    return sorted(found, key=lambda gap: (-len(gap.members), gap.parent, gap.members, gap.property))


def _uncovered(knowledge: Knowledge, question: Question, model: Model, published: Guesses) -> tuple[Ints, Ints]:
    """Those who probably have none of the question's classes, each with its known or predicted container."""
    taxonomy, ids = knowledge.taxonomy, question.others
    rows, homes = model.rows_of(ids), model.scorer.parents
    held = homes.held_by(taxonomy, ids)
    # One that shares nothing with the examples was not asked about. It may still be of a kind that has no class.
    is_untyped = ~np.isin(ids, taxonomy.types.columns[0]) & taxonomy.target.is_typing
    is_uncovered = np.where(rows >= 0, row_sums(model.confidences)[rows] < 0.5, is_untyped | (row_sums(held) > 0))
    is_uncovered &= taxonomy.described(ids)
    owners, places = entries(held)
    guessed = published[
        (published.values >= 0.5) & np.isin(published.classes, homes.ids) & np.isin(published.individuals, ids)
    ]
    owners = concat([owners, ids.searchsorted(guessed.individuals)])
    places = concat([places, taxonomy.number[homes.ids].searchsorted(taxonomy.number[guessed.classes])])
    narrowest = rank_within(owners, column_counts(homes.under[: len(model.shares)])[places]) == 0
    parents = np.full(len(ids), v.THING)
    parents[owners[narrowest]] = homes.ids[places[narrowest]]
    return ids[is_uncovered], parents[is_uncovered]


def _gaps_of(run: Run, knowledge: Knowledge, question: Question, uncovered: Ints, parent: int) -> Iterator[Gap]:
    """Again and again, those who have the commonest trait that the typed individuals beside them hardly have."""
    if len(uncovered) < _LEAST_CROWD:
        return
    taxonomy, terms = knowledge.taxonomy, run.terms
    typed = question.members[taxonomy.types.holds(question.members, parent) | (parent == v.THING)]
    typed = typed[shuffled(typed, terms)[:_MOST_COMPARED]]
    views = Views(knowledge.evidence(question).around(concat([uncovered, typed])))
    traits = Traits.of(views, of_kinds(views, _KINDS))
    has, left = traits.has, np.arange(len(uncovered))
    usual = column_counts(has[len(uncovered) :]) / max(len(typed), 1)
    for _ in range(_MOST_GAPS):
        counts = column_counts(has[left]) * (usual <= OVERLAP)
        if counts.max(initial=0) < _LEAST_CROWD:
            return
        inside = has[left][:, [int(np.argmax(counts * (1 - usual / OVERLAP / 2)))]].toarray()[:, 0] > 0
        members, left = left[inside], left[~inside]
        shares = column_counts(has[members]) / len(members)
        telling = np.flatnonzero((shares >= 1 - OVERLAP) & (usual <= OVERLAP))
        telling = telling[np.argsort((usual - shares)[telling].round(2), kind="stable")][:_MOST_TRAITS]
        evidence, names = [phrase(run, traits[t]) for t in telling.tolist()], terms.values(uncovered[members])
        yield Gap(terms.value(parent), names.to_list(), evidence, terms.value(taxonomy.target.predicate))
