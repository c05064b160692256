"""From what the readers find to tables of quads. Small ones are made without polars, whose every step has a price."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import concat, ints
from kpreason.model.terms import factorize
from kpreason.store.nquads import NQUADS, QuadTable

_FEW = 1000  # quads
_QUAD = re.compile(r'(\S+) (\S+) ("(?:[^"\\]++|\\.)*+"[^ ]*|<<.*>>|[^ ]+) (?:([^ ]+) )?\.\n', re.ASCII)


def tabled(quads: Iterable[ox.Quad], name: str) -> QuadTable:
    rest = iter(quads)
    if len(first := list(islice(rest, _FEW))) == _FEW:
        return QuadTable.of_quads(chain(first, rest), f"Reading {name}")
    ids, text = {"": 0}, (ox.serialize(first, format=NQUADS) or b"").decode()
    codes = [ids.setdefault(term, len(ids)) for quad in _QUAD.findall(text) for term in quad]
    return QuadTable(pl.Series("text", list(ids), pl.String), tuple(ints(codes).reshape(-1, 4).T))


def normalised(table: QuadTable) -> QuadTable:
    """With its literals as Oxigraph stores them."""
    if len(table) >= _FEW:
        return table.normalised()
    texts, (s, p, o, g) = table.texts.to_list(), table.columns
    ids = dict(zip(texts, count()))
    stored = [ids.setdefault(_as_stored(text), len(ids)) if '"^^<' in text else ids[text] for text in texts]
    if stored == list(range(len(texts))):
        return table
    return QuadTable(pl.Series("text", list(ids), pl.String), (s, p, ints(stored)[o], g), o)


def _as_stored(text: str) -> str:
    (store := ox.Store()).extend(ox.parse(f"<n:> <n:> {text} .", NQUADS, lenient=True))
    return (store.dump(format=NQUADS) or b"").decode()[10:-3]


def merged(tables: Sequence[QuadTable]) -> QuadTable:
    """Their dictionaries may repeat a term."""
    tables = [tabled([], ""), *tables]
    texts, codes = factorize(pl.concat(table.texts for table in tables))
    own = np.split(codes, np.cumsum([len(table.texts) for table in tables[:-1]]))
    columns = (concat([new[table.columns[i]] for new, table in zip(own, tables, strict=True)]) for i in range(4))
    return QuadTable(texts, tuple(columns))
