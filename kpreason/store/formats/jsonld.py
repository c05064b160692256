"""JSON-LD, with an error wherever a JSON-LD processor would drop data without a word."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pyoxigraph as ox

from kpreason.store.formats.contexts import Contexts, load_json
from kpreason.store.formats.source import Reading, Source, bisecting
from kpreason.store.nquads import NQUADS, QuadTable

_UNMAPPED = "urn:kpreason:unmapped:"


def read_jsonld(source: Source) -> Reading:
    document = load_json(source.stream.read(), source.name)
    Contexts(source).inline(document)
    nodes = document if isinstance(document, list) else [document]
    # An outermost vocabulary catches the keys that no context maps, and the lenient parser keeps bad IRIs.
    for node in nodes:
        if isinstance(node, dict):
            node["@context"] = [{"@vocab": _UNMAPPED}, *node.get("@context", [])]
    prefixes: dict[str, str] = {}

    def expand(run: Sequence[Any]) -> bytes:
        text = json.dumps(run[0] if len(run) == 1 else run)
        parser = ox.parse(text, ox.RdfFormat.JSON_LD, base_iri=source.base_iri, lenient=True)
        lines = ox.serialize(parser, format=NQUADS) or b""
        prefixes.update(parser.prefixes)
        return lines

    def on_fault(node: Any, error: SyntaxError) -> list[Any] | None:
        if len(smaller := _parts(node)) > 1:
            return smaller
        name = f" (in {node['@id']})" if isinstance(node, dict) and "@id" in node else ""
        source.fault(f"{re.sub(r'^Parser error.*?: ', '', error.msg)}{name}.")
        return None

    lines = b"".join(bisecting(nodes, expand, on_fault)).splitlines(keepends=True)
    if unmapped := sorted(set(re.findall(f"<{_UNMAPPED}([^>]*)>", b"".join(lines).decode()))):
        source.fault(
            f"the @context gives no IRI for {', '.join(map(repr, unmapped[:10]))}, so that data would "
            "be lost. Map each in the @context (to null, to leave it out), or set @vocab."
        )
        lines = [line for line in lines if f"<{_UNMAPPED}".encode() not in line]

    def invalid(line: bytes, _: SyntaxError) -> None:
        source.fault(f"an IRI or a language tag is not valid in: {line.decode().strip()[:300]}")

    runs = bisecting(lines, lambda run: list(ox.parse(b"".join(run), NQUADS)), invalid)
    return QuadTable.of_quads(chain.from_iterable(runs)), prefixes


def _parts(node: Any) -> list[Any]:
    """Smaller nodes that say the same together: one for each member of a graph, or for each property."""
    if not isinstance(node, dict):
        return []
    frame = {key: node[key] for key in ("@context", "@id") if key in node}
    rest = {key: value for key, value in node.items() if key not in frame}
    if list(rest) == ["@graph"] and isinstance(graph := rest["@graph"], list):
        members = _parts(graph[0]) if len(graph) == 1 else graph
        return [frame | {"@graph": [member]} for member in members]
    if "@id" not in frame:
        return []
    typed = {"@type": rest.pop("@type")} if "@type" in rest and len(rest) > 1 else {}  # a type may scope a context
    return [frame | typed | {key: value} for key, value in rest.items()]
