"""Matches of the rules that conclude false."""

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Ints, concat, distinct
from kpreason.model.facts import Facts, Triple
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import SAME_AS, TYPE
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.joins import Matches, match, supports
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


def find_violations(engine: Engine, extra: Facts) -> list[Violations]:
    facts, found = engine.facts | extra, []
    for rule in engine.rules:
        if not rule.head and (parts := list(match(rule.body, rule.tests, facts, engine.terms))):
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
