"""A new store's database, which is filled while the rest of its content is still being worked out.

It lies in the workspace, where no other program looks, until it is whole. So until then it can simply be thrown away.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.terms import Terms
from kpreason.store.backends.journal import THREADS, begin, conclude

DRAFT, READY = "draft", "ready"


class Draft:
    def __init__(self, workspace: Path, content: Dataset, terms: Terms) -> None:
        self._workspace, self.content, self._terms = workspace, content, terms
        self._store, self._pool = ox.Store(workspace / DRAFT), ThreadPoolExecutor(THREADS)
        self._begun = begin(self._store, Change(content), terms, self._pool)

    def complete(self, change: Change) -> None:
        """With a change that adds all the `content`, and more. From then on it is the store."""
        rest = begin(self._store, replace(change, added=change.added - self.content), self._terms, self._pool)
        conclude(self._store, change, self._terms, self._begun + rest)
        self.close()
        (self._workspace / DRAFT).replace(self._workspace / READY)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        vars(self).pop("_store", None)


def settle(workspace: Path) -> bool:
    """Move a complete draft into the store's folder, unless that has a database by now. Throw away what is left."""
    folder, ready = workspace.parent, workspace / READY
    if is_first := ready.exists() and not (folder / "CURRENT").exists():
        for file in sorted(ready.iterdir(), key=lambda file: file.name == "CURRENT"):  # which makes it a database
            file.replace(folder / file.name)
        with suppress(OSError), ExitStack() as held:  # Windows cannot sync a folder
            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            os.fsync(descriptor)
    for name in (DRAFT, READY):
        shutil.rmtree(workspace / name, ignore_errors=True)
    return is_first
