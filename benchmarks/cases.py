"""Graphs whose truth is known, and the ways in which a part of it is hidden."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.tasks import task_folder
from kpreason.compute.arrays import NONE, Ints, concat, distinct, rank_within
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.workers import workers
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import NO_HIERARCHY, Target
from kpreason.model.settings import Predicting, Reasoning
from kpreason.model.terms import Terms
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.predictor import belief, fit
from kpreason.predict.publishing import publishable
from kpreason.reasoning.reasoner import Reasoner
from kpreason.store.formats.parsing import parse_file

UNFAIR = ("fair", "few", "noisy", "popular", "skewed", "unseen")
VARIED = (
    *("aifb-groups", "aifb-publications", "airports-usa", "aminer", "brick-soda", "chameleon"),
    *("cora", "genes", "imdb", "mondial", "mutag", "wisconsin"),
)
"""The graphs that are split again in each of those situations."""
_COMPLETE = ("aifb-publications", "brick-soda", "brick-campus", "nomisma", "mondial", "genes", "mutag")
"""Whoever has no class in these graphs really has none."""
_OPEN = ("dbpedia", "codex-m", "fb15ket", "web-markup", "wikidata-occupations")
"""In these, anybody without a class may have one."""


@dataclass(frozen=True)
class Case:
    graph: str
    """Cases of one graph, and of its relatives, share the part of this name before any hyphen."""
    terms: Terms
    facts: Facts
    """Without the labels."""
    target: Target
    classes: Ints
    truth: Relation
    known: Relation
    is_named: bool = False
    """Whether the classes are given with --class."""
    unknown: Ints = field(default_factory=lambda: NONE)
    """Those of whom nobody knows what is true."""

    @property
    def hidden(self) -> Relation:
        return self.truth - self.known

    def knowledge(self, least: float = 0.01) -> tuple[Knowledge, Reasoner]:
        reasoner, named = Reasoner(Reasoning(), self.terms), self.classes if self.is_named else NONE
        taxonomy = Taxonomy.of(
            reasoner.close(self.facts | Facts({self.target.predicate: self.known})), self.target, named
        )
        return Knowledge(Exclusions.of(taxonomy, Facts()), Predicting(min_confidence=least), named), reasoner

    def run(self, without: Collection[str] = ()) -> tuple[Guesses, Taxonomy]:
        knowledge, reasoner = self.knowledge()
        with workers() as pool:
            models = fit(knowledge, pool, without)
        return publishable(belief(knowledge, models), knowledge, reasoner)[0], knowledge.taxonomy

    def write(self, path: Path) -> None:
        s, p, o = map(self.terms.decode, (self.facts | Facts({self.target.predicate: self.known})).columns())
        path.write_text((s + " " + p + " " + o + " .\n").str.join().item(), encoding="utf-8")

    def split(self, situation: str, random: np.random.Generator, share: float = 0.5, each: int = 5) -> Case:
        """Anew, in one of the situations that docs/benchmarks.md describes. `share` or `each` of a class are known."""
        individuals, classes = self.truth.columns
        first = np.flatnonzero(rank_within(individuals, random.random(len(individuals))) == 0)
        individuals, strata = individuals[first], np.unique(classes[first], return_inverse=True)[1]
        order, sizes = random.random(len(first)), np.bincount(strata)
        if situation == "popular":
            subjects, _, objects = self.facts.columns()
            order -= np.bincount(concat([subjects, objects]), minlength=len(self.terms))[individuals]
        shares = {"popular": 0.8 * share, "skewed": random.choice([0.1, 0.3, 0.9], len(sizes))}.get(situation, share)
        counts = np.minimum(each, sizes // 2) if situation == "few" else np.maximum(np.rint(shares * sizes), 1)
        absent = dict.fromkeys(("unseen", "names", "broad"), max(len(sizes) // 3, 1))
        absent |= {"single": len(sizes) - 1, "only child": min(len(sizes) - 1, 2)}
        drawn = random.permutation(len(sizes))
        counts[drawn[: absent.get(situation, 0)]] = 0
        typed = self.terms.mask(individuals[rank_within(strata, order) < counts[strata]])
        who, what = Relation(self.truth.pairs[typed[self.truth.columns[0]]]).columns
        if situation == "noisy":
            others = random.permutation(what)
            wrong = np.flatnonzero(others != what)
            wrong = random.permutation(wrong)[: len(what) // 10]
            what[wrong] = others[wrong]
        listed = self.classes if situation == "names" else distinct(what)
        found = replace(self, known=Relation.of(who, what), classes=listed)
        if situation in ("broad", "only child"):
            family = drawn if situation == "broad" else drawn[: absent[situation] + 1]
            return found._typed_broadly(np.unique(classes[first])[family])
        return found

    def _typed_broadly(self, family: Ints) -> Case:
        """These classes get a parent, which their hidden members are stated to have."""
        (parent,), (who, what) = self.terms.encode(["<urn:x:Parent>"]).tolist(), self.hidden.columns
        stated = Facts.of(family, v.SUBCLASS_OF, parent) | Facts.of(who[np.isin(what, family)], v.TYPE, parent)
        return replace(self, facts=self.facts | stated)


def read(path: Path, terms: Terms) -> Facts:
    table = parse_file(path).table
    return Facts.of(*(terms.encode(table.texts)[column] for column in table.columns[:3]))


@cache
def public(name: str, folder: Path | None = None) -> Case:
    """A task of the bench, as it is split."""
    folder, terms = folder or task_folder(name), Terms()
    about, facts = json.loads((folder / "task.json").read_text()), read(folder / "graph.nt.gz", terms)
    predicate = int(terms.of_values([about["property"]])[0]) if "property" in about else v.TYPE
    target = Target() if predicate == v.TYPE else Target(predicate, NO_HIERARCHY, False, predicate == v.SUBCLASS_OF)
    classes, stated = terms.of_values(about["classes"]), facts[target.predicate]
    known = Relation(stated.pairs[np.isin(stated.columns[1], classes)])
    hidden = terms.of_values((folder / "test.tsv").read_text(encoding="utf-8").split()).reshape(-1, 2)
    facts, truth = facts - Facts({target.predicate: known}), known | Relation.of(*hidden.T)
    if folder.parent.name == "natural":
        nothing = (
            (folder / "nothing.tsv").read_text(encoding="utf-8").split() if (folder / "nothing.tsv").exists() else []
        )
        judged = concat([hidden[:, 0], terms.of_values(nothing)])
        unknown = np.flatnonzero(~terms.mask(judged))
    else:
        unknown = NONE if name in _COMPLETE else unlabelled(facts, truth, terms, anybody=name in _OPEN)
    return Case(name, terms, facts, target, classes, truth, known, about["name_the_classes"], unknown)


def unlabelled(facts: Facts, truth: Relation, terms: Terms, *, anybody: bool = False) -> Ints:
    """Those without a label that may have one, since they have a property that half of the labelled have."""
    is_labelled, naming = terms.mask(truth.columns[0]), (v.LABEL, v.TYPE)
    holders = [distinct(facts[p].columns[0]) for p in facts.predicates if p not in naming]
    alike = [own for own in holders if 2 * is_labelled[own].sum() > is_labelled.sum()]
    return np.flatnonzero((terms.mask(concat(alike)) | anybody | (not alike)) & ~is_labelled)
