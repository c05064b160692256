"""The predicting stage: from the user's settings to a model, and from a model to `kp:predicted`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, among, concat, distinct
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.settings import Predicting
from kpreason.predictions.drift import Drift
from kpreason.predictions.exclusions import Exclusions
from kpreason.predictions.guesses import Guesses
from kpreason.predictions.labels import Knowledge
from kpreason.predictions.learner import Learner
from kpreason.predictions.predictor import Model, Predictor
from kpreason.predictions.reification import published, reified, under_every_name
from kpreason.predictions.taxonomy import Taxonomy
from kpreason.propagation.workers import workers
from kpreason.reasoning.closure import Closure
from kpreason.runs.names import Names
from kpreason.runs.reports import ClassCount, PredictReport, Skipped
from kpreason.store.connection import Connection
from kpreason.store.sparql.guards import refuse_network

if TYPE_CHECKING:
    from kpreason.runs.pipeline import Pipeline


@dataclass(frozen=True)
class Request:
    """Settings whose names have been looked up in the store."""

    settings: Predicting
    named: Ints
    ignored: Ints
    pairs: list[Relation]

    @staticmethod
    def of(connection: Connection, closure: Closure, settings: Predicting, *, lenient: bool = False) -> Request:
        names, same = Names(connection, lenient=lenient), closure.aliases.representative
        weights = {_relation(name, names, connection, settings): weight for name, weight in settings.weights.items()}
        pairs = [Relation.of(*map(same, _pairs(connection, query))) for query in settings.pairs]
        named = same(names.classes(settings.classes)) if settings.classes else NONE
        ignored = same(names.properties(settings.ignore))
        facts = closure.facts
        ignored = concat([ignored, facts[v.SUBPROPERTY_OF].subjects(ignored)])
        ignored = concat([ignored, (facts[v.INVERSE_OF] | facts[v.INVERSE_OF].flipped()).objects(ignored)])
        return Request(replace(settings, weights=weights), distinct(named), ignored, pairs)

    def knowledge(self, closure: Closure, rejected: Facts) -> Knowledge:
        return Knowledge.of(closure, rejected, self.named, self.ignored)

    @contextmanager
    def predictor(self, pipeline: Pipeline, knowledge: Knowledge) -> Iterator[Predictor]:
        with workers(pipeline.scheduler) as pool:
            yield Predictor(Learner(knowledge, self.settings, pool, self.pairs), pipeline.reasoner(), self.named)


def _relation(name: str, names: Names, connection: Connection, settings: Predicting) -> str:
    made = [f"kernel:{kernel}" for kernel in settings.kernels] + [f"pairs:{i + 1}" for i in range(len(settings.pairs))]
    if name.startswith(("kernel:", "pairs:")):
        if name not in made:
            raise InputError(f"A weight is given for {name}, but no --kernel or --pairs makes that relation.")
        return name
    _, way, term = ["", "", name] if len(parts := re.split(r"^(\^|link:|words:)", name)) == 1 else parts
    return way + connection.terms[int(names.properties([term])[0])]


def _pairs(connection: Connection, query: str) -> tuple[Ints, Ints]:
    refuse_network(query, connection.prefixes, is_update=False)  # the query may have come with a loaded export
    answer = connection.peek(query)
    if len(answer.variables) != 2:
        raise InputError("A query for --pairs must be a SELECT of exactly two variables.")
    ids = connection.terms.find(str(row[name]) for row in answer if len(row) == 2 for name in answer.variables)
    left, right = ids.reshape(-1, 2)[(ids.reshape(-1, 2) >= 0).all(axis=1)].T
    return left, right


@dataclass(frozen=True)
class Prediction:
    settings: Predicting
    rejected: Facts
    model: Model
    report: PredictReport
    drifted: int
    """How many triples have changed since everything was last scored."""


def predict(
    pipeline: Pipeline, closure: Closure, settings: Predicting, earlier: Prediction | None, *, lenient: bool = True
) -> Prediction:
    """`lenient` is for the settings of an earlier run, whose classes and properties may since have left the store."""
    connection = pipeline.connection
    request, rejected = Request.of(connection, closure, settings, lenient=lenient), connection.dataset.rejected
    knowledge, drift = request.knowledge(closure, rejected), None
    if earlier is not None and earlier.settings == settings:
        drift = Drift.between(earlier.model.knowledge, knowledge, earlier.rejected ^ rejected, earlier.drifted)
    with request.predictor(pipeline, knowledge) as predictor:
        model = predictor.predict(earlier.model, drift.touched) if earlier and drift else predictor.predict()
    return Prediction(settings, rejected, model, _report(connection, model, request), drift.total if drift else 0)


def publish(connection: Connection, guesses: Guesses, closure: Closure) -> None:
    guesses = under_every_name(guesses, closure.aliases)
    writable = connection.backend.writable(Dataset({v.PREDICTED: guesses.facts}))[v.PREDICTED]
    guesses = guesses[among(guesses.pairs, writable[v.TYPE].pairs)]
    connection.replace_graph(v.PREDICTED, reified(guesses, connection.terms, connection.dataset[v.PREDICTED]))


def withdraw_settled(connection: Connection, closure: Closure) -> None:
    guesses = published(connection.dataset[v.PREDICTED], connection.terms)
    individuals, classes = map(closure.aliases.representative, (guesses.individuals, guesses.classes))
    taxonomy = Taxonomy.of(closure)
    exclusions = Exclusions.of(taxonomy, connection.dataset.rejected)
    settled = taxonomy.types.holds(individuals, classes) | exclusions.ruled_out(individuals, classes)
    if settled.any():
        publish(connection, guesses[~settled], closure)


def _report(connection: Connection, model: Model, request: Request) -> PredictReport:
    settings, taxonomy = request.settings, model.knowledge.taxonomy
    guesses = under_every_name(model.published, taxonomy.closure.aliases)
    classes, counts, means = guesses.by_class()
    rows = [
        ClassCount(connection.show(c), n, round(p, 3))
        for c, n, p in zip(classes.tolist(), counts.tolist(), means.tolist(), strict=True)
    ]

    reasons: dict[int, str] = dict.fromkeys(
        request.named[taxonomy.sizes[taxonomy.number[request.named]] == 0].tolist(), "no known member"
    )
    for outcome in model.outcomes:
        if outcome.skipped:
            reasons |= dict.fromkeys(outcome.classes.tolist(), outcome.skipped)
        elif outcome.first:
            few = outcome.classes[outcome.first.ceilings < settings.min_confidence]
            reasons |= dict.fromkeys(few.tolist(), "too few examples to reach that confidence")
    by_reason = defaultdict(list)
    for cls, reason in reasons.items():
        if cls not in classes and (not len(request.named) or cls in request.named):
            by_reason[reason].append(connection.show(cls))
    precision = settings.target_precision
    return PredictReport(
        settings.method,
        f"at confidence {settings.min_confidence:g} or more"
        if precision is None
        else f"for a precision of {precision:g}",
        len(guesses),
        len(distinct(guesses.individuals)),
        round(float(guesses.values.mean()), 3) if len(guesses) else None,
        model.vetoed,
        sorted(rows, key=lambda row: (-row.predictions, row.name)),
        [Skipped(sorted(names), reason) for reason, names in sorted(by_reason.items())],
    )
