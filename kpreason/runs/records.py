"""The record of each stage's last run, and whether its result is still current."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kpreason import __version__
from kpreason.model import vocabulary as v
from kpreason.model.dataset import digest
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts
from kpreason.model.settings import Predicting, Reasoning
from kpreason.store.connection import Connection, source_key
from kpreason.store.disk import read_text
from kpreason.store.meta import Run

_GRAPHS = {"reasoning": v.INFERRED, "predicting": v.PREDICTED}


def reasoning_record(settings: Reasoning) -> dict[str, Any]:
    """With the text of the rules in place of their paths, so that the store never sends a later run to a file."""
    return _plain(asdict(settings) | {"rules": [[Path(path).name, read_text(Path(path))] for path in settings.rules]})


def _plain(record: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = json.loads(json.dumps(record))
    return plain


class Records:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._digests: dict[int, tuple[Facts, str]] = {}

    @property
    def reasoning(self) -> dict[str, Any]:
        """The last run's settings, or the defaults."""
        run = self._connection.meta.runs.get("reasoning")
        return dict(run.settings) if run else reasoning_record(Reasoning())

    @property
    def predicting(self) -> Predicting:
        run = self._connection.meta.runs.get("predicting")
        try:
            return Predicting(**run.settings) if run else Predicting()
        except (TypeError, AttributeError):
            raise StoreError("The settings in kp:meta are damaged. Run kpreason materialize again.") from None

    def _digest(self, graph: int, facts: Facts) -> str:
        if graph not in self._digests or self._digests[graph][0].relations != facts.relations:
            self._digests[graph] = facts, digest(facts, self._connection.terms)
        return self._digests[graph][1]

    def _input(self, stage: str) -> str:
        dataset = self._connection.dataset
        read: list[object] = [__version__, self._digest(v.DEFAULT_GRAPH, dataset.asserted)]
        if stage == "predicting":
            read += [self._digest(v.DECISIONS, dataset.rejected), sorted(self.reasoning.items())]
        return source_key(repr(read))

    def _output(self, stage: str) -> str:
        return self._digest(_GRAPHS[stage], self._connection.dataset[_GRAPHS[stage]])

    def current(self, stage: str, settings: dict[str, Any] | None = None) -> Run | None:
        """The stage's last run, if doing it again (with these settings, if given) would change nothing."""
        meta = self._connection.meta
        run = meta.runs.get(stage)
        if run is None or meta.interrupted or (settings is not None and run.settings != _plain(settings)):
            return None
        return run if (run.input, run.output) == (self._input(stage), self._output(stage)) else None

    def note(self, stage: str, settings: dict[str, Any], report: Any) -> None:
        ended = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        run = Run(_plain(settings), _plain(asdict(report)), self._input(stage), self._output(stage), ended)
        self._connection.meta = replace(self._connection.meta, runs={**self._connection.meta.runs, stage: run})
