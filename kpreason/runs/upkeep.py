"""What a watcher may do with a store."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import KpreasonError
from kpreason.model.progress import log
from kpreason.predict.guesses import Guesses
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
        self._basis: Run | None = None  # whose model gives first answers
        self._advised = Dataset()  # up to which they have been given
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
        self.let_go()
        self._connection.listeners.remove(listener)
        self._backend.is_watched = False

    def has_changed(self) -> bool:
        with self._connection.lock:
            return self._backend.has_changed()

    def let_go(self) -> None:
        with self._connection.lock:
            self._backend.let_go()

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

    def _basis_of(self, run: Run) -> Run | None:
        """None once another run has published."""
        return self._basis if self._basis and _last_run(self._basis) == _last_run(run) else None

    def _first_answers(self, run: Run) -> Mapping[int, Guesses]:
        """For what has changed since the last were given."""
        since, self._advised = self._advised, run.dataset
        if (basis := self._basis_of(run)) and not (run.shortfall or run.current("predicting")):
            try:
                from kpreason.runs.provisional import first_answers

                with run.terms.steady():
                    return first_answers(run, basis, since)
            except Exception as error:  # which must not keep the next model from being fitted
                log.warning("There are no first answers: %s", error, exc_info=not isinstance(error, KpreasonError))
        return {}

    def advise(self, run: Run) -> None:
        """Give first answers for a run of `reason`. Others may use the store while they are worked out."""
        if answers := self._first_answers(run):
            with self._runner.session(trust=True) as now:
                if self._basis_of(now):
                    is_overtaken = now.dataset is not run.dataset
                    now = stages.with_first_answers(now, answers)
                    self._runner.commit(stages.withdrawn(stages.settled(now)) if is_overtaken else now)

    def adopt(self, run: Run) -> None:
        """Give first answers by the model of this run, whose predictions are current. It is made ready for that now."""
        if not self._basis_of(run):
            with run.terms.steady():
                self._basis, self._advised = _ready(run), run.dataset

    def fit(self, run: Run) -> tuple[Run, Report]:
        """In any thread, while others use the store."""
        with run.terms.steady():
            if (basis := self._basis_of(run)) and run.dataset[v.PREDICTED][v.PROVISIONAL]:  # for the report's counts
                run = stages.withdrawn(run.with_graph(v.PREDICTED, basis.dataset[v.PREDICTED]))
            fitted, predicted = stages.predicted(run, run.predicting, lenient=True)
            return _ready(fitted), Report(None, stages.reasoned(run)[1], predicted)

    def publish(self, run: Run, fitted: Run) -> bool:
        """What `fit` made of the run. True if writes have overtaken it meanwhile."""
        with self._runner.session(trust=True) as now:
            if _last_run(now) == _last_run(run):  # or else another run, or `clear`, has come between
                self._basis, self._advised, self._fitted_at = fitted, fitted.dataset, time.monotonic()
                now = stages.with_predictions_of(now, fitted)
                now = self._runner.commit(stages.with_first_answers(now, self._first_answers(now)))
            return not now.current("predicting")


def _last_run(run: Run) -> object:
    return run.terms, run.reasoning, run.meta.records.get("predicting")


def _ready(run: Run) -> Run:
    _ = run.model, run.audits
    return run
