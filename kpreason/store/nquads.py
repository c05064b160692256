"""The edge between text and integers: canonical N-Quads, as Oxigraph writes them, in both directions."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import IO, Any, cast

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import NONE, Ints, concat, ints, mix, numbered
from kpreason.model.dataset import Dataset
from kpreason.model.progress import progress
from kpreason.model.terms import Terms, factorize

NQUADS = ox.RdfFormat.N_QUADS
_CHUNK_BYTES = 1 << 24
_CHUNK_QUADS = 100_000
_MAY_BE_RESPELT = r'^<<|^".*>$|"@[a-z0-9-]*[A-Z][\w-]*$|[\x00-\x1f\x7f\x{fffe}\x{ffff}]'
_GRAPH = r' (<[^ "]+>|_:[^ "]+)$'  # no literal ends like this: its last word holds a quote
_LINE = re.compile(rf"(?m)^([^ ]+) ([^ ]+) (.+?)(?:{_GRAPH[:-1]})? +\.$")
_FEW_BYTES, _FEW_QUADS = 1 << 14, 100
"""Up to here, Python is done with lines sooner than polars gets going."""


@dataclass(frozen=True)
class QuadTable:
    """Quads with a dictionary of their own, which can still be rewritten or thrown away."""

    texts: pl.Series
    columns: tuple[Ints, ...]
    """Subjects, predicates, objects and graphs, as positions in `texts`. The default graph is ""."""
    spellings: Ints | None = None
    """The objects as they were before `normalised`, if it changed any."""

    @staticmethod
    def written_by(write: Callable[[IO[bytes]], object], title: str = "Reading") -> QuadTable:
        with progress(title, "quads") as advance, ThreadPoolExecutor(1) as coder:
            sink = _Sink(advance, coder)
            write(cast(IO[bytes], sink))
            return sink.table()

    @staticmethod
    def of_quads(quads: Iterable[ox.Quad], title: str = "Reading") -> QuadTable:
        return QuadTable.written_by(lambda sink: ox.serialize(quads, sink, NQUADS), title)

    @staticmethod
    def of_lines(data: bytes) -> QuadTable:
        if len(data) > _FEW_BYTES:
            return QuadTable.written_by(lambda sink: sink.write(data))
        places = {"": 0}
        rows = [[places.setdefault(term, len(places)) for term in row] for row in _LINE.findall(data.decode())]
        return QuadTable(pl.Series("text", list(places)), tuple(ints(rows).reshape(-1, 4).T))

    @staticmethod
    def of_store(store: ox.Store) -> QuadTable:
        return QuadTable.written_by(lambda sink: store.dump(sink, NQUADS), "Reading the store")

    @staticmethod
    def joined(tables: Sequence[QuadTable]) -> QuadTable:
        """Their rows one after the other. The dictionary may repeat a term."""
        if len(tables) == 1:
            return tables[0]
        starts = np.cumsum([0, *(len(table.texts) for table in tables)])
        each = [(*t.columns, t.columns[2] if t.spellings is None else t.spellings) for t in tables]
        *columns, spellings = (concat([own[i] + starts[n] for n, own in enumerate(each)]) for i in range(5))
        return QuadTable(pl.concat(table.texts for table in tables).rechunk(), tuple(columns), spellings)

    def __len__(self) -> int:
        return len(self.columns[0])

    def with_texts(self, places: Ints, texts: Iterable[str] | pl.Series) -> QuadTable:
        if not len(places):
            return self
        distinct, codes = factorize(self.texts.clone().scatter(places, pl.Series(texts, dtype=pl.String)))
        spellings = None if self.spellings is None else codes[self.spellings]
        return QuadTable(distinct, tuple(codes[column] for column in self.columns), spellings)

    def normalised(self) -> QuadTable:
        """With literals spelled as Oxigraph stores them ("01" as "1"), so that they equal what is read back."""
        normal = canonical(self.texts)
        changed = (normal != self.texts).arg_true().to_numpy()
        if not len(changed):
            return self
        texts, codes = factorize(pl.concat([normal, self.texts.gather(changed)]))
        before = codes[: len(normal)].copy()
        before[changed] = codes[len(normal) :]
        return QuadTable(texts, tuple(codes[column] for column in self.columns), before[self.columns[2]])

    def coded(self, terms: Terms) -> Dataset:
        ids = terms.encode(self.texts)
        return Dataset.of(*(ids[column] for column in self.columns))

    def spelt(self, terms: Terms) -> Dataset:
        return Dataset() if self.spellings is None else next(self.coded_apart([len(self)], terms))[1]

    def coded_apart(self, sizes: Sequence[int], terms: Terms) -> Iterator[tuple[Dataset, Dataset]]:
        """For each run of rows: its quads, and every spelling of each quad that has one other than the canonical."""
        ids = terms.encode(self.texts)
        columns = [ids[c] for c in (*self.columns, self.columns[2] if self.spellings is None else self.spellings)]
        for start, stop in pairwise(accumulate(sizes, initial=0)):
            s, p, o, g, spelt = (column[start:stop] for column in columns)
            is_odd = spelt != o
            rows = np.isin(keys := mix(s, p, o, g), keys[is_odd]) if is_odd.any() else NONE
            yield Dataset.of(s, p, o, g), Dataset.of(s[rows], p[rows], spelt[rows], g[rows])


def canonical(texts: pl.Series) -> pl.Series:
    """Each term as Oxigraph gives it back."""
    places = texts.str.contains(_MAY_BE_RESPELT).arg_true().to_numpy().astype(np.int64)
    spelled: list[pl.Series] = []
    for start in range(0, len(places), _CHUNK_QUADS):
        batch = texts.gather(places[start : start + _CHUNK_QUADS]).to_frame("o").with_row_index("s")
        lines = batch.select(pl.format("<n:{}> <n:> {} .\n", "s", "o").str.join("")).item()
        scratch = ox.Store()
        scratch.extend(ox.parse(lines, NQUADS, lenient=True))
        back = QuadTable.of_store(scratch)
        numbers = back.texts.gather(back.columns[0]).str.strip_chars("<n:>").cast(pl.Int64)
        spelled.append(back.texts.gather(back.columns[2]).gather(numbers.arg_sort()))
    return texts.clone().scatter(places, pl.concat(spelled)) if spelled else texts


def normal(spelt: Dataset, terms: Terms) -> tuple[Ints, ...]:
    """The columns of the quads, with canonical literals."""
    s, p, o, g = spelt.columns()
    objects, places = numbered(o)
    return s, p, terms.encode(canonical(terms.decode(objects)))[places], g


def respelt(dataset: Dataset, spelt: Dataset, terms: Terms) -> Dataset:
    """With each quad that has spellings in `spelt` replaced by them."""
    if not (spelt := spelt.only(dataset.graphs)):
        return dataset
    columns = normal(spelt, terms)
    known = Dataset.of(*columns) & dataset
    rows = np.isin(mix(*columns), mix(*known.columns()))
    return (dataset - known) | Dataset.of(*(column[rows] for column in spelt.columns()))


class _Sink(io.RawIOBase):
    """A file that codes N-Quads as they arrive, in a second thread, so that the whole text is never in memory."""

    def __init__(self, advance: Callable[[int], object], coder: Executor) -> None:
        self._advance, self._coder = advance, coder
        self._coding: Future[None] | None = None
        self._pending = bytearray()
        self._texts: list[pl.Series] = [pl.Series("text", [""])]
        self._columns: list[list[Ints]] = [[], [], [], []]
        self._size = 1

    def write(self, data: Any) -> int:
        self._pending += data
        if len(self._pending) > _CHUNK_BYTES:
            self._wait()
            self._coding = self._coder.submit(self._code, self._whole_lines())
        return len(data)

    def _wait(self) -> None:
        if self._coding is not None:
            self._coding.result()

    def _whole_lines(self) -> bytes:
        end = self._pending.rfind(b"\n") + 1
        chunk, self._pending = bytes(memoryview(self._pending)[:end]), self._pending[end:]
        return chunk

    def _code(self, chunk: bytes) -> None:
        if not chunk:
            return
        lines = pl.read_csv(chunk, has_header=False, separator="\n", quote_char=None, schema={"line": pl.String})
        subjects, predicates, tails = lines["line"].str.splitn(" ", 3).struct.unnest()
        for place, column in enumerate((subjects, predicates)):
            self._keep(place, *factorize(column))
        tails, codes = factorize(tails)
        tails = tails.str.strip_suffix(" .")
        graphs, graph_codes = factorize(tails.str.extract(_GRAPH).fill_null(""))
        self._keep(2, tails.str.replace(_GRAPH, "") if graphs.to_list() != [""] else tails, codes)
        self._keep(3, graphs, graph_codes[codes])
        self._advance(len(lines))

    def _keep(self, place: int, texts: pl.Series, codes: Ints) -> None:
        self._texts.append((texts + "").alias("text"))  # a copy: a view would keep the whole chunk alive
        self._columns[place].append(codes + self._size)
        self._size += len(texts)

    def table(self) -> QuadTable:
        self._wait()
        self._code(self._whole_lines())
        texts, codes = factorize(pl.concat(self._texts))
        return QuadTable(texts, tuple(codes[concat(parts)] for parts in self._columns))


def batches(columns: tuple[Ints, ...], size: int) -> Iterator[tuple[Ints, ...]]:
    return (tuple(column[start : start + size] for column in columns) for start in range(0, len(columns[0]), size))


def lines(columns: tuple[Ints, ...], terms: Terms, pattern: str = "{} {} {} {} .\n") -> Iterator[str]:
    """Rows of term ids as text, in chunks."""
    for batch in batches(columns, _CHUNK_QUADS):
        texts = {str(i): terms.decode(column) for i, column in enumerate(batch)}
        yield pl.DataFrame(texts).select(pl.format(pattern, *texts).str.join("")).item()


def as_nquads(columns: tuple[Ints, ...], terms: Terms) -> bytes:
    if len(columns[0]) <= _FEW_QUADS:
        texts = terms.decode(np.column_stack(columns).ravel()).to_list()
        return "".join(" ".join(texts[start : start + 4]) + " .\n" for start in range(0, len(texts), 4)).encode()
    frame, file = pl.DataFrame({str(i): terms.decode(column) for i, column in enumerate(columns)}), io.BytesIO()
    frame.write_csv(file, include_header=False, separator=" ", quote_style="never", line_terminator=" .\n")
    return file.getvalue()


def as_lines(dataset: Dataset, terms: Terms) -> bytes:
    return as_nquads(dataset.columns(), terms)


def quads(columns: tuple[Ints, ...], terms: Terms) -> Iterator[ox.Quad]:
    for batch in batches(columns, _CHUNK_QUADS):
        yield from ox.parse(as_nquads(batch, terms), NQUADS, lenient=True)


def in_memory(dataset: Dataset, terms: Terms) -> ox.Store:
    store = ox.Store()
    store.bulk_extend(quads(dataset.columns(), terms))
    return store


def graph_name(text: str) -> ox.NamedNode | ox.BlankNode | ox.DefaultGraph:
    if not text:
        return ox.DefaultGraph()
    return ox.BlankNode(text[2:]) if text.startswith("_") else ox.NamedNode(text[1:-1])
