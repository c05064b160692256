"""Groups of similar individuals that fit no known class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.features.table import describe
from kpreason.features.views import Views, together
from kpreason.labels.families import NO_PARENT, Family, find_families
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat
from kpreason.model.constants import HELD_OUT, LEAST_MEMBERS, OVERLAP
from kpreason.model.matrices import column_counts, pattern
from kpreason.predict.guesses import Guesses
from kpreason.predict.materials import Sources
from kpreason.runs.dossier import step_texts
from kpreason.runs.phrases import Phrases
from kpreason.runs.requests import requests
from kpreason.runs.run import Run

_MOST_GAPS, _MOST_TRAITS = 50, 4
"""For one family, and for one gap: as many as anybody reads."""


@dataclass(frozen=True)
class Gap:
    parent: str
    members: Sequence[str]
    evidence: Sequence[str]
    """What nearly all the members have, and the typed individuals beside them do not."""
    property: str = v.RDF + "type"


def find_gaps(run: Run) -> list[Gap]:
    """The largest first."""
    closure, found = run.closure, list[Gap]()
    run.require_model()
    for request in requests(run, closure, run.predicting, lenient=True):
        with request.predictor(closure, run.reasoner, None) as predictor:
            taxonomy = predictor.sources.knowledge.taxonomy
            for family in find_families(taxonomy, taxonomy.number[request.named]):
                found += _gaps_of(family, predictor.sources, run)
    unique = {(gap.property, *gap.members): gap for gap in found}
    return sorted(unique.values(), key=lambda gap: (-len(gap.members), gap.parent, gap.members, gap.property))


def _uncovered(family: Family, sources: Sources, run: Run) -> Ints:
    """Known or predicted members of the parent that probably have none of the classes below it."""
    knowledge, taxonomy = sources.knowledge, sources.knowledge.taxonomy
    guesses = run.published.get(taxonomy.target.predicate, Guesses())
    guesses = guesses[guesses.values >= 0.5]
    parent = NO_PARENT if family.parent == NO_PARENT else taxonomy.classes[family.parent]
    found = np.union1d(knowledge.unplaced(family), guesses.individuals[guesses.classes == parent])
    is_below = np.isin(guesses.classes, taxonomy.classes[family.classes]) | taxonomy.supers.holds(
        guesses.classes, parent
    )
    found = np.setdiff1d(
        found, concat([knowledge.members(family), guesses.individuals[is_below & (guesses.classes != parent)]])
    )
    for dossier in run.dossiers(taxonomy.target.predicate):
        if np.isin(dossier.classes, taxonomy.classes[family.classes]).any():
            rows = dossier.rows_of(found)
            covered = (dossier.values[rows] * (dossier.listed[rows] < len(dossier.classes))).sum(axis=1)
            found = found[(rows < 0) | (covered < 0.5)]
    return found


def _gaps_of(family: Family, sources: Sources, run: Run) -> Iterator[Gap]:
    """Again and again, those who have the commonest trait that the typed individuals hardly have."""
    taxonomy, terms = sources.knowledge.taxonomy, sources.knowledge.taxonomy.terms
    if len(uncovered := terms.ordered(_uncovered(family, sources, run))) < LEAST_MEMBERS:
        return
    typed = sources.knowledge.examples(family).at_most(HELD_OUT)[0].ids
    views = Views(sources.evidence.around(concat([uncovered, typed])), sources.knowledge.other_types(family))
    shared = [
        view.shared(LEAST_MEMBERS)
        for view in (views.word, views.type, views.has, views.linked_type, views.name, views.value)
    ]
    has, columns, phrases = pattern(together(shared)), describe(shared), Phrases(run)
    usual = column_counts(has[len(uncovered) :]) / max(len(typed), 1)
    left = np.arange(len(uncovered))
    for _ in range(_MOST_GAPS):
        counts = column_counts(has[left]) * (usual <= OVERLAP)
        if counts.max(initial=0) < LEAST_MEMBERS:
            return
        inside = has[left][:, [int(np.argmax(counts * (1 - usual / OVERLAP / 2)))]].toarray()[:, 0] > 0
        members, left = left[inside], left[~inside]
        shares = column_counts(has[members]) / len(members)
        telling = np.flatnonzero((shares >= 1 - OVERLAP) & (usual <= OVERLAP))
        traits = columns[telling[np.argsort((usual - shares)[telling].round(2), kind="stable")][:_MOST_TRAITS]]
        evidence = phrases(traits["kind"], step_texts(traits["step"].to_numpy(), terms), traits["value"])
        parent = v.THING if family.parent == NO_PARENT else int(taxonomy.classes[family.parent])
        names = terms.values(uncovered[members]).to_list()
        yield Gap(terms.value(parent), names, evidence, terms.value(taxonomy.target.predicate))
