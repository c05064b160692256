"""Typing tasks: a graph with some types, and the types that were hidden from it."""

from __future__ import annotations

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyoxigraph as ox

from benchmarks.measuring import DATA
from kpreason import Plugin
from kpreason.evaluation.metrics import calibration_error
from kpreason.model.vocabulary import RDF, RESERVED_NAMESPACES

PUBLIC = ("aifb-groups", "aifb-publications", "brick-soda", "cora", "mutag", "codex-m", "dbpedia")
Scores = Mapping[str, Mapping[str, float]]
"""By individual, then by class."""


def _is_in(quad: ox.Quad, share: float) -> bool:
    return zlib.crc32(quad.subject.value.encode()) % 100 < 100 * share


@dataclass(frozen=True)
class Task:
    graph: Path
    truth: Mapping[str, set[str]]
    classes: list[str]
    named: list[str]
    """For --class."""

    @staticmethod
    def public(name: str) -> Task:
        folder, truth = DATA / "tasks" / name, defaultdict(set)
        about = json.loads((folder / "task.json").read_text())
        for line in (folder / "test.tsv").read_text(encoding="utf-8").splitlines():
            truth[line.split("\t")[0]].add(line.split("\t")[1])
        return Task(folder / "graph.nt.gz", truth, about["classes"], about["classes"] * about["name_the_classes"])

    @staticmethod
    def by_hiding(file: Path, share: float, scratch: Path) -> Task:
        """Without the asserted types of a share of the individuals."""
        store, truth = ox.Store(), defaultdict(set)
        Plugin(store).load(file)
        kept = []
        for quad in store.quads_for_pattern(None, None, None, ox.DefaultGraph()):
            is_type = quad.predicate.value == RDF + "type" and isinstance(quad.object, ox.NamedNode)
            is_own = is_type and not quad.object.value.startswith(RESERVED_NAMESPACES)
            if is_own and _is_in(quad, share):
                truth[quad.subject.value].add(quad.object.value)
            else:
                kept.append(quad.triple)
        ox.serialize(kept, graph := scratch / f"{file.name}.nt")
        return Task(graph, truth, sorted(set().union(*truth.values())), [])

    @property
    def arguments(self) -> list[object]:
        """For `materialize`, after the store."""
        return [self.graph, *(word for cls in self.named for word in ("--class", cls))]

    def thinned(self, share: float, scratch: Path) -> Task:
        """With only a share of the known labels."""
        classes = set(self.classes)
        with gzip.open(self.graph) as file:
            kept = [
                quad.triple
                for quad in ox.parse(file, ox.RdfFormat.N_TRIPLES)
                if quad.predicate.value != RDF + "type" or quad.object.value not in classes or _is_in(quad, share)
            ]
        ox.serialize(kept, graph := scratch / "thinned.nt")
        return replace(self, graph=graph)

    def ours(self, plugin: Plugin) -> Scores:
        """A deduced type counts as certain."""
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for found in plugin.predictions(all_classes=True):
            scores[found.individual][found.cls] = found.confidence
        for row in plugin.query("SELECT * { GRAPH kp:inferred { ?x a ?c } }"):
            scores[row["x"].value][row["c"].value] = 1
        return scores

    def judge(self, scores: Scores) -> tuple[float, float | str, float | str]:
        """Top-1 accuracy and, unless individuals have several classes, calibration error and precision at 0.9."""
        classes, outcomes = set(self.classes), []
        for individual, true in self.truth.items():
            own = scores.get(individual, {})
            wrong = max((p for c, p in own.items() if c in classes and c not in true), default=0)
            outcomes += [(max(own.get(c, 0), wrong), own.get(c, 0) > wrong) for c in true]
        confidence, right = np.array(outcomes, float).T
        sure = right[(confidence >= 0.9) & (confidence < 1)]
        if len(outcomes) > 1.05 * len(self.truth):
            return float(right.mean()), "", ""
        return float(right.mean()), calibration_error(confidence, right > 0), float(sure.mean()) if len(sure) else ""
