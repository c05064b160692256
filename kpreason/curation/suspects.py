"""Asserted types that a model which has not seen them confidently disputes."""

from dataclasses import dataclass, replace

import numpy as np

from kpreason.model.arrays import NONE
from kpreason.model.settings import Predicting
from kpreason.predictions.families import find_families
from kpreason.predictions.learner import LEAST_EXAMPLES, Fit
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.predicting import Request


@dataclass(frozen=True)
class Suspect:
    individual: str
    label: str
    asserted: str
    confidence: float
    """Out of fold, in the asserted class."""
    instead: str
    instead_confidence: float


def find_suspects(pipeline: Pipeline, settings: Predicting, min_confidence: float) -> list[Suspect]:
    closure = pipeline.closure()
    request = Request.of(pipeline.connection, closure, settings)
    knowledge = request.knowledge(closure, pipeline.connection.dataset.rejected)
    found = []
    with request.predictor(pipeline, knowledge) as predictor:
        learner = replace(predictor.learner, every_fold=True)
        for family in find_families(knowledge.taxonomy, knowledge.taxonomy.number[request.named]):
            if len(family.classes) > 1 and len(examples := knowledge.examples(family)) >= LEAST_EXAMPLES:
                found += _disputed(learner.learn(family, examples, NONE), min_confidence, pipeline)
    return sorted(found, key=lambda s: (-s.instead_confidence, s.confidence, s.individual))


def _disputed(fit: Fit, min_confidence: float, pipeline: Pipeline) -> list[Suspect]:
    """Another class is likely, and none of the individual's own is. Classes too rare to be learned are not judged."""
    terms, labels, chances = pipeline.connection.terms, fit.runs.labels, fit.chances
    chosen = np.minimum(chances.chosen, fit.ceilings[chances.classes])
    own, other = (chosen * chances.known).sum(axis=1), chosen * ~chances.known
    is_learnable = labels @ (fit.ceilings > 0.8) > 0
    rows = np.flatnonzero((other.max(axis=1) >= min_confidence) & (own <= 1 - min_confidence) & is_learnable)
    individuals = fit.individuals[rows]
    instead = fit.classes[chances.classes[rows, other[rows].argmax(axis=1)]]
    asserted = fit.classes[labels.indices[labels.indptr[rows]]]
    texts = terms.values(individuals), Names(pipeline.connection).labels(individuals), terms.values(asserted)
    return list(
        map(
            Suspect,
            *texts,
            own[rows].round(3).tolist(),
            terms.values(instead),
            other[rows].max(axis=1).round(3).tolist(),
        )
    )
