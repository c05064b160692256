"""The predicting stage: a model for each target, its report, and `kp:predicted`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, among, concat, distinct
from kpreason.model.dataset import Dataset
from kpreason.model.matrices import entries
from kpreason.model.membership import Target
from kpreason.model.settings import Predicting
from kpreason.predict.coherence import most_specific
from kpreason.predict.guesses import Guesses
from kpreason.predict.predictor import Model
from kpreason.predict.reification import published_by_predicate, reified, under_every_name
from kpreason.predict.reuse import Learned
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.dossier import Dossier
from kpreason.runs.names import Names
from kpreason.runs.reports import ClassCount, PredictReport, Skipped
from kpreason.runs.requests import requests
from kpreason.runs.targets import like_typing
from kpreason.store.connection import Connection


@dataclass(frozen=True)
class Prediction:
    published: Mapping[int, Guesses]
    """By predicate."""
    dossiers: list[Dossier]
    report: PredictReport
    learned: Mapping[int, Sequence[Learned]]


def predict(
    connection: Connection,
    closure: Closure,
    reasoner: Reasoner,
    settings: Predicting,
    scheduler: str | None,
    *,
    lenient: bool,
    earlier: Mapping[int, Sequence[Learned]] | None = None,
) -> Prediction:
    """`earlier` is what a run with the same settings learned. Families that have not been touched since are kept."""
    models, skipped = [], defaultdict[str, list[str]](list)
    for request in requests(connection, closure, settings, lenient=lenient):
        with request.predictor(closure, reasoner, scheduler) as predictor:
            models.append(
                model := replace(predictor, earlier=(earlier or {}).get(request.target.predicate, ())).predict()
            )
        taxonomy, named = model.knowledge.taxonomy, request.named
        for classes, reason in [
            (named[taxonomy.sizes[taxonomy.number[named]] == 0], "no known member"),
            *model.skipped,
        ]:
            left = np.setdiff1d(np.intersect1d(classes, named) if len(named) else classes, model.published.classes)
            skipped[reason] += map(connection.show, left.tolist())
    return Prediction(
        {model.knowledge.taxonomy.target.predicate: model.published for model in models},
        [Dossier.of(fit, connection.terms) for model in models for fit in model.fits],
        _report(
            connection, models, settings, [Skipped(sorted(set(x)), why) for why, x in sorted(skipped.items()) if x]
        ),
        {model.knowledge.taxonomy.target.predicate: model.learned for model in models},
    )


def publish(connection: Connection, by_predicate: Mapping[int, Guesses], closure: Closure) -> None:
    kept = {}
    for p, own in by_predicate.items():
        guesses = under_every_name(own, closure.aliases)
        writable = connection.backend.writable(Dataset({v.PREDICTED: guesses.facts(p)}))[v.PREDICTED]
        kept[p] = guesses[among(guesses.pairs, writable[p].pairs)]
    connection.replace_graph(v.PREDICTED, reified(kept, connection.terms, connection.dataset[v.PREDICTED]))


def withdraw_settled(connection: Connection, closure: Closure, targets: Sequence[Target]) -> None:
    before, after = published_by_predicate(connection.dataset[v.PREDICTED], connection.terms), {}
    for p, guesses in before.items():
        individuals, classes = map(closure.aliases.representative, (guesses.individuals, guesses.classes))
        taxonomy = Taxonomy.of(closure, next((t for t in targets if t.predicate == p), Target(p)))
        exclusions = Exclusions.of(taxonomy, connection.dataset.rejected)
        after[p] = guesses[~taxonomy.types.holds(individuals, classes) & ~exclusions.ruled_out(individuals, classes)]
    if sum(map(len, after.values())) < sum(map(len, before.values())):
        publish(connection, after, closure)


def _repeated(taxonomy: Taxonomy) -> Ints:
    """The classes that an equivalent one stands for: one that more triples assert, or else one that sorts first."""
    first, second = entries(taxonomy.equivalent)
    uses = np.bincount(taxonomy.number[taxonomy.stated_types.columns[1]], minlength=len(taxonomy.classes))
    is_outranked = (uses[second] > uses[first]) | ((uses[second] == uses[first]) & (second < first))
    return np.asarray(taxonomy.classes[first[is_outranked]])


def _report(
    connection: Connection, models: Sequence[Model], settings: Predicting, skipped: list[Skipped]
) -> PredictReport:
    aliases, precision = models[0].knowledge.taxonomy.closure.aliases, settings.target_precision
    guesses = under_every_name(Guesses.best_of(model.published for model in models), aliases)
    specific = Guesses.best_of(m.published[most_specific(m.published, m.knowledge.taxonomy)] for m in models)
    classes, counts, means = guesses.by_class()
    is_shown = ~np.isin(classes, concat([_repeated(model.knowledge.taxonomy) for model in models]))
    columns = map(connection.show, classes.tolist()), counts.tolist(), means.round(3).tolist()
    rows = list(compress(map(ClassCount, *columns, Names(connection).labels(classes)), is_shown))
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
        like_typing=[] if is_typed else like_typing(connection),
    )
