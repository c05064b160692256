"""The file and the line of each finding."""

import io
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import Ints, concat, distinct, ints
from kpreason.lint.report import Finding
from kpreason.model.errors import KpreasonError
from kpreason.model.naming import ends
from kpreason.model.terms import Terms, as_term
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.table import FORMATS
from kpreason.store.nquads import respelt
from kpreason.store.provenance import Source

Texts: TypeAlias = tuple[str, ...]
"""A triple in N-Triples syntax, with "_:" for any blank node."""
_WORD = re.compile(r"[^\W_]+")
_MOST_TRIED = 200
"""Triples of a finding's first term. One that more have, such as a misspelt property, is as much at fault in each."""


def placed(findings: Sequence[Finding], sources: Sequence[Source], terms: Terms) -> list[Finding]:
    files, found = sorted((own for own in sources if own.path), key=lambda own: own.path), list(findings)
    by_file: dict[int, dict[int, Texts]] = defaultdict(dict)
    for number, file, *triple in _blamed(findings, files, terms).iter_rows() if files and findings else ():
        by_file[file][number] = tuple("_:" if terms[term].startswith("_") else terms[term] for term in triple)
    for file, triples in by_file.items():
        path = Path(files[file].path)
        name = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
        lines = _lines(path, set(triples.values()))
        for number, texts in triples.items():
            found[number] = replace(found[number], file=name, line=lines.get(texts))
    return found


def _blamed(findings: Sequence[Finding], files: Sequence[Source], terms: Terms) -> pl.DataFrame:
    """For each finding: a file, and its triple that has the finding's first term and most of the others."""
    parts = [respelt(file.quads, file.spelt, terms).columns() for file in files]
    triples = pl.DataFrame({name: concat([own[side] for own in parts]) for side, name in enumerate("spo")})
    triples = triples.with_columns(file=np.repeat(np.arange(len(files)), [len(own[0]) for own in parts]))
    named = [(number, as_term(own)) for number, one in enumerate(findings) for own in one.about or one.terms]
    used = distinct(concat([column for own in parts for column in own[:3]]))
    wanted = pl.DataFrame(
        {"finding": ints([number for number, _ in named]), "term": _ids([own for _, own in named], used, terms)}
    )
    wanted = wanted.filter(pl.col("term") >= 0).group_by("finding").agg(term=pl.first("term"), terms="term")
    tried = pl.concat(
        triples.with_columns(term=name, side=side).join(wanted, "term", "semi").group_by("term").head(_MOST_TRIED)
        for side, name in enumerate("spo")
    ).join(wanted, "term")
    order = pl.Series(np.argsort(terms.ordered(np.arange(len(terms)))))
    shared = pl.sum_horizontal(pl.col("terms").list.contains(pl.col(name)) for name in "spo")
    tried = tried.sort(-shared.cast(pl.Int64), "side", "file", *(order.gather(tried[name]) for name in "spo"))
    return tried.unique("finding", keep="first").select("finding", "file", *"spo")


def _ids(texts: Sequence[str], used: Ints, terms: Terms) -> Ints:
    """A datatype or a namespace is no term, so one that holds it stands in."""
    ids, every = terms.find(texts), terms.decode(used)
    for place in np.flatnonzero(~np.isin(ids, used))[:_MOST_TRIED].tolist():
        holders = used[every.str.contains(texts[place].rstrip(">"), literal=True).to_numpy()]
        ids[place] = terms.ordered(holders)[0] if len(holders) else -1
    return ids


def _lines(path: Path, wanted: Collection[Texts]) -> dict[Texts, int]:
    """Where the parser stands when it gives each triple. In a format that it does not stream, where its words stand."""
    found: dict[Texts, int] = {}
    with suppress(KpreasonError):
        for open_source in sources_in(path, None):
            with open_source() as source:
                lines = source.stream.read().removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
            with suppress(SyntaxError, ValueError):
                if source.format != "jsonld" and (syntax := FORMATS[source.format].writer):
                    feed = _LineByLine(lines)
                    for quad in ox.parse(cast("IO[bytes]", feed), syntax, base_iri=source.base_iri, lenient=True):
                        triple = tuple("_:" if isinstance(own, ox.BlankNode) else str(own) for own in quad.triple)
                        if triple in wanted:
                            found.setdefault(triple, feed.number)
            return dict(_by_words(lines, set(wanted) - found.keys())) | found
    return found


def _by_words(lines: Sequence[bytes], wanted: Collection[Texts]) -> Iterator[tuple[Texts, int]]:
    """The first line with the subject's name; from there the first with the property's, and then the object's."""
    mentions: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines if wanted else (), 1):
        for word in set(_WORD.findall(line.decode(errors="ignore"))):
            mentions[word].append(number)
    for triple in wanted:
        found = 0
        for name in ends(pl.Series(triple)):
            rarest = min((mentions[word] for word in _WORD.findall(name) if mentions[word]), key=len, default=[])
            found = next(iter(rarest[bisect_left(rarest, found) :][:1]), found)
        if found:
            yield triple, found


class _LineByLine(io.RawIOBase):
    def __init__(self, lines: Sequence[bytes]) -> None:
        self._lines, self._rest, self.number = lines, memoryview(b""), 0

    def readinto(self, buffer: Any) -> int:
        if not self._rest and self.number < len(self._lines):
            self._rest, self.number = memoryview(self._lines[self.number]), self.number + 1
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
