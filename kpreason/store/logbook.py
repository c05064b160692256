"""The one SQLite file beside a store: the history, the writes that wait, and which file holds which quads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from kpreason.model.errors import StoreError
from kpreason.store.meta import FORMAT_VERSION

FILE = "logbook.sqlite"
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS writes (number INTEGER PRIMARY KEY AUTOINCREMENT, removed BLOB, added BLOB);
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, time TEXT, title TEXT, author TEXT, place TEXT,
    seen INTEGER, undoes INTEGER, state TEXT, problem TEXT, removed BLOB, added BLOB);
CREATE INDEX IF NOT EXISTS by_state ON actions (state);
CREATE INDEX IF NOT EXISTS by_undoes ON actions (undoes);
CREATE TABLE IF NOT EXISTS touched (subject TEXT, action INTEGER, PRIMARY KEY (subject, action)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS touched_by ON touched (action);
CREATE TABLE IF NOT EXISTS sources (archive INTEGER, part BLOB);
CREATE TABLE IF NOT EXISTS inserted (quad TEXT PRIMARY KEY, batch INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS name AS SELECT lower(hex(randomblob(8))) AS name;
PRAGMA user_version = {FORMAT_VERSION}"""
_DAMAGED = (
    " It holds the history, and any write that a server acknowledged just before it was killed. To keep those, mend it "
    f"with `sqlite3 {FILE} .recover`. If you move it away instead, they are lost, and all else opens."
)
_SETTINGS = ("auto_vacuum = FULL", "journal_mode = TRUNCATE", "secure_delete = FAST")


class Logbook:
    """In `folder`, or else in memory. Reading it makes no file. A row is on the disk in a millisecond."""

    def __init__(self, folder: Path | None) -> None:
        self.file, self._lock = folder and folder / FILE, threading.RLock()
        self._open: sqlite3.Connection | None = None
        self._users = 0 if folder else 1

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """What is written inside is on the disk when the outermost one ends."""
        with self._database() as database:
            if database.in_transaction:
                yield database
                return
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            if self._open is None and not (self.file and self.file.exists() and self.file.stat().st_size):
                return []
            with self._database() as database:
                return database.execute(query, values).fetchall()

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Opening it for each row would double the time of a write."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._open is not None and not self._users:
                    self._open.close()
                    self._open = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self.kept_open():
                self._open = self._open or self._connect(self.file)
                yield self._open
        except (sqlite3.Error, OSError) as error:
            way_out = _DAMAGED if type(error) is sqlite3.DatabaseError else ""
            raise StoreError(f"Cannot use {self.file}: {error}.{way_out}") from None

    def _connect(self, file: Path | None) -> sqlite3.Connection:
        if file:
            file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as failing:
            database = sqlite3.connect(file or ":memory:", 30, isolation_level=None, check_same_thread=False)
            failing.callback(database.close)
            is_new = not database.execute("PRAGMA schema_version").fetchone()[0]
            for setting in _SETTINGS[not is_new :]:  # the first is a write
                database.execute(f"PRAGMA {setting}")
            if is_new:
                database.executescript(f"BEGIN IMMEDIATE; {SCHEMA}; COMMIT")
            failing.pop_all()
        return database

    def leave_the_disk(self) -> None:
        """Until it is closed, work on a copy in memory: for a reader who cannot write to the file."""
        with self._lock:
            copy = self._connect(None)
            if self.rows("SELECT 1") and self._open:
                self._open.backup(copy)
                self._open.close()
            self._open = copy

    def copy_to(self, folder: Path) -> None:
        if self.rows("SELECT 1"):
            folder.mkdir(exist_ok=True)
            with self._database() as database, closing(sqlite3.connect(folder / FILE)) as copy:
                database.backup(copy)
