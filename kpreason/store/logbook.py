"""A small SQLite file beside the store: acknowledged writes that are not in it yet, and the history of the verdicts.

A row is on the disk in a millisecond, whoever holds the store. The next session of any kpreason takes in what waits.
"""

from __future__ import annotations

import json
import os
import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kpreason.model.errors import ConflictError, InputError, StoreError

FILE = "logbook.sqlite"
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS writes (number INTEGER PRIMARY KEY AUTOINCREMENT, removed BLOB, added BLOB);
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, time TEXT, title TEXT, author TEXT, place TEXT,
    seen INTEGER, undoes INTEGER, state TEXT, problem TEXT, request TEXT, removed BLOB, added BLOB);
CREATE INDEX IF NOT EXISTS pending ON actions (number) WHERE state = 'pending';
CREATE INDEX IF NOT EXISTS refused ON actions (author) WHERE state = 'refused';
CREATE TABLE IF NOT EXISTS touched (subject TEXT, action INTEGER, PRIMARY KEY (subject, action)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS touched_by ON touched (action);
COMMIT;
"""


@dataclass(frozen=True)
class Action:
    """One step of a curator: any number of verdicts, which one undo takes back."""

    title: str
    number: int = 0
    time: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    state: str = "pending"
    """pending, done, undone or refused."""
    problem: str = ""
    """Why it was refused."""
    undoes: int | None = None
    key: str = field(default_factory=lambda: os.urandom(8).hex())
    """An action that is sent twice under one key counts once."""
    author: str = ""
    seen: int = 0
    """The number of the last action whose effect the author had before their eyes."""
    place: str = ""
    """Where on the review page it was taken."""


_COLUMNS = ", ".join(column.name for column in fields(Action))


class Logbook:
    """In `folder`, or else in memory. Reading it makes no file. Changes are N-Quads, and subjects N-Triples terms."""

    def __init__(self, folder: Path | None) -> None:
        self._file, self._lock = folder and folder / FILE, threading.RLock()
        self._open: sqlite3.Connection | None = None
        self._stays_open = False

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """What is written inside is on the disk when the outermost one ends."""
        with self._lock:
            if self._open is not None and self._open.in_transaction:
                yield self._open
                return
            with self._database() as database, database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Opening it for each row would double the time of a write."""
        self._stays_open = True
        try:
            yield
        finally:
            with self._lock:
                self._stays_open = False
                self._close()

    def _close(self) -> None:
        if self._open is not None and self._file and not self._stays_open:
            self._open.close()
            self._open = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._open is not None:
                yield self._open
                return
            if self._file:
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with ExitStack() as failing:
                database = sqlite3.connect(self._file or ":memory:", 30, isolation_level=None, check_same_thread=False)
                failing.callback(database.close)
                database.execute("PRAGMA journal_mode = TRUNCATE")
                if not database.execute("PRAGMA schema_version").fetchone()[0]:
                    database.executescript(_SCHEMA)
                failing.pop_all()
            self._open = database
            try:
                yield database
            finally:
                self._close()
        except (sqlite3.Error, OSError) as error:
            way_out = " Move it away; the verdicts stay." if type(error) is sqlite3.DatabaseError else ""
            raise StoreError(f"Cannot use {self._file}: {error}.{way_out}") from None

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            if self._open is None and not (self._file and self._file.exists() and self._file.stat().st_size):
                return []
            with self._database() as database:
                return database.execute(query, values).fetchall()

    def _actions(self, condition: str, *values: object) -> list[Action]:
        return [Action(*row) for row in self._rows(f"SELECT {_COLUMNS} FROM actions WHERE {condition}", *values)]

    def waiting(self) -> tuple[int, int]:
        """The numbers of writes and of actions that are not in the store yet."""
        counts = "SELECT (SELECT count(*) FROM writes), count(*) FROM actions WHERE state = 'pending'"
        return next(iter(self._rows(counts)), (0, 0))

    def queue(self, removed: bytes, added: bytes) -> None:
        with self.transaction() as database:
            database.execute("INSERT INTO writes (removed, added) VALUES (?, ?)", (removed, added))

    def writes(self) -> list[tuple[int, bytes, bytes]]:
        return self._rows("SELECT * FROM writes ORDER BY number")

    def forget_writes(self, last: int) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM writes WHERE number <= ?", (last,))

    def submit(
        self, action: Action, subjects: Collection[str] = (), request: Mapping[str, Any] | None = None
    ) -> Action:
        """Add an action, unless it would overwrite one that its author has not seen."""
        with self.transaction() as database:
            if known := self.with_key(action.key):
                return known
            values = tuple((asdict(action) | {"number": None}).values())
            number = database.execute(
                f"INSERT INTO actions ({_COLUMNS}, request) VALUES ({'?, ' * len(values)}?)",
                (*values, json.dumps(request)),
            ).lastrowid
            database.executemany("INSERT OR IGNORE INTO touched VALUES (?, ?)", ((s, number) for s in subjects))
            database.execute(
                "INSERT INTO touched SELECT subject, ? FROM touched WHERE action = ?", (number, action.undoes)
            )
            (added,) = self._actions("number = ?", number)
            if added.state == "pending":
                self.refuse_conflict(added)
            return added

    def refuse_conflict(self, action: Action) -> None:
        overlapping = """number != ?1 AND number IN (SELECT other.action FROM touched own
            JOIN touched other USING (subject) WHERE own.action = ?1 AND other.action > ?2)"""
        if action.undoes is None:
            unseen = f"{overlapping} AND author != ?3 AND (state = 'done' OR state = 'pending' AND number < ?1)"
            for other in self._actions(unseen, action.number, action.seen, action.author):
                raise ConflictError(f"Meanwhile this was decided elsewhere: {other.title}.")
            return
        standing = """state IN ('pending', 'done') AND undoes IS NULL
            AND NOT EXISTS (SELECT 1 FROM actions undo WHERE undo.state = 'pending' AND undo.undoes = actions.number
                            AND undo.number < ?1)"""
        if not self._actions(f"number = ?2 AND {standing}", action.number, action.undoes):
            raise ConflictError(f"There is no action {action.undoes} to undo, or it is not in force.")
        later = f"{overlapping} AND {standing} AND (state = 'done' OR number < ?1) ORDER BY number DESC"
        for other in self._actions(later, action.number, action.undoes):
            raise ConflictError(f"Undo action {other.number} first, which builds on it: {other.title}.")

    def pending(self) -> list[tuple[Action, Any]]:
        """Each with its request."""
        rows = self._rows(f"SELECT {_COLUMNS}, request FROM actions WHERE state = 'pending' ORDER BY number")
        return [(Action(*row[:-1]), json.loads(row[-1])) for row in rows]

    def note_change(self, action: Action, removed: bytes, added: bytes) -> None:
        """Before the store is written. If a crash makes the action run again, the first note is the true one."""
        with self.transaction() as database:
            query = "UPDATE actions SET removed = ?, added = ? WHERE number = ? AND added IS NULL"
            database.execute(query, (removed, added, action.number))

    def conclude(self, action: Action, problem: str = "") -> None:
        with self.transaction() as database:
            query = "UPDATE actions SET state = ?, problem = ?, request = NULL WHERE number = ?"
            database.execute(query, ("refused" if problem else "done", problem, action.number))
            if not problem:
                database.execute("UPDATE actions SET state = 'undone' WHERE number = ?", (action.undoes,))

    def undo(self, number: int, *, key: str = "", author: str = "") -> Action:
        target = self.find(number)
        undo = Action(f"Undid: {target.title}", undoes=number, author=author, place=target.place)
        return self.submit(replace(undo, key=key or undo.key))

    def record(self, title: str, subjects: Collection[str], removed: bytes, added: bytes) -> None:
        """Of verdicts that are in the store already."""
        with self.transaction():
            self.note_change(self.submit(Action(title, state="done"), subjects), removed, added)

    def change(self, number: int) -> Sequence[bytes]:
        """What an action removed and added."""
        (row,) = self._rows("SELECT removed, added FROM actions WHERE number = ?", number)
        return [part or b"" for part in row]

    def history(self, limit: int | None = None, before: int | None = None) -> list[Action]:
        """The newest first."""
        return self._actions("?1 IS NULL OR number < ?1 ORDER BY number DESC LIMIT ?2", before, limit or -1)

    def find(self, number: int) -> Action:
        for action in self._actions("number = ?", min(number, 1 << 62)):
            return action
        raise InputError(f"The history has no action {number}.")

    def with_key(self, key: str) -> Action | None:
        return next(iter(self._actions("key = ?", key)), None)

    def refused(self, author: str) -> list[Action]:
        return self._actions("state = 'refused' AND author = ?", author)

    def last_foreign(self, author: str) -> int:
        """The number of the newest action by anybody else."""
        return next((a.number for a in self._actions("author != ? ORDER BY number DESC LIMIT 1", author)), 0)

    def undoable(self, author: str = "") -> Action | None:
        """The newest action in force whose author's name starts like this."""
        condition = """state IN ('pending', 'done') AND undoes IS NULL AND substr(author, 1, length(?1)) = ?1
            AND number NOT IN (SELECT undoes FROM actions WHERE state = 'pending' AND undoes IS NOT NULL)"""
        return next(iter(self._actions(f"{condition} ORDER BY number DESC LIMIT 1", author)), None)

    def version(self) -> int:
        """The number up to which no action waits."""
        query = """SELECT coalesce((SELECT min(number) - 1 FROM actions WHERE state = 'pending'),
            (SELECT max(number) FROM actions), 0)"""
        return next((int(row[0]) for row in self._rows(query)), 0)

    def copy_to(self, folder: Path) -> None:
        if self._rows("SELECT 1"):
            with self._lock, self._database() as database, closing(sqlite3.connect(folder / FILE)) as copy:
                database.backup(copy)
