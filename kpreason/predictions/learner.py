"""Learning one family: choose the examples, score, calibrate, and discount what is unfamiliar."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, distinct
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, beside, column_counts, entries, matrix, pattern, row_sums, scale_rows
from kpreason.model.settings import Predicting
from kpreason.predictions.confidence import Chances, Confidence, Held, kept_apart
from kpreason.predictions.families import Family
from kpreason.predictions.labels import Examples, Knowledge
from kpreason.predictions.materials import Materials
from kpreason.predictions.methods import CHANNELS, Scores, Tuning, score, tunings
from kpreason.predictions.novelty import Typicality, familiarity, trust_in
from kpreason.predictions.shift import prior_shift, shifted
from kpreason.propagation.runs import Runs
from kpreason.propagation.workers import Workers
from kpreason.similarity.views import Views

FOLDS = 5
LEAST_EXAMPLES = 4
_PILOT, _MOST = 300, 6000
"""Examples of each class: tried first where there are many more, and used at most."""
_MOST_IN_ALL = 50_000
_HELD_OUT = 4000
"""So many held-out examples are enough to calibrate on."""


@dataclass(frozen=True)
class Fit:
    """What was learned of a family. Rows are `individuals`; columns are `classes`, by term id."""

    family: Family
    classes: Ints
    individuals: Ints
    materials: Materials
    runs: Runs
    each: int
    counts: Floats
    scores: Scores
    confidence: Confidence
    chances: Chances
    discount: Floats
    """For each row, from 0 to 1: how far the calibration can be trusted for it."""
    shift: Floats
    """For each class, how much commoner it is among the candidates than among the examples."""
    trust: Floats
    typicality: Typicality

    @property
    def ceilings(self) -> Floats:
        """The most that so few examples of each class can vouch for."""
        examples = column_counts(self.runs.labels)[: len(self.classes)]
        return examples / (examples + 1.05)

    @property
    def values(self) -> Floats:
        """rows × places: the confidence, given the parent class."""
        ceilings = np.append(self.ceilings, 0)  # for the class of the unplaced, where there are only positives
        return np.asarray(np.minimum(self.chances.values, ceilings[self.chances.classes]))

    def relation_shares(self) -> list[tuple[str, float, float]]:
        """Name, weight, and share of the examples' similarity, of each relation."""
        if not (weights := self.scores.tuning.relations):
            return []
        volumes = self.materials.volumes()
        total = sum(weight * volumes[name] for name, weight in weights.items()) or 1
        return [(name, weight, weight * volumes[name] / total) for name, weight in weights.items()]

    @property
    def accuracy_of_sampled(self) -> float:
        """Out of fold, on the classes that had more examples than were used."""
        rows = np.flatnonzero(self.runs.scored & (self.counts > 1))
        right = self.chances.known[rows, self.chances.chosen[rows].argmax(axis=1)]
        return float(np.average(right, weights=self.counts[rows]))


@dataclass(frozen=True)
class Learner:
    knowledge: Knowledge
    settings: Predicting
    workers: Workers
    pairs: Sequence[Relation] = ()
    channels: tuple[str, ...] = CHANNELS
    every_fold: bool = False
    """Score every example out of fold, and not only enough to calibrate."""

    def learn(self, family: Family, examples: Examples, asked: Ints, earlier: Fit | None = None) -> Fit:
        """With an `earlier` fit, its weights and calibration are kept and only the last run is solved."""
        if earlier is not None:
            return self._fit(family, examples, asked, earlier.each, earlier)
        if self.every_fold:
            return self._fit(family, examples, asked, len(examples))
        size = len(examples.at_most(_PILOT)[0])
        if len(examples) > 3.5 * size:
            # A few candidates cost less than a second fit. Many would be scored in vain if the pilot fell short.
            are_few = len(asked) <= 3 * size
            pilot = self._fit(family, examples, asked if are_few else NONE, _PILOT)
            if pilot.accuracy_of_sampled >= 0.99:
                return pilot if are_few else self._fit(family, examples, asked, _PILOT)
            del pilot  # its matrices would outlive the larger fit
        return self._fit(family, examples, asked, min(_MOST, examples.quota(_MOST_IN_ALL)))

    def _fit(self, family: Family, examples: Examples, asked: Ints, each: int, earlier: Fit | None = None) -> Fit:
        knowledge, taxonomy = self.knowledge, self.knowledge.taxonomy
        classes, positives_only = taxonomy.classes[family.classes], len(family.classes) == 1
        sample, stands_for = examples.at_most(each)
        everyone = distinct(concat([sample.ids, asked]))
        is_example = np.isin(everyone, sample.ids)
        rows, steps, _ = knowledge.evidence_for(family).links(everyone)
        levels = familiarity(matrix(rows, steps, (len(everyone), 2 * len(taxonomy.terms))), is_example)
        trust = trust_in(levels, is_example) if earlier is None else earlier.trust
        familiar = trust[levels]
        individuals = taxonomy.terms.ordered(everyone[is_example | (familiar > 0)])
        order = np.argsort(individuals)
        at = order[individuals.searchsorted(sample.ids, sorter=order)]
        folds, counts = np.full(len(individuals), -1), np.zeros(len(individuals))
        folds[at], counts[at] = sample.folds(FOLDS), stands_for

        held = taxonomy.memberships(individuals)[:, family.classes]
        if positives_only:  # the unplaced members of the parent are the other class
            held = beside([held, sparse.csr_array(1 - held.toarray())])
        unplaced = row_sums(held) == 0
        labels = pattern(scale_rows(held, (folds >= 0).astype(np.float32)))
        negatives = matrix(NONE, NONE, held.shape)
        if not positives_only:
            negatives = pattern(
                scale_rows(knowledge.exclusions.non_members(individuals, classes), unplaced.astype(np.float32))
            )
        asks_examples = self.every_fold or positives_only or not family.exclusive
        held_out = FOLDS if asks_examples else int(np.clip(-(-_HELD_OUT * FOLDS // len(sample)), 1, FOLDS))
        runs = Runs(
            labels, negatives, folds, held_out if earlier is None or asks_examples else 0, len(sample) < len(examples)
        )
        stated = held if family.exclusive else taxonomy.stated_memberships(individuals)[:, family.classes]
        known = Held(held, stated, counts)
        materials = Materials(knowledge, family, individuals, runs, self.settings, self.pairs, self.channels)

        if earlier is None:
            tried = (
                self._try(materials, runs, tuning, known, family)
                for tuning in tunings(self.settings.method, self.settings.parameters, runs.size)
            )
            scores, confidence = min(tried, key=lambda attempt: attempt[1].choice.loss)
        else:
            start = _carried(earlier, individuals) if not runs.held_out else None
            scores = score(self.settings.method, materials, runs, earlier.scores.tuning, self.workers, start)
            confidence = earlier.confidence
        chances = confidence(scores.channels, runs, known)
        views = materials.views
        typicality = Typicality.fit(views, runs.labelled, unplaced) if earlier is None else earlier.typicality
        discount = familiar[everyone.searchsorted(individuals)] * _has_evidence(views, runs.labelled)
        discount *= np.where(unplaced, typicality(views), 1)
        shift: Floats = np.ones(runs.classes) if earlier is None else earlier.shift
        if family.exclusive and not positives_only:
            if earlier is None:
                shift = prior_shift(chances, counts * runs.scored, unplaced & (discount > 0.9), runs.classes)
            chances = shifted(chances, shift, unplaced)
        elif not family.exclusive:
            chances = kept_apart(chances, held, taxonomy.overlaps(family.classes))
        learned = scores, confidence, chances, discount, shift, trust, typicality
        return Fit(family, classes, individuals, materials, runs, each, counts, *learned)

    def _try(
        self, materials: Materials, runs: Runs, tuning: Tuning, held: Held, family: Family
    ) -> tuple[Scores, Confidence]:
        scores = score(self.settings.method, materials, runs, tuning, self.workers, None)
        return scores, Confidence.fit(scores.channels, runs, held, exclusive=family.exclusive)


def _has_evidence(views: Views, is_example: Mask) -> Mask:
    """Whether a row shares a property with an example, or a type or a word of its name with some but not all."""
    telling = beside([views.has.counts, views.type.counts, views.name.counts])
    users = column_counts(telling[np.flatnonzero(is_example)])
    is_property = np.arange(len(users)) < len(views.has.steps)
    return np.asarray(pattern(telling) @ ((users > 0) & ((users < is_example.sum()) | is_property)) > 0)


def _carried(earlier: Fit, individuals: Ints) -> Matrix | None:
    """The earlier duals, on the rows that their individuals have now."""
    duals = earlier.scores.duals
    if duals is None:
        return None
    rows, columns = entries(duals)
    order = np.argsort(individuals)
    at = order[np.minimum(individuals.searchsorted(earlier.individuals[rows], sorter=order), len(order) - 1)]
    kept = individuals[at] == earlier.individuals[rows]
    return matrix(at[kept], columns[kept], (len(individuals), duals.shape[1]), duals.data[kept])
