"""The record of each stage's last run, and whether its result is still current."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from textwrap import shorten
from typing import Any

from kpreason import __version__
from kpreason.model import vocabulary as v
from kpreason.model.dataset import checksum
from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts, Relation
from kpreason.model.progress import log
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


def _say(kept: Mapping[str, Any]) -> None:
    def shown(value: Any) -> str:
        return " ".join(map(shown, value)) if isinstance(value, list | tuple) else shorten(str(value), 200)

    if kept:
        settings = "; ".join(f"{name.replace('_', ' ')} {shown(value)}" for name, value in kept.items())
        log.info("Keeping the last run's settings: %s. --defaults resets them.", settings)


class Records:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._digests: dict[tuple[int, int], tuple[Relation, int]] = {}

    def on(self, connection: Connection) -> "Records":
        """For a copy of the connection, with the digests that are known."""
        twin = Records(connection)
        twin._digests = dict(self._digests)
        return twin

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
            raise StoreError("The settings in kp:meta are damaged. Run: kpreason materialize --defaults") from None

    def reasoning_with(self, options: Mapping[str, Any], *, defaults: bool) -> dict[str, Any]:
        """The last run's settings, or the defaults, with these options in their place."""
        given = reasoning_record(Reasoning(**options))
        last = given if defaults else self.reasoning
        kept = {
            name: last[name] for name in given if name not in options and last.get(name, given[name]) != given[name]
        }
        _say({**kept, "rules": [name for name, _ in kept["rules"]]} if "rules" in kept else kept)
        return given | kept

    def predicting_with(self, options: Mapping[str, Any], *, defaults: bool) -> Predicting:
        kept = {} if defaults else self.predicting.outlasting(options)
        _say({name: value for name, value in kept.items() if name != "earlier"})
        last, now = Predicting() if defaults else self.predicting, options.get("property", kept.get("property", ""))
        if not defaults and now != last.property and "predicting" in self._connection.meta.runs:
            kept["earlier"] = {**last.earlier, last.property: [last.hierarchy, *last.classes]}
        if earlier := [name or "rdf:type" for name in kept.get("earlier", ()) if name != now]:
            _say({"also completing": earlier})
        return Predicting(**kept, **options)

    def _digest(self, graph: int, facts: Facts) -> str:
        """Only the predicates that have changed since the last call are gone through."""
        total = 0
        for p, relation in facts.relations.items():
            if (known := self._digests.get((graph, p))) is None or known[0] is not relation:
                known = self._digests[graph, p] = relation, checksum(p, relation, self._connection.terms)
            total += known[1]
        return f"{total % 2**64:016x}"

    def _input(self, stage: str) -> str:
        dataset = self._connection.dataset
        read: list[object] = [__version__, self._digest(v.DEFAULT_GRAPH, dataset.asserted)]
        if stage == "predicting":
            read += [self._digest(v.DECISIONS, dataset.rejected), sorted(self.reasoning.items())]
            read += [self._connection.meta.drawn] if dataset[v.DECISIONS] else []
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
