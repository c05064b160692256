"""Tasks as files: a graph with some types, and the types that were hidden from it. The peers need no more than this."""

from __future__ import annotations

import gzip
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyoxigraph as ox

from benchmarks.measuring import DATA

if TYPE_CHECKING:
    from kpreason import Plugin

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
Scores = Mapping[str, Mapping[str, float]]
"""By individual, then by class."""


def task_names(*folders: str) -> list[str]:
    """By default, of the tasks whose types are hidden by lot or by a paper's split."""
    return sorted(path.parent.name for own in folders or ("tasks", "real") for path in DATA.glob(f"{own}/*/task.json"))


def task_folder(name: str) -> Path:
    return next(DATA.glob(f"*/{name}/task.json")).parent


@dataclass(frozen=True)
class Figures:
    top1: float
    brier: float
    confidences: np.ndarray
    is_right: np.ndarray
    """With `confidences`: of each hidden individual's best class."""
    found: float
    right: float
    """With `found`: the share of the hidden pairs that reach 0.5, and of those that reach it, the true ones."""

    @property
    def f1(self) -> float:
        return 2 * self.found * self.right / (self.found + self.right) if self.found else 0.0

    @property
    def calibration_error(self) -> float:
        bins = np.minimum(self.confidences * 10, 9).astype(int)
        return float(abs(np.bincount(bins, self.is_right - self.confidences)).sum() / len(bins))

    @property
    def is_false(self) -> bool:
        """Under 80% of 30 or more predictions at 0.9 are true."""
        sure = self.is_right[(self.confidences >= 0.9) & (self.confidences < 1)]
        return len(sure) >= 30 and sure.mean() < 0.8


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
        folder, truth = task_folder(name), defaultdict(set)
        about = json.loads((folder / "task.json").read_text())
        for line in (folder / "test.tsv").read_text(encoding="utf-8").splitlines():
            truth[line.split("\t")[0]].add(line.split("\t")[1])
        for file in folder.glob("nothing.tsv"):
            truth |= {x: set() for x in file.read_text(encoding="utf-8").split()}
        named = about["classes"] * about["name_the_classes"]
        return Task(folder / "graph.nt.gz", dict(truth), about["classes"], named, about.get("property", TYPE))

    def varied(self, situation: str, seed: int, scratch: Path, each: int = 5) -> Task:
        """Split again, in one of the situations that docs/benchmarks.md describes."""
        from benchmarks.cases import public

        name, truth = self.graph.parent.name, defaultdict(set)
        case = public(name).split(situation, np.random.default_rng(seed), each=each)
        case.write(graph := scratch / f"{name}-{situation}-{seed}.nt")
        wrong, values = (case.known - case.truth).columns[0], case.terms.values
        for x, cls in zip(
            *(values(own[~np.isin(case.hidden.columns[0], wrong)]) for own in case.hidden.columns), strict=True
        ):
            truth[x].add(cls)
        classes = values(case.classes).to_list()
        return replace(
            self,
            graph=graph,
            truth=dict(truth),
            classes=classes,
            named=classes * bool(self.named),
            wrong=frozenset(values(wrong)),
        )

    @property
    def arguments(self) -> list[object]:
        """For `materialize`, after the store."""
        target = ["--property", self.predicate] * (self.predicate != TYPE)
        return [self.graph, *target, *(word for cls in self.named for word in ("--class", cls))]

    def run(self, **settings: object) -> Plugin:
        from kpreason import Plugin

        plugin, predicate = Plugin(), self.predicate * (self.predicate != TYPE)
        plugin.materialize(self.graph, classes=self.named, property=predicate, min_confidence=0.01, **settings)
        return plugin

    def triples(self) -> list[ox.Triple]:
        with (gzip.open if self.graph.suffix == ".gz" else open)(self.graph, "rb") as file:
            return [quad.triple for quad in ox.parse(file, ox.RdfFormat.N_TRIPLES)]

    def certain(self, plugin: Plugin) -> list[tuple[str, str]]:
        """What was deduced or accepted."""
        query = f"SELECT * {{ VALUES ?g {{ kp:inferred kp:decisions }} GRAPH ?g {{ ?x <{self.predicate}> ?c }} }}"
        return [(row["x"].value, row["c"].value) for row in plugin.query(query)]

    def ours(self, plugin: Plugin) -> Scores:
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        query = "SELECT * { GRAPH kp:predicted { ?s kp:confidence ?p ; rdf:subject ?x ; rdf:object ?c } }"
        for row in plugin.query(query):
            scores[row["x"].value][row["c"].value] = float(row["p"].value)
        for x, cls in self.certain(plugin):
            scores[x][cls] = 1
        return scores

    def judge(self, scores: Scores) -> Figures:
        classes, outcomes, errors, published = set(self.classes), [], 0.0, []
        for individual, true in self.truth.items():
            own = {c: p for c, p in scores.get(individual, {}).items() if c in classes}
            published += [c in true for c, p in own.items() if p >= 0.5]
            wrong = max((p for c, p in own.items() if c not in true), default=0)
            outcomes += [(max(own.get(c, 0), wrong), own.get(c, 0) > wrong) for c in true]
            errors += sum((own.get(c, 0) - (c in true)) ** 2 for c in own.keys() | (true & classes))
        confidences, is_right = np.array(outcomes, float).T
        found, right = sum(published) / len(outcomes), sum(published) / len(published) if published else np.nan
        return Figures(float(is_right.mean()), errors / len(outcomes), confidences, is_right, found, right)
