"""Hiding labels before reasoning, so that nothing deduced from a hidden label stays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kpreason.evaluation.metrics import HeldOut
from kpreason.labels.families import NO_PARENT, Family, find_families
from kpreason.labels.knowledge import Examples, Knowledge
from kpreason.labels.taxonomy import spellings
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, Mask, distinct, numbered
from kpreason.model.constants import CELLS
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import step_of
from kpreason.model.matrices import Matrix, column_counts, entries, pattern, row_sums
from kpreason.model.terms import Kind
from kpreason.predict.predictor import Model


@dataclass(frozen=True)
class Folds:
    """Stratified folds of the typed individuals. Classes are numbers in the taxonomy."""

    knowledge: Knowledge
    classes: Ints
    individuals: Ints
    fold_of: Ints
    _strata: Ints
    _revealing_classes: Ints
    _revealing_steps: Ints
    _is_open: Mask
    """signatures × classes: nobody has said whether it is a member, and local completeness does not tell."""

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
        examples = Examples.of(individuals, memberships[:, classes], taxonomy.terms)

        is_open = _open(families, taxonomy.signatures)[:, classes]
        steps = giveaways.steps_to(ids)
        revealing = taxonomy.classes
        if len(named):  # a superclass that they all share tells nothing
            shared = taxonomy.classes[column_counts(taxonomy.above[classes]) == len(classes)]
            revealing = np.union1d(np.setdiff1d(taxonomy.related(classes), shared), ids)
        else:  # a candidate never has a link that is certain to give its class away, but its neighbours may
            steps = np.setdiff1d(steps, giveaways.certain.columns[0])
        return Folds(knowledge, classes, individuals, examples.folds(count), examples.strata, revealing, steps, is_open)

    def of_folds(self, folds: Iterable[int]) -> Mask:
        return np.isin(self.fold_of, list(folds))

    def of_classes(self, part: int, parts: int) -> Mask:
        """The individuals whose rarest class is one of every so many."""
        return np.asarray(numbered(self._strata)[1] % parts == part)

    def without(self, rows: Mask) -> Facts:
        """The asserted triples, less the labels of these individuals and the links that would entail them."""
        closure = self.knowledge.taxonomy.closure
        terms, asserted = closure.terms, closure.asserted
        hidden = terms.mask(closure.aliases.spread(self.individuals[rows])[1])
        gone, own = [], spellings(closure, self.knowledge.taxonomy.target)
        for p in own.tolist():
            subjects, classes = asserted[p].columns
            telling = np.isin(closure.aliases.representative(classes), self._revealing_classes)
            telling = hidden[subjects] & (telling | (terms.kinds[classes] == Kind.BLANK))
            gone.append(Facts.of(subjects[telling], p, classes[telling]))
        inverses = (closure.facts[v.INVERSE_OF] | closure.facts[v.INVERSE_OF].flipped()).objects(own)
        for step in [*self._revealing_steps.tolist(), *step_of(inverses, backward=True).tolist()]:
            if step >> 1 != v.TYPE:
                relation = asserted[step >> 1]
                gone.append(Facts({step >> 1: Relation(relation.pairs[hidden[relation.columns[step & 1]]])}))
        return asserted - Facts.union(gone)

    def held_out(self, hidden: Mask, model: Model) -> HeldOut:
        taxonomy, rows, guesses = self.knowledge.taxonomy, np.flatnonzero(hidden), model.published
        closure, still_known = model.knowledge.taxonomy.closure, model.knowledge.taxonomy.types
        rows = rows[:: len(rows) * len(self.classes) // CELLS + 1]
        individuals, ids = self.individuals[rows], taxonomy.classes[self.classes]
        shape = len(individuals), len(ids)
        cells = [
            closure.aliases.representative(x)
            for x in (np.repeat(individuals, len(ids)), np.tile(ids, len(individuals)))
        ]
        truth = taxonomy.memberships(individuals)[:, self.classes]
        strictly_above = taxonomy.strictly_above[self.classes][:, self.classes]
        is_true, scores = truth.toarray() > 0, guesses.value_of(*cells).reshape(shape)
        is_open = self._is_open[taxonomy.signature_of[taxonomy.individuals.searchsorted(individuals)]]
        judged = (is_true | ~is_open) & ~still_known.holds(*cells).reshape(shape)
        below, (lower, upper) = np.zeros_like(scores), entries(strictly_above)
        np.maximum.at(below.T, upper, scores.T[lower])
        return HeldOut(scores, is_true, judged, is_true & ~(pattern(truth @ strictly_above).toarray() > 0), below)


def _open(families: list[Family], signatures: Matrix) -> Mask:
    is_open = np.zeros(signatures.shape, np.bool_)
    for family in families:
        inside = (
            family.parent == NO_PARENT or (row_sums(signatures[:, [family.parent]]) > 0) | is_open[:, family.parent]
        )
        is_open[:, family.classes] |= (inside & (row_sums(signatures[:, family.classes]) == 0))[:, None]
    return is_open
