"""JSON-LD, with an error wherever a JSON-LD processor would drop data without a word."""

import io
import json
import re

import pyoxigraph as ox

from kpreason.model.errors import InputError, LimitError
from kpreason.store.formats.files import Source
from kpreason.store.nquads import NQUADS, QuadTable

MAX_DEPTH = 200
_UNMAPPED = "urn:kpreason:unmapped:"


def read_jsonld(source: Source) -> tuple[QuadTable, dict[str, str]]:
    try:
        document = json.load(source.stream)
        _check_depth(document, MAX_DEPTH)
    except json.JSONDecodeError as error:
        raise InputError(f"{source.name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise LimitError(f"{source.name} nests more than {MAX_DEPTH} levels deep.") from None

    # An outermost vocabulary catches the keys that no context maps, and the lenient parser keeps bad IRIs.
    for node in document if isinstance(document, list) else [document]:
        if isinstance(node, dict):
            context = node.get("@context", [])
            node["@context"] = [{"@vocab": _UNMAPPED}, *(context if isinstance(context, list) else [context])]
    parser = ox.parse(json.dumps(document), ox.RdfFormat.JSON_LD, base_iri=source.base_iri, lenient=True)
    try:
        lines = ox.serialize(parser, format=NQUADS) or b""
    except SyntaxError as error:
        remote = " Remote contexts are never fetched: put the context into the file." if "remote" in error.msg else ""
        raise InputError(f"{source.name}: {re.sub(r'^Parser error.*?: ', '', error.msg)}.{remote}") from None
    if unmapped := sorted(set(re.findall(f"<{_UNMAPPED}([^>]*)>", lines.decode()))):
        raise InputError(
            f"{source.name}: the @context gives no IRI for {', '.join(map(repr, unmapped[:10]))}, so that data would "
            "be lost. Map each in the @context (to null, to leave it out), or set @vocab."
        )
    try:
        return QuadTable.of_quads(ox.parse(io.BytesIO(lines), NQUADS)), parser.prefixes
    except SyntaxError as error:
        triple = lines.splitlines()[(error.lineno or 1) - 1].decode()
        raise InputError(f"{source.name}: an IRI or a language tag is not valid in: {triple[:300]}") from None


def _check_depth(value: object, allowed: int) -> None:
    if isinstance(value, dict | list):
        if not allowed:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            _check_depth(inner, allowed - 1)
