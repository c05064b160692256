"""JSON-LD contexts that a document only names: files beside it, and schema.org's. None is ever fetched."""

import json
import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from kpreason.model.errors import InputError, LimitError
from kpreason.model.progress import log
from kpreason.model.vocabulary import RDF
from kpreason.store.formats.source import MAX_DEPTH, Source

_MAX_IMPORTED = 32  # contexts that one context may lead to
_SCHEMA = "http://schema.org/"
_SCHEMA_ADDRESS = r"(https?://)(www\.)?schema\.org(/(docs/jsonldcontext\.json(ld)?)?)?"


def load_json(data: bytes, name: str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise LimitError(f"{name} nests more than {MAX_DEPTH} levels deep.") from None


def spell_out_contexts(document: Any, source: Source) -> None:
    """Put each named context in place of its name, and change nothing else."""
    contexts = _Contexts(source)
    contexts.walk(document)
    if contexts.schema:  # the parser would take longer over all its terms than over a small document
        words = set(re.findall(r"[\w-]+", json.dumps(document)))
        contexts.schema.update((word, term) for word, term in _schema_terms().items() if word in words)


@cache
def _schema_terms() -> dict[str, Any]:
    said = tomllib.loads((resources.files(__package__) / "schema_org.toml").read_text("utf-8"))
    terms: dict[str, Any] = {"id": "@id", "type": "@type", "HTML": RDF + "HTML", **said["prefixes"]}
    terms |= {name: {"@type": "@id"} for name in said["links"].split()}
    return terms | {name: {"@type": _SCHEMA + "Date"} for name in said["dates"].split()}


class _Contexts:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[str, list[Any]] = {}
        self._literals = {"@value"}  # the keys whose values are JSON as it stands
        self.schema: dict[str, Any] = {}
        """Stands wherever the context of schema.org is named."""

    def walk(self, value: Any, at: str = "", depth: int = 0) -> None:
        """`at` names the file that the value is from."""
        if depth >= MAX_DEPTH:
            raise LimitError(f"{self._source.name} nests more than {MAX_DEPTH} levels deep.")
        if isinstance(value, dict) and "@context" in value:
            self.walk([value["@context"]], at, depth + 1)  # its terms may have contexts of their own
            parts = self._spelt_out(value["@context"], at)
            value["@context"] = parts[0] if len(parts) == 1 else parts
            for term, said in (item for part in parts if isinstance(part, dict) for item in part.items()):
                if isinstance(said, dict) and said.get("@type") == "@json":
                    self._literals.add(term)
        for key, inner in (
            value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
        ):
            if isinstance(inner, dict | list) and key != "@context" and key not in self._literals:
                self.walk(inner, at, depth + 1)

    def _spelt_out(self, context: Any, at: str) -> list[Any]:
        parts: list[Any] = []
        for part in context if isinstance(context, list) else [context]:
            if isinstance(part, dict) and isinstance(part.get("@import"), str):
                *before, last = self._named(urljoin(at, part.pop("@import"))) or [{}]
                parts += (
                    [*before, last, part]
                    if last is self.schema or not isinstance(last, dict)
                    else [*before, {**last, **part}]
                )
            else:
                parts += self._named(urljoin(at, part)) if isinstance(part, str) else [part]
        if len(parts) > _MAX_IMPORTED:
            raise LimitError(f"{self._source.name}: a @context is made of more than {_MAX_IMPORTED} others.")
        return parts

    def _named(self, reference: str) -> list[Any]:
        if re.fullmatch(_SCHEMA_ADDRESS, reference):
            self.schema |= {"@vocab": _SCHEMA, "schema": _SCHEMA}
            return [self.schema]
        if reference not in self._found:
            self._found[reference] = []  # so that a context which names itself ends there
            document = self._read(reference)
            if not isinstance(document, dict) or "@context" not in document:
                raise InputError(self._source.placed(f"the context file {reference} has no @context."))
            self.walk(holder := {"@context": document["@context"]}, reference)
            self._found[reference] = self._spelt_out(holder["@context"], reference)
        return self._found[reference]

    def _read(self, reference: str) -> Any:
        """A context with an address is looked for under the last part of that address."""
        address = urlsplit(reference)
        is_remote = bool(address.scheme or address.netloc or address.path.startswith("/"))
        path = unquote(address.path)
        path = (path.rstrip("/").rpartition("/")[2] or address.netloc) if is_remote else path
        names = [path] if path.endswith((".jsonld", ".json")) else [f"{path}.jsonld", f"{path}.json"]
        for name in names:
            if "\0" not in name and not name.startswith("/") and (data := self._source.beside(name)) is not None:
                if is_remote:
                    log.warning("%s: reading the context %s from %s beside it.", self._source.name, reference, name)
                return load_json(data, name)
        problem = "is never fetched" if is_remote else "is not there"
        raise InputError(
            self._source.placed(f"the context {reference} {problem}. Save it as {names[0]} beside the file.")
        )
