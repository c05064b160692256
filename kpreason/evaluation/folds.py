"""Hiding labels before reasoning, so that nothing deduced from a hidden label stays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Ints, Mask, distinct, numbered
from kpreason.compute.matrices import Matrix, column_counts, rarest, row_blocks
from kpreason.evaluation.metrics import HeldOut
from kpreason.labels.examples import shuffled
from kpreason.labels.hierarchies import spellings
from kpreason.labels.questions import find_questions, most_specific
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import step_of
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge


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
    _below: Matrix
    """Between types: 1 where the first lies under the second."""

    @staticmethod
    def of(knowledge: Knowledge, named: Ints, count: int) -> Folds:
        taxonomy, giveaways = knowledge.taxonomy, knowledge.giveaways
        questions = find_questions(taxonomy, taxonomy.number[named])
        stated = taxonomy.number[distinct(taxonomy.stated_types.columns[1])]
        classes = np.sort(taxonomy.number[named] if len(named) else stated)
        ids = taxonomy.classes[classes]
        typed = distinct((taxonomy.types if len(named) else taxonomy.stated_types).subjects(ids))
        individuals = np.setdiff1d(typed, taxonomy.closure.suspects)
        if len(individuals) < count:
            raise InputError(
                f"{count} folds need as many typed individuals, and there are {len(individuals)}. Lower --folds."
            )
        if knowledge.among is not None and not np.isin(individuals, knowledge.among).any():
            raise InputError("Nobody whom --among returns has a class that could be hidden. Try --gold.")
        memberships = taxonomy.memberships(individuals)
        strata = rarest(memberships[:, classes])
        folds = np.argsort(np.lexsort((np.argsort(shuffled(individuals, taxonomy.terms)), strata))) % count
        below = questions[0].below if questions and taxonomy.target.is_typing else 0 * taxonomy.above
        steps = giveaways.steps_to(ids)
        revealing = taxonomy.classes
        if len(named):  # a superclass that they all share tells nothing
            shared = taxonomy.classes[column_counts(taxonomy.above[classes]) == len(classes)]
            revealing = np.union1d(np.setdiff1d(taxonomy.related(classes), shared), ids)
        else:  # a candidate never has a link that is certain to give its class away, but its neighbours may
            steps = np.setdiff1d(steps, giveaways.certain.columns[0])
        return Folds(knowledge, classes, individuals, folds, strata, revealing, steps, below)

    @property
    def is_scored(self) -> Mask:
        among = self.knowledge.among
        return np.isin(self.individuals, self.individuals if among is None else among)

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
        gone, (own, inverses) = [], spellings(closure.facts, terms, self.knowledge.taxonomy.target.predicate)
        for p in own.tolist():
            subjects, classes = asserted[p].columns
            telling = np.isin(closure.aliases.representative(classes), self._revealing_classes)
            telling = hidden[subjects] & (telling | (terms.kinds[classes] == Kind.BLANK))
            gone.append(Facts.of(subjects[telling], p, classes[telling]))
        for step in [*self._revealing_steps.tolist(), *step_of(inverses, backward=True).tolist()]:
            if step >> 1 != v.TYPE:
                relation = asserted[step >> 1]
                gone.append(Facts({step >> 1: Relation(relation.pairs[hidden[relation.columns[step & 1]]])}))
        return asserted - Facts.union(gone)

    def sample(self, hidden: Mask, most: int) -> Ints | None:
        """Where very many are hidden: a share of all individuals, which holds enough of those for any measure."""
        taxonomy, count = self.knowledge.taxonomy, int((hidden & self.is_scored).sum())
        if count <= most:
            return None
        everyone = taxonomy.individuals[shuffled(taxonomy.individuals, taxonomy.terms)]
        return everyone[: len(everyone) * most // count]

    def held_out(self, hidden: Mask, guesses: Guesses, run: Knowledge) -> HeldOut:
        taxonomy, still_known = self.knowledge.taxonomy, run.taxonomy
        individuals = self.individuals[hidden & self.is_scored]
        individuals = individuals if run.sample is None else individuals[np.isin(individuals, run.sample)]
        individuals = individuals[:: len(row_blocks(len(individuals), len(self.classes), 1 << 22))]
        # A new term is given its parents alone, and not their ancestors.
        truth = taxonomy.as_matrix(taxonomy.stated_types if taxonomy.target.is_placing else taxonomy.types, individuals)
        # Whoever has a broad type and no narrower one may have any of those: nobody has said.
        is_open = most_specific(truth, self._below) @ self._below.T
        return HeldOut.of(
            still_known,
            individuals,
            taxonomy.classes[self.classes],
            guesses,
            truth[:, self.classes],
            is_open[:, self.classes],
        )
