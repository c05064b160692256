"""The public class. Each method holds the store for its own duration, and writes all or nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace as replaced
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

import pyoxigraph as ox

from kpreason.curation import exporting, listing
from kpreason.curation.status import Status, status
from kpreason.curation.verdicts import undone
from kpreason.curator import Curator, Result
from kpreason.model.dataset import Change, Dataset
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
from kpreason.model.vocabulary import PREDICTED, VIEW
from kpreason.runs import stages
from kpreason.runs.answering import answer, update
from kpreason.runs.loading import load
from kpreason.runs.reports import LoadReport, PredictReport, ReasonReport, Report, UpdateReport
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.runs.settings import next_predicting, next_reasoning, reasoning_settings
from kpreason.runs.upkeep import Upkeep
from kpreason.store import maintenance
from kpreason.store.backends.base import Access
from kpreason.store.connection import Connection
from kpreason.store.formats.parsing import Document, parse_file, parse_graph
from kpreason.store.history import Action
from kpreason.store.provenance import Source as Held
from kpreason.store.sparql.queries import Answer, collect, write
from kpreason.store.sparql.updates import only_data, plan
from kpreason.watch.watcher import Watcher

if TYPE_CHECKING:
    import rdflib

    from kpreason.curation.asking import Question
    from kpreason.evaluation.results import Evaluation
    from kpreason.lint.report import CheckReport
    from kpreason.runs.service import Service
    from kpreason.runs.suggesting import Suggestion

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
        self.connection = Connection(store if is_store else None, update_url)
        self._runner = Runner(self.connection, scheduler)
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
            run, held, loaded = self._load(run, sources, graph, skip_bad, replace) if sources else (run, None, None)
            run, reasoned = self._reason(run, next_reasoning(run.meta, reasoning, defaults=defaults))
            return Report(loaded, reasoned, self._predict(run, predicting, dry_run, defaults, held))

    def _load(
        self, run: Run, sources: Sequence[Source], graph: str | None, skip_bad: bool, replace: bool
    ) -> tuple[Run, list[Held] | None, LoadReport]:
        connection = self.connection
        run = connection.claimed(run)
        run, held, report = load(run, connection.provenance, sources, graph, skip_bad=skip_bad, replace=replace)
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
        with self.connection.backend.expecting(Dataset() if dry_run else run.dataset.without([PREDICTED])):
            run, report = stages.predicted(run, settings, lenient=not names_terms)
            if not dry_run:
                self._runner.commit(run, sources=held)
                self._runner.save_model()
        return replaced(report, written=not dry_run)

    def load(
        self, *sources: Source, graph: str | None = None, skip_bad: bool = False, replace: bool = False
    ) -> LoadReport:
        """Add RDF. Triples without a graph of their own go to `graph`, or else to the default graph.

        With `replace`, each file's triples take the place of what that file held before. With `skip_bad`, the
        parts of a file that cannot be read are left out, where otherwise nothing is loaded.
        """
        with self._runner.session(Access.CREATE) as run:
            run, held, report = self._load(run, sources, graph, skip_bad, replace)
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
                run, held, _ = load(run, self.connection.provenance, sources, None, skip_bad=False, replace=False)
            else:
                run.require_data()
            run = stages.with_reasoner(run, reasoning_settings(options)) if options else run
            run = self.connection.with_spellings(run, held)
            contradictions = Logic(run, run.reasoner, run.closure).contradictions()
            return lint(run, contradictions)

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
    ) -> Rows[listing.Prediction]:
        """The published predictions: only the most specific, unless `classes` or `all_classes` say otherwise."""
        with self._reading() as run:
            bounds = min_confidence, max_confidence
            found = listing.select(run, classes, individuals, *bounds, all_classes=all_classes, property=property)
            return Rows(listing.Prediction, listing.listed(run, found, order, limit))

    def suggest(self, source: Source = None, *, text: str | None = None, top: int = 5) -> Rows[Suggestion]:
        """What the last run's model says of the individuals of a file or an rdflib graph, or of a text.

        Each gets its `top` classes, however unsure. The best come first, and nothing is stored.
        """
        from kpreason.runs.suggesting import Suggestion, suggest

        if (source is None) == (text is None):
            raise InputError("Give either a file or a text to suggest classes for.")
        if isinstance(source, str | os.PathLike):
            given: Document | str = parse_file(Path(source), is_loading=False)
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

    def history(self, *, limit: int | None = None) -> Rows[Action]:
        """Every change to the verdicts, from the page or from anywhere else, the newest first."""
        with self._runner.session(Access.READ):
            return Rows(Action, self.connection.history.newest(limit))

    def undo_action(self, number: int | None = None) -> Action:
        """Take back all that one action of the `history` did: by default, the newest in force. Returns that action."""
        history = self.connection.history
        with self._runner.session() as run:
            if (action := history.undoable() if number is None else history.find(number)) is None:
                raise InputError("The history has nothing to undo.")
            run, _ = self._runner.readable(undone(run, history.effect(action.number)), keep=False)
            self._runner.commit(run, action=action.undoing())
        return replaced(action, state="undone")

    def watch(self, *sources: str | os.PathLike[str], on_change: Callable[[Report], object] | None = None) -> Watcher:
        """Keep the derived graphs current in a thread, with the settings of the last run, until it is stopped.

        `sources` are files and folders to follow. `on_change` is called in that thread after each update.
        """
        return Watcher(Upkeep(self._runner, create=bool(sources)), sources, on_change).start()

    def status(self) -> Status:
        """Counts, the last run, and whether its results are stale."""
        with self._runner.session(Access.READ, trust=self.connection.backend.is_watched) as run:
            return status(run)

    @contextmanager
    def _exporting(self, parts: Collection[str]) -> Iterator[Run]:
        with self._runner.session(Access.READ) as run:
            if not parts or {"inferred", "predicted"} & set(parts):
                run, _ = self._runner.readable(run)
            yield self.connection.with_spellings(run)

    def export(
        self,
        output: IO[bytes] | str | os.PathLike[str],
        format: str | None = None,
        *,
        parts: Sequence[str] = (),
        min_confidence: float = 0.0,
        reify: bool = True,
    ) -> None:
        """Write the store as RDF, or its `parts`: any of asserted, inferred, predicted and accepted.

        A file's name gives its format and compression. A stream gets TriG, unless `format` says otherwise. TriG and
        N-Quads default to every part. Without `reify`, predictions come without their confidences.
        """
        with self._exporting(["accepted"] if exporting.is_patch(output, format) else parts) as run:
            exporting.export(run, output, format, parts, min_confidence, reify)

    def to_rdflib(self, *, parts: Sequence[str] = (), min_confidence: float = 0.0, reify: bool = True) -> rdflib.Graph:
        """What `export` would write as Turtle. It holds guesses only if `parts` has "predicted"."""
        with self._exporting(parts) as run:
            return exporting.to_rdflib(run, parts, min_confidence, reify)

    def clear(self) -> int:
        """Empty the derived graphs, and return the number of quads removed. Asserted data and verdicts stay."""
        with self._runner.session() as run:
            after = stages.cleared(run)
            derived = run.dataset - after.dataset
            self._runner.commit(after, Change(dropped=frozenset(derived.graphs)))
        return len(derived.without([VIEW]))

    def backup(self, target: str | os.PathLike[str]) -> None:
        """Copy the store and its history, as of one moment, to a new folder, which is itself a store."""
        with self._runner.session(Access.READ) as run:
            maintenance.backup(self.connection, run, Path(target))

    def optimize(self) -> None:
        """Compact a folder, which frees the room of what was deleted, and speeds queries up after large changes."""
        with self._runner.session() as run:
            maintenance.optimize(self.connection, run)


def service_of(plugin: Plugin) -> Service:
    from kpreason.runs.service import Service

    return Service(plugin._runner)
