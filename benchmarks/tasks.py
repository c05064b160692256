"""Typing tasks: a graph with some types, and the types that were hidden from it."""

from __future__ import annotations

import gzip
import json
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyoxigraph as ox

from benchmarks.measuring import DATA
from kpreason import Plugin
from kpreason.evaluation.metrics import calibration_error
from kpreason.model.vocabulary import RDF, RESERVED_NAMESPACES

TYPE = RDF + "type"
PUBLIC = ("aifb-groups", "aifb-publications", "brick-soda", "cora", "mutag", "codex-m", "dbpedia")
REAL = ("brick-campus", "web-markup", "aifb-topics", "wikidata-occupations")
SITUATIONS = ("fair", "few", "noisy", "skewed", "popular", "unseen", "names")
Scores = Mapping[str, Mapping[str, float]]
"""By individual, then by class."""


@dataclass(frozen=True)
class Task:
    graph: Path
    truth: Mapping[str, set[str]]
    classes: list[str]
    named: list[str]
    """For --class."""
    predicate: str = TYPE
    wrong: frozenset[str] = frozenset()
    """The individuals that were given a wrong class."""

    @staticmethod
    def public(name: str) -> Task:
        folder, truth = DATA / ("real" if name in REAL else "tasks") / name, defaultdict(set)
        about = json.loads((folder / "task.json").read_text())
        for line in (folder / "test.tsv").read_text(encoding="utf-8").splitlines():
            truth[line.split("\t")[0]].add(line.split("\t")[1])
        named = about["classes"] * about["name_the_classes"]
        return Task(folder / "graph.nt.gz", truth, about["classes"], named, about.get("property", TYPE))

    @staticmethod
    def by_hiding(file: Path, share: float, scratch: Path) -> Task:
        """Without the asserted types of a share of the individuals that have only one."""
        store, types, kept = ox.Store(), defaultdict(set), []
        Plugin(store).load(file)
        quads = list(store.quads_for_pattern(None, None, None, ox.DefaultGraph()))
        for s, p, o, _ in quads:
            if p.value == TYPE and isinstance(o, ox.NamedNode) and not o.value.startswith(RESERVED_NAMESPACES):
                types[s.value].add(o.value)
        truth = {x: own for x, own in types.items() if len(own) == 1 and zlib.crc32(x.encode()) % 100 < 100 * share}
        kept = [
            q.triple for q in quads if q.predicate.value != TYPE or q.object.value not in truth.get(q.subject.value, ())
        ]
        ox.serialize(kept, graph := scratch / f"{file.name}.nt")
        return Task(graph, truth, sorted(set().union(*truth.values())), [])

    @property
    def arguments(self) -> list[object]:
        """For `materialize`, after the store."""
        return [self.graph, *(word for cls in self.named for word in ("--class", cls))]

    def run(self) -> Plugin:
        plugin, predicate = Plugin(), self.predicate * (self.predicate != TYPE)
        plugin.materialize(self.graph, classes=self.named, property=predicate, min_confidence=0.01)
        return plugin

    def triples(self) -> list[ox.Triple]:
        with (gzip.open if self.graph.suffix == ".gz" else open)(self.graph, "rb") as file:
            return [quad.triple for quad in ox.parse(file, ox.RdfFormat.N_TRIPLES)]

    def varied(self, situation: str, seed: int, scratch: Path, each: int = 5) -> Task:
        """Split again, in one of the SITUATIONS, which docs/benchmarks.md describes."""
        rng, classes, types = random.Random(seed), set(self.classes), {x: set(own) for x, own in self.truth.items()}
        others, links, members = [], Counter(), defaultdict(list)
        for triple in self.triples():
            if triple.predicate.value == TYPE and triple.object.value in classes:
                types.setdefault(triple.subject.value, set()).add(triple.object.value)
            else:
                others.append(triple)
                links.update((triple.subject.value, triple.object.value))
        for x in rng.sample(sorted(types), len(types)):
            if len(types[x]) == 1 and ":" in x:
                members[min(types[x])].append(x)
        absent = rng.sample(sorted(members), len(members) // 3) if situation in ("unseen", "names") else []
        known: dict[str, str] = {}
        for cls, own in sorted(members.items()):
            share = {"popular": 0.4, "skewed": rng.choice((0.1, 0.3, 0.9))}.get(situation, 0.5)
            size = min(each, len(own) // 2) if situation == "few" else max(round(share * len(own)), 1)
            own = sorted(own, key=links.__getitem__, reverse=True) if situation == "popular" else own
            known |= dict.fromkeys(own[: size * (cls not in absent)], cls)
        truth = {x: {cls} for cls, own in members.items() for x in own if x not in known}
        used = list(known.values())
        wrong = rng.sample(sorted(known), len(known) // 10 * (situation == "noisy"))
        known |= {x: next(c for c in rng.choices(used, k=1000) if c != known[x]) for x in wrong}
        labels = (ox.Triple(*map(ox.NamedNode, (x, TYPE, cls))) for x, cls in known.items())
        ox.serialize([*others, *labels], graph := scratch / f"{self.graph.parent.name}-{situation}-{seed}.nt")
        classes = sorted(members if situation == "names" else set(used))
        return replace(
            self, graph=graph, truth=truth, classes=classes, named=classes * bool(self.named), wrong=frozenset(wrong)
        )

    def ours(self, plugin: Plugin) -> Scores:
        """A deduced or accepted type counts as certain."""
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for found in plugin.predictions(all_classes=True):
            scores[found.individual][found.cls] = found.confidence
        for row in plugin.query(
            f"SELECT * {{ VALUES ?g {{ kp:inferred kp:decisions }} GRAPH ?g {{ ?x <{self.predicate}> ?c }} }}"
        ):
            scores[row["x"].value][row["c"].value] = 1
        return scores

    def judge(self, scores: Scores) -> tuple[float, float | str, float | str]:
        """Top-1 accuracy and, unless individuals have several classes, calibration error and precision at 0.9."""
        classes, outcomes = set(self.classes), []
        for individual, true in self.truth.items():
            own = {c: p for c, p in scores.get(individual, {}).items() if c in classes}
            wrong = max((p for c, p in own.items() if c not in true), default=0)
            outcomes += [(max(own.get(c, 0), wrong), own.get(c, 0) > wrong) for c in true]
        confidence, right = np.array(outcomes, float).T
        sure = right[(confidence >= 0.9) & (confidence < 1)]
        if len(outcomes) > 1.05 * len(self.truth):
            return float(right.mean()), "", ""
        return float(right.mean()), calibration_error(confidence, right > 0), float(sure.mean()) if len(sure) else ""
