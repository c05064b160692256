"""JSON-LD, with an error wherever a JSON-LD processor would drop data without a word."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pyoxigraph as ox

from kpreason.model.errors import InputError
from kpreason.store.formats.coding import tabled
from kpreason.store.formats.contexts import load_json, spell_out_contexts
from kpreason.store.formats.source import RELATIVE, Reading, Source, bisecting
from kpreason.store.nquads import NQUADS

_UNMAPPED = "urn:kpreason:unmapped:"
_BARE_TYPE = re.compile(rf"#type> <{re.escape(RELATIVE)}[^#>]*/([^/#>]*)>".encode())


def read_jsonld(source: Source) -> Reading:
    document = load_json(source.stream.read(), source.name)
    if isinstance(document, dict) and "graphs" in document and "@context" not in document:
        raise InputError(
            f"{source.name} is OBO Graphs JSON, which kpreason does not read. Load the ontology's .owl or .obo "
            f"release, or run: robot convert --input {source.name} --output converted.ttl"
        )
    spell_out_contexts(document, source)
    prefixes: dict[str, str] = {}
    unmapped: set[str] = set()

    def expand(run: Sequence[Any]) -> bytes:
        """The lenient parser keeps the bad IRIs that the strict one would drop."""
        text = json.dumps(run[0] if len(run) == 1 else run)
        parser = ox.parse(text, ox.RdfFormat.JSON_LD, base_iri=source.base_iri, lenient=True)
        lines = ox.serialize(parser, format=NQUADS) or b""
        prefixes.update(parser.prefixes)
        unmapped.update(() if all(map(_has_vocabulary, run)) else _unmapped_keys(text, source))
        return lines

    def on_fault(node: Any, error: SyntaxError) -> list[Any] | None:
        if len(smaller := _parts(node)) > 1:
            return smaller
        name = f" (in {node['@id']})" if isinstance(node, dict) and "@id" in node else ""
        source.fault(f"{re.sub(r'^Parser error.*?: ', '', error.msg)}{name}.")
        return None

    data = b"".join(bisecting(document if isinstance(document, list) else [document], expand, on_fault))
    lines = data.splitlines(keepends=True)
    if unmapped := unmapped | set(map(bytes.decode, _BARE_TYPE.findall(data))):
        source.fault(
            f"the @context gives no IRI for {', '.join(map(repr, sorted(unmapped)[:10]))}, so that data would "
            "be lost. Map each in the @context (to null, to leave it out), or set @vocab."
        )
        lines = [line for line in lines if not _BARE_TYPE.search(line)]

    def invalid(line: bytes, _: SyntaxError) -> None:
        source.fault(f"an IRI or a language tag is not valid in: {line.decode().strip()[:300]}")

    runs = bisecting(lines, lambda run: list(ox.parse(b"".join(run), NQUADS)), invalid)
    return tabled(chain.from_iterable(runs), source.name), prefixes


def _has_vocabulary(node: Any) -> bool:
    context = node.get("@context") if isinstance(node, dict) else None
    parts = context if isinstance(context, list) else [context]
    return any(isinstance(part, dict) and part.get("@vocab") is not None for part in parts)


def _unmapped_keys(text: str, source: Source) -> set[str]:
    """They show in a second reading, within a vocabulary that catches them."""
    caught = f'{{"@context": {{"@vocab": "{_UNMAPPED}"}}, "@graph": {text}}}'
    quads = ox.parse(caught, ox.RdfFormat.JSON_LD, base_iri=source.base_iri, lenient=True)
    names = {iri.removeprefix(_UNMAPPED) for quad in quads if (iri := quad.predicate.value).startswith(_UNMAPPED)}
    return {name for name in names if f"{json.dumps(name)}:" in text}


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
