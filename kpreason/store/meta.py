"""The graph `kp:meta`: the format version, prefixes, loaded files, and the last run of each stage."""

from __future__ import annotations

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import numpy as np
import pyoxigraph as ox

from kpreason.model.errors import StoreError
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.model.vocabulary import KP, PROV, RDF, XSD
from kpreason.store.nquads import quads

FORMAT_VERSION = 2
STAGES = ("reasoning", "predicting")
_DRAWN = ("individual", "property", "class")


def short_hash(text: str) -> str:
    """Paths are kept as such, so that an export does not tell where its files were."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:20]


@dataclass(frozen=True)
class Record:
    """Of a stage's last run."""

    settings: Mapping[str, Any]
    report: Mapping[str, Any]
    input: str
    """A digest of all that the stage read; `output` is one of the graph that it wrote."""
    output: str
    ended: str


@dataclass(frozen=True)
class Meta:
    prefixes: Mapping[str, str] = field(default_factory=dict)
    salts: Mapping[str, str] = field(default_factory=dict)
    """For a hash of the path of each file with blank nodes, their salt."""
    writer: str = ""
    """On a server: the name of the logbook that knows the sources of its triples."""
    records: Mapping[str, Record] = field(default_factory=dict)
    interrupted: bool = False
    """A write to an endpoint, which takes several requests, began and did not end."""
    drawn: tuple[tuple[str, ...], ...] = ()
    """The triples of the audit's random sample, in N-Triples syntax."""
    version: int = FORMAT_VERSION
    tables: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For a hash of the name of each table: the base of its IRIs, and the column of its ids."""

    @staticmethod
    def read(facts: Facts, terms: Terms, place: str) -> Meta:
        nodes: dict[str, dict[str, str]] = defaultdict(dict)
        for quad in quads((*facts.columns(), np.zeros(len(facts), np.int64)), terms):
            subject, predicate, value = (str(getattr(term, "value", "")) for term in quad.triple)
            nodes[subject.removeprefix(KP)][predicate.removeprefix(KP).removeprefix(PROV)] = value
        store = nodes["store"]
        version = store.get("formatVersion", str(FORMAT_VERSION))
        if version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise StoreError(
                f"{place} is in store format {version}, and this release knows format {FORMAT_VERSION}. "
                "Upgrade kpreason to use it."
            )
        records = {}
        for stage in STAGES:
            try:
                run = nodes[stage]
                settings, report = json.loads(run["settings"]), json.loads(run["report"])
                records[stage] = Record(settings, report, run["input"], run["output"], run["endedAtTime"])
            except (KeyError, ValueError):
                continue  # a damaged record counts as no run
        prefixes = {n["prefix"]: n["namespace"] for n in nodes.values() if {"prefix", "namespace"} <= n.keys()}
        salts = {key.removeprefix("source:"): node["salt"] for key, node in nodes.items() if "salt" in node}
        drawn = sorted(tuple(n.get(part, "") for part in _DRAWN) for n in nodes.values() if "individual" in n)
        tables = {
            key.removeprefix("table:"): (n["base"], n["id"]) for key, n in nodes.items() if {"base", "id"} <= n.keys()
        }
        writer, is_writing = store.get("writer", ""), "writing" in store
        return Meta(prefixes, salts, writer, records, is_writing, tuple(drawn), int(version), tables)

    def drawn_facts(self, terms: Terms) -> Facts:
        return Facts.of(*terms.encode(term for triple in self.drawn for term in triple).reshape(-1, 3).T)

    def facts(self, terms: Terms) -> Facts:
        ids = terms.encode(text for s, p, o in self._triples() for text in (f"<{KP}{s}>", f"<{p}>", str(o)))
        return Facts.of(*ids.reshape(-1, 3).T)

    def _triples(self) -> Iterator[tuple[str, str, ox.Literal | ox.NamedNode]]:
        yield "store", KP + "formatVersion", ox.Literal(FORMAT_VERSION)
        if self.writer:
            yield "store", KP + "writer", ox.Literal(self.writer)
        for prefix, namespace in self.prefixes.items():
            yield f"prefix:{quote(prefix)}", KP + "prefix", ox.Literal(prefix)
            yield f"prefix:{quote(prefix)}", KP + "namespace", ox.Literal(namespace)
        for key, salt in self.salts.items():
            yield f"source:{key}", KP + "salt", ox.Literal(salt)
        for key, (base, id) in self.tables.items():
            yield f"table:{key}", KP + "base", ox.Literal(base)
            yield f"table:{key}", KP + "id", ox.Literal(id)
        for number, triple in enumerate(self.drawn):
            for part, term in zip(_DRAWN, triple, strict=True):
                yield f"audit:{number}", KP + part, ox.Literal(term)
        for stage, run in self.records.items():
            yield stage, RDF + "type", ox.NamedNode(PROV + "Activity")
            yield stage, PROV + "endedAtTime", ox.Literal(run.ended, datatype=ox.NamedNode(XSD + "dateTime"))
            yield stage, PROV + "generated", ox.NamedNode(KP + ("inferred" if stage == "reasoning" else "predicted"))
            yield stage, KP + "settings", ox.Literal(json.dumps(run.settings, sort_keys=True))
            yield stage, KP + "report", ox.Literal(json.dumps(run.report, sort_keys=True))
            yield stage, KP + "input", ox.Literal(run.input)
            yield stage, KP + "output", ox.Literal(run.output)
