"""Matches of the rules that conclude false."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Ints, concat, distinct
from kpreason.model.facts import Facts, Triple
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import SAME_AS, TYPE
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.joins import Matches, match, match_recent, supports
from kpreason.reasoning.rules import Rule


@dataclass(frozen=True)
class Violations:
    """Of one rule. Matches that use the same triples count once."""

    rule: Rule
    matches: Matches

    def triples(self, row: int) -> list[Triple]:
        one = self.matches.take(np.array([row]))
        return list(dict.fromkeys((int(one[s][0]), int(one[p][0]), int(one[o][0])) for s, p, o in self.rule.body))

    @property
    def facts(self) -> Facts:
        return self.matches.facts(self.rule.body)

    def count(self, engine: Engine) -> int:
        """The number of `cases`."""
        return len(self.cases(engine)) if self._about_values(engine) else self.matches.size

    def cases(self, engine: Engine) -> list[list[Triple]]:
        """The triples of each contradiction.

        That two values are one, or that a value has a datatype, is deduced once however many individuals have those
        values. Such a match stands for one contradiction for each individual and property that lead to it.
        """
        kinds, rows = engine.terms.kinds, _rows(self.rule, self.matches, engine)
        if not (about_values := self._about_values(engine)):
            return rows
        gathered: dict[frozenset[tuple[int, int]], list[Triple]] = {}
        explained = set()
        for rule in engine.rules:
            for head, found in supports(rule, about_values, engine.facts, engine.terms):
                concluded = zip(*(found[slot].tolist() for slot in head), strict=True)
                for triple, premises in zip(concluded, _rows(rule, found, engine), strict=True):
                    owners = frozenset((s, p) for s, p, o in premises if o in triple[::2] and kinds[o] == Kind.LITERAL)
                    if owners and all(kinds[s] != Kind.LITERAL for s, _, _ in premises):
                        gathered.setdefault(owners, []).extend(premises)
                        explained.add(triple)
        cases = [sorted(set(case), key=lambda t: [engine.terms[term] for term in t]) for case in gathered.values()]
        return cases + [row for row in rows if explained.isdisjoint(row)]

    def _about_values(self, engine: Engine) -> Facts:
        subjects, predicates, objects = self.facts.columns()
        kinds = engine.terms.kinds
        rows = (kinds[subjects] == Kind.LITERAL) & (kinds[predicates] != Kind.BLANK)
        return Facts.of(subjects[rows], predicates[rows], objects[rows])


def _rows(rule: Rule, matches: Matches, engine: Engine) -> list[list[Triple]]:
    """The triples of each match, without the reasoner's own relations."""
    atoms = [zip(matches[s].tolist(), matches[p].tolist(), matches[o].tolist(), strict=True) for s, p, o in rule.body]
    kinds = engine.terms.kinds
    rows = zip(*atoms, strict=True) if atoms else [()] * matches.size
    return [[triple for triple in dict.fromkeys(row) if kinds[triple[1]] != Kind.BLANK] for row in rows]


def find_violations(engine: Engine, extra: Facts, kept: Collection[Rule], new: Facts) -> list[Violations]:
    """The `kept` rules were not violated before the `new` facts came."""
    facts, new, found = engine.facts | extra, new | extra, []
    for rule in engine.rules:
        if rule.head or (rule in kept and not any(match_recent(rule, facts, [new] * len(rule.body), engine.terms))):
            continue
        if parts := list(match(rule.body, rule.tests, facts, engine.terms)):
            matches = Matches.join(parts)
            # `a disjointWith b` and its mirror image bind the same terms to other variables.
            hashes = engine.terms.hashes
            same = sum((hashes[column] for column in matches.columns.values()), np.zeros(matches.size, np.uint64))
            found.append(Violations(rule, matches.take(np.unique(same, return_index=True)[1])))
    return found


def suspects(violations: list[Violations], engine: Engine) -> Ints:
    """The terms that the contradictions are about. For two values that must be one, whatever has both."""
    terms = engine.terms
    facts = Facts.union(found.facts for found in violations)
    clashes = facts.only([SAME_AS])
    for rule in engine.rules if clashes else ():
        facts |= Facts.union(found.facts(rule.body) for _, found in supports(rule, clashes, engine.facts, terms))
    subjects, predicates, objects = facts.columns()
    # A value of the wrong datatype says nothing about the class of what has it.
    spelling = (terms.kinds[objects] == Kind.LITERAL) & ~np.isin(objects, clashes.columns()[::2])
    spelling &= np.isin(objects, subjects)
    involved = distinct(concat([subjects[~spelling], objects[predicates != TYPE]]))
    return np.asarray(involved[terms.kinds[involved] != Kind.LITERAL])
