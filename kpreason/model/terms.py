"""The dictionary between RDF terms, in N-Triples syntax, and integers."""

import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kpreason.compute.arrays import Hashes, Ints, Mask, ints
from kpreason.model.vocabulary import FIXED_TERMS, PREFIXES, RDF, RESERVED_NAMESPACES, XSD

_SOME, _FEW, _MOST_REMEMBERED = 500, 40, 10_000
"""Up to so many terms are looked for one by one, if only so many of them are not among the remembered ones."""
_STEADY: ContextVar["dict[Terms, tuple[pl.Series, NDArray[np.uint8]]] | None"] = ContextVar("steady", default=None)


class Kind(IntEnum):
    IRI = 0
    RESERVED = 1  # an IRI of RDF, RDFS, OWL, XSD, SWRL or kpreason
    BLANK = 2
    LITERAL = 3
    TRIPLE = 4


_starts = pl.col("term").str.starts_with
_KIND = (
    pl.when(_starts('"'))
    .then(Kind.LITERAL.value)
    .when(_starts("_"))
    .then(Kind.BLANK.value)
    .when(_starts("<<"))
    .then(Kind.TRIPLE.value)
    .when(pl.col("term").str.contains(f"^<(?:{'|'.join(map(pl.escape_regex, RESERVED_NAMESPACES))})"))
    .then(Kind.RESERVED.value)
    .otherwise(Kind.IRI.value)
)


class Terms:
    """It only grows, so an id keeps its meaning. Ids follow the order of arrival: no result may depend on them."""

    def __init__(self) -> None:
        text = pl.Series("term", FIXED_TERMS)
        self._all = text, _kinds(text)
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._remembered: dict[str, int] = {}
        self._growing = threading.RLock()
        self.size = 0
        """Roughly the bytes that the terms take."""

    def __reduce__(self) -> tuple[type["Terms"], tuple[()], dict[str, object]]:
        """A worker in another process gets the terms, and a lock of its own."""
        return Terms, (), {"_all": (self.text, self.kinds)}

    @contextmanager
    def steady(self) -> Iterator[None]:
        """In this context, the dictionary grows only by its own `encode`, so arrays by term id keep their length."""
        token = _STEADY.set(seen if self in (seen := _STEADY.get() or {}) else {self: self._all})
        try:
            yield
        finally:
            _STEADY.reset(token)

    def catch_up(self) -> None:
        """Under `steady`, before using ids that another thread has made."""
        if self in (seen := _STEADY.get() or {}):
            seen[self] = self._all

    @property
    def text(self) -> pl.Series:
        return (_STEADY.get() or {}).get(self, self._all)[0]

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return (_STEADY.get() or {}).get(self, self._all)[1]

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, term: int) -> str:
        return str(self.text[int(term)])

    def encode(self, texts: pl.Series | Iterable[str]) -> Ints:
        """The id of each term; new ones are added."""
        column, size = _column(texts), len(self)
        ids = self.find(column)
        unknown = ids < 0
        if unknown.any():
            with self._growing:
                self.catch_up()
                if len(self) > size:  # another thread has added some
                    return self.encode(column)
                fresh, codes = factorize(column.filter(unknown))
                ids[unknown] = codes + len(self)
                self.extend(fresh)
        return ids

    def named(self, names: str) -> Ints:
        """The ids of built-in terms, given as prefixed names with spaces between them."""
        return self.encode(
            f"<{PREFIXES[prefix]}{local}>" for prefix, local in (name.split(":") for name in names.split())
        )

    def extend(self, fresh: pl.Series) -> None:
        """Add terms that the caller knows to be distinct and new."""
        text, kinds = pl.concat([self.text, fresh.alias("term")]), np.concatenate([self.kinds, _kinds(fresh)])
        self._all = text.rechunk() if text.n_chunks() > 32 else text, kinds
        self.size += int(fresh.str.len_bytes().cast(pl.Int64).sum()) + 32 * len(fresh)
        self.catch_up()

    def adopt(self, texts: pl.Series) -> bool:
        """Whether ids mean the same in both, as one begins with the other. It gains the terms that it lacked."""
        with self._growing:
            self.catch_up()
            if fits := texts[: len(self)].equals(self.text[: len(texts)]):
                self.extend(texts[len(self) :])
        return fits

    def find(self, texts: pl.Series | Iterable[str]) -> Ints:
        """The id of each term, or -1."""
        column = _column(texts)
        if len(column) > _SOME:
            return positions(column, self.text)
        texts, size = column.to_list(), len(self)
        known = self._remembered = self._remembered if len(self._remembered) < _MOST_REMEMBERED else {}
        if unknown := list({text for text in texts if text not in known}):
            wanted = _column(unknown)
            is_near = np.isin(self.hashes, wanted.hash()) if len(unknown) < _FEW else self.text.is_in(wanted.implode())
            if len(near := np.flatnonzero(is_near)):
                known.update(zip(self.decode(near).to_list(), near.tolist(), strict=True))
        ids = ints([known.get(text, -1) for text in texts])
        return np.where(ids < size, ids, -1)

    def decode(self, ids: Ints) -> pl.Series:
        return self.text[ids]

    def values(self, ids: Ints) -> pl.Series:
        """As users see them: IRIs without brackets, other terms in N-Triples syntax."""
        return self.decode(ids).str.replace(r"^<([^<].*)>$", "$1")

    def value(self, term: int) -> str:
        text = self[term]
        return text[1:-1] if text.startswith("<") and not text.startswith("<<") else text

    def of_values(self, names: Iterable[str]) -> Ints:
        """The ids of terms as `values` gives them."""
        return self.encode(map(as_term, names))

    def ordered(self, ids: Ints) -> Ints:
        """The ids by their text: the order to use wherever order could show in a result."""
        return np.asarray(ids[self.decode(ids).arg_sort().to_numpy()])

    def mask(self, ids: Ints) -> Mask:
        marked = np.zeros(len(self), np.bool_)
        marked[ids] = True
        return marked

    def literals(self, ids: Ints) -> pl.DataFrame:
        return taken_apart(self.decode(ids))

    @property
    def hashes(self) -> Hashes:
        """A fast hash of every term, for telling whether something changed. It may differ between installations."""
        if len(hashes := self._hashes) < len(self):
            self._hashes = hashes = np.concatenate([hashes, self.text[len(hashes) :].hash().to_numpy()])
        return hashes[: len(self)]


def taken_apart(literals: pl.Series) -> pl.DataFrame:
    """Lexical form and datatype IRI of each literal."""
    parts = literals.str.extract_groups(r'^(?<quoted>".*")(?:\^\^<(?<type>.*)>|@(?<tag>.*))?$')
    plain = pl.when(pl.col("tag").is_null()).then(pl.lit(XSD + "string")).otherwise(pl.lit(RDF + "langString"))
    # The escapes of canonical N-Triples are a subset of JSON's.
    return parts.struct.unnest().select(
        form=pl.col("quoted").str.json_decode(pl.String), datatype=pl.col("type").fill_null(plain)
    )


def _column(texts: pl.Series | Iterable[str]) -> pl.Series:
    return texts if isinstance(texts, pl.Series) else pl.Series(list(texts), dtype=pl.String)


def _kinds(texts: pl.Series) -> NDArray[np.uint8]:
    return texts.to_frame("term").select(_KIND).to_series().to_numpy().astype(np.uint8)


def checksums(texts: pl.Series) -> Ints:
    """A hash of each text that is the same in every release and on every machine."""
    return np.fromiter(map(zlib.crc32, texts.cast(pl.Binary).to_list()), np.int64, len(texts))


def positions(values: pl.Series, table: pl.Series) -> Ints:
    """The position of each value in a table of distinct ones, or -1."""
    index = table.to_frame("key").with_row_index("at")
    if len(values) < len(table) // 8:
        index = index.filter(pl.col("key").is_in(values.implode()))
    found = values.to_frame("key").join(index, on="key", how="left", maintain_order="left")
    return found["at"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


def factorize(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values in order of first appearance, and the position of each value among them."""
    first = values.to_frame("key").with_row_index().select(pl.col("index").first().over("key")).to_series().to_numpy()
    is_first = first == np.arange(len(values))
    return values.filter(is_first), ints(np.cumsum(is_first) - 1)[first]


def as_term(value: str) -> str:
    """From how users see a term to N-Triples syntax."""
    return value if value.startswith(("_:", '"', "<")) else f"<{value}>"


def abbreviate(text: str, prefixes: Mapping[str, str]) -> str:
    """A term in N-Triples syntax, as a prefixed name where a prefix fits."""
    if text.startswith("<") and not text.startswith("<<"):
        for prefix, namespace in sorted(prefixes.items(), key=lambda item: (-len(item[1]), not item[0])):
            local = text[1 + len(namespace) : -1]
            if text.startswith(namespace, 1) and local.replace("-", "").replace("_", "").isalnum():
                return f"{prefix}:{local}"
    return text
