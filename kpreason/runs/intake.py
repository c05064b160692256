"""Taking files into a store, so that a triple goes only when no file and no update holds it any more."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kpreason.model.arrays import mix
from kpreason.model.dataset import Dataset
from kpreason.model.progress import log
from kpreason.model.terms import Kind
from kpreason.store.connection import Connection, source_key
from kpreason.store.documents import content_of, target_graph
from kpreason.store.formats.files import content_digest
from kpreason.store.formats.parsing import Document
from kpreason.store.formats.table import FORMATS, format_of
from kpreason.store.ledger import Holding


def located(path: Path) -> Path:
    """A link to a file stands for itself, whatever it points to today."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


class Intake:
    """Within a session: take files and other documents, and then `finish`."""

    def __init__(self, connection: Connection, graph: str | None = None) -> None:
        self._connection, self._graph, self._store = connection, graph, connection.dataset
        workspace = connection.backend.workspace
        self._home = workspace.resolve().parent if workspace else None
        connection.claim()
        self._other, *self._before = connection.ledger.read(self._store)
        self._unmatched: dict[str, list[Holding]] = defaultdict(list)
        for holding in self._before:
            self._unmatched[holding.path].append(holding)
        self._taken: list[tuple[Holding, list[Holding], bool]] = []  # with what it held, and whether it is all there
        self._contents: list[Dataset] = []
        self._adopted: list[Dataset] = []

    def _target(self) -> str:
        """Late, since a file may declare the prefix of its own graph."""
        return self._connection.terms[target_graph(self._connection, self._graph)]

    def take(self, document: Document) -> None:
        """What has no path is held like an update."""
        content, spelt = content_of(self._connection, document, self._graph, [])
        self._other = Holding(quads=self._other.quads | content.own, spelt=self._other.spelt | spelt)
        self._contents.append(content)

    def take_file(self, path: Path, parse: Callable[[Path], Document], *, is_followed: bool) -> None:
        connection, digest = self._connection, content_digest(path)
        if digest is None:
            self.take(parse(path))
            return
        name = str(located(path))
        same = [holding for holding in self._unmatched[name] if holding.graph == self._target()]
        found = Holding(name, self._relative(name), digest=digest)
        is_known = [(h.digest, h.relative, h.is_followed >= is_followed) for h in same] == [
            (digest, found.relative, True)
        ]
        if is_known and not same[0].quads - self._store:
            return

        document = parse(path)
        same = same or self._moved(found, document)
        keys = [source_key(digest), *(source_key(f"file {h.path}") for h in (*same, found))]
        old_key = source_key(str(path.resolve()))
        is_from_old_release = old_key in connection.meta.salts and not same
        content, spelt = content_of(
            connection, document, self._graph, keys + [old_key] * (old_key in connection.meta.salts)
        )
        if is_from_old_release:  # which noted the file, but not its quads
            self._adopted.append(content)
        connection.meta = replace(
            connection.meta, salts={k: s for k, s in connection.meta.salts.items() if k != old_key}
        )
        same = [holding for holding in same if holding.graph == self._target()]
        # A JSON-LD file may take its meaning from a context beside it.
        is_repeatable = not (document.skipped or content - content.own or format_of(path)[0] is FORMATS["jsonld"])
        holding = replace(
            found,
            graph=self._target(),
            digest=digest if is_repeatable else "",
            is_followed=is_followed or any(earlier.is_followed for earlier in same),
            quads=content.own,
            spelt=spelt,
        )
        self._match(holding, same, is_whole=not document.skipped)
        self._contents.append(content)

    def _match(self, holding: Holding, earlier: list[Holding], *, is_whole: bool) -> None:
        for one in earlier:
            self._unmatched[one.path].remove(one)
        self._taken.append((holding, earlier, is_whole))

    def _relative(self, name: str) -> str:
        with suppress(ValueError):  # on another drive
            return os.path.relpath(name, self._home) if self._home else ""
        return ""

    def _places(self, holding: Holding) -> list[Path]:
        beside = [Path(os.path.normpath(self._home / holding.relative))] if self._home and holding.relative else []
        return [Path(holding.path), *beside]

    @cached_property
    def _strays(self) -> dict[str, list[Holding]]:
        """By file name and by digest: the holdings whose file or store is no longer where it was."""
        strays = defaultdict(list)
        for holding in self._before:
            if not os.path.lexists(holding.path) or holding.relative not in ("", self._relative(holding.path)):
                for key in (Path(holding.path).name, holding.digest):
                    strays[key].append(holding)
        return strays

    def _moved(self, found: Holding, document: Document) -> list[Holding]:
        """What this file held under another path: it has moved with the store, is unchanged, or has kept its name
        and most of its triples.
        """
        strays = self._strays[Path(found.path).name] + self._strays[found.digest]
        strays = [h for h in strays if h in self._unmatched[h.path] and h.graph == self._target()]
        gone = [holding for holding in strays if not os.path.lexists(holding.path)]
        beside = [holding for holding in strays if found.relative and holding.relative == found.relative]
        sure = [h for h in beside if h in gone] or [h for h in gone if h.digest == found.digest]
        if sure or not strays:
            return sure[:1]
        terms, table = self._connection.terms, document.table
        ids, blank = terms.find(table.texts), table.texts.str.starts_with("_").to_numpy()
        subjects, predicates, objects, _ = table.columns
        said = mix(ids[subjects], ids[predicates], ids[objects])[~(blank[subjects] | blank[objects])]

        def shared(holding: Holding) -> float:
            s, p, o, _ = holding.quads.columns()
            held = mix(s, p, o)[(terms.kinds[s] != Kind.BLANK) & (terms.kinds[o] != Kind.BLANK)]
            return int(np.isin(held, said).sum()) / max(1, min(len(said), len(held)))

        alone = [holding for holding in gone if not any(map(os.path.lexists, self._places(holding)))]
        best = max(beside or alone, key=shared, default=None)
        return [best] if best and shared(best) > 0.5 else []

    def miss(self, roots: Sequence[Path]) -> None:
        """A followed file that has been deleted from one of these places now holds nothing."""
        for holding in [holding for same in self._unmatched.values() for holding in same]:
            places = self._places(holding)
            is_inside = any(place.is_relative_to(root) for place in places for root in roots)
            is_deleted = holding.is_followed and is_inside and not any(map(os.path.lexists, places))
            if is_deleted and holding.graph == self._target():
                self._match(replace(holding, digest="", quads=Dataset(), spelt=Dataset()), [holding], is_whole=True)

    def finish(self, *, replacing: bool, verdicts: bool = True) -> int:
        """Returns the number of triples that their files no longer hold, which go if `replacing`."""
        connection, store = self._connection, self._store
        if not self._taken and not self._contents:
            return 0
        new = Dataset.union([holding.quads for holding, _, _ in self._taken])
        held = Dataset.union([holding.quads for holding in self._before])
        unclaimed = (new & store) - held
        if self._adopted and not store.own - held - new:  # or else some unknown source may hold their quads too
            unclaimed -= Dataset.union(self._adopted)
        holdings = [replace(self._other, quads=self._other.quads | unclaimed)]
        holdings += [holding for same in self._unmatched.values() for holding in same]
        holding_on, lost = [holding.quads for holding in holdings] + [new], list[Dataset]()
        for holding, earlier, is_whole in self._taken:
            if not (dropped := Dataset.union([one.quads for one in earlier]) - holding.quads):
                holdings.append(holding)
                continue
            (lost if is_whole else holding_on).append(dropped)
            if replacing and not is_whole:
                log.warning("Parts of %s were skipped, so what it held before stays.", holding.path)
            if not (replacing and is_whole):
                spelt = Dataset.union([holding.spelt, *(one.spelt for one in earlier)])
                holding = replace(holding, digest="", quads=holding.quads | dropped, spelt=spelt)
            holdings.append(holding)
        gone = Dataset.union(lost) & store
        for quads in holding_on if gone else ():
            gone -= quads
        content = Dataset.union(self._contents)
        connection.dataset = (store - gone if replacing else store) | (content if verdicts else content.own)
        connection.hold(holdings[:1] + [holding for holding in holdings[1:] if holding.quads])
        return len(gone)
