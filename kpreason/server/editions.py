"""What the review page reads: a copy of the store's last settled state, so that it waits for no write and no model."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.terms import abbreviate
from kpreason.runs.pipeline import Pipeline

_PATIENCE = 0.3
"""Seconds to wait for the store, before the edition before will do."""
Result = TypeVar("Result")


@dataclass(frozen=True)
class Edition:
    pipeline: Pipeline
    name: str
    version: int
    """The last action of the history that it reflects."""


class Editions:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._connection = pipeline, pipeline.connection
        self._content: object = None
        self._boot, self._changes = os.urandom(4).hex(), 0
        self._latest: Edition | None = None
        self._kept: dict[str, tuple[object, Facts, Any]] = {}
        self._working: dict[str, threading.Lock] = {}
        self._connection.listeners.append(self._noticed)

    def _noticed(self) -> None:
        dataset, meta = self._connection.dataset, self._connection.meta
        graphs = {g: facts.relations for g, facts in dataset.without([v.VIEW, v.META]).graphs.items()}
        if (content := (graphs, meta.drawn, meta.runs)) != self._content:
            self._content, self._changes = content, self._changes + 1

    @property
    def name(self) -> str:
        """It changes whenever the page would show something else."""
        return f"{self._boot}.{self._changes}.{self._connection.logbook.version()}"

    @contextmanager
    def reading(self) -> Iterator[Edition]:
        connection = self._connection
        if self._is_behind() and connection.lock.acquire(timeout=_PATIENCE if self._latest else -1):
            try:
                if self._is_behind():
                    self._take()
            finally:
                connection.lock.release()
        assert self._latest is not None
        edition = self._latest
        with connection.terms.steady():
            yield edition

    def _is_behind(self) -> bool:
        return self._latest is None or self._latest.name != self.name or bool(self._connection.logbook.waiting()[1])

    def _take(self) -> None:
        with self._connection.session(reading=True, trust=True) as connection:
            self._pipeline.settle()
            self._pipeline.closure()
            self._pipeline.dossiers()
            twin, version = self._pipeline.aside(), connection.logbook.version()
        asserted, terms, prefixes = twin.connection.dataset.asserted, connection.terms, connection.prefixes

        @cache
        def name(text: str) -> str:
            ids = terms.find([text])
            return str(naming.names(asserted, terms, ids)[0]) if ids[0] >= 0 else abbreviate(text, prefixes)

        twin.connection.naming = name
        self._latest = Edition(twin, self.name, version)

    def of_model(self, edition: Edition, work: Callable[[Pipeline], Result], *, renew: bool) -> tuple[Result, Facts]:
        """Costly work, with the verdicts that have been given since. With `renew`, it is done again for a new model."""
        connection, key = edition.pipeline.connection, work.__name__
        model, decisions = connection.meta.runs.get("predicting"), connection.dataset[v.DECISIONS]
        if renew or key not in self._kept:
            with self._working.setdefault(key, threading.Lock()):
                if key not in self._kept or self._kept[key][0] != model or self._kept[key][1] - decisions:
                    self._kept[key] = model, decisions, work(edition.pipeline)
        _, then, result = self._kept[key]
        return result, decisions - then
