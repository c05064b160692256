"""The graph `kp:meta`: the format version, prefixes, loaded files, and the last run of each stage."""

from __future__ import annotations

import json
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

FORMAT_VERSION = 1
STAGES = ("reasoning", "predicting")


@dataclass(frozen=True)
class Run:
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
    """For a hash of each loaded path and of each loaded content, the salt of its blank nodes."""
    writer: str = ""
    """On a server: the name of the ledger that knows the sources of its triples."""
    runs: Mapping[str, Run] = field(default_factory=dict)
    interrupted: bool = False
    """A write to an endpoint, which takes several requests, began and did not end."""
    drawn: tuple[tuple[str, str], ...] = ()
    """The (individual, class) pairs of the audit's random sample."""

    @staticmethod
    def read(facts: Facts, terms: Terms, place: str) -> Meta:
        nodes: dict[str, dict[str, str]] = defaultdict(dict)
        for quad in quads((*facts.columns(), np.zeros(len(facts), np.int64)), terms):
            subject, predicate, value = (str(getattr(term, "value", "")) for term in quad.triple)
            nodes[subject.removeprefix(KP)][predicate.removeprefix(KP).removeprefix(PROV)] = value
        store = nodes["store"]
        version = store.get("formatVersion", str(FORMAT_VERSION))
        if version != str(FORMAT_VERSION):
            raise StoreError(
                f"{place} is in store format {version}, and this release knows format {FORMAT_VERSION}. "
                "Upgrade kpreason to use it."
            )
        runs = {}
        for stage in STAGES:
            try:
                run = nodes[stage]
                settings, report = json.loads(run["settings"]), json.loads(run["report"])
                runs[stage] = Run(settings, report, run["input"], run["output"], run["endedAtTime"])
            except (KeyError, ValueError):
                continue  # a damaged record counts as no run
        prefixes = {n["prefix"]: n["namespace"] for n in nodes.values() if {"prefix", "namespace"} <= n.keys()}
        salts = {key.removeprefix("source:"): node["salt"] for key, node in nodes.items() if "salt" in node}
        drawn = tuple(
            sorted((n["individual"], n["class"]) for n in nodes.values() if {"individual", "class"} <= n.keys())
        )
        return Meta(prefixes, salts, store.get("writer", ""), runs, "writing" in store, drawn)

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
        for number, (individual, cls) in enumerate(self.drawn):
            yield f"audit:{number}", KP + "individual", ox.Literal(individual)
            yield f"audit:{number}", KP + "class", ox.Literal(cls)
        for stage, run in self.runs.items():
            yield stage, RDF + "type", ox.NamedNode(PROV + "Activity")
            yield stage, PROV + "endedAtTime", ox.Literal(run.ended, datatype=ox.NamedNode(XSD + "dateTime"))
            yield stage, PROV + "generated", ox.NamedNode(KP + ("inferred" if stage == "reasoning" else "predicted"))
            yield stage, KP + "settings", ox.Literal(json.dumps(run.settings, sort_keys=True))
            yield stage, KP + "report", ox.Literal(json.dumps(run.report, sort_keys=True))
            yield stage, KP + "input", ox.Literal(run.input)
            yield stage, KP + "output", ox.Literal(run.output)
