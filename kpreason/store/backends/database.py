"""The RocksDB files of a store's folder: taking turns at them, opening them, and copying them."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import pyoxigraph as ox
from filelock import FileLock, Timeout

from kpreason.model.errors import LockedError, StoreError
from kpreason.model.progress import log

OWN_PATIENCE = 3600.0
"""Seconds to wait for another kpreason, which will let go. $KPREASON_LOCK_WAIT replaces both patiences."""
FOREIGN_PATIENCE = 3.0
"""Seconds to wait for any other program, which may never let go."""
_FOREIGN = "another program has it open. Close that program and try again."
_OWN_FILE = re.compile(r"IDENTITY|LOCK|LOG.*|(MANIFEST|OPTIONS)-.*|.*\.(log|sst|dbtmp)")
Held = TypeVar("Held")


@contextmanager
def turn(workspace: Path, name: str) -> Iterator[None]:
    """Whoever waits holds the queue, so a busy server cannot take the lock again and again ahead of them."""
    patience = _patience(OWN_PATIENCE)
    with ExitStack() as held:
        try:
            workspace.mkdir(parents=True, exist_ok=True)
            with FileLock(workspace / "queue").acquire(patience, 0.005):
                lock = FileLock(workspace / "lock", thread_local=False)
                try:
                    held.enter_context(lock.acquire(min(2.0, patience), 0.005))
                except Timeout:
                    log.info("Waiting for another kpreason to finish with %s", name)
                    held.enter_context(lock.acquire(patience, 0.02))
        except Timeout:
            raise LockedError(f"{name} is locked: another kpreason is still working on it.") from None
        except OSError as error:
            raise StoreError(f"Cannot write to {name}: {error.strerror}.") from None
        yield


def open_to_write(path: Path, name: str) -> ox.Store:
    _wait_for_own_program(path, name)

    def attempt() -> ox.Store:
        try:
            return ox.Store(path)
        except (OSError, RuntimeError) as error:
            if "lock " in str(error).lower().replace(str(path).lower(), ""):
                raise BlockingIOError from None
            raise StoreError(f"Cannot open the store {name}: {error}") from None

    return _patiently(attempt, name)


@contextmanager
def unchanging(path: Path, name: str) -> Iterator[None]:
    """Keep writers out with RocksDB's own lock, shared, which needs no right to write."""
    if sys.platform == "win32" or not (path / "LOCK").exists():
        yield
        return
    import fcntl

    _wait_for_own_program(path, name)
    with (path / "LOCK").open("rb") as file:
        _patiently(lambda: fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB), name)
        yield


def _wait_for_own_program(path: Path, name: str) -> None:
    """RocksDB's lock belongs to a process: it does not keep that process out, and closing any copy of it ends it."""

    def attempt() -> None:
        try:
            lock, descriptors = (path / "LOCK").stat(), [int(entry.name) for entry in Path("/dev/fd").iterdir()]
        except OSError:  # a new store; or Windows, whose locks are sound
            return
        for descriptor in descriptors:
            with suppress(OSError):
                if os.path.samestat(os.fstat(descriptor), lock):
                    break
        else:
            return
        raise BlockingIOError

    _patiently(attempt, name, "this program has it open. Give Plugin that pyoxigraph.Store, and not its folder.")


def open_to_read(path: Path, name: str, held: ExitStack) -> ox.Store:
    """Changes no file. It is valid until `held` closes."""
    try:
        held.enter_context(unchanging(path, name))
        with suppress(OSError, RuntimeError):
            return ox.Store.read_only(str(path))
        # Oxigraph must convert the database of an older version before it can read it, so it gets a copy.
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="kpreason-", ignore_cleanup_errors=True)))
        copy(path, scratch)
        return ox.Store(scratch)
    except (OSError, RuntimeError) as error:
        raise StoreError(f"Cannot open the store {name}: {error}") from None


def copy(folder: Path, target: Path) -> None:
    """The files of a folder that nobody writes to. RocksDB never changes a table, so a hard link will do for one."""
    target.mkdir(exist_ok=True)
    for file in folder.iterdir():
        if file.suffix == ".sst":
            with suppress(OSError):
                (target / file.name).hardlink_to(file)
                continue
        if file.is_file() and file.name != "LOCK":  # closing that file would give its lock up
            shutil.copyfile(file, target / file.name)


def exists(path: Path) -> bool:
    return (path / "CURRENT").exists()


def discard(path: Path, journals: Iterable[Path]) -> None:
    """A database whose first write has failed. What cannot be deleted is an empty store."""
    with suppress(OSError):
        (path / "CURRENT").unlink()
        for file in [*journals, *(file for file in path.iterdir() if _OWN_FILE.fullmatch(file.name))]:
            file.unlink(missing_ok=True)


def stamp(path: Path) -> str:
    """RocksDB writes only by making or growing these files."""
    found = []
    with suppress(FileNotFoundError):
        for entry in os.scandir(path):
            if entry.name.endswith((".log", ".sst")) or entry.name.startswith("MANIFEST"):
                with suppress(FileNotFoundError):
                    found.append((entry.name, entry.stat().st_mtime_ns, entry.stat().st_size))
    return hashlib.sha256(repr(sorted(found)).encode()).hexdigest()


def _patiently(attempt: Callable[[], Held], name: str, cause: str = _FOREIGN) -> Held:
    deadline = time.monotonic() + _patience(FOREIGN_PATIENCE)
    while True:
        with suppress(BlockingIOError):
            return attempt()
        if time.monotonic() > deadline:
            raise LockedError(f"{name} is locked: {cause}")
        time.sleep(0.05)


def _patience(default: float) -> float:
    try:
        return float(os.environ.get("KPREASON_LOCK_WAIT", default))
    except ValueError:
        raise StoreError("KPREASON_LOCK_WAIT must be a number of seconds.") from None
