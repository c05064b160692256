"""The part of the public class that keeps a store in order: its history, its exports and its backups."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from kpreason.curation import exporting
from kpreason.curation.appending import append_accepted
from kpreason.curation.status import Status, status
from kpreason.curation.verdicts import undone
from kpreason.model.dataset import Change
from kpreason.model.errors import InputError
from kpreason.model.frames import Rows
from kpreason.model.vocabulary import VIEW
from kpreason.runs import stages
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store import maintenance
from kpreason.store.backends.base import Access
from kpreason.store.connection import Connection
from kpreason.store.history import Action

if TYPE_CHECKING:
    import rdflib


class Keeper:
    def __init__(self, connection: Connection, scheduler: str | None) -> None:
        self.connection, self._runner = connection, Runner(connection, scheduler)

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
        return replace(action, state="undone")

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
        """Write the store as RDF, or its `parts`: any of asserted, inferred, predicted, accepted and verdicts.

        A file's name gives its format and compression. A stream gets TriG, unless `format` says otherwise. TriG and
        N-Quads default to every part. Without `reify`, predictions come without their confidences.
        """
        with self._exporting(["accepted"] if exporting.is_patch(output, format) else parts) as run:
            exporting.export(run, output, format, parts, min_confidence, reify)

    def export_into(self, file: str | os.PathLike[str]) -> int:
        """Append the accepted triples that a Turtle or N-Triples file lacks, and return their number."""
        with self._exporting(["accepted"]) as run:
            return append_accepted(run, Path(file))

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
