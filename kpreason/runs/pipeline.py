"""Reason, predict, publish. The closure is kept for the next run to start from, and the model for explaining."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from kpreason import __version__
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError, LimitError, ReasonerError, StoreError
from kpreason.model.facts import Facts
from kpreason.model.membership import Target
from kpreason.model.progress import log
from kpreason.model.settings import Predicting, Reasoning
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.runs.records import Records
from kpreason.runs.reports import PredictReport, ReasonReport
from kpreason.runs.targets import last_targets
from kpreason.store.connection import Connection, source_key

if TYPE_CHECKING:
    from kpreason.predict.reuse import Learned
    from kpreason.runs.dossier import Dossier

_EVIDENCE = "evidence.npz"


class Pipeline:
    """Every method works within a session of the connection. Predicting is imported late: scipy is slow to load."""

    def __init__(self, connection: Connection, scheduler: str | None = None) -> None:
        self.connection, self.scheduler = connection, scheduler
        self.records = Records(connection)
        self._learned: tuple[object, Mapping[int, Sequence[Learned]]] = (None, {})
        """Of the last run aside, and the runs that it followed."""
        self._dossiers: tuple[str, list[Dossier]] = ("", [])
        self._is_saved = True
        self._reasoner: tuple[dict[str, Any], Reasoner] | None = None
        self._closure: Closure | None = None
        self._warned: list[str] = []
        self._basis: object = None

    def aside(self) -> Pipeline:
        """A copy for which the store stays as it is now. It works outside any session, under `Terms.steady`."""
        twin = copy(self)
        twin.connection = self.connection.aside()
        twin.records, twin._basis = self.records.on(twin.connection), self._last_runs()
        return twin

    def _last_runs(self) -> object:
        return self.records.reasoning, self.connection.meta.runs.get("predicting")

    def adopt(self, twin: Pipeline) -> None:
        """Publish what was predicted aside, unless another run or `clear` has come between."""
        connection, theirs = self.connection, twin.connection
        if self._last_runs() == twin._basis:
            connection.replace_graph(v.PREDICTED, theirs.dataset[v.PREDICTED])
            runs = {**connection.meta.runs, "predicting": theirs.meta.runs["predicting"]}
            connection.meta = replace(connection.meta, runs=runs)
            self._dossiers, self._is_saved = twin._dossiers, twin._is_saved
            self._learned = self._last_runs(), twin._learned[1]
            self.settle()
            self.withdraw_settled()

    def require_data(self) -> None:
        if not self.connection.dataset.asserted:
            raise InputError(f"There are no triples in {self.connection.backend.name}. Add some with: kpreason load")

    def reasoner(self, record: dict[str, Any] | None = None) -> Reasoner:
        record = record or self.records.reasoning
        if self._reasoner is None or self._reasoner[0] != record:
            try:
                settings, rules = Reasoning(**{**record, "rules": ()}), [(str(n), str(t)) for n, t in record["rules"]]
            except (TypeError, KeyError, ValueError):
                raise StoreError("The settings in kp:meta are damaged. Run: kpreason reason --defaults") from None
            self._reasoner, self._closure = (record, Reasoner(settings, self.connection.terms, rules)), None
        return self._reasoner[1]

    def closure(self, record: dict[str, Any] | None = None) -> Closure:
        """Of what is asserted now: under the given settings, or else those of the last run."""
        reasoner, dataset = self.reasoner(record), self.connection.dataset
        if self._closure is not None:
            self._closure = reasoner.update(self._closure, dataset.asserted)
        elif reasoner.is_external and record is None and self.records.current("reasoning"):
            self._closure = reasoner.with_found(dataset.asserted, dataset[v.INFERRED])
        else:
            self._closure = reasoner.close(dataset.asserted)
        return self._closure

    def reason(self, record: dict[str, Any], *, warn: bool = True) -> ReasonReport:
        if run := self.records.current("reasoning", record):
            report = ReasonReport(**run.report)
        else:
            closure = self.closure(record)
            self.connection.replace_graph(v.INFERRED, closure.inferred)
            inferred = self.connection.dataset[v.INFERRED]
            contradictions = sum(found.count(closure.engine) for found in closure.violations)
            contradictions += bool(closure.inconsistency)
            report = ReasonReport(
                record["reasoner"], len(inferred), len(inferred[v.TYPE]), contradictions, closure.missing_imports
            )
            self.records.note("reasoning", record, report)
        if warn:
            for warning in report.warnings:
                if warning not in self._warned:  # a watcher would repeat them after every change
                    log.warning("%s", warning)
            self._warned = report.warnings
        return report

    def is_settled(self) -> bool:
        """Whether `kp:inferred` is what follows now. A store that was never reasoned over, or cleared, wants none."""
        run = self.connection.meta.runs.get("reasoning")
        return not ((run and run.input) or self.connection.dataset[v.INFERRED]) or bool(
            self.records.current("reasoning")
        )

    def settle(self) -> None:
        """Before anything is read: bring the deductions along, and take back the predictions that are settled."""
        dataset = self.connection.dataset
        if not self.is_settled():
            try:
                self.reason(self.records.reasoning, warn=False)
            except (LimitError, ReasonerError) as error:
                way_out = (
                    "The deductions are out of date. Renew them with kpreason reason, or drop them with kpreason clear."
                )
                raise type(error)(f"{error} {way_out}") from None
            self.withdraw_settled()
        elif dataset[v.PREDICTED] & (
            dataset.asserted | Facts(dict.fromkeys(dataset[v.PREDICTED].predicates, dataset.rejected[v.NOT_A]))
        ):
            self.withdraw_settled()

    def settle_or_drop(self) -> None:
        """Where going without deductions is better than a refusal."""
        try:
            self.settle()
        except (LimitError, ReasonerError) as error:
            log.warning("%s Going on without them.", error)
            self.connection.replace_graph(v.INFERRED, Facts())

    def follow_write(self) -> None:
        """A server has readers other than kpreason, so there the writer brings the deductions along."""
        if self.connection.backend.is_remote and not self.connection.backend.is_watched:
            self.settle_or_drop()

    def targets(self) -> list[Target]:
        """Of the last run."""
        return last_targets(self.connection)

    def predict(self, settings: Predicting, *, write: bool = True, lenient: bool = False) -> PredictReport:
        """`lenient` is for the settings of an earlier run, whose names may since have left the store."""
        if run := self.records.current("predicting", asdict(settings)):
            return replace(PredictReport.from_json(run.report), written=write)
        from kpreason.runs.predicting import predict, publish

        closure = self.closure()
        earlier = self._learned[1] if self._basis == self._learned[0] else None
        prediction = predict(
            self.connection, closure, self.reasoner(), settings, self.scheduler, lenient=lenient, earlier=earlier
        )
        self._learned = None, prediction.learned if self._basis else {}
        if not write:
            return replace(prediction.report, written=False)
        publish(self.connection, prediction.published, closure)
        self.records.note("predicting", asdict(settings), prediction.report)
        self._dossiers, self._is_saved = (self._label(), prediction.dossiers), False
        return prediction.report

    def _label(self) -> str:
        run = self.connection.meta.runs.get("predicting")
        return source_key(repr((__version__, run.input, sorted(run.settings.items())))) if run else ""

    def dossiers(self) -> list[Dossier]:
        """Of the model that published: from memory, from the file beside the store, or by fitting the same again.

        There are none if that model is lost and the store has changed since.
        """
        from kpreason.runs.dossier import load_dossiers

        label, connection = self._label(), self.connection
        if self._dossiers[0] != label:
            folder = connection.backend.workspace
            found = load_dossiers(folder / _EVIDENCE, label, connection.terms) if folder else None
            if found is None and self.records.current("predicting"):
                from kpreason.runs.predicting import predict

                settings = self.records.predicting
                found = predict(
                    connection, self.closure(), self.reasoner(), settings, self.scheduler, lenient=True
                ).dossiers
            if found is None:
                return []
            self._dossiers = label, found
        return self._dossiers[1]

    @property
    def has_model(self) -> bool:
        return bool(self.dossiers()) or "" != self._dossiers[0] == self._label()

    def require_dossiers(self) -> None:
        if not self.has_model:
            raise InputError("There are no current predictions. Make them with: kpreason materialize")

    def keep_dossiers(self) -> None:
        """Save those of a run that has just ended, so that a later process can explain it."""
        if not self._is_saved and (folder := self.connection.backend.workspace):
            from kpreason.runs.dossier import save_dossiers

            with suppress(OSError):  # they can be made again
                save_dossiers(folder / _EVIDENCE, self._dossiers[1], self._dossiers[0], self.connection.terms)
        self._is_saved = True

    def withdraw_settled(self) -> None:
        """Take back the predictions that are now known, or ruled out, without predicting again."""
        if self.connection.dataset[v.PREDICTED] and not self.records.current("predicting"):
            from kpreason.runs.predicting import withdraw_settled

            withdraw_settled(self.connection, self.closure(), self.targets())
