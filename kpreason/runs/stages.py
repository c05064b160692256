"""From one run to the next. Each function is pure, and writes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from kpreason.compute.arrays import among, distinct
from kpreason.model import vocabulary as v
from kpreason.model.errors import LimitError, ReasonerError
from kpreason.model.facts import Facts, Relation
from kpreason.model.settings import Predicting, for_fitting
from kpreason.predict.guesses import Guesses
from kpreason.predict.reification import reified, statements_about, under_every_name
from kpreason.runs.entailment import is_denied, is_known, is_ruled_out
from kpreason.runs.reports import Changes, PredictReport, ReasonReport
from kpreason.runs.run import Run
from kpreason.runs.settings import as_json
from kpreason.store.meta import Record

_WEAKER = ("owl2rl", "rdfs", "none")


def _with_record(run: Run, stage: str, record: Record) -> Run:
    return replace(run, meta=replace(run.meta, records={**run.meta.records, stage: record}, interrupted=False))


def _noted(run: Run, stage: str, settings: Mapping[str, Any], report: Mapping[str, Any]) -> Run:
    ended = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return _with_record(run, stage, Record(as_json(settings), as_json(report), *run.digests(stage), ended))


def with_reasoner(run: Run, settings: Mapping[str, Any]) -> Run:
    """Its closure is under these settings."""
    return run if settings == run.reasoning else _with_record(run, "reasoning", Record(settings, {}, "", "", ""))


def reasoned(run: Run) -> tuple[Run, ReasonReport]:
    """With `kp:inferred` as it follows now."""
    if record := run.current("reasoning"):
        return run, ReasonReport(**record.report)
    closure = run.closure
    inferred = run.writable(closure.inferred)
    name = run.reasoning["reasoner"]
    report = ReasonReport(name, len(inferred), len(inferred[v.TYPE]), closure.contradictions, closure.missing_imports)
    report = replace(report, unused_rules=list(map(str, closure.unused_rules)))
    return _noted(run.with_graph(v.INFERRED, inferred), "reasoning", run.reasoning, asdict(report)), report


def wants_deductions(run: Run) -> bool:
    """A store that was never reasoned over, or was cleared, does not."""
    record = run.meta.records.get("reasoning")
    return bool((record and record.input) or run.dataset[v.INFERRED])


def settled(run: Run) -> Run:
    """Fit to be read: its deductions follow from what is asserted, and no prediction is known or ruled out."""
    dataset = run.dataset
    if wants_deductions(run) and not run.recorded("reasoning"):
        try:
            return withdrawn(reasoned(run)[0])
        except (LimitError, ReasonerError) as error:
            return _within_limits(run, str(error))
    guesses = dataset[v.PREDICTED]
    doubted = guesses.only(dataset.rejected.predicates).about(dataset.rejected.columns()[0])
    denied = (is_denied(run, dataset.asserted, dataset.rejected[p], p, *doubted[p].columns) for p in doubted.predicates)
    return withdrawn(run) if guesses & dataset.asserted or any(mask.any() for mask in denied) else run


def _within_limits(run: Run, problem: str) -> Run:
    """With what the strongest weaker reasoner deduces, so that one write cannot stop all reading and its own repair."""
    name = run.reasoning["reasoner"]
    less = run.with_graph(v.INFERRED, Facts())
    for weaker in _WEAKER[_WEAKER.index(name) + 1 if name in _WEAKER else 0 :]:
        with suppress(LimitError):
            less = withdrawn(reasoned(with_reasoner(run, {**run.reasoning, "reasoner": weaker}))[0])
            break
    shortfall = f"{problem} Until that is mended, deductions are missing."
    return _noted(less, "reasoning", run.reasoning, {"shortfall": shortfall})


def withdrawn(run: Run) -> Run:
    """Without the predictions that are now known or ruled out. Learning from that waits for `predicted`."""
    if not run.dataset[v.PREDICTED] or run.current("predicting"):
        return run
    basis = with_reasoner(run, {**run.reasoning, "reasoner": "none", "rules": []}) if run.shortfall else run
    left = {}
    for p, guesses in run.published.items():
        pairs = guesses.individuals, guesses.classes
        left[p] = guesses[~is_known(basis, p, *pairs) & ~is_ruled_out(basis, p, *pairs)]
    if all(len(left[p]) == len(run.published[p]) for p in left):
        return run
    graph, marks = _publishing(run, left).dataset[v.PREDICTED], run.dataset[v.PREDICTED].only([v.PROVISIONAL])
    return run.with_graph(v.PREDICTED, graph | marks.about(graph[v.SUBJECT].columns[0]))


def predicted(run: Run, settings: Predicting, *, lenient: bool) -> tuple[Run, PredictReport]:
    """`lenient` is for the settings of an earlier run, whose names may since have left the store."""
    if (record := run.current("predicting")) and record.settings == as_json(asdict(settings)):
        return replace(run, new=Facts()), replace(PredictReport.from_json(record.report), changes=Changes())
    from kpreason.runs.predicting import predict

    fitted = run.model if record and for_fitting(record.settings) == for_fitting(as_json(asdict(settings))) else None
    found = predict(run, run.closure, run.reasoner, settings, run.scheduler, lenient=lenient, fitted=fitted)
    published = {p: under_every_name(guesses, run.closure.aliases) for p, guesses in found.published.items()}
    after = _noted(_publishing(run, published), "predicting", asdict(settings), asdict(found.report))
    if "predicting" not in run.meta.records:
        return replace(after, fitted=found.models), found.report
    new = Facts.union(own.facts(p) for p, own in published.items()) - run.dataset[v.PREDICTED]
    return replace(after, fitted=found.models, new=new), replace(
        found.report, changes=_changes(run.published, published)
    )


def _changes(before: Mapping[int, Guesses], after: Mapping[int, Guesses]) -> Changes:
    """An individual has moved if it has both lost a class and gained one."""
    added = withdrawn = moved = 0
    for p in before.keys() | after.keys():
        old, new = (Relation(side.get(p, Guesses()).pairs) for side in (before, after))
        gained, lost = (new - old).columns[0], (old - new).columns[0]
        both = np.intersect1d(gained, lost)
        added, withdrawn = added + int((~among(gained, both)).sum()), withdrawn + int((~among(lost, both)).sum())
        moved += len(both)
    return Changes(added, withdrawn, moved)


def _publishing(run: Run, published: Mapping[int, Guesses]) -> Run:
    kept = {p: own[run.writable(own.facts(p))[p].holds(own.individuals, own.classes)] for p, own in published.items()}
    return run.with_graph(v.PREDICTED, reified(kept, run.terms, run.dataset[v.PREDICTED]))


def with_predictions_of(run: Run, fitted: Run) -> Run:
    """Those of an earlier snapshot of the same store, less what has been settled since."""
    run = replace(
        _with_record(run, "predicting", fitted.meta.records["predicting"]), fitted=fitted.fitted, new=fitted.new
    )
    return withdrawn(settled(run.with_graph(v.PREDICTED, fitted.dataset[v.PREDICTED])))


def with_first_answers(run: Run, answers: Mapping[int, Guesses]) -> Run:
    """With these as `kp:provisional`, in place of their individuals' predictions."""
    if not answers:
        return run
    graph = run.dataset[v.PREDICTED]
    for p, guesses in answers.items():
        individuals = distinct(guesses.individuals)
        graph -= graph.about(statements_about(graph, p, individuals)) | graph.only([p]).about(individuals)
    new = reified(answers, run.terms, Facts())
    (true,) = run.terms.encode([f'"true"^^<{v.XSD}boolean>'])
    return run.with_graph(v.PREDICTED, graph | new | Facts.of(new[v.SUBJECT].columns[0], v.PROVISIONAL, int(true)))


def cleared(run: Run) -> Run:
    """Without the derived graphs, but with the settings of the last run."""
    records = {stage: replace(record, input="", report={}) for stage, record in run.meta.records.items()}
    dataset = run.dataset.without([v.INFERRED, v.PREDICTED, v.VIEW])
    return replace(run, dataset=dataset, meta=replace(run.meta, records=records))
