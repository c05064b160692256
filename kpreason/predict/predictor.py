"""Predicting for one target: a model for each of its questions, and what they believe together."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from kpreason.compute.arrays import NONE, Ints, among, concat, ints
from kpreason.compute.matrices import entries, row_sums
from kpreason.compute.threads import in_threads
from kpreason.experts.table import SLOW
from kpreason.labels.questions import Question, find_questions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.workers import Workers
from kpreason.model.paths import batches_of
from kpreason.model.progress import progress
from kpreason.predict.coherence import lifted
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.learning import learn
from kpreason.predict.model import Model
from kpreason.predict.posing import pose
from kpreason.predict.scoring import LEAST
from kpreason.predict.verdicts import Audit

_ONLY_AT_FIRST = (*SLOW, "other classes", "mentions", "definitions")
"""Experts that broad classes do without."""
_ROWS_AT_ONCE = 50_000
"""Smaller questions leave a core idle, so they go side by side. Larger ones would only add to the memory."""


def fit(knowledge: Knowledge, workers: Workers, without: Collection[str] = ()) -> list[Model]:
    """The most specific question first. Experts to do `without` are for the benchmarks."""
    taxonomy, asked = knowledge.taxonomy, list[tuple[Question, Ints]]()
    for question in find_questions(taxonomy, taxonomy.number[knowledge.named]):
        candidates = knowledge.candidates(question)
        is_learnable = len(question.members) > 1 or (not asked and len(candidates) and knowledge.is_starting)
        if is_learnable and (len(candidates) or not asked):
            asked.append((question, candidates))

    with progress("Predicting", "questions", len(asked)) as advance:

        def answer(place: int) -> Model:
            question, candidates = asked[place]
            problem = pose(knowledge, question, candidates, workers, is_first=not place)
            model = learn(knowledge, question, problem, [*without, *_ONLY_AT_FIRST] if place else without)
            advance(1)
            return model

        sizes = ints([len(question.members) + len(candidates) for question, candidates in asked])
        return [model for batch in batches_of(sizes, _ROWS_AT_ONCE) for model in in_threads(answer, range(*batch))]


def belief(knowledge: Knowledge, models: Sequence[Model]) -> Guesses:
    """Of the models' own candidates, before logic."""
    return audit(knowledge, models)(combined(models, [model.guesses for model in models], knowledge.taxonomy))


def belief_about(knowledge: Knowledge, models: Sequence[Model], ids: Ints, audited: Audit) -> Guesses:
    """The same of newcomers."""
    return audited(combined(models, [_of_newcomers(knowledge, model, ids) for model in models], knowledge.taxonomy))


def audit(knowledge: Knowledge, models: Sequence[Model]) -> Audit:
    taxonomy, drawn = knowledge.taxonomy, knowledge.audited
    if not len(drawn):
        return Audit.of(Guesses(), Guesses(), drawn)
    before = combined(models, [model.guesses_without_verdicts for model in models], taxonomy)
    undecided = combined(models, [model.guesses for model in models], taxonomy)
    return Audit.of(before[among(before.pairs, drawn.pairs)], undecided, taxonomy.types)


def _of_newcomers(knowledge: Knowledge, model: Model, ids: Ints) -> Guesses:
    scorer, census = model.newcomers, model.scorer.census
    own, scores, features = model.reader.read(knowledge, scorer, ids)
    is_alike = own.facts @ (census.facts.are("has", "type") & (census.users > 0)) > 0
    is_alike |= knowledge.is_starting
    stated = knowledge.taxonomy.stated_types.about(np.sort(ids))
    has_one = (
        row_sums(
            knowledge.taxonomy.as_matrix(stated, ids)
            @ knowledge.taxonomy.above[:, knowledge.taxonomy.number[model.classes]]
        )
        > 0
    )
    is_asked = (
        is_alike & ~knowledge.are_of_another_type(ids, model.reader.usual_types) & ~(has_one & model.is_exclusive)
    )
    found = scorer.accounts(own, scores, knowledge.exclusions)
    return model.of_newcomers(found[is_asked[found.rows]], own, features)


def combined(models: Sequence[Model], guesses: Sequence[Guesses], taxonomy: Taxonomy) -> Guesses:
    """Each class's confidence is that of the first question about it, or what the classes under it add up to."""
    found, answered = [], NONE
    for model, own in zip(models, guesses, strict=True):
        first, second = entries(model.companions)
        companions = Guesses.of(model.classes[first], model.classes[second], model.companions.data)
        own = lifted(own[own.values >= LEAST], taxonomy, companions, is_exclusive=model.is_exclusive)
        found.append(own[~np.isin(own.classes, answered)])
        answered = concat([answered, model.classes[~model.scorer.parents.is_broad]])
    return Guesses.best_of(found)
