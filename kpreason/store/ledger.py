"""Which file holds which quads, and how it spelt them.

A quad that no file holds came from an update or another program, and stays until it is deleted. So a lost ledger
loses no triple, and an update need only note what it inserts.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from kpreason.model.dataset import Dataset
from kpreason.model.errors import StoreError
from kpreason.model.progress import log
from kpreason.model.terms import Terms
from kpreason.store.cache import load_datasets, save_datasets
from kpreason.store.disk import replacing
from kpreason.store.nquads import QuadTable, lines, normal


@dataclass(frozen=True, eq=False)
class Holding:
    """What one file has brought. The one without a path has what came by other means too."""

    path: str = ""
    relative: str = ""
    """To the store's folder, so that both can move."""
    graph: str = ""
    """The one that it was loaded into. The same file in another graph is another holding."""
    digest: str = ""
    """Of the file, if `quads` are exactly what it said then."""
    is_followed: bool = False
    """Whether it was watched or found in a folder, so that deleting it means something."""
    quads: Dataset = field(default_factory=Dataset)
    spelt: Dataset = field(default_factory=Dataset)


_HEADER = ("path", "relative", "graph", "digest", "is_followed")


def spellings(holdings: Sequence[Holding], terms: Terms) -> Dataset:
    """Every spelling of each quad that some holding does not spell in the canonical way."""
    spelt = Dataset.union([holding.spelt for holding in holdings])
    if not spelt or len(files := [holding for holding in holdings if holding.path]) < 2:
        return spelt
    odd = Dataset.of(*normal(spelt, terms))
    plain = [(odd & f.quads) - Dataset.of(*normal(f.spelt, terms)) if f.spelt else odd & f.quads for f in files]
    return Dataset.union([spelt, *plain])


class Ledger:
    """In `folder`, or else in memory.

    New holdings are saved beside the old before the store is written, and take their place after it. If both are
    found, the write may have happened or not, and both count.
    """

    def __init__(self, folder: Path | None, terms: Terms) -> None:
        self._folder, self._terms = folder, terms
        self._holdings: list[Holding] = []
        self._inserted = Dataset()  # by updates, for a ledger in memory
        self._stamp: object = None

    def _files(self) -> tuple[Path, Path, Path]:
        assert self._folder is not None
        return self._folder / "sources.npz", self._folder / "sources.next.npz", self._folder / "inserted.nq"

    def read(self, store: Dataset) -> list[Holding]:
        """The first has no path."""
        inserted, pending = self._inserted, []
        if self._folder is not None:
            current, following, updates = self._files()
            if self._stamp != (stamp := _stamp(current)):
                self._holdings, self._stamp = self._load(current), stamp
            pending = [replace(h, digest="", quads=h.quads & store) for h in self._load(following)]
            with suppress(FileNotFoundError):
                whole = [line for line in updates.read_bytes().split(b"\n") if line.endswith(b" .")]
                inserted = QuadTable.of_lines(b"".join(line + b"\n" for line in whole)).coded(self._terms)
        holdings = self._holdings + pending
        others = [holding for holding in holdings if not holding.path]
        kept = Dataset.union([inserted, *(holding.quads for holding in others)]) & store
        return [Holding(quads=kept, spelt=Dataset.union([h.spelt for h in others])), *(h for h in holdings if h.path)]

    def _load(self, file: Path) -> list[Holding]:
        if not file.exists():
            return []
        if (saved := load_datasets(file, self._terms)) is None:
            log.warning("%s is damaged. What the files held until now stays in the store until you delete it.", file)
            return []
        return [
            Holding(**json.loads(name.partition(" ")[2]), quads=quads, spelt=saved[f"spelt {name}"])
            if name[0].isdecimal()
            else Holding(name, is_followed=True, quads=quads)  # as release 0.1 wrote it
            for name, quads in saved.items()
            if not name.startswith("spelt ")
        ]

    def _save(self, file: Path, holdings: list[Holding]) -> None:
        datasets: dict[str, Dataset] = {}
        for number, holding in enumerate(holdings):
            name = f"{number} {json.dumps({key: getattr(holding, key) for key in _HEADER})}"
            datasets |= {name: holding.quads, f"spelt {name}": holding.spelt}
        save_datasets(file, datasets, self._terms, durable=True)

    @contextmanager
    def writing(self, holdings: list[Holding] | None, inserted: Dataset, *, is_atomic: bool) -> Iterator[None]:
        """Around a write to the store, which brings new holdings or an update's insertions."""
        if self._folder is None:
            yield
            if holdings is not None:
                self._holdings, self._inserted = holdings, Dataset()
            elif self._holdings:
                self._inserted |= inserted
            return
        current, following, updates = self._files()
        was_pending, noted = following.exists(), updates.stat().st_size if updates.exists() else 0
        try:
            try:
                if holdings is not None:
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    self._save(following, holdings)
                elif inserted and (was_pending or current.exists()):
                    with updates.open("ab") as file:
                        file.write(
                            ("\n" + "".join(lines(inserted.columns(), self._terms))).replace("  .\n", " .\n").encode()
                        )
                        file.flush()
                        os.fsync(file.fileno())
            except OSError as error:
                raise StoreError(f"Cannot write to {self._folder}: {error.strerror}.") from None
            yield
        except StoreError:
            with suppress(OSError):
                if is_atomic and not was_pending:
                    following.unlink(missing_ok=True)
                if is_atomic and updates.stat().st_size > noted:
                    os.truncate(updates, noted)
            raise
        if holdings is not None:
            with suppress(OSError):  # the store is written, so this is no refusal
                following.replace(current)
                updates.unlink(missing_ok=True)
                self._holdings, self._stamp = holdings, _stamp(current)

    def claim(self, last_writer: str | None) -> str:
        """For a store that several machines write to: this ledger's name, which the store should record.

        Another machine's files and updates may hold any quad, so after its write this ledger starts anew.
        """
        assert self._folder is not None
        file = self._folder / "name"
        try:
            if not file.exists():
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(file) as output:
                    output.write(os.urandom(8).hex().encode())
            name = file.read_text("ascii")
            if last_writer not in (None, name) and any(path.exists() for path in self._files()):
                if last_writer:
                    log.warning("kpreason has written to this store from elsewhere, so all that it holds now stays.")
                for path in self._files():
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot write to {self._folder}: {error.strerror}. Set XDG_STATE_HOME.") from None
        return name


def _stamp(file: Path) -> object:
    with suppress(FileNotFoundError):
        stat = file.stat()
        return stat.st_ino, stat.st_mtime_ns, stat.st_size
    return None
