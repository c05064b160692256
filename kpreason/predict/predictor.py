"""Predicting for one target: its questions, then this store's verdicts, then logic."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from kpreason.experts.table import SLOW
from kpreason.labels.questions import find_questions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.workers import Workers
from kpreason.model.arrays import NONE, concat
from kpreason.model.constants import LEAST
from kpreason.model.progress import progress
from kpreason.predict.auditing import after_audit
from kpreason.predict.calibrator import shipped
from kpreason.predict.coherence import coherent, lifted, under_their_supers, without_loops
from kpreason.predict.guesses import Guesses
from kpreason.predict.learning import learn
from kpreason.predict.model import Calibrate, Model
from kpreason.predict.posing import Knowledge, pose
from kpreason.predict.selection import confident, wanted
from kpreason.predict.vetoes import refuted
from kpreason.reasoning.reasoner import Reasoner


@dataclass(frozen=True)
class Prediction:
    models: Sequence[Model]
    """The most specific question first."""
    published: Guesses
    vetoed: int
    """Guesses that would have been published, had the ontology or a verdict not ruled them out."""


def predict(
    knowledge: Knowledge,
    reasoner: Reasoner,
    workers: Workers,
    calibrate: Calibrate | None = None,
    without: Collection[str] = (),
) -> Prediction:
    """Another calibrator, and experts to do `without`, are for the benchmarks."""
    taxonomy, settings, models, vetoed = knowledge.taxonomy, knowledge.settings, list[Model](), 0
    questions = find_questions(taxonomy, taxonomy.number[knowledge.named])
    with progress("Predicting", "questions", len(questions)) as advance:
        for question in questions:
            candidates = knowledge.candidates(question)
            if len(question.members) > 1 and (len(candidates) or not models):
                posed = pose(knowledge, question, candidates, workers, is_first=not models)
                model, lost = learn(
                    knowledge, question, posed, calibrate or shipped(), [*without, *SLOW] if models else without
                )
                models.append(model)
                vetoed += int((lost >= (settings.target_precision or settings.min_confidence)).sum())
            advance(1)
    belief = after_audit(
        combined(models, [model.guesses for model in models], taxonomy), knowledge.audited, taxonomy.types
    )
    if knowledge.among is not None:
        belief = belief[np.isin(belief.individuals, knowledge.among)]
    published, count = publishable(belief, knowledge, reasoner)
    return Prediction(models, published, vetoed + count)


def publishable(belief: Guesses, knowledge: Knowledge, reasoner: Reasoner) -> tuple[Guesses, int]:
    """What logic allows and the settings ask for, and how many guesses were refuted."""
    taxonomy, settings = knowledge.taxonomy, knowledge.settings
    guesses = confident(coherent(belief, knowledge.exclusions), taxonomy, settings)
    is_refuted = refuted(guesses, knowledge.exclusions, reasoner)
    guesses = without_loops(under_their_supers(guesses[~is_refuted], taxonomy), taxonomy)
    return wanted(guesses, taxonomy, knowledge.named, knowledge.excluded, settings.top), int(is_refuted.sum())


def combined(models: Sequence[Model], guesses: Sequence[Guesses], taxonomy: Taxonomy) -> Guesses:
    """Each class's confidence is that of the first question about it, or what the classes under it add up to."""
    found, answered = [], NONE
    for model, own in zip(models, guesses, strict=True):
        own = lifted(own[own.values >= LEAST], taxonomy, is_exclusive=model.is_exclusive)
        found.append(own[~np.isin(own.classes, answered)])
        answered = concat([answered, model.classes])
    return Guesses.best_of(found)
