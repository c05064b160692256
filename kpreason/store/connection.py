"""A store of any kind, as the layers above see it."""

from __future__ import annotations

import copy
import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox

from kpreason.model.arrays import ints
from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import InputError, StoreError
from kpreason.model.facts import Facts
from kpreason.model.terms import abbreviate
from kpreason.model.vocabulary import DECISIONS, DEFAULT_GRAPH, INFERRED, META, PREFIXES, VIEW
from kpreason.store import history
from kpreason.store.backends.base import Access, Backend
from kpreason.store.backends.folder import Folder
from kpreason.store.backends.memory import Attached, Replica
from kpreason.store.ledger import Holding, Ledger, spellings
from kpreason.store.logbook import Logbook
from kpreason.store.meta import Meta
from kpreason.store.nquads import in_memory, respelt
from kpreason.store.sparql.queries import Answer, Query
from kpreason.store.sparql.scope import Scope, whole_store

_ADDRESS = re.compile("(?i)https?://")


def names_a_store(name: str) -> bool:
    return bool(_ADDRESS.match(name)) or Path(name, "CURRENT").is_file()


def _backend(store: str | os.PathLike[str] | ox.Store | None, update_url: str | None) -> Backend:
    if store is None or isinstance(store, ox.Store):
        return Attached(store)
    if isinstance(store, str) and _ADDRESS.match(store):
        from kpreason.store.backends.endpoint import Endpoint

        return Endpoint(store, update_url)
    return Folder(Path(store))


def source_key(key: str) -> str:
    """Paths are kept as hashes, so that an export does not tell where its files were."""
    return hashlib.sha256(os.fsencode(key)).hexdigest()[:20]


class Connection:
    """Inside a `session`, changes gather in `dataset` and `meta`. They are written together when it ends well."""

    def __init__(self, store: str | os.PathLike[str] | ox.Store | None, update_url: str | None = None) -> None:
        self.backend = _backend(store, update_url)
        self.terms = self.backend.terms
        self.dataset = Dataset()
        self.meta = Meta()
        self.lock = threading.RLock()
        self.listeners: list[Callable[[], None]] = []
        """Called within a session whenever `dataset` is known to be what the store holds."""
        self.ledger = Ledger(self.backend.ledger_folder, self.terms)
        self.logbook = Logbook(self.backend.ledger_folder)
        self.take_in: Callable[[], None] | None = None
        """Carries out what waits in the logbook, before a session does anything else."""
        self.naming: Callable[[str], str] | None = None
        """What messages call a term, given in N-Triples syntax, where that is not its prefixed name."""
        self._is_aside = False
        self._stored: tuple[Dataset, Meta] | None = None
        self._parsed: tuple[Facts, Meta] | None = None
        self._graphs: dict[int, bool] = {}  # those created or dropped in this session, and whether they exist
        self._holdings: list[Holding] | None = None
        self._replica: Replica | None = None
        self._scope: tuple[Dataset, Scope] | None = None

    @contextmanager
    def session(self, *, create: bool = False, trust: bool = False, reading: bool = False) -> Iterator[Connection]:
        """What a `reading` session changes is upkeep, and is written only if the store takes it."""
        with self.lock:
            if self._stored is not None:
                yield self
                return
            with self.backend.hold(Access.READ if reading else Access.CREATE if create else Access.WRITE, trust=trust):
                dataset = self.backend.read()
                if self._parsed is None or self._parsed[0] is not dataset[META]:
                    self._parsed = dataset[META], Meta.read(dataset[META], self.terms, self.backend.name)
                self._stored = dataset, self._parsed[1]
                try:
                    self.rollback()
                    self._catch_up(reading)
                    self._notify()
                    yield self
                    (self.save_upkeep if reading else self.commit)()
                finally:
                    self._stored = None

    def _catch_up(self, reading: bool) -> None:
        try:
            if self.take_in and any(self.logbook.waiting()):
                self.take_in()
        except StoreError:
            if not reading:  # a reader goes on with them in memory
                raise

    def aside(self) -> Connection:
        """Within a session: a copy that stays in it, for work that should not hold the store. It writes nothing."""
        twin = copy.copy(self)
        twin.lock, twin.listeners, twin._is_aside = threading.RLock(), [], True
        return twin

    @property
    def in_session(self) -> bool:
        return self._stored is not None

    @property
    def is_committed(self) -> bool:
        return self._stored is not None and self.dataset is self._stored[0] and not self._graphs

    def save_upkeep(self) -> None:
        """Commit, unless that would be a reader's write to a server or to another program's store, or it fails."""
        if self.dataset[META] and not self.backend.is_remote:
            with suppress(StoreError):
                self.commit()

    def commit(self, update: Change | None = None, *, logged: Facts | None = None) -> None:
        """Write the difference from what is stored.

        A user's `update` is written even where it seems to change nothing, since another program may have written too.
        Changes to the verdicts go into the history, except those to the triples that are `logged` there already.
        """
        assert self._stored is not None
        (dataset, meta), update = self._stored, update or Change()
        if self._is_aside or (self.is_committed and self.meta == meta and not update and self._holdings is None):
            return
        if self.dataset[DECISIONS] is not dataset[DECISIONS]:
            self._refuse_opposed(self.dataset.opposed - dataset.opposed)
        if update.added.own:
            self.claim()
        before = self.dataset, self.meta
        self.meta = replace(self.meta, interrupted=False)
        if self.meta != meta or not dataset[META]:
            self.replace_graph(META, self.meta.facts(self.terms))
        change = Change.between(dataset, self.dataset)
        deleted = Facts.union(change.removed.own.graphs.values()) & dataset[VIEW]  # which must not linger there
        change = Change(
            change.added | update.added,
            change.removed | update.removed | Dataset({VIEW: deleted}),
            frozenset(graph for graph, exists in self._graphs.items() if exists),
            frozenset(graph for graph, exists in self._graphs.items() if not exists),
            Dataset.union([holding.spelt for holding in self._holdings or () if self.backend.is_remote]),
        )
        try:
            with self.ledger.writing(self._holdings, update.added.own, is_atomic=not self.backend.is_remote):
                if change or meta.interrupted:
                    self.backend.write(change)
        except StoreError:
            self.dataset, self.meta = before
            raise
        self._stored = self.backend.read(), self.meta
        self.rollback()
        if self.dataset[DECISIONS] is not dataset[DECISIONS]:
            with suppress(StoreError):  # the store is written, so this is no refusal
                changed = (dataset[DECISIONS] ^ self.dataset[DECISIONS]) - (logged or Facts())
                history.record(self, changed & dataset[DECISIONS], changed & self.dataset[DECISIONS])
        self._notify()

    def _refuse_opposed(self, opposed: Facts) -> None:
        for x, _, c in opposed:
            raise InputError(
                f"{self.show(x)} a {self.show(c)} would be both accepted and rejected. "
                "Take one verdict back first, with: kpreason reject --undo"
            )

    def rollback(self) -> None:
        assert self._stored is not None
        (self.dataset, self.meta), self._graphs, self._holdings = self._stored, {}, None

    def apply(self, change: Change) -> None:
        self.dataset = change.applied_to(self.dataset)
        self._graphs = {g: exists or g in change.added.graphs for g, exists in self._graphs.items()}
        self._graphs |= dict.fromkeys(change.created, True) | dict.fromkeys(change.dropped, False)

    def hold(self, holdings: list[Holding]) -> None:
        """Have the next commit put these into the ledger."""
        self._holdings = holdings

    def as_written(self) -> Dataset:
        """The user's graphs, with each literal as it was spelt. A file's spelling outranks what a server made of it."""
        holdings = self.ledger.read(self.dataset) if self._holdings is None else self._holdings
        own = respelt(self.dataset.own, spellings(holdings, self.terms), self.terms)
        return respelt(own, self.backend.spelt, self.terms)

    def claim(self) -> None:
        """Before the ledger is used for a write."""
        if self.backend.is_remote:
            last = None if self.meta.interrupted and not self.meta.writer else self.meta.writer
            self.meta = replace(self.meta, writer=self.ledger.claim(last))

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def replace_graph(self, graph: int, facts: Facts) -> None:
        self.dataset = self.dataset.without([graph]) | self.backend.writable(Dataset({graph: facts}))

    @property
    def prefixes(self) -> dict[str, str]:
        return {**self.meta.prefixes, **PREFIXES}

    def show(self, term: int) -> str:
        return self.naming(self.terms[term]) if self.naming else abbreviate(self.terms[term], self.prefixes)

    def expand(self, name: str) -> str:
        """The N-Triples form of a prefixed name, an IRI with or without brackets, or a blank node's label."""
        name = name.strip()
        prefix, colon, local = name.partition(":")
        if name.startswith("_:"):
            return name
        if name.startswith("<") and name.endswith(">"):
            name = name[1:-1]
        elif colon and prefix in self.prefixes and not local.startswith("//"):
            name = self.prefixes[prefix] + local
        try:
            return str(ox.NamedNode(name))
        except ValueError:
            known = " ".join(f"{prefix}:" for prefix in sorted(self.prefixes))
            raise InputError(f"{name!r} is neither an IRI nor a name with one of the prefixes {known}") from None

    def graph_names(self) -> set[str]:
        """The named graphs that exist now, empty or not."""
        filled = [g for g in self.dataset.graphs if g != DEFAULT_GRAPH] + list(self._graphs)
        dropped = [graph for graph, exists in self._graphs.items() if not exists]
        present, absent = (set(self.terms.decode(ints(graphs))) for graphs in (filled, dropped))
        return (self.backend.graph_names() | present) - absent

    def scope(self, *, commit: bool) -> Scope:
        """What a query sees. It brings `kp:view` up to date, and with `commit` tries to keep that for the next."""
        if self._scope is None or self._scope[0] is not self.dataset:
            scope, view = whole_store(self.dataset, self.terms)
            if view ^ self.dataset[VIEW]:
                self.dataset = Dataset(self.dataset.graphs | {VIEW: view})
            if commit:
                self.save_upkeep()
            self._scope = self.dataset, scope
        return self._scope[1]

    def engine(self) -> ox.Store:
        """An Oxigraph store with the session's dataset: the backend's own if that has it, or else a copy in memory."""
        if self.is_committed and (store := self.backend.engine()) is not None:
            self._replica = None
            return store
        self._replica = self._replica or Replica(ox.Store(), Dataset(), self.terms)
        return self._replica.holding(self.dataset, self.graph_names())

    def peek(self, text: str) -> Answer:
        """Answer a query over the asserted and inferred triples as this session has them, writing nothing."""
        facts = self.dataset.asserted | self.dataset[INFERRED]
        return Query(text, self.prefixes, Scope([""])).answer(in_memory(Dataset({DEFAULT_GRAPH: facts}), self.terms))
