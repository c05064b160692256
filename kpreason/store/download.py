"""Reading all the quads that match a pattern on a server, which may cut its answers short without saying so."""

from typing import Any

import polars as pl
import pyoxigraph as ox

from kpreason.model.errors import StoreError
from kpreason.model.progress import progress
from kpreason.model.vocabulary import KP
from kpreason.store.client import Client
from kpreason.store.nquads import NQUADS, QuadTable

SKOLEM = KP + "blank:"
"""A blank node that kpreason loads into a server is stored as an IRI that starts like this."""
FOREIGN = "_:server"
"""How the label starts of a node that SPARQL cannot name: a server's own blank node, or an invalid IRI."""

_PAGE = 200_000
_TERM = pl.Struct(dict.fromkeys(("type", "value", "datatype", "xml:lang"), pl.String))
_VALID_IRI = r'^[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*$'


def count(client: Client, pattern: str) -> int:
    rows = client.select(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")
    return int(rows[0]["n"]["value"]) if rows else 0


def download(client: Client, pattern: str) -> tuple[QuadTable, int]:
    """The quads that `pattern` binds to ?s ?p ?o and ?g, and the server's count of them.

    Pages without an order are cheap, and in practice they do not overlap. If they do, sorted ones are asked for.
    """
    plain = f"SELECT ?s ?p ?o ?g {{ {pattern} }}"
    ordered = f"SELECT ?s ?p ?o ?g {{ {{ {plain} ORDER BY ?g ?s ?p ?o }} }}"
    for query in (plain, ordered, ordered):
        expected = count(client, pattern)
        lines = _pages(client, query, expected)
        if (lines.n_unique() if query is plain else len(lines)) == expected == count(client, pattern):
            text = lines.str.join("").item()
            return QuadTable.of_quads(ox.parse(text, NQUADS, lenient=True)).normalised(), expected
    raise StoreError(
        f"{client.name} counts {expected:,} triples, but gave {len(lines):,}. "
        "Either it is being written to all the time, or it limits how far a client may page."
    )


def _pages(client: Client, query: str, expected: int) -> pl.Series:
    pages, done, had_blank = [pl.Series("line", [], pl.String)], 0, False
    with progress(f"Reading {client.name}", "quads", expected) as advance:
        while done < expected and (rows := client.select(f"{query} LIMIT {_PAGE} OFFSET {done}")):
            frame = _frame(rows, client)
            terms = pl.concat([frame["s"], frame["o"]]).struct.unnest()
            if (terms.filter(type="bnode")["value"].str.contains("^[a-z]*0$")).any():
                if had_blank:
                    raise StoreError(
                        f"{client.name} numbers blank nodes anew in each answer, and its data takes several. "
                        "Give the blank nodes IRIs, or load a dump of it into a folder store."
                    )
                had_blank = True
            pages.append(frame.select(line=pl.format("{} {} {} {} .\n", *map(_term, "spog"))).to_series())
            done += len(rows)
            advance(len(rows))
    return pl.concat(pages)


def _frame(rows: list[dict[str, dict[str, Any]]], client: Client) -> pl.DataFrame:
    if any(row["o"]["type"] == "triple" for row in rows):
        raise StoreError(f"{client.name} holds RDF 1.2 triple terms, which kpreason reads only from files and folders.")
    return pl.DataFrame(rows, schema=dict.fromkeys("spog", _TERM))


def _term(variable: str) -> pl.Expr:
    """In N-Triples syntax, and "" where unbound."""
    kind, value, datatype, language = (pl.col(variable).struct.field(field.name) for field in _TERM.fields)
    escaped = value.str.replace_many(["\\", '"', "\n", "\r"], ["\\\\", '\\"', "\\n", "\\r"])
    suffix = pl.coalesce("@" + language.str.to_lowercase(), "^^<" + datatype + ">", pl.lit(""))
    return (
        pl.when(kind.is_null())
        .then(pl.lit(""))
        .when(kind.str.ends_with("literal"))
        .then('"' + escaped + '"' + suffix)
        .when((kind == "uri") & value.str.starts_with(SKOLEM))
        .then("_:" + value.str.strip_prefix(SKOLEM))
        .when((kind == "uri") & (value.str.contains(_VALID_IRI) | (variable == "p")))
        .then("<" + value + ">")
        .otherwise(FOREIGN + value.str.encode("hex"))
    )
