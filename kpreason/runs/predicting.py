"""The predicting stage: the models of each target, their guesses and the report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from kpreason.compute.arrays import Ints, concat, distinct
from kpreason.compute.matrices import entries
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.settings import Predicting
from kpreason.predict.asking import crowds_of, worth_asking
from kpreason.predict.coherence import most_specific
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.predict.reification import under_every_name
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.names import Names
from kpreason.runs.reports import ClassCount, PredictReport, Skipped
from kpreason.runs.requests import Prediction, requests
from kpreason.runs.targets import like_typing
from kpreason.store.snapshot import Snapshot

_FIRST_QUESTIONS = 5
_Found = Sequence[tuple[Knowledge, Prediction]]


@dataclass(frozen=True)
class Outcome:
    published: Mapping[int, Guesses]
    """By predicate, under representative names."""
    models: Mapping[int, Sequence[Model]]
    report: PredictReport


def predict(
    snapshot: Snapshot,
    closure: Closure,
    reasoner: Reasoner,
    settings: Predicting,
    scheduler: str | None,
    *,
    lenient: bool,
    fitted: Mapping[int, Sequence[Model]] | None = None,
) -> Outcome:
    """All of predicting. It is pure, so any thread may run it on a snapshot while the store changes."""
    found = [
        own.predict(closure, reasoner, scheduler, models=(fitted or {}).get(own.target.predicate))
        for own in requests(snapshot, closure, settings, lenient=lenient)
    ]
    by_predicate = {knowledge.taxonomy.target.predicate: own for knowledge, own in found}
    return Outcome(
        {p: own.published for p, own in by_predicate.items()},
        {p: own.models for p, own in by_predicate.items()},
        _report(snapshot, found, settings),
    )


def _report(snapshot: Snapshot, found: _Found, settings: Predicting) -> PredictReport:
    found = [(k, own) for k, own in found if k.taxonomy.sizes.any() or len(k.named)] or found[:1]
    aliases, precision = found[0][0].taxonomy.closure.aliases, settings.target_precision
    published = [under_every_name(own.published, aliases) for _, own in found]
    specific = np.concatenate([own.published.values[most_specific(own.published, k.taxonomy)] for k, own in found])
    classes, counts, means = Guesses.best_of(published).by_class()
    is_shown = ~np.isin(classes, concat([_repeated(knowledge.taxonomy) for knowledge, _ in found]))
    columns = map(snapshot.show, classes.tolist()), counts.tolist(), means.round(3).tolist()
    labels = Names(snapshot, naming=settings.label_properties).labels(classes)
    rows = list(compress(map(ClassCount, *columns, labels), is_shown))
    crowds = [crowd for knowledge, own in found for crowd in crowds_of(knowledge, own.models)]
    first = worth_asking(crowds, len(snapshot.terms), _FIRST_QUESTIONS)
    is_chosen = settings.property or settings.earlier or settings.classes
    return PredictReport(
        settings.method,
        f"at confidence {settings.min_confidence:g} or more"
        if precision is None
        else f"for a precision of {precision:g}",
        sum(map(len, published)),
        len(distinct(concat([own.individuals for own in published]))),
        round(float(specific.mean()), 3) if len(specific) else None,
        sum(own.vetoed for _, own in found),
        sorted(rows, key=lambda row: (-row.predictions, row.name)),
        [skipped for pair in found for skipped in _skipped(snapshot, *pair)],
        like_typing=[]
        if is_chosen
        else like_typing(snapshot, has_types=any(m.is_example.any() for m in found[0][1].models)),
        properties=[snapshot.show(knowledge.taxonomy.target.predicate) for knowledge, _ in found],
        why_nothing=[_why_nothing(snapshot, knowledge, own) for knowledge, own in found if not len(own.published)],
        questions=len(first),
        in_question=len(distinct(concat([asked.crowd.members[: asked.crowd.size] for asked in first]))),
    )


def _repeated(taxonomy: Taxonomy) -> Ints:
    """The classes that an equivalent one stands for: one that more triples assert, or else one that sorts first."""
    first, second = entries(taxonomy.equivalent)
    uses = np.bincount(taxonomy.number[taxonomy.stated_types.columns[1]], minlength=len(taxonomy.classes))
    is_outranked = (uses[second] > uses[first]) | ((uses[second] == uses[first]) & (second < first))
    return np.asarray(taxonomy.classes[first[is_outranked]])


def _skipped(snapshot: Snapshot, knowledge: Knowledge, prediction: Prediction) -> Iterator[Skipped]:
    taxonomy, named = knowledge.taxonomy, knowledge.named
    asked = [own for own in prediction.models[:1] if own.is_candidate.any()]
    untold = [own.classes[: len(own.shares)] for own in asked if len(own.shares) and not own.has_skill]
    reasons = {
        "no known member": named[taxonomy.sizes[taxonomy.number[named]] == 0],
        "nothing in the graph tells the known members apart": concat(untold),
    }
    for reason, classes in reasons.items():
        left = np.setdiff1d(np.intersect1d(classes, named) if len(named) else classes, prediction.published.classes)
        if len(left):
            yield Skipped(sorted(map(snapshot.show, left.tolist())), reason)


def _why_nothing(snapshot: Snapshot, knowledge: Knowledge, prediction: Prediction) -> str:
    name, models = snapshot.show(knowledge.taxonomy.target.predicate), prediction.models
    if not models:
        return f"Fewer than two individuals have a value of {name}, and no declared value suits those who lack one."
    if not models[0].scorer.census.examples:
        return f"Nobody has a value of {name} yet, and no value's name fits anybody. Begin with: kpreason ask"
    guesses = Guesses.best_of(model.guesses for model in models)
    if knowledge.among is not None and not len(guesses := guesses[np.isin(guesses.individuals, knowledge.among)]):
        return f"Nobody whom --among returns lacks a value of {name} and shares a property with those who have one."
    if not len(guesses):
        return f"Nobody lacks a value of {name} and shares a property with those who have one."
    if (best := min(float(guesses.values.max()), 0.999)) < (
        knowledge.settings.target_precision or knowledge.settings.min_confidence
    ):
        return f"The surest guess of {name} has the confidence {best:.3f}. See more with a lower --min-confidence."
    return f"Each guess of {name} that is sure enough is ruled out, retired, or left out by --class or --exclude-class."
