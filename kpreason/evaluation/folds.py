"""Hiding labels before reasoning, so that nothing deduced from a hidden label stays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.evaluation.metrics import HeldOut
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, Mask, distinct
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.matrices import column_counts, pattern
from kpreason.model.terms import Kind
from kpreason.predictions.families import NO_PARENT, find_families
from kpreason.predictions.guesses import Guesses
from kpreason.predictions.labels import Examples, Knowledge
from kpreason.reasoning.closure import Closure


@dataclass(frozen=True)
class Folds:
    """Stratified folds of the typed individuals. Classes are numbers in the taxonomy."""

    knowledge: Knowledge
    classes: Ints
    individuals: Ints
    fold_of: Ints
    _revealing_classes: Ints
    _revealing_steps: Ints
    _is_open: Mask
    """individuals × classes: nobody has said whether it is a member, and local completeness does not tell."""

    @staticmethod
    def of(knowledge: Knowledge, named: Ints, count: int) -> Folds:
        taxonomy, giveaways = knowledge.taxonomy, knowledge.giveaways
        families = find_families(taxonomy, taxonomy.number[named])
        stated = taxonomy.number[distinct(taxonomy.stated_types.columns[1])]
        classes = np.sort(taxonomy.number[named] if len(named) else stated)
        ids = taxonomy.classes[classes]
        typed = distinct((taxonomy.types if len(named) else taxonomy.stated_types).subjects(ids))
        individuals = np.setdiff1d(typed, taxonomy.closure.suspects)
        if len(individuals) < count:
            raise InputError(
                f"{count} folds need as many typed individuals, and there are {len(individuals)}. Lower --folds."
            )
        memberships = taxonomy.memberships(individuals)
        fold_of = Examples.of(individuals, memberships[:, classes], taxonomy.terms).folds(count)

        is_open = np.zeros(memberships.shape, np.bool_)
        for family in families:
            placed = memberships[:, family.classes].sum(axis=1) > 0
            inside = (
                True
                if family.parent == NO_PARENT
                else (memberships[:, [family.parent]].toarray()[:, 0] > 0) | is_open[:, family.parent]
            )
            is_open[:, family.classes] |= (inside & ~placed)[:, None]

        steps = giveaways.steps_to(ids)
        revealing = taxonomy.classes
        if len(named):  # a superclass that they all share tells nothing
            shared = taxonomy.classes[column_counts(taxonomy.above[classes]) == len(classes)]
            revealing = np.union1d(np.setdiff1d(taxonomy.related(classes), shared), ids)
        else:  # a candidate never has a link that is certain to give its class away, but its neighbours may
            steps = np.setdiff1d(steps, giveaways.certain.columns[0])
        return Folds(knowledge, classes, individuals, fold_of, revealing, steps, is_open[:, classes])

    def without(self, folds: list[int]) -> Facts:
        """The asserted triples, less the labels of these folds and the links that would entail them."""
        closure = self.knowledge.taxonomy.closure
        terms, asserted = closure.terms, closure.asserted
        hidden = terms.mask(closure.aliases.spread(self.individuals[np.isin(self.fold_of, folds)])[1])
        subjects, classes = asserted[v.TYPE].columns
        telling = np.isin(closure.aliases.representative(classes), self._revealing_classes) | (
            terms.kinds[classes] == Kind.BLANK
        )
        gone = [Facts.of(subjects[hidden[subjects] & telling], v.TYPE, classes[hidden[subjects] & telling])]
        for step in self._revealing_steps.tolist():
            if step >> 1 != v.TYPE:
                relation = asserted[step >> 1]
                gone.append(Facts({step >> 1: Relation(relation.pairs[hidden[relation.columns[step & 1]]])}))
        return asserted - Facts.union(gone)

    def held_out(self, fold: int, closure: Closure, still_known: Relation, guesses: Guesses) -> HeldOut:
        taxonomy, rows = self.knowledge.taxonomy, self.fold_of == fold
        individuals, ids = self.individuals[rows], taxonomy.classes[self.classes]
        shape = len(individuals), len(ids)
        cells = [
            closure.aliases.representative(x)
            for x in (np.repeat(individuals, len(ids)), np.tile(ids, len(individuals)))
        ]
        truth = taxonomy.memberships(individuals)[:, self.classes]
        covered = pattern(truth @ taxonomy.strictly_above[self.classes][:, self.classes]).toarray() > 0
        is_true = truth.toarray() > 0
        judged = (is_true | ~self._is_open[rows]) & ~still_known.holds(*cells).reshape(shape)
        return HeldOut(guesses.value_of(*cells).reshape(shape), is_true, judged, is_true & ~covered)
