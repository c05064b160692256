"""The public class. Each method holds the store for its own duration, and writes all or nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace as replaced
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

import pyoxigraph as ox

from kpreason.curation import listing
from kpreason.curator import Curator, Result
from kpreason.keeper import Keeper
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
from kpreason.runs import stages
from kpreason.runs.answering import answer, update
from kpreason.runs.loading import is_table, load
from kpreason.runs.reports import LoadReport, PredictReport, ReasonReport, Report, UpdateReport
from kpreason.runs.rows import Mapped
from kpreason.runs.run import Run
from kpreason.runs.settings import next_predicting, next_reasoning, reasoning_settings
from kpreason.runs.upkeep import Upkeep
from kpreason.store.backends.base import Access
from kpreason.store.connection import Connection
from kpreason.store.formats.parsing import parse_file, parse_graph
from kpreason.store.news import are_new
from kpreason.store.provenance import Source as Held
from kpreason.store.sparql.queries import Answer, collect, write
from kpreason.store.sparql.updates import only_data, plan
from kpreason.watch.sources import Sources
from kpreason.watch.watcher import Watcher

if TYPE_CHECKING:
    from kpreason.curation.asking import Question
    from kpreason.evaluation.results import Evaluation
    from kpreason.lint.report import CheckReport
    from kpreason.runs.service import Service
    from kpreason.runs.suggesting import Suggestion

Source = Any
"""A path of a file or a folder, "-" for standard input, a data frame, an rdflib graph, or an owlready2 world."""


def _fetch_model(options: Mapping[str, Any]) -> None:
    """Only an option that is given now opens a connection, and never the settings that a store holds."""
    if options.get("embeddings"):
        from kpreason.features.embeddings import model_folder

        model_folder(options["embeddings"], download=True)


class Plugin(Curator, Keeper):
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
        super().__init__(Connection(store if is_store else None, update_url), scheduler)
        if not is_store:
            self.load(store)

    def _reading(self) -> AbstractContextManager[Run]:
        return self._runner.reading()

    def _changing(self, change: Callable[[Run], tuple[Run, Result]]) -> Result:
        with self._runner.session() as run:
            run, result = change(self._runner.readable(run, keep=False)[0])
            self._runner.commit(self._runner.readable(run, keep=False)[0])
        return result

    def materialize(
        self,
        *sources: Source,
        graph: str | None = None,
        base: str | None = None,
        id: str | None = None,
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
        reasoning, predicting = by_stage(options)
        with self._runner.session(Access.CREATE if sources else Access.WRITE) as run:
            split({**options, "weights": {}, "parameters": {}})  # a bad option is refused before any file is read
            loading = graph, Mapped(base or "", id or "", options.get("property", "")), skip_bad, replace
            run, held, loaded = self._load(run, sources, *loading) if sources else (run, None, None)
            run, reasoned = self._reason(run, next_reasoning(run.meta, reasoning, defaults=defaults))
            return Report(loaded, reasoned, self._predict(run, predicting, dry_run, defaults, held))

    def _load(
        self, run: Run, sources: Sequence[Source], graph: str | None, mapped: Mapped, skip_bad: bool, replace: bool
    ) -> tuple[Run, list[Held] | None, LoadReport]:
        connection = self.connection
        run = connection.claimed(run)
        run, held, report = load(run, connection.provenance, sources, graph, mapped, skip_bad=skip_bad, replace=replace)
        return connection.for_shapes(run, held), held, report

    def _reason(self, run: Run, settings: Mapping[str, Any]) -> tuple[Run, ReasonReport]:
        run.require_data()
        run, report = stages.reasoned(stages.with_reasoner(run, settings))
        self._runner.warn(run, report.warnings)
        return run, report

    def _predict(
        self, run: Run, options: Mapping[str, Any], dry_run: bool, defaults: bool, held: list[Held] | None = None
    ) -> PredictReport:
        settings = next_predicting(run.meta, options, defaults=defaults)
        names_terms = any(isinstance(value, Collection) for name, value in options.items() if name != "method")
        _fetch_model(options)
        run, report = stages.predicted(run, settings, lenient=not names_terms)
        if not dry_run:
            self._runner.commit(run, sources=held)
            self._runner.save_model()
        return replaced(report, written=not dry_run)

    def load(
        self,
        *sources: Source,
        graph: str | None = None,
        base: str | None = None,
        id: str | None = None,
        skip_bad: bool = False,
        replace: bool = False,
    ) -> LoadReport:
        """Add RDF or tables. Triples without a graph of their own go to `graph`, or else to the default graph.

        A table's row is named `base` + its cell in the column `id`, and a column `base` + its name.
        With `replace`, each file's triples take the place of what that file held before. With `skip_bad`, the
        parts of a file that cannot be read are left out, where otherwise nothing is loaded.
        """
        with self._runner.session(Access.CREATE) as run:
            run, held, report = self._load(run, sources, graph, Mapped(base or "", id or ""), skip_bad, replace)
            self._runner.commit(run, sources=held)
        return report

    def reason(self, *, defaults: bool = False, **options: Unpack[ReasonOptions]) -> ReasonReport:
        """Write what can be deduced to `kp:inferred`, with the last run's settings unless `defaults` is set."""
        with self._runner.session() as run:
            run, report = self._reason(run, next_reasoning(run.meta, options, defaults=defaults))
            self._runner.commit(stages.withdrawn(run))
        return report

    def predict(
        self, *, dry_run: bool = False, defaults: bool = False, **options: Unpack[PredictOptions]
    ) -> PredictReport:
        """Write likely types to `kp:predicted`. Labels come from the reasoner of the last run."""
        with self._runner.session() as run:
            run.require_data()
            if stages.wants_deductions(run) and not run.current("reasoning"):
                run, _ = self._reason(run, run.reasoning)
            return self._predict(run, options, dry_run, defaults)

    def query(self, text: str, *, with_predicted: bool = False) -> Answer:
        """Run a SPARQL query over the asserted, inferred and accepted triples, and the guesses if `with_predicted`."""
        return answer(self._runner, text, collect, with_predicted=with_predicted)

    def write_query(
        self, text: str, output: IO[bytes], format: str | None = None, *, with_predicted: bool = False
    ) -> None:
        """As `query`, but streams the answer. Without a format: a table, or Turtle for CONSTRUCT and DESCRIBE."""

        def consume(result: Any) -> str:
            return write(result, output, [format] if format else ["turtle", "table"], self.connection.snapshot.prefixes)

        answer(self._runner, text, consume, with_predicted=with_predicted)

    def update(self, text: str) -> UpdateReport:
        """Run a SPARQL update on the user's own graphs. Its WHERE sees what a query sees."""
        trust = self.connection.backend.is_watched or only_data(text)
        with self._runner.session(Access.CREATE, trust=trust) as run:
            return update(self._runner, run, plan(text, run.prefixes))

    def check(self, *sources: Source, **options: Unpack[ReasonOptions]) -> CheckReport:
        """Find what is wrong, as the store would be with `sources` in it. They are not stored.

        It reasons with the settings given, or else with those of the last run.
        """
        from kpreason.explain.logic import Logic
        from kpreason.lint.linter import lint

        with self._runner.session(Access.READ) as run:
            held = None
            if sources:
                run, held, _ = load(run, self.connection.provenance, sources)
            else:
                run.require_data()
            run = stages.with_reasoner(run, reasoning_settings(options)) if options else run
            run = self.connection.with_spellings(run, held)
            contradictions = Logic(run, run.reasoner, run.closure).contradictions()
            return lint(run, contradictions, self.connection.provenance.sources() if held is None else held)

    def evaluate(
        self,
        methods: Sequence[str] = ("auto",),
        *,
        folds: int = 10,
        train_folds: int | None = None,
        plot: str | os.PathLike[str] | None = None,
        gold: str | os.PathLike[str] | None = None,
        **options: Unpack[ModelOptions],
    ) -> Evaluation:
        """Cross-validate. `train_folds` defaults to all but one; `plot` names a folder for pictures.

        With `gold`, an RDF file or a verdict sheet, score what is published against those answers instead.
        """
        if gold is not None:
            from kpreason.evaluation.gold import against_gold

            if options or plot or train_folds or folds != 10 or list(methods) not in ([], ["auto"]):
                raise InputError(
                    "--gold scores what is published, and takes no other option. Run predict with those first."
                )
            with self._reading() as run:
                return against_gold(run, Path(gold))
        from kpreason.evaluation.evaluator import cross_validate

        settings = for_each_method([methods] if isinstance(methods, str) else methods or ["auto"], options)
        _fetch_model(options)
        with self._reading() as run:
            if "property" not in options:
                last = run.predicting
                settings = [
                    replaced(s, property=last.property, hierarchy=s.hierarchy or last.hierarchy) for s in settings
                ]
            return cross_validate(run, settings, folds, train_folds, None if plot is None else Path(plot))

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
        property: str | None = None,
        new: bool = False,
        since: str | os.PathLike[str] | None = None,
    ) -> Rows[listing.Prediction]:
        """The published predictions: only the most specific, unless `classes` or `all_classes` say otherwise.

        With `new`, those that the run before did not have; with `since`, those that a sheet or an export does not.
        """
        with self._reading() as run:
            bounds = min_confidence, max_confidence
            found = listing.select(run, classes, individuals, *bounds, all_classes=all_classes, property=property)
            triples = found.individuals, found.properties, found.classes
            found = found[are_new(self.connection.logbook, triples, run.terms)] if new else found
            if since is not None:
                from kpreason.curation.news import are_not_in

                found = found[are_not_in(run, found, Path(since))]
            return Rows(listing.Prediction, listing.listed(run, found, order, limit))

    def suggest(
        self,
        source: Source = None,
        *,
        text: str | Mapping[str, str] | None = None,
        top: int = 5,
        base: str | None = None,
        id: str | None = None,
    ) -> Rows[Suggestion]:
        """What the last run's model says of the individuals of a file, a table or a graph, or of texts by their ids.

        Each gets its `top` classes, however unsure. The best come first, and nothing is stored.
        """
        from kpreason.runs.suggesting import Given, Suggestion, Table, suggest

        if (source is None) == (text is None):
            raise InputError("Give either a file or a text to suggest classes for.")
        if is_table(source):
            given: Given = Table(source, Mapped(base or "", id or ""))
        elif isinstance(source, str | os.PathLike):
            given = parse_file(Path(source), is_loading=False)
        else:
            given = parse_graph(source) if text is None else text
        with self._reading() as run:
            return Rows(Suggestion, suggest(run, given, top))

    def sheet(self, predictions: Sequence[listing.Prediction] | Sequence[Question]) -> str:
        """A verdict sheet in CSV, of predictions or of questions, which `decide_from_csv` reads back."""
        from kpreason.curation.sheets import as_csv

        with self._reading() as run:
            return as_csv(run, predictions)

    def names(self, terms: Iterable[str]) -> list[str]:
        """What people call each term: its label in the user's language, or else the end of its IRI."""
        with self._runner.session(Access.READ) as run:
            return run.names.short(run.terms.encode(map(run.expand, terms)))

    def watch(
        self,
        *sources: str | os.PathLike[str],
        on_change: Callable[[Report], object] | None = None,
        base: str | None = None,
        id: str | None = None,
    ) -> Watcher:
        """Keep the derived graphs current in a thread, with the settings of the last run, until it is stopped.

        `sources` are files and folders to follow. `on_change` is called in that thread after each update.
        """
        followed = Sources(sources, Mapped(base or "", id or ""))
        return Watcher(Upkeep(self._runner, create=bool(sources)), followed, on_change).start()


def service_of(plugin: Plugin) -> Service:
    from kpreason.runs.service import Service

    return Service(plugin._runner)
