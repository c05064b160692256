"""Reading all the quads that match a pattern on a server, which may cut its answers short without saying so."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from kpreason.model.errors import StoreError
from kpreason.model.progress import progress
from kpreason.model.vocabulary import KP, XSD
from kpreason.store.backends.base import FOREIGN
from kpreason.store.backends.client import BrokenAnswerError, Client, QueryRefusedError, Row
from kpreason.store.cache import load_arrays, pack_texts, save_arrays, unpack_texts
from kpreason.store.nquads import QuadTable

SKOLEM = KP + "blank:"
"""A blank node that kpreason loads into a server is stored as an IRI that starts like this."""

_PAGE, _LEAST_PAGE = 200_000, 50
_TERM = pl.Struct(dict.fromkeys(("type", "value", "datatype", "xml:lang"), pl.String))
_VALID_IRI = r'^[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*$'
_BLANK = "(isBlank(?s) || isBlank(?o))"
_IS_FLOAT = f"isLiteral(?o) && DATATYPE(?o) IN (<{XSD}double>, <{XSD}float>)"
_DIGITS = f'IF({_IS_FLOAT}, CONCAT(STR(?o), " ", COALESCE(STR(?o - <{XSD}double>(STR(?o))), "")), "")'
"""Virtuoso prints six digits of a double, and its STR has sixteen. What that still lacks comes after a space."""
_TEXT = """CONCAT(COALESCE(STR(?g), ""), " ", STR(?s), " ", STR(?p), " ", STR(?o), " ",
    IF(isLiteral(?o), CONCAT(LANG(?o), COALESCE(STR(DATATYPE(?o)), "")), "<"))"""
_HASH = f'<{XSD}integer>(CONCAT("1", SUBSTR(REPLACE(MD5({_TEXT}), "[a-f]", ""), 1, 10)))'
"""SPARQL cannot read hexadecimal, so ten decimal digits of the MD5 serve. A sum of 10**8 of them fits 64 bits."""


def download(client: Client, pattern: str, cache: Path) -> QuadTable:
    """The quads that `pattern` binds to ?s ?p ?o and ?g.

    Those without blank nodes are kept in `cache`, for as long as the server's checksum of them stays the same.
    """
    ground = f"{pattern} FILTER(!{_BLANK})"
    if (label := _checksum(client, ground)) and (saved := load_arrays(cache, label)):
        lines = unpack_texts(saved["lines"])
    else:
        lines = _complete(client, ground, _PAGE)
        if label and label == _checksum(client, ground):
            with suppress(OSError):  # the cache is optional
                cache.parent.mkdir(0o700, parents=True, exist_ok=True)
                save_arrays(cache, {"label": np.array(label), "lines": pack_texts(lines)})
    # Jena numbers blank nodes afresh in each answer, so all of them come in one.
    lines = pl.concat([lines.alias("line"), _complete(client, f"{pattern} FILTER{_BLANK}", None)])
    return QuadTable.of_lines(lines.str.join("").item().encode()).normalised()


def _checksum(client: Client, pattern: str) -> str:
    with suppress(QueryRefusedError, ValueError, KeyError):
        (row,) = client.select(f"SELECT (COUNT(*) AS ?n) (SUM({_HASH}) AS ?sum) {{ {pattern} }}")
        if int(row["sum"]["value"]) >= int(row["n"]["value"]) > 0:
            return f"{row['n']['value']} {row['sum']['value']}"
    return ""


def _complete(client: Client, pattern: str, page: int | None) -> pl.Series:
    """Pages without an order are cheap, and in practice they do not overlap. If they do, sorted ones are asked for."""
    rows = f"SELECT ?s ?p ?o ?g {{ {pattern} }}"
    for order in ("", "ORDER BY ?g ?s ?p ?o", "ORDER BY ?g ?s ?p ?o"):
        source = f"{{ {rows} {order} }}" if order else pattern
        query, expected = f"SELECT ?s ?p ?o ?g ({_DIGITS} AS ?digits) {{ {source} }}", client.count(pattern)
        lines = _pages(client, query, expected, page)
        if (len(lines) if order else lines.n_unique()) == expected and (
            not expected or expected == client.count(pattern)
        ):
            return lines
    raise StoreError(
        f"{client.name} counts {expected:,} triples, but gave {len(lines):,}. "
        "Either it is being written to all the time, or it limits how far a client may page."
    )


def _pages(client: Client, query: str, expected: int, page: int | None) -> pl.Series:
    pages, done = [pl.Series("line", [], pl.String)], 0
    with progress(f"Reading {client.name}", "quads", expected) as advance:
        while done < expected:
            try:
                if not (rows := client.select(f"{query} LIMIT {page or expected} OFFSET {done}")):
                    break
            except BrokenAnswerError:  # its time ran out, which may suffice for fewer rows
                if page is None or (page := min(page, expected - done) // 4) < _LEAST_PAGE:
                    raise
                continue
            if page is None and not done and len(rows) < expected and not _labels_last(client, query, rows):
                raise StoreError(
                    f"{client.name} numbers blank nodes anew in each answer, and cuts answers at {len(rows):,} rows. "
                    f"Raise its limit to {expected:,}, or load a dump of it into a folder store."
                )
            if any(row["o"]["type"] == "triple" for row in rows):
                raise StoreError(f"{client.name} holds RDF 1.2 triple terms. Load a dump of it into a folder store.")
            pages.append(_lines(rows))
            done += len(rows)
            advance(len(rows))
    return pl.concat(pages)


def _labels_last(client: Client, query: str, rows: list[Row]) -> bool:
    """Whether the row that brought the newest blank node has the same labels when it is asked for alone."""
    firsts: dict[str, int] = {}
    for place, row in enumerate(rows):
        for term in (row["s"], row["o"]):
            if term["type"] == "bnode":
                firsts.setdefault(term["value"], place)
    place = max(firsts.values())
    return client.select(f"{query} LIMIT 1 OFFSET {place}") == [rows[place]]


def _lines(rows: list[Row]) -> pl.Series:
    frame = pl.DataFrame(rows, schema=dict.fromkeys([*"spog", "digits"], _TERM))
    digits = pl.col("digits").struct.field("value").str.split_exact(" ", 1)
    text, rest = digits.struct.field("field_0"), digits.struct.field("field_1").cast(pl.Float64, strict=False)
    number, printed = text.cast(pl.Float64, strict=False), pl.col("o").struct.field("value")
    exact = (
        pl.when(rest.is_finite() & (rest != 0) & (pl.col("o").struct.field("datatype") == XSD + "double"))
        .then((number + rest).cast(pl.String))
        .when(number.is_finite())
        .then(text)
        .otherwise(printed)
    )
    terms = [_term(name, exact if name == "o" else pl.col(name).struct.field("value")) for name in "spog"]
    line = pl.concat_str(*terms, pl.lit(".\n"), separator=" ", ignore_nulls=True)
    return frame.select(line=line).to_series()


def _term(variable: str, value: pl.Expr) -> pl.Expr:
    """In N-Triples syntax, and null where unbound."""
    kind, datatype, language = (pl.col(variable).struct.field(name) for name in ("type", "datatype", "xml:lang"))
    escaped = value.str.replace_many(["\\", '"', "\n", "\r"], ["\\\\", '\\"', "\\n", "\\r"])
    return (
        pl.when(kind.str.ends_with("literal"))
        .then('"' + escaped + '"' + pl.coalesce("@" + language, "^^<" + datatype + ">", pl.lit("")))
        .when((kind == "uri") & value.str.starts_with(SKOLEM))
        .then("_:" + value.str.strip_prefix(SKOLEM))
        .when((kind == "uri") & (value.str.contains(_VALID_IRI) | (variable == "p")))
        .then("<" + value + ">")
        .otherwise(FOREIGN + value.str.encode("hex"))
    )
