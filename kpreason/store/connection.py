"""A store of any kind, as the layers above see it."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyoxigraph as ox

from kpreason.model.dataset import Change, Dataset
from kpreason.model.errors import ForbiddenError, InputError
from kpreason.model.facts import Facts
from kpreason.model.terms import abbreviate
from kpreason.model.vocabulary import DECISIONS, DEFAULT_GRAPH, INFERRED, META, OWN_GRAPHS, PREDICTED, PREFIXES, VIEW
from kpreason.store.backend import Attached, Backend
from kpreason.store.blanks import name_blank_nodes
from kpreason.store.folder import Folder
from kpreason.store.formats.parsing import Document
from kpreason.store.meta import Meta
from kpreason.store.nquads import in_memory
from kpreason.store.queries import Answer, Query
from kpreason.store.updates import Effect


def _backend(store: str | os.PathLike[str] | ox.Store | None, update_url: str | None) -> Backend:
    if store is None or isinstance(store, ox.Store):
        return Attached(ox.Store() if store is None else store)
    if isinstance(store, str) and re.match("(?i)https?://", store):
        from kpreason.store.endpoint import Endpoint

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
        self._stored: tuple[Dataset, Meta] | None = None

    @contextmanager
    def session(self, *, create: bool = False, trust: bool = False) -> Iterator[Connection]:
        with self.lock:
            if self._stored is not None:
                yield self
                return
            with self.backend.hold(create=create, trust=trust):
                self.dataset = self.backend.read()
                self.meta = Meta.read(self.dataset[META], self.terms, self.backend.name)
                self._stored = self.dataset, self.meta
                try:
                    self._notify()
                    yield self
                    self.commit()
                finally:
                    self._stored = None

    def commit(self, also: Change | None = None) -> None:
        """Write the difference from what is stored. `also` is written even where it seems to change nothing."""
        assert self._stored is not None
        dataset, meta = self._stored
        if self.dataset is dataset and self.meta == meta and not also:
            return
        self.meta = replace(self.meta, interrupted=False)
        self.replace_graph(META, self.meta.facts(self.terms))
        change = Change.between(dataset, self.dataset)
        if also:
            change = Change(change.added | also.added, change.removed | also.removed)
        self._write(change)

    def _write(self, change: Change) -> None:
        if change:
            self.backend.write(change)
        self.dataset = self.backend.read()
        self._stored = self.dataset, self.meta
        self._notify()

    def rollback(self) -> None:
        assert self._stored is not None
        self.dataset, self.meta = self._stored

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def replace_graph(self, graph: int, facts: Facts) -> None:
        self.dataset = self.dataset.without([graph]) | self.backend.writable(Dataset({graph: facts}))

    @property
    def prefixes(self) -> dict[str, str]:
        return {**self.meta.prefixes, **PREFIXES}

    def show(self, term: int) -> str:
        return abbreviate(self.terms[term], self.prefixes)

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

    def content_of(self, document: Document, graph: str | None = None) -> Dataset:
        """A document's quads as they would be stored. Notes its prefixes and its blank nodes' salt in `meta`."""
        keys = [source_key(key) for key in document.keys]
        earlier = next((int(self.meta.salts[key], 16) for key in reversed(keys) if self.meta.salts.get(key)), None)
        table, salt = name_blank_nodes(document.table, earlier)
        usable = {p: iri for p, iri in document.prefixes.items() if _is_prefix(p, iri) and p not in PREFIXES}
        self.meta = replace(
            self.meta,
            prefixes={**usable, **self.meta.prefixes},
            salts={**self.meta.salts, **dict.fromkeys(keys, "" if salt is None else f"{salt:x}")},
        )
        content = table.coded(self.terms)
        if content[META]:  # an export of another store
            theirs = Meta.read(content[META], self.terms, "The file")
            self.meta = replace(
                self.meta,
                prefixes={**theirs.prefixes, **self.meta.prefixes},
                runs=self.meta.runs or theirs.runs,
            )
        if graph is not None:
            (name,) = self.terms.encode([self.expand(graph)]).tolist()
            if name in OWN_GRAPHS:
                raise ForbiddenError(f"Only kpreason writes to {self.show(name)}. Load into a graph of your own.")
            content = content.without([DEFAULT_GRAPH]) | Dataset({name: content[DEFAULT_GRAPH]})
        return content.without([META, VIEW])

    def apply(self, effect: Effect) -> Change:
        """Carry out a user's update, and return what it really changed."""
        asked, before = effect.coded(self.terms), self.dataset
        # CLEAR ALL means all of the user's data, and the next run would empty the derived graphs anyway.
        cleared = bool(before.own) and not asked.applied_to(before)
        if not cleared and (touched := (asked.added.graphs.keys() | asked.removed.graphs.keys()) & OWN_GRAPHS):
            raise ForbiddenError(
                f"Only kpreason writes to {', '.join(sorted(map(self.show, touched)))}. Change the asserted triples, "
                "accept or reject a prediction, or run: kpreason clear"
            )
        asked = Change(asked.added, asked.removed.without([META]))
        self.dataset = asked.applied_to(before)
        self.commit(also=asked)  # a store that others write to may differ from what is known of it
        return Change(asked.added - before, asked.removed & before)

    def peek(self, text: str) -> Answer:
        """Answer a query over the asserted and inferred triples as this session has them, writing nothing."""
        facts = self.dataset.asserted | self.dataset[INFERRED]
        return Query(text, self.prefixes, [""]).answer(in_memory(Dataset({DEFAULT_GRAPH: facts}), self.terms))

    def prepare(self, text: str, *, with_predicted: bool = False) -> Query:
        """A query whose default graph holds each asserted, inferred and accepted triple once.

        Oxigraph repeats a triple that is in two graphs of a default graph. So only graphs that share nothing are used
        as they are, and what the others add to them is kept in `kp:view`.
        """
        self.commit()
        dataset = self.dataset
        wanted = dataset.without({META, VIEW, DECISIONS} | (set() if with_predicted else {PREDICTED})).graphs
        order = sorted(wanted, key=lambda g: (g == PREDICTED, g == INFERRED, -len(wanted[g]), self.terms[g]))
        whole, rest = _disjoint([wanted[g] for g in order]), [dataset.accepted]
        rest += [wanted[g] for g, is_whole in zip(order, whole, strict=True) if not is_whole]
        used = [g for g, is_whole in zip(order, whole, strict=True) if is_whole]
        view = Facts.union(rest)
        for graph in used:
            view -= wanted[graph]
        if change := Change.between(dataset.only([VIEW]), Dataset({VIEW: view})):
            self._write(change)
        graphs = dict.fromkeys(
            [*used, *([VIEW] if view else []), *([] if DEFAULT_GRAPH in wanted else [DEFAULT_GRAPH])]
        )
        return Query(text, self.prefixes, [self.terms[graph] for graph in graphs])


def _disjoint(graphs: Sequence[Facts]) -> list[bool]:
    """Whether each graph shares no triple with any before it."""
    whole = np.ones(len(graphs), np.bool_)
    for p in {p for facts in graphs for p in facts.relations}:
        owners = [i for i, facts in enumerate(graphs) if p in facts.relations]
        if len(owners) > 1:
            pairs = np.concatenate([graphs[i][p].pairs for i in owners])
            order = np.argsort(pairs, kind="stable")
            repeats = order[1:][pairs[order[1:]] == pairs[order[:-1]]]
            whole[np.repeat(owners, [len(graphs[i][p]) for i in owners])[repeats]] = False
    return list(whole)


def _is_prefix(prefix: str, iri: str) -> bool:
    try:
        ox.NamedNode(iri)
    except ValueError:
        return False
    return bool(re.fullmatch(r"([^\W\d_]([\w.-]*[\w-])?)?", prefix))
