"""A store's folder as files: whether it is a store, taking away one that was never written, and copying one."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kpreason.model.errors import StoreError
from kpreason.store.backends import database
from kpreason.store.backends.journal import Journal

WORKSPACE = "kpreason"
_LOCKS = ("queue", "lock")


def _has_content(path: Path) -> bool:
    return database.exists(path) or Journal(path / WORKSPACE).exists()


def require_store(path: Path, name: str, *, may_create: bool) -> None:
    if _has_content(path):
        return
    if path.is_file():
        raise StoreError(f"{name} is a file. A store is a folder, and comes first: kpreason COMMAND STORE ...")
    being_made = (path / WORKSPACE / "lock").exists()
    is_left = all(file.name in (WORKSPACE, *_LOCKS) for file in path.glob("**/*"))
    if path.exists() and not (being_made or is_left) and any(path.iterdir()):
        raise StoreError(f"{name} is not a store, and not empty either. Name a store, or a new folder.")
    if not may_create and not being_made:
        raise StoreError(f"There is no store at {name}. Make one with: kpreason load {name} FILE")


def tidy_away(path: Path, *, existed: bool) -> None:
    """If nothing was written."""
    if database.exists(path):
        return
    workspace = path / WORKSPACE
    with suppress(Timeout, OSError):  # unless someone waits
        with FileLock(workspace / "queue", timeout=0), FileLock(workspace / "lock", timeout=0):
            if _has_content(path):
                return
            shutil.rmtree(workspace, ignore_errors=True)
        with suppress(FileNotFoundError):  # Windows deletes the locks only once they are let go
            workspace.rmdir()
        if not existed:
            path.rmdir()


def copy(path: Path, target: Path) -> None:
    """The database, and those of kpreason's files that cannot be made again, but for the logbook."""
    database.copy(path, target)
    if (path / WORKSPACE).exists():
        left_out = shutil.ignore_patterns("snapshots-*", *_LOCKS, "cache.npz", "stamp", "logbook.*")
        shutil.copytree(path / WORKSPACE, target / WORKSPACE, ignore=left_out, copy_function=shutil.copyfile)
