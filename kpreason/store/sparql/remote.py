"""Leaving a query to the server, where that gives the answer that a copy of its data would."""

import json
from contextlib import suppress
from itertools import pairwise
from typing import Any

import polars as pl
import pyoxigraph as ox

from kpreason.model.vocabulary import PREFIXES
from kpreason.store.backends.base import Backend
from kpreason.store.backends.client import QueryRefusedError, Row
from kpreason.store.backends.endpoint import Endpoint
from kpreason.store.nquads import canonical
from kpreason.store.sparql.guards import sparql_errors
from kpreason.store.sparql.syntax import Clause, leaves, parse_query

_PLAIN_WORDS = (
    *("SELECT", "ASK", "WHERE", "DISTINCT", "OPTIONAL", "UNION", "MINUS", "FILTER", "NOT", "EXISTS", "BOUND", "VALUES"),
    *("UNDEF", "BIND", "AS", "A", "IN", "GROUP", "ORDER", "BY", "ASC", "DESC", "COUNT", "LIMIT", "OFFSET"),
    *("ISIRI", "ISURI", "ISBLANK", "ISLITERAL"),
)
"""None of these looks at how a literal is spelt, which differs between servers."""


def answer_of_server(backend: Backend, text: str) -> Any:
    """As Oxigraph would give it, or None."""
    clause = parse_query(text, PREFIXES)
    if not (isinstance(backend, Endpoint) and _is_plain(clause) and backend.is_one_graph()):
        return None
    with sparql_errors("query"):
        ox.Store().query(text, prefixes=PREFIXES)
    prologue = " ".join([*(f"PREFIX {name}: <{iri}>" for name, iri in PREFIXES.items()), clause.prologue])
    body = text[clause.tokens("KEYWORD")[0].start_pos :]
    with suppress(QueryRefusedError, SyntaxError, ValueError, KeyError):
        results = backend.client.results(f"{prologue}\n{body}")
        if "boolean" not in results:
            rows = results["results"]["bindings"]
            (total,) = backend.client.select(f"{prologue} SELECT (COUNT(*) AS ?kp_count) {{ {{ {body}\n}} }}")
            if len(rows) != int(total["kp_count"]["value"]) or not _are_canonical(rows):  # servers cut answers short
                return None
        return ox.parse_query_results(json.dumps(results), ox.QueryResultsFormat.JSON)
    return None


def _is_plain(clause: Clause) -> bool:
    tokens = list(leaves(clause.tree))[len(clause.tree.children[0].children) :]
    return bool(clause.tokens("KEYWORD")) and all(
        token.type in ("IRI", "NAME", "STRING", "VARIABLE")
        or token.upper() in _PLAIN_WORDS
        or (len(token) == 1 and not token.isalnum() and token != "^")
        or before.upper() in ("LIMIT", "OFFSET")
        for before, token in pairwise([tokens[0], *tokens])
    )


def _are_canonical(rows: list[Row]) -> bool:
    typed = {
        str(ox.Literal(term["value"], datatype=ox.NamedNode(term["datatype"])))
        for row in rows
        for term in row.values()
        if "datatype" in term
    }
    texts = pl.Series(list(typed), dtype=pl.String)
    return canonical(texts).to_list() == texts.to_list()
