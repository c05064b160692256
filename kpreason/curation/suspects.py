"""Asserted types that are probably wrong, by the model's own rate of wrong labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from kpreason.labels.families import find_families
from kpreason.labels.knowledge import Examples
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import NONE, rank_within
from kpreason.model.constants import ENOUGH, LEAST_EXAMPLES, MOST_EXAMPLES, OWN_ERRORS
from kpreason.model.matrices import entries
from kpreason.model.settings import Predicting
from kpreason.model.vocabulary import RDF
from kpreason.predict.family import Fit, Question, learn
from kpreason.predict.materials import Sources
from kpreason.predict.sharding import shards
from kpreason.runs.requests import requests
from kpreason.runs.run import Run


@dataclass(frozen=True)
class Suspect:
    individual: str
    label: str
    asserted: str
    confidence: float
    """That the asserted class is right, given the evidence and that somebody asserted it."""
    instead: str
    instead_confidence: float
    property: str = RDF + "type"


def find_suspects(run: Run, settings: Predicting, min_confidence: float) -> list[Suspect]:
    closure, found = run.closure, dict[tuple[str, str, str], Suspect]()
    for request in requests(run, closure, settings, lenient=not settings.classes):
        with request.predictor(closure, run.reasoner, run.scheduler, every_fold=True) as predictor:
            knowledge = predictor.sources.knowledge
            for family in find_families(knowledge.taxonomy, knowledge.taxonomy.number[request.named]):
                examples = knowledge.examples(family, disputed_too=True)
                if len(family.classes) < 2 or len(examples) < LEAST_EXAMPLES:
                    continue
                for question in shards(predictor.sources, Question(family, examples, NONE)):
                    for fit in _in_parts(predictor.sources, question):
                        for suspect in _disputed(fit, knowledge.taxonomy, min_confidence, run):
                            key = suspect.individual, suspect.property, suspect.asserted
                            found[key] = min(found.get(key, suspect), suspect, key=lambda s: s.confidence)
    return sorted(found.values(), key=lambda s: (s.confidence, -s.instead_confidence, s.individual))


def _in_parts(sources: Sources, question: Question) -> Iterator[Fit]:
    """Each as large as a run's sample, so that memory stays that of a run. A small class is whole in every part."""
    examples, count = question.examples, -(-len(question.examples) // MOST_EXAMPLES)
    for part in range(count):
        kept = (examples.ranks % count == part) | (examples.ranks < ENOUGH)
        strata = examples.strata[kept]
        own = Examples(examples.ids[kept], strata, rank_within(strata, examples.ranks[kept]))
        yield learn(sources, replace(question, examples=own))


def _disputed(fit: Fit, taxonomy: Taxonomy, min_confidence: float, run: Run) -> list[Suspect]:
    """A wrong label lands on a class as often as that class is used. So a small class is seldom the wrong one, and
    one that is too small to be learned never is."""
    lesson, chances, terms = fit.lesson, fit.chances, taxonomy.terms
    rows, columns = entries(lesson.labels[:, : len(fit.classes)])
    is_own = chances.classes[rows] == columns[:, None]
    own, others = (chances.values[rows] * is_own).sum(axis=1), chances.values[rows] * ~is_own
    others = others * (chances.classes[rows] < len(fit.classes))
    if not fit.family.is_choice:
        others = others * ~chances.known[rows]
    off_list = np.maximum(1 - chances.values[rows].sum(axis=1), 0) / lesson.classes * ~is_own.any(axis=1)
    rate = chances.rate if fit.family.is_choice else min(chances.rate, OWN_ERRORS)
    if_wrong = chances.skill * rate * lesson.shares[columns] * (1 - own) * (1 - 1 / lesson.sizes[columns])
    wrong = (
        if_wrong / (if_wrong + (1 - rate) * (own + off_list) + 1e-12) * (1 - 1 / (1 + (lesson.sizes[columns] - 1) ** 2))
    )

    # The asserted type is the family's class or lies below it.
    cases, stated = taxonomy.stated_types.follow(fit.individuals[rows])
    is_under = (stated == fit.classes[columns[cases]]) | taxonomy.supers.holds(stated, fit.classes[columns[cases]])
    kept = is_under & (wrong[cases] >= min_confidence)
    cases, stated = cases[kept], stated[kept]
    individuals, best = fit.individuals[rows[cases]], others[cases].argmax(axis=1)
    instead = fit.classes[chances.classes[rows[cases], best]]
    instead_confidence = wrong[cases] * np.minimum(others[cases, best] / np.maximum(1 - own[cases], 1e-9), 1)
    texts = terms.values(individuals), run.names.labels(individuals), terms.values(stated)
    p = terms.value(taxonomy.target.predicate)
    numbers = (1 - wrong[cases]).round(5).tolist(), instead_confidence.round(3).tolist()
    return list(map(Suspect, *texts, numbers[0], terms.values(instead), numbers[1], repeat(p)))
