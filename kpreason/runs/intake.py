"""Taking files into a store, so that a triple goes only when no file and no update holds it any more."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import Mask, concat
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import ForbiddenError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.tables import count, some
from kpreason.model.terms import Kind
from kpreason.model.verdicts import without_verdicts
from kpreason.runs.cells import Concepts
from kpreason.runs.places import Places
from kpreason.runs.rows import Mapped
from kpreason.runs.run import Run
from kpreason.store.blanks import OWN_LABEL, name_blank_nodes, own_labels
from kpreason.store.formats.files import content_digest
from kpreason.store.formats.parsing import Document, parse_file
from kpreason.store.formats.table import FORMATS, format_of, table_extension
from kpreason.store.meta import Meta, short_hash
from kpreason.store.migration import upgraded_verdicts
from kpreason.store.nquads import QuadTable
from kpreason.store.provenance import INEXACT, Provenance, Source

_SMALL = 1 << 15  # bytes


class Intake:
    """Take files and other documents, and then `finish`.

    If it `is_following`, a file brings only its edits, and so never brings back what an update has deleted.
    """

    def __init__(
        self, run: Run, provenance: Provenance, graph: str | None = None, *, is_following: bool = False
    ) -> None:
        self._run, self._provenance, self._graph, self._is_following = run, provenance, graph, is_following
        self._before = provenance.sources()
        self._places = Places(self._before, run.place.workspace, lambda: self._run.terms[self._target()])
        self._old_salts, self._salts = run.meta.salts, dict(run.meta.salts)
        self._salts_in_use = {self._salts.get(short_hash(source.path)) for source in self._places.unmatched}
        self._taken: list[tuple[Source, list[Source], bool]] = []  # with what it held, and whether it is all there
        self._pathless: list[Source] = []
        self._contents: list[Dataset] = []
        self._clashes: dict[str, str] = {}
        self._ready: dict[str, tuple[Dataset, Dataset, str]] = {}

    def _target(self) -> int:
        """Late, since a file may declare the prefix of its own graph."""
        run = self._run
        graph = v.DEFAULT_GRAPH if self._graph is None else int(run.terms.encode([run.expand(self._graph)])[0])
        if graph in v.OWN_GRAPHS:
            raise ForbiddenError(f"Only kpreason writes to {run.show(graph)}. Load into a graph of your own.")
        return graph

    def take(self, document: Document) -> None:
        """What has no path is held like an update."""
        content, spelt, _ = self._content(document, "", ())
        self._pathless.append(Source(quads=content.own, spelt=spelt))
        self._contents.append(content)

    def table(self, source: Any, mapped: Mapped) -> Document:
        """Of a file or a frame, whose cells meet the concepts of the store and of the files that were taken before."""
        run, lost = self._run, Dataset.union([_pooled(earlier).quads - now.quads for now, earlier, _ in self._taken])
        facts = Dataset.union([run.dataset - lost, *self._contents]).asserted
        document, meta = mapped.document(source, run, Concepts(facts, run.terms))
        self._run = replace(run, meta=meta)
        return document

    def expect(self, paths: Iterable[Path]) -> None:
        """The files that are about to be taken. One may have moved to where another was."""
        self._places.find_moves(paths, self._is_an_edit)

    def _is_an_edit(self, path: Path, source: Source) -> bool:
        """Whether the file still says most of what the source did."""
        if table_extension(path):  # it has no blank nodes, whose verdicts would hang on the answer
            return True
        document = parse_file(path, skip_bad=True, is_quiet=True)
        salt = self._old_salts.get(short_hash(source.path), "")
        ((content, _, _),) = self._coded([document], [salt], (), np.zeros(len(document.table.texts), np.bool_))
        kept = Facts.union(content.graphs.values()) & Facts.union(source.quads.graphs.values())
        return 2 * len(kept) > len(source.quads)

    def read_ahead(self, paths: Iterable[Path], parse: Callable[[Path], Document]) -> dict[Path, Document]:
        """Parse the small files that are new, and code them together: each step costs the same for one as for all."""
        small = [path for path in paths if path.is_file() and path.stat().st_size < _SMALL]
        new = {path: parse(path) for path in small if not self._places.knows(path)}
        if len(new) > 1:
            documents = list(new.values())
            texts = QuadTable.joined([document.table for document in documents]).texts
            blank = texts.filter(texts.str.starts_with("_"))
            if not blank.str.contains(OWN_LABEL).any() and (self._run.terms.find(blank) < 0).all():  # as of no export
                found = self._coded(documents, [""] * len(new), self._salts_in_use, np.zeros(len(texts), np.bool_))
                self._ready = {document.name: one for document, one in zip(documents, found, strict=True)}
        return new

    def _coded(
        self, documents: list[Document], salts: list[str], in_use: Collection[str | None], unchanged: Mask
    ) -> list[tuple[Dataset, Dataset, str]]:
        table, salts = name_blank_nodes([document.table for document in documents], salts, in_use, unchanged)
        parts = table.coded_apart([len(document.table) for document in documents], self._run.terms)
        return [(*part, salt) for part, salt in zip(parts, salts, strict=True)]

    def take_file(self, path: Path, parse: Callable[[Path], Document], *, is_followed: bool) -> None:
        if (digest := content_digest(path)) is None:
            self.take(parse(path))
            return
        found = self._places.source_of(path, digest)
        same = self._places.at(found)
        headers = [(s.path, s.digest, s.relative, s.folder, s.is_followed >= is_followed, s.is_unsure) for s in same]
        is_unchanged = headers == [(found.path, digest, found.relative, found.folder, True, False)]
        if is_unchanged and (self._is_following or not same[0].quads - self._run.dataset):
            return

        document = parse(path)
        self._learn_prefixes(document.prefixes)
        same = same or self._places.moved(found)
        is_replaced = not same and self._places.is_vacated(found)
        salt = "" if is_replaced else self._old_salts.get(short_hash((same or [found])[0].path), "")
        content, spelt, salt = self._content(document, salt, self._salts_in_use)
        if salt:
            self._salts[short_hash(found.path)] = salt
            self._salts_in_use.add(salt)
        # A JSON-LD file may take its meaning from a context beside it, and a table from a vocabulary.
        is_dependent = format_of(path)[0] is FORMATS["jsonld"] or table_extension(path)
        is_repeatable = not (document.skipped or content - content.own or is_dependent)
        source = replace(
            found,
            graph=self._run.terms[self._target()],
            digest=digest if is_repeatable else INEXACT + digest,
            is_followed=is_followed or any(earlier.is_followed for earlier in same),
            quads=content.own,
            spelt=spelt,
        )
        self._match(source, same, is_whole=not document.skipped)
        if self._is_following:
            content = content.own - (same[0].quads if same and not any(s.is_unsure for s in same) else Dataset())
        self._contents.append(content)

    def _match(self, source: Source, earlier: list[Source], *, is_whole: bool) -> None:
        for one in earlier:
            del self._places.unmatched[one]
        self._taken.append((source, earlier, is_whole))

    def _learn_prefixes(self, prefixes: dict[str, str]) -> None:
        run = self._run
        if new := {p: iri for p, iri in prefixes.items() if p not in run.prefixes and _is_prefix(p, iri)}:
            self._run = replace(run, meta=replace(run.meta, prefixes={**new, **run.meta.prefixes}))

    def _content(self, document: Document, salt: str, in_use: Collection[str | None]) -> tuple[Dataset, Dataset, str]:
        """The quads that a store would hold, their spellings, and the salt of their blank nodes."""
        self._learn_prefixes(document.prefixes)
        for prefix, clash in document.prefix_clashes(self._run.prefixes).items():
            if self._clashes.setdefault(prefix, clash) is clash:
                log.warning("%s", clash)
        store, terms = self._run.dataset, self._run.terms
        ready = self._ready.pop(document.name, None)
        if ready is None or salt or (ready[2] and ready[2] in in_use):
            unchanged = own_labels(document.table, store, terms, is_first=not salt)
            (ready,) = self._coded([document], [salt], in_use, unchanged)
        content, spelt, salt = ready
        if content[v.META]:
            exported = Meta.read(content[v.META], terms, "The file")
            self._learn_prefixes(dict(exported.prefixes))
            if exported.version == 1:
                old = replace(self._run, dataset=content, meta=exported)
                content = content.with_graph(v.DECISIONS, upgraded_verdicts(old, content[v.DECISIONS], old.targets))
            meta = self._run.meta
            self._run = replace(self._run, meta=replace(meta, records=meta.records or exported.records))
        # An export's results stand in for those that the store lacks. They never mix with its own.
        left_out = [v.DEFAULT_GRAPH, v.META, v.VIEW, *(g for g in (v.INFERRED, v.PREDICTED) if store[g])]
        graph = self._target()
        content, spelt = (part.without(left_out) | Dataset({graph: part[v.DEFAULT_GRAPH]}) for part in (content, spelt))
        return content, spelt, salt

    def miss(self, roots: Sequence[Path], present: Collection[Path]) -> list[Path]:
        """A followed file that has been deleted from one of these places now holds nothing.

        Returns the folders that seem to be moved or unmounted, whose files stay. `present` are all the files.
        """
        deleted, away = self._places.missing(roots, present)
        for source in deleted:
            self._match(replace(source, quads=Dataset(), spelt=Dataset()), [source], is_whole=True)
        return away

    def finish(self, *, replacing: bool) -> tuple[Run, list[Source] | None, int]:
        """With the sources to commit, and the number of triples that files have lost, which go if `replacing`."""
        run, store = self._run, self._run.dataset
        if not self._taken and not self._contents:
            return run, None, 0
        new, held = _pooled([source for source, _, _ in self._taken]).quads, _pooled(self._before).quads
        # What came by other means needs noting only where a file holds it too.
        before, piped = (_pooled([s for s in some if not s.path]) for some in (self._before, self._pathless))
        others = (before.quads & store) | (piped.quads & held) | (piped.quads & new) | ((new & store) - held)
        sources = [Source(quads=others, spelt=before.spelt | piped.spelt), *self._places.unmatched]
        holding, lost = [source.quads for source in sources] + [new], list[Dataset]()
        for source, earlier, is_whole in self._taken:
            if dropped := _pooled(earlier).quads - source.quads:
                (lost if is_whole else holding).append(dropped)
                if replacing and not is_whole:
                    log.warning("Parts of %s were skipped, so what it held before stays.", source.path)
                if not (replacing and is_whole):
                    both = _pooled([source, *earlier])
                    source = replace(source, digest=source.inexact, quads=both.quads, spelt=both.spelt)
            sources.append(source)
        gone = Dataset.union(lost) & store
        for quads in (*holding, self._provenance.inserted()) if gone else ():
            gone -= quads
        dataset = (store - gone if replacing else store) | Dataset.union(self._contents)
        sources = [source for source in sources if source.quads or source.spelt]
        for path in {source.path for source in self._before} - {source.path for source in sources}:
            self._salts.pop(short_hash(path), None)
        run = replace(run, dataset=dataset, meta=replace(run.meta, salts=self._salts))
        run = _without_lost_verdicts(run, gone, self._run, replacing) if gone else run
        return run, sources, len(gone)


def _pooled(sources: Sequence[Source]) -> Source:
    return Source(quads=Dataset.union([s.quads for s in sources]), spelt=Dataset.union([s.spelt for s in sources]))


def _without_lost_verdicts(run: Run, gone: Dataset, before: Run, replacing: bool) -> Run:
    """A blank node whose triples were edited is another node, and to say which would be a guess."""
    terms, decided = run.terms, run.dataset.verdicts.triples
    is_lost = terms.mask(concat(list(gone.columns()[::2]))) & (terms.kinds == Kind.BLANK)
    if decided.mentioning(is_lost):
        is_lost[concat(list((run.dataset.own - gone).columns()[::2]))] = False
    if not (lost := decided.mentioning(is_lost)):
        return run
    individuals = before.names.described(lost.columns()[0])
    triples = some(sorted(f"{x} {run.show(p)} {run.show(o)}" for x, (_, p, o) in zip(individuals, lost, strict=True)))
    fate = f"{'Dropped' if replacing else 'Only the old nodes have'} {count(len(lost), 'verdict')}"
    log.warning("%s, as a file has edited or lost their blank nodes: %s.", fate, triples)
    return run.with_graph(v.DECISIONS, without_verdicts(run.dataset[v.DECISIONS], lost)) if replacing else run


def _is_prefix(prefix: str, iri: str) -> bool:
    try:
        ox.NamedNode(iri)
    except ValueError:
        return False
    return bool(re.fullmatch(r"([^\W\d_]([\w.-]*[\w-])?)?", prefix))
