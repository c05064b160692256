"""What a watcher may do with a store."""

import time
from collections.abc import Callable
from contextlib import suppress

from kpreason.model.errors import KpreasonError
from kpreason.runs import stages
from kpreason.runs.intake import Intake
from kpreason.runs.reports import Report
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store.backends.base import Access

Follow = Callable[[Intake], object]
"""Hands the files that have changed to an intake."""


class Upkeep:
    def __init__(self, runner: Runner, *, create: bool) -> None:
        self._runner, self._connection, self._backend = runner, runner.connection, runner.connection.backend
        self._access = Access.CREATE if create else Access.WRITE
        self._fitted_at = 0.0
        self.least_interval, self.sees_every_write = self._backend.least_interval, self._backend.sees_every_write
        self.read_cost, self.read_at = 0.0, 0.0
        """Of the last full reading, in seconds."""

    def begin(self, follow: Follow | None, listener: Callable[[], None]) -> None:
        with self._runner.session(self._access) as run:
            self._followed(run, follow)
            self._connection.listeners.append(listener)
            self._backend.is_watched = True

    def end(self, listener: Callable[[], None]) -> None:
        self.save(idle_for=0)
        self._connection.listeners.remove(listener)
        self._backend.is_watched = False

    def has_changed(self) -> bool:
        with self._connection.lock:
            return self._backend.has_changed()

    def let_writers_finish(self) -> None:
        with self._connection.lock:
            pass

    def save(self, idle_for: float) -> None:
        """The caches, which a busy watcher does not pay for after every change."""
        with self._connection.lock, suppress(KpreasonError):
            self._backend.save_cache(idle_for)
            if time.monotonic() >= self._fitted_at + idle_for:
                self._runner.save_model()

    def _followed(self, run: Run, follow: Follow | None) -> Run:
        if follow is None:
            return run
        follow(intake := Intake(self._connection.claimed(run), self._connection.provenance, is_following=True))
        after, sources, _ = intake.finish(replacing=True)
        return run if sources is None else self._runner.commit(after, sources=sources)

    def reason(self, follow: Follow | None, *, reread: bool) -> Run:
        """Holding the store: take the files in, and bring the deductions along."""
        with self._connection.lock:
            began, reread = time.monotonic(), reread or self._backend.has_changed()
            with self._runner.session(self._access, trust=not reread) as run:
                if reread:
                    self.read_cost, self.read_at = time.monotonic() - began, time.monotonic()
                run = stages.settled(self._followed(run, follow))
                if not run.shortfall:
                    run, report = stages.reasoned(run)
                    self._runner.warn(run, report.warnings)
                run = self._runner.commit(run)
                _ = run.shortfall or run.closure  # the next change starts from it
                return run

    def predict(self, run: Run) -> tuple[Report, bool]:
        """Fit a snapshot while others use the store, and publish. True if writes have overtaken it meanwhile."""
        with run.terms.steady():
            fitted, predicted = stages.predicted(run, run.predicting, lenient=True)
            report = Report(None, stages.reasoned(run)[1], predicted)
        with self._runner.session(trust=True) as now:
            records = [(r.terms, r.reasoning, r.meta.records.get("predicting")) for r in (run, now)]
            if records[0] == records[1]:  # or else another run, or `clear`, has come between
                now = self._runner.commit(stages.with_predictions_of(now, fitted))
                self._fitted_at = time.monotonic()
            return report, not now.current("predicting")
