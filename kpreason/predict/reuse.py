"""Keeping what was learned of a family through a change that does not come near it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, distinct
from kpreason.model.constants import BORROWED
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Kind
from kpreason.predict.family import Fit, Question
from kpreason.predict.materials import Sources


@dataclass(frozen=True)
class Learned:
    key: tuple[Ints, ...]
    """Who was asked about, and from whom and what it was learned."""
    facts: Facts
    fit: Fit

    @staticmethod
    def of(question: Question, fit: Fit, sources: Sources) -> Learned:
        return Learned(_key(question, sources), _facts(sources), fit)

    def answers(self, question: Question, sources: Sources) -> bool:
        """Whether the question is the same, and only individuals have changed: none of its own, nor a neighbour."""
        if sources.pairs or not all(map(np.array_equal, self.key, _key(question, sources))):
            return False
        evidence, changed = sources.evidence, self.facts ^ _facts(sources)
        subjects, _, objects = changed.without([v.TYPE]).columns()
        subjects = concat([subjects, changed[v.TYPE].columns[0]])
        is_about_schema = (
            np.isin(subjects, sources.knowledge.taxonomy.classes).any()
            or (evidence.terms.kinds[list(changed.without([v.TYPE, v.LABEL]).predicates)] != Kind.IRI).any()
        )
        touched = distinct(concat([subjects, objects]))
        lending = concat([changed[v.TYPE].columns[0], touched[evidence.degrees(touched) <= BORROWED]])
        near = concat([touched, evidence.links(lending)[2]])
        return not is_about_schema and not np.isin(near, self.fit.individuals).any()


def _key(question: Question, sources: Sources) -> tuple[Ints, ...]:
    knowledge, family = sources.knowledge, question.family
    classes = knowledge.taxonomy.classes[family.classes]
    examples = question.examples
    return classes, np.array([family.exclusive]), question.asked, examples.ids, examples.strata, knowledge.audited.pairs


def _facts(sources: Sources) -> Facts:
    return sources.knowledge.taxonomy.closure.stated | Facts({v.NOT_A: Relation(sources.knowledge.rejected.pairs)})
