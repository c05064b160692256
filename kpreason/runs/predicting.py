"""The predicting stage: a model for each target, its guesses and its report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import Ints, concat, distinct
from kpreason.model.matrices import entries
from kpreason.model.settings import Predicting
from kpreason.predict.coherence import most_specific
from kpreason.predict.guesses import Guesses
from kpreason.predict.predictor import Model
from kpreason.predict.reification import under_every_name
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.dossier import Dossier
from kpreason.runs.names import Names
from kpreason.runs.reports import ClassCount, PredictReport, Skipped
from kpreason.runs.requests import requests
from kpreason.runs.targets import like_typing
from kpreason.store.snapshot import Snapshot


@dataclass(frozen=True)
class Outcome:
    published: Mapping[int, Guesses]
    """By predicate, under representative names."""
    model: list[Dossier]
    report: PredictReport


def predict(
    snapshot: Snapshot,
    closure: Closure,
    reasoner: Reasoner,
    settings: Predicting,
    scheduler: str | None,
    *,
    lenient: bool,
) -> Outcome:
    """All of predicting. It is pure, so any thread may run it on a snapshot while the store changes."""
    models, skipped = [], defaultdict[str, list[str]](list)
    for request in requests(snapshot, closure, settings, lenient=lenient):
        with request.predictor(closure, reasoner, scheduler) as predictor:
            models.append(model := predictor.predict())
        taxonomy, named = model.knowledge.taxonomy, request.named
        for classes, reason in [
            (named[taxonomy.sizes[taxonomy.number[named]] == 0], "no known member"),
            *model.skipped,
        ]:
            left = np.setdiff1d(np.intersect1d(classes, named) if len(named) else classes, model.published.classes)
            skipped[reason] += map(snapshot.show, left.tolist())
    by_predicate = {model.knowledge.taxonomy.target.predicate: model for model in models}
    return Outcome(
        {p: model.published for p, model in by_predicate.items()},
        [Dossier.of(fit, p, snapshot.terms) for p, model in by_predicate.items() for fit in model.fits],
        _report(snapshot, models, settings, [Skipped(sorted(set(x)), why) for why, x in sorted(skipped.items()) if x]),
    )


def _repeated(taxonomy: Taxonomy) -> Ints:
    """The classes that an equivalent one stands for: one that more triples assert, or else one that sorts first."""
    first, second = entries(taxonomy.equivalent)
    uses = np.bincount(taxonomy.number[taxonomy.stated_types.columns[1]], minlength=len(taxonomy.classes))
    is_outranked = (uses[second] > uses[first]) | ((uses[second] == uses[first]) & (second < first))
    return np.asarray(taxonomy.classes[first[is_outranked]])


def _report(snapshot: Snapshot, models: Sequence[Model], settings: Predicting, skipped: list[Skipped]) -> PredictReport:
    aliases, precision = models[0].knowledge.taxonomy.closure.aliases, settings.target_precision
    guesses = under_every_name(Guesses.best_of(model.published for model in models), aliases)
    specific = Guesses.best_of(m.published[most_specific(m.published, m.knowledge.taxonomy)] for m in models)
    classes, counts, means = guesses.by_class()
    is_shown = ~np.isin(classes, concat([_repeated(model.knowledge.taxonomy) for model in models]))
    columns = map(snapshot.show, classes.tolist()), counts.tolist(), means.round(3).tolist()
    rows = list(compress(map(ClassCount, *columns, Names(snapshot).labels(classes)), is_shown))
    is_typed = any(model.knowledge.taxonomy.sizes.any() for model in models)
    return PredictReport(
        settings.method,
        f"at confidence {settings.min_confidence:g} or more"
        if precision is None
        else f"for a precision of {precision:g}",
        len(guesses),
        len(distinct(guesses.individuals)),
        round(float(specific.values.mean()), 3) if len(specific) else None,
        sum(model.vetoed for model in models),
        sorted(rows, key=lambda row: (-row.predictions, row.name)),
        skipped,
        like_typing=[] if is_typed else like_typing(snapshot),
    )
