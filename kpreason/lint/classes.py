"""Classes that can have no member.

Each class gets a new member, its probe, in a graph of the axioms alone, and the rules look for a contradiction. A probe
also gets a new neighbour for each link that its classes demand, which no OWL 2 RL rule would make up. What is found is
certain; HermiT and Pellet find more.
"""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from kpreason.compute.arrays import NONE, Ints, concat, distinct, ints
from kpreason.lint.report import Finding
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.literals import literal_values, truth
from kpreason.model.naming import labels
from kpreason.model.settings import Reasoning
from kpreason.model.tables import says_more
from kpreason.model.terms import Kind, abbreviate
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.syntax import Turtle

_AT_ONCE = 4000  # classes, so that the types of their probes stay within the reasoner's budget
_LEAST = "owl:minCardinality owl:cardinality owl:minQualifiedCardinality owl:qualifiedCardinality"
_PROBE = "_:kp-probe-"


def unsatisfiable_classes(closure: Closure, settings: Reasoning, prefixes: Mapping[str, str]) -> list[Finding]:
    if settings.reasoner in ("none", "rdfs"):
        return []
    search = _Search(closure, settings, prefixes)
    search.run()
    named = [c for c in search.reasons if search.terms.kinds[c] == Kind.IRI]
    return [
        Finding("unsatisfiable", [search.terms.value(c)], f"{search.show(c)}: {search.reasons[c]}", level="error")
        for c in sorted(named, key=lambda c: (search.reasons[c].startswith("it "), search.terms[c]))
    ]


def _axioms(closure: Closure) -> Facts:
    terms, facts = closure.terms, closure.asserted | closure.external
    about_individuals = {v.SAME_AS, v.NOT_A, v.LABEL, v.SUBJECT, v.PREDICATE, v.OBJECT}
    axioms = facts.only(p for p in facts.predicates if terms.kinds[p] == Kind.RESERVED and p not in about_individuals)
    classes = facts[v.TYPE].columns[1]
    declares = (terms.kinds[classes] == Kind.RESERVED) & ~np.isin(classes, (v.THING, v.NOTHING, v.NAMED_INDIVIDUAL))
    return axioms.without([v.TYPE]) | Facts({v.TYPE: Relation(facts[v.TYPE].pairs[declares])})


class _Search:
    def __init__(self, closure: Closure, settings: Reasoning, prefixes: Mapping[str, str]) -> None:
        self.terms = terms = copy.copy(closure.terms)  # the store's own get no probes
        self.reasons: dict[int, str] = {}
        """Why each class found so far can have no member."""
        self._prefixes = prefixes
        self._reasoner = Reasoner(replace(settings, reasoner="owl2rl"), terms)
        self._schema = self._reasoner.close(_axioms(closure))
        mentioned = distinct(concat(list(self._schema.asserted.columns())))
        self._labels = dict(zip(mentioned.tolist(), labels(closure.asserted, terms, mentioned), strict=True))
        self._turtle = Turtle(self._schema, self.show)
        facts = self._schema.facts
        self._supers = facts[v.SUBCLASS_OF]
        counted = facts.only(terms.named(_LEAST).tolist()).columns()
        counting = counted[0][truth(literal_values(terms, counted[2])["number"] >= 1)]
        qualified = facts.only(terms.named("owl:onClass").tolist()).columns()
        is_counting = np.isin(qualified[0], counting)
        self._demands = (
            facts[v.SOME_VALUES_FROM]
            | Relation.of(counting[~np.isin(counting, qualified[0])], v.THING)
            | Relation.of(qualified[0][is_counting], qualified[2][is_counting])
        )
        """(restriction, class): its members have a link to some member of that class."""

    def show(self, term: int) -> str:
        text, label = abbreviate(self.terms[term], self._prefixes), self._labels.get(term, "")
        return f"{text} ({label})" if says_more(label, text) else text

    def run(self) -> None:
        facts = self._schema.facts
        kinds = [v.SUBCLASS_OF, v.DISJOINT_WITH, v.COMPLEMENT_OF]
        mentioned = [*facts.only(kinds).columns()[::2], facts[v.LIST_MEMBER].columns[1], self._demands.columns[1]]
        classes = distinct(concat([*mentioned, facts[v.ON_PROPERTY].columns[0]]))
        classes = self.terms.ordered(classes[np.isin(self.terms.kinds[classes], (Kind.IRI, Kind.BLANK))])
        depth = np.bincount(self._supers.follow(classes)[0], minlength=len(classes))
        classes = classes[np.argsort(depth, kind="stable")]  # superclasses first: their fault is their subclasses' too
        for start in range(0, len(classes), _AT_ONCE):
            self._search(classes[start : start + _AT_ONCE])
        self._spread()

    def _search(self, classes: Ints) -> None:
        """Probes that reach a named individual can clash with each other, so those are tried in halves."""
        classes = classes[~np.isin(classes, list(self.reasons))]
        if not len(classes):
            return
        after, nodes, owners = self._probed(classes)
        if _size(after) <= _size(self._schema):
            return
        places, types = after.facts[v.TYPE].follow(after.aliases.representative(nodes))
        reaching = concat([after.facts[p].columns[0] for p in (v.HAS_VALUE, v.ONE_OF)])
        shared = distinct(owners[places[np.isin(types, reaching)]]) if len(classes) > 1 else NONE
        owner_of = np.full(len(self.terms), -1)
        owner_of[nodes] = np.where(np.isin(owners, shared), -1, owners)
        clashes: dict[int, tuple[str, list[Triple]]] = {}
        for found in after.violations:
            blamed = np.max([owner_of[column] for column in found.matches.columns.values()], axis=0)
            blamed = np.zeros_like(blamed) if len(classes) == 1 and not self._schema.violations else blamed
            for place, row in zip(*np.unique(blamed, return_index=True), strict=True):
                if place >= 0:
                    clashes.setdefault(int(place), (found.rule.name, found.triples(row)))
        for place, (rule, triples) in sorted(clashes.items()):
            if (cls := int(classes[place])) not in self.reasons:
                self._condemn(cls, self._clash(rule, triples, int(nodes[place])))
        self._spread()
        for half in np.array_split(shared, 2):
            self._search(classes[half])

    def _probed(self, classes: Ints) -> tuple[Closure, Ints, Ints]:
        """The closure with probes; the new individuals, probes first; and the place of the class that each is for."""
        probes = self._fresh(0, len(classes))
        after = self._reasoner.assuming(self._schema, Facts.of(probes, v.TYPE, classes))
        places, types = after.facts[v.TYPE].follow(after.aliases.representative(probes))
        demanding, fillers = self._demands.follow(types)
        rows, links = self._schema.facts[v.ON_PROPERTY].follow(types[demanding])
        owners, fillers = places[demanding][rows], fillers[rows]
        neighbours = self._fresh(len(probes), len(owners))
        if len(neighbours):
            linked = Facts.of(probes[owners], links, neighbours) | Facts.of(neighbours, v.TYPE, fillers)
            after = self._reasoner.assuming(after, linked)
        return after, concat([probes, neighbours]), concat([np.arange(len(classes)), owners])

    def _fresh(self, first: int, number: int) -> Ints:
        return self.terms.encode(_PROBE + pl.int_range(first, first + number, eager=True).cast(pl.String))

    def _clash(self, rule: str, triples: list[Triple], probe: int) -> str:
        visible = [triple for triple in triples if self.terms.kinds[triple[1]] != Kind.BLANK and triple[1] != v.FIRST]
        text = " . ".join(map(self._turtle.triple, visible)) + " ."
        text = text.replace(f"{self.terms[probe]} ", "?member ")
        return f"these cannot all hold: {re.sub(_PROBE + '[0-9]+', '?linked', text)} [{rule}]"

    def _condemn(self, cls: int, reason: str) -> None:
        self.reasons[cls] = reason
        if self.terms.kinds[cls] == Kind.IRI:
            reason = f"it is a subclass of {self._turtle.term(cls)}."
        for below in self._supers.subjects(cls).tolist():
            if below != v.NOTHING:
                self.reasons.setdefault(below, reason)

    def _spread(self) -> None:
        """A class that demands a link to an empty one is empty."""
        while True:
            empty = self.terms.ordered(ints(list(self.reasons)))
            places, needy = self._demands.follow_back(empty)
            fresh = ~np.isin(needy, empty)
            if not fresh.any():
                return
            for place, cls in zip(places[fresh].tolist(), needy[fresh].tolist(), strict=True):
                if cls not in self.reasons:
                    self._condemn(cls, f"it needs a link to a member of {self._turtle.term(int(empty[place]))}.")


def _size(closure: Closure) -> int:
    return sum(found.matches.size for found in closure.violations)
