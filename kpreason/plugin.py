"""The public class. Each method holds the store for its own duration, and writes all or nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

import pyoxigraph as ox

from kpreason.curation import exporting, listing, maintenance
from kpreason.curation.status import Status, status
from kpreason.curator import Curator
from kpreason.model.errors import InputError
from kpreason.model.frames import Rows
from kpreason.model.settings import (
    ModelOptions,
    PredictOptions,
    ReasonOptions,
    RunOptions,
    by_stage,
    for_each_method,
    split,
)
from kpreason.runs.answering import answer, update
from kpreason.runs.loading import load
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.records import reasoning_record
from kpreason.runs.reports import LoadReport, PredictReport, ReasonReport, Report, UpdateReport
from kpreason.store.connection import Connection
from kpreason.store.sparql.queries import Answer, collect, write
from kpreason.store.sparql.updates import only_data, plan
from kpreason.watch.watcher import Watcher

if TYPE_CHECKING:
    import rdflib

    from kpreason.evaluation.results import Evaluation
    from kpreason.lint.report import CheckReport

Source = Any
"""A path of a file or a folder, "-" for standard input, an rdflib graph, or an owlready2 world or ontology."""


def _fetch_model(options: Mapping[str, Any]) -> None:
    """Only an option that is given now opens a connection, and never the settings that a store holds."""
    if options.get("embeddings"):
        from kpreason.features.embeddings import model_folder

        model_folder(options["embeddings"], download=True)


class Plugin(Curator):
    """kpreason, attached to one store.

    `store` is a folder, the URL of a SPARQL endpoint, a `pyoxigraph.Store`, or None for a new one in memory. An rdflib
    graph or an owlready2 world is copied into a new one in memory. `scheduler` is the address of a Dask scheduler.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | ox.Store | Source = None,
        *,
        update_url: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        is_store = store is None or isinstance(store, str | os.PathLike | ox.Store)
        super().__init__(Pipeline(Connection(store if is_store else None, update_url), scheduler))
        if not is_store:
            self.load(store)

    def materialize(
        self,
        *sources: Source,
        graph: str | None = None,
        skip_bad: bool = False,
        replace: bool = False,
        dry_run: bool = False,
        defaults: bool = False,
        **options: Unpack[RunOptions],
    ) -> Report:
        """Load, reason and predict. With `dry_run`, nothing at all is written.

        Options that are not given are those of the last run, unless `defaults` is set.
        """
        if replace and not sources:
            raise InputError("--replace needs the files whose triples are to be replaced.")
        (reasoning, predicting), pipeline = by_stage(options), self.pipeline
        with self.connection.session(create=bool(sources)) as connection:
            split({**options, "weights": {}, "parameters": {}})  # a bad option is refused before any file is read
            loaded = load(connection, sources, graph, skip_bad=skip_bad, replace=replace) if sources else None
            pipeline.require_data()
            reasoned = pipeline.reason(pipeline.records.reasoning_with(reasoning, defaults=defaults))
            return Report(loaded, reasoned, self._predict(predicting, dry_run, defaults))

    def _predict(self, options: Mapping[str, Any], dry_run: bool, defaults: bool) -> PredictReport:
        settings = self.pipeline.records.predicting_with(options, defaults=defaults)
        names_terms = any(isinstance(value, Collection) for name, value in options.items() if name != "method")
        _fetch_model(options)
        report = self.pipeline.predict(settings, write=not dry_run, lenient=not names_terms)
        if dry_run:
            self.connection.rollback()
        else:
            self.connection.commit()
            self.pipeline.keep_dossiers()
        return report

    def load(
        self, *sources: Source, graph: str | None = None, skip_bad: bool = False, replace: bool = False
    ) -> LoadReport:
        """Add RDF. Triples without a graph of their own go to `graph`, or else to the default graph.

        With `replace`, each file's triples take the place of what that file held before.
        """
        with self.connection.session(create=True) as connection:
            report = load(connection, sources, graph, skip_bad=skip_bad, replace=replace)
            self.pipeline.follow_write()
        return report

    def reason(self, *, defaults: bool = False, **options: Unpack[ReasonOptions]) -> ReasonReport:
        """Write what can be deduced to `kp:inferred`."""
        with self.connection.session():
            self.pipeline.require_data()
            report = self.pipeline.reason(self.pipeline.records.reasoning_with(options, defaults=defaults))
            self.pipeline.withdraw_settled()
        return report

    def predict(
        self, *, dry_run: bool = False, defaults: bool = False, **options: Unpack[PredictOptions]
    ) -> PredictReport:
        """Write likely types to `kp:predicted`. Labels come from the reasoner of the last run."""
        with self.connection.session():
            self.pipeline.require_data()
            if not self.pipeline.is_settled():
                self.pipeline.reason(self.pipeline.records.reasoning)
            return self._predict(options, dry_run, defaults)

    def query(self, text: str, *, with_predicted: bool = False) -> Answer:
        return answer(self.pipeline, text, collect, with_predicted=with_predicted)

    def write_query(
        self, text: str, output: IO[bytes], format: str | None = None, *, with_predicted: bool = False
    ) -> None:
        """Stream the answer. Without a format: a table, or Turtle for CONSTRUCT and DESCRIBE."""

        def consume(result: Any) -> str:
            return write(result, output, [format] if format else ["turtle", "table"], self.connection.prefixes)

        answer(self.pipeline, text, consume, with_predicted=with_predicted)

    def update(self, text: str) -> UpdateReport:
        """Run a SPARQL update on the user's own graphs. Its WHERE sees what a query sees."""
        trust = self.connection.backend.is_watched or only_data(text)
        with self.connection.session(create=True, trust=trust) as connection:
            return update(self.pipeline, plan(text, connection.prefixes))

    def check(self, *sources: Source, **options: Unpack[ReasonOptions]) -> CheckReport:
        """Find what is wrong, as the store would be with `sources` in it. They are not stored.

        It reasons with the settings given, or else with those of the last run.
        """
        from kpreason.lint.linter import lint

        with self.connection.session(reading=True) as connection:
            if sources:
                load(connection, sources, None, skip_bad=False, replace=False)
            else:
                self.pipeline.require_data()
            record = reasoning_record(split(options)[0]) if options else self.pipeline.records.reasoning
            report = lint(connection, self.pipeline.reasoner(record), self.pipeline.closure(record))
            connection.rollback()
        return report

    def evaluate(
        self,
        methods: Sequence[str] = ("auto",),
        *,
        folds: int = 10,
        train_folds: int | None = None,
        plot: str | os.PathLike[str] | None = None,
        **options: Unpack[ModelOptions],
    ) -> Evaluation:
        """Cross-validate. `train_folds` defaults to all but one; `plot` names a folder for pictures."""
        from kpreason.evaluation.evaluator import Evaluator, prepare_plots

        names = [methods] if isinstance(methods, str) else methods or ["auto"]
        settings = for_each_method(names, options)
        _fetch_model(options)
        with self._settled():
            self.pipeline.require_data()
            evaluator = Evaluator(self.pipeline, settings, folds)
            if plot is not None:
                prepare_plots(Path(plot))
            evaluation, results = evaluator.run(folds - 1 if train_folds is None else train_folds)
            if plot is not None:
                evaluator.draw(evaluation, results, Path(plot))
            return evaluator.with_unseen(evaluation)

    def predictions(
        self,
        *,
        classes: Sequence[str] = (),
        individuals: Sequence[str] = (),
        min_confidence: float = 0.0,
        max_confidence: float = 1.0,
        all_classes: bool = False,
        order: str = "confidence",
        limit: int | None = None,
    ) -> Rows[listing.Prediction]:
        """The published predictions: only the most specific, unless `classes` or `all_classes` say otherwise."""
        with self._settled() as connection:
            guesses = listing.select(
                connection, classes, individuals, min_confidence, max_confidence, all_classes=all_classes
            )
            return Rows(listing.Prediction, listing.listed(connection, guesses, order, limit, self.pipeline.dossiers))

    def sheet(self, predictions: Sequence[listing.Prediction]) -> str:
        """A verdict sheet in CSV, which `decide_from_csv` reads back."""
        from kpreason.curation.sheets import as_csv
        from kpreason.explain.evidence import main_evidence

        with self._settled() as connection:
            evidence = main_evidence(self.pipeline, [(p.individual, p.cls) for p in predictions])
            return as_csv(connection, predictions, evidence)

    def names(self, terms: Iterable[str]) -> list[str]:
        """What people call each term: its label in the user's language, or else the end of its IRI."""
        with self.connection.session(reading=True) as connection:
            return Names(connection).short(connection.terms.encode(map(connection.expand, terms)))

    def watch(self, *sources: str | os.PathLike[str], on_change: Callable[[Report], object] | None = None) -> Watcher:
        """Keep the derived graphs current in a thread, with the settings of the last run, until it is stopped.

        `sources` are files and folders to follow. `on_change` is called in that thread after each update.
        """
        return Watcher(self.pipeline, sources, on_change).start()

    def status(self) -> Status:
        with self.connection.session(reading=True) as connection:
            return status(connection, self.pipeline.records)

    def export(
        self,
        output: IO[bytes] | str | os.PathLike[str],
        format: str | None = None,
        *,
        parts: Sequence[str] = (),
        min_confidence: float = 0.0,
        reify: bool = True,
    ) -> None:
        """`parts` are any of asserted, inferred, predicted and accepted. TriG and N-Quads default to everything.

        A file's name gives its format and compression. A stream gets TriG, unless `format` says otherwise.
        """
        exporting.export(self.pipeline, output, format, parts, min_confidence, reify)

    def to_rdflib(self, *, parts: Sequence[str] = (), min_confidence: float = 0.0, reify: bool = True) -> rdflib.Graph:
        """What `export` would write as Turtle. It holds guesses only if `parts` has "predicted"."""
        return exporting.to_rdflib(self.pipeline, parts, min_confidence, reify)

    def clear(self) -> int:
        """Empty the derived graphs, and return the number of quads removed. Asserted data and verdicts stay."""
        with self.connection.session() as connection:
            return maintenance.clear(connection)

    def backup(self, target: str | os.PathLike[str]) -> None:
        maintenance.backup(self.connection, Path(target))

    def optimize(self) -> None:
        maintenance.optimize(self.connection)
