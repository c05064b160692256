"""A table as triples: a row is an individual, and a column a property."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.model.errors import InputError
from kpreason.model.progress import log
from kpreason.model.tables import count, some
from kpreason.model.terms import factorize
from kpreason.runs.cells import IRI, Column, Concepts
from kpreason.runs.settings import last_predicting
from kpreason.store.formats.coding import normalised
from kpreason.store.formats.parsing import Document
from kpreason.store.meta import Meta, short_hash
from kpreason.store.nquads import QuadTable
from kpreason.store.snapshot import Snapshot
from kpreason.store.tables.grid import Grid
from kpreason.store.tables.reading import is_frame, read_table

GUESSES = ("_predicted", "_confidence", "_reason")
"""The endings of the columns that `fill` adds. They are never read: a guess is no fact."""
_ID_NAMES = ("id", "@id", "iri", "uri", "identifier")
_LAST = "last"


@dataclass(frozen=True)
class Mapped:
    """How tables become triples. What is not given is as it was for a file of that name, or else for the last table."""

    base: str = ""
    id: str = ""
    target: str = ""
    """The property that is to be completed, as the user names it."""

    def document(self, source: Any, snapshot: Snapshot, concepts: Concepts) -> tuple[Document, Meta]:
        """Of a file or a frame, with what the store is to remember."""
        key = _LAST if is_frame(source) else short_hash(Path(source).name)
        grid, base, id = self.read(source, snapshot, key)
        if not base:
            raise InputError(
                f"{grid.name} is a table. Say under which IRI its rows and columns are to be named, "
                "as in: kpreason load STORE TABLE --base https://example.org/"
            )
        if id is None:
            raise InputError(f"{grid.name}: no column is known to tell the rows apart. {_ways_to_identify(grid)}")
        last = last_predicting(snapshot.meta)
        named = {re.sub(r".*[/#:]", "", name.rstrip(">")) for name in (self.target, last.property, *last.earlier)}
        properties = [(f"<{base}{name}>", column) for name, column in columns_of(grid, concepts, {id}, named)]
        tables = {**snapshot.meta.tables, **dict.fromkeys((key, _LAST), (base, grid.header[id]))}
        prefixes = {**({} if base in snapshot.prefixes.values() else {"table": base}), **snapshot.meta.prefixes}
        meta = replace(snapshot.meta, tables=tables, prefixes=prefixes)
        return as_document(grid, individuals(grid, id, base), properties), meta

    def read(self, source: Any, snapshot: Snapshot, key: str = _LAST) -> tuple[Grid, str, int | None]:
        """With the base, and the column of the ids."""
        base, id = snapshot.meta.tables.get(key) or snapshot.meta.tables.get(_LAST, ("", ""))
        grid = read_table(source, [self.id or id] if self.id or id else [])
        grid.require_order()
        base = as_base(self.base, snapshot) if self.base else base
        is_known = self.id or (id and (key in snapshot.meta.tables.keys() - {_LAST} or grid.find(id) is not None))
        return grid, base, grid.place(self.id or id) if is_known else id_column(grid)


def as_base(name: str, snapshot: Snapshot) -> str:
    base = snapshot.expand(name)[1:-1]
    if not base.endswith(("/", "#", ":", "_", "-", "=")):
        raise InputError(f"Names are appended to --base as it is, so let it end in / or #, as in {base}/")
    return base


def id_column(grid: Grid) -> int | None:
    """One that is named so; or else the first, if it has a code of its own for each row."""
    named = [place for name in _ID_NAMES if (place := grid.find(name)) is not None]
    first = next(place for place, name in enumerate(grid.header) if name)
    is_key = is_unique(grid.columns[first]) and not grid.columns[first].str.contains(r"\s").any()
    return named[0] if named else first if is_key and len(grid.header) > first + 1 else None


def is_unique(cells: pl.Series) -> bool:
    return cells.n_unique() == len(cells) and (cells != "").all()


def _ways_to_identify(grid: Grid) -> str:
    keys = [name for name, cells in zip(grid.header, grid.columns, strict=False) if name and is_unique(cells)]
    why = "so that a row keeps its verdicts when it is moved or edited"
    return f"Add a column named id{f', or name one of {some(keys)} with --id' * bool(keys)}, {why}."


def individuals(grid: Grid, id: int, base: str) -> pl.Series:
    """An id that is an IRI stays as it is."""
    ids, name = grid.columns[id], grid.header[id]
    for row in (ids == "").arg_true()[:1]:
        raise InputError(
            f"{grid.name}, line {grid.lines[row]}: the row has no {name}. Give it one, or choose another --id."
        )
    for row in (~ids.is_first_distinct()).arg_true()[:1]:
        lines = f"lines {grid.lines[(ids == ids[row]).arg_true()[0]]} and {grid.lines[row]}"
        raise InputError(f"{grid.name}, {lines}: both have the {name} {ids[row]}. Change one, or choose another --id.")
    return pl.Series([f"<{own}>" if _is_iri(own) else f"<{base}{_escaped(own)}>" for own in ids], dtype=pl.String)


def _is_iri(text: str) -> bool:
    try:
        return bool(re.match(IRI, text) and ox.NamedNode(text))
    except ValueError:
        return False


def _escaped(name: str) -> str:
    return re.sub(r"[^\w.~-]+", lambda found: quote(found[0], safe=""), name)


def local_name(grid: Grid, place: int) -> str:
    return _escaped(grid.header[place].replace(" ", "_")) or f"column_{place + 1}"


def columns_of(
    grid: Grid, concepts: Concepts, skipped: Collection[int | None], targets: Collection[str]
) -> Iterator[tuple[str, Column]]:
    """By the ends of their IRIs, which is how `targets` are named too."""
    guessed, seen = {name + ending for name in grid.header for ending in GUESSES}, set[str]()
    for place, (name, cells) in enumerate(zip(grid.header, grid.columns, strict=False)):
        if place in skipped or name in guessed:
            continue
        if (local := local_name(grid, place)) in seen:
            raise InputError(f"{grid.name}, line {grid.header_line}: two columns would be {local}. Rename one.")
        seen.add(local)
        column = Column.of(cells, concepts, is_target=local in targets)
        if column.unmatched is not None:
            _warn(grid, name, column.unmatched)
        yield local, column


def _warn(grid: Grid, name: str, unmatched: pl.DataFrame) -> None:
    none, several = list[str](), list[str]()
    for row, value, terms in unmatched.select("row", "value", "terms").rows():
        said = f'"{value[:60]}" (line {grid.lines[row]}{f": {some(terms, 3)}" if terms else ""})'.replace("\n", " ")
        (several if terms else none).append(said)
    for values, what in ((none, "no concept"), (several, "several concepts")):
        if values:
            number = count(len(values), "value")
            log.warning(
                "%s, column %s: kept %s as text, for naming %s: %s.", grid.name, name, number, what, some(values, 10)
            )


def as_document(grid: Grid, subjects: pl.Series, properties: Iterable[tuple[str, Column]]) -> Document:
    """The subjects and the properties are in N-Triples syntax."""
    parts = [own.values.select(s=subjects.gather(own.values["row"]), p=pl.lit(p), o="term") for p, own in properties]
    triples = pl.concat([pl.DataFrame(schema=dict.fromkeys("spo", pl.String)), *parts])
    texts, codes = factorize(pl.concat([pl.Series("text", [""]), *(own.alias("text") for own in triples)]))
    linked = np.flatnonzero(texts.str.starts_with("<") & texts.is_in(triples["o"].implode()))
    broken = [
        place for place, text in zip(linked.tolist(), texts.gather(linked), strict=True) if _is_broken(text[1:-1])
    ]
    table = QuadTable(texts, (*codes[1:].reshape(3, -1), np.zeros(len(triples), np.int64)))
    table = table.with_texts(np.array(broken, np.int64), [f'"{texts[place][1:-1]}"' for place in broken])
    return Document(normalised(table), {}, name=grid.name)


def _is_broken(iri: str) -> bool:
    """Whether it only looks like an address."""
    return bool(re.match(IRI, iri)) and not _is_iri(iri)
