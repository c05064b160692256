"""Reading a request of the SPARQL 1.1 Protocol."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import parse_qsl

import pyoxigraph as ox
from starlette.requests import Request

from kpreason.model.errors import RequestError
from kpreason.server.guards import body_text

MEDIA_TYPES = {
    "application/sparql-results+json": ("json",),
    "application/sparql-results+xml": ("xml",),
    "text/csv": ("csv",),
    "text/tab-separated-values": ("tsv",),
    "text/turtle": ("turtle",),
    "application/n-triples": ("ntriples",),
    "application/rdf+xml": ("rdfxml",),
    "application/ld+json": ("jsonld",),
    "application/n-quads": ("nquads",),
    "application/trig": ("trig",),
    "application/json": ("json", "jsonld"),
    "application/xml": ("xml", "rdfxml"),
    "text/xml": ("xml", "rdfxml"),
    "text/n3": ("turtle",),
    "text/plain": ("tsv", "ntriples"),
}
"""With the formats that each may stand for. A format's own media type comes first."""
_DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}


@dataclass(frozen=True)
class Operation:
    text: str
    is_update: bool
    default_graphs: list[str]
    named_graphs: list[str]
    with_predicted: bool
    waits: bool

    @staticmethod
    async def of(request: Request) -> Operation:
        encoded, direct = [request.url.query], []
        if request.method == "POST":
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if kind in _DIRECT:
                direct = [(_DIRECT[kind], await body_text(request))]
            elif kind == "application/x-www-form-urlencoded":
                encoded.append(await body_text(request))
            else:
                raise RequestError(f"POST a form, or a body of the type {' or '.join(_DIRECT)}.", 415)
        given: dict[str, list[str]] = defaultdict(list)
        try:
            for name, value in parse_qsl("&".join(encoded), errors="strict", max_num_fields=10_000) + direct:
                given[name].append(value)
        except ValueError:
            raise RequestError("The parameters are not percent-encoded UTF-8, or are too many.", 400) from None
        texts, is_update = given["query"] + given["update"], bool(given["update"])
        if len(texts) != 1:
            raise RequestError("Send exactly one query, or one update.", 400)
        if is_update and request.method != "POST":
            raise RequestError("Send an update with POST.", 405)
        names = ("using-graph-uri", "using-named-graph-uri") if is_update else ("default-graph-uri", "named-graph-uri")
        default, named = ([_graph(iri, name) for iri in given[name]] for name in names)
        switches = given["with-predicted"] in (["true"], ["1"]), given["wait"] not in (["false"], ["0"])
        return Operation(texts[0], is_update, default, named, *switches)


def _graph(iri: str, parameter: str) -> str:
    try:
        return str(ox.NamedNode(iri))
    except ValueError:
        raise RequestError(f"The parameter {parameter} must be an IRI.", 400) from None


def acceptable(accept: str) -> list[str]:
    """The formats that an Accept header allows, the most wanted first."""
    wishes: dict[str, tuple[float, int]] = {}
    for place, part in enumerate((accept.strip() or "*/*").lower().split(",")):
        pattern, *parameters = (word.strip() for word in part.split(";"))
        try:
            wishes[pattern] = next((-float(word[2:]) for word in parameters if word.startswith("q=")), -1), place
        except ValueError:
            raise RequestError("The Accept header has a q that is no number.", 400) from None
    ranked, seen = [], set[str]()
    for media, formats in MEDIA_TYPES.items():
        patterns = (media,) if formats[0] in seen else (media, media.partition("/")[0] + "/*", "*/*")
        seen.update(formats)
        if (wish := next((wishes[pattern] for pattern in patterns if pattern in wishes), None)) and wish[0] < 0:
            ranked += [(wish[0], media not in wishes, wish[1], name) for name in formats]
    return [entry[-1] for entry in sorted(ranked, key=lambda entry: entry[:-1])]


def media_type(format: str) -> str:
    return next(media for media, formats in MEDIA_TYPES.items() if format in formats)
