"""Learning one family: P(class | parent) = P(covered) · P(class | covered)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from kpreason.labels.families import Family
from kpreason.labels.knowledge import Examples
from kpreason.learn.auditing import audit_offset, moved
from kpreason.learn.calibration import Chances, among_exclusive, among_overlapping, held
from kpreason.learn.coverage import Crowd, coverage
from kpreason.learn.lesson import Lesson
from kpreason.learn.shift import prior_shift, shifted
from kpreason.model import constants as c
from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, distinct, locate
from kpreason.model.matrices import Matrix, beside, keep_entries, matrix, pattern, row_sums, scale_rows
from kpreason.predict.guesses import Guesses
from kpreason.predict.materials import Materials, Sources
from kpreason.predict.methods import METHODS, Scored

_TRAITS = (("has", "type", "linked type"), ("value", "word"), ("name",))


@dataclass(frozen=True)
class Question:
    family: Family
    examples: Examples
    """Members, and those who are examples of "none of these"."""
    asked: Ints
    """Known or likely members of the parent that have none of the classes."""


@dataclass(frozen=True)
class Fit:
    """What was learned of a family. Rows are `individuals`; columns are `classes`, and then maybe "none of these"."""

    family: Family
    classes: Ints
    individuals: Ints
    lesson: Lesson
    scored: Scored
    chances: Chances
    covered: Floats
    confidences: Floats
    """rows × places, as in `chances`, given the parent. A held-out example has those that it would get untyped."""
    values: Floats
    """The same, given all that is known of the row: 0 for a class that it has, or cannot have."""
    denied: Mask
    """Where an individual without any of the classes is known not to be a member."""

    @property
    def presumed(self) -> Guesses:
        """For an unproven fit in which most have one class: not a prediction, but a start for its subclasses."""
        best = int(self.lesson.shares[: len(self.classes)].argmax())
        if not self.family.is_choice or self.lesson.shares[best] <= 0.5:
            return Guesses()
        rows = np.flatnonzero(~self.lesson.is_example & ~self.denied.any(axis=1))
        values = self.covered[rows] * self.lesson.shares[best]
        return Guesses.of(self.individuals[rows], self.classes[0 * rows + best], values)

    @property
    def guesses(self) -> Guesses:
        rows, places = np.nonzero((self.values >= c.LEAST) & (self.chances.classes < len(self.classes)))
        classes = self.classes[self.chances.classes[rows, places]]
        return Guesses.of(self.individuals[rows], classes, self.values[rows, places])


def learn(sources: Sources, question: Question) -> Fit:
    """Where a few large classes hold most of the examples, a sample of those is tried first."""
    examples = question.examples.beginning_with(sources.knowledge.audited.columns[0])  # a sample must lose no verdict
    if sources.every_fold:
        return _learn(sources, question, *examples.at_most(len(examples)))
    sample, stands_for = examples.at_most(len(examples), c.PILOT_EACH)
    if len(sample) <= len(examples) / (2 if len(sample) <= c.EXACT_UP_TO else 4):
        pilot = _learn(sources, question, sample, stands_for)
        right = (pilot.chances.known == (pilot.chances.values > 0.5)).all(axis=1)
        if np.average(right, weights=(pilot.lesson.counts - 1).clip(0)) >= c.PILOT_ACCURACY:
            return pilot
    return _learn(sources, question, *examples.at_most(c.MOST_EXAMPLES))


def _learn(sources: Sources, question: Question, sample: Examples, stands_for: Floats) -> Fit:
    knowledge, family = sources.knowledge, question.family
    taxonomy, audited = knowledge.taxonomy, knowledge.audited.columns[0]
    classes = taxonomy.classes[family.classes]
    individuals = taxonomy.terms.ordered(distinct(concat([sample.ids, question.asked])))
    order = np.argsort(individuals)
    at = order[locate(individuals[order], sample.ids)[0]]
    folds, counts = np.full(len(individuals), -1), np.zeros(len(individuals))
    folds[at], counts[at] = sample.folds(c.FOLDS) * ~np.isin(sample.ids, audited), stands_for
    members = taxonomy.memberships(individuals)[:, family.classes]
    labels, unplaced = pattern(scale_rows(members, (folds >= 0) * 1.0)), row_sums(members) == 0
    denied = knowledge.exclusions.non_members(individuals, classes)
    held_out = c.FOLDS if sources.every_fold else int(np.clip(c.HELD_OUT * c.FOLDS // len(sample), 1, c.FOLDS))
    lesson = Lesson(labels, counts, folds, held_out)
    if family.is_choice and len(rejected := np.flatnonzero(unplaced & (folds >= 0))):
        none = matrix(rejected, 0 * rejected, (len(folds), 1))
        strays = rejected[~np.isin(individuals[rejected], question.asked)]  # whose class is in another shard
        denied = denied + matrix(strays, 0 * strays, none.shape) @ sparse.csr_array(np.ones((1, len(classes))))
        denied = pattern(beside([denied, matrix(NONE, NONE, none.shape)]))
        lesson = replace(lesson, labels=beside([labels, none]), denied=denied)
    materials = Materials(sources, family, individuals, lesson)

    scored, chances = _choose(materials, family, denied)
    confidences, covered = _confidences(materials, family, scored, chances, unplaced)
    if len(audited):
        cells = np.repeat(individuals, confidences.shape[1]), np.append(classes, 0)[chances.classes].ravel()
        drawn = knowledge.audited.holds(*cells).reshape(confidences.shape) & scored.scores.is_held_out[:, None]
        confidences = moved(confidences, audit_offset(confidences[drawn], chances.known[drawn]))
        confidences /= np.maximum(confidences.sum(axis=1, keepdims=True) * family.is_choice, 1)
    is_denied = held(denied, chances.classes)
    values = _given_labels(confidences, chances, family, unplaced, is_denied)
    values *= (~unplaced | np.isin(individuals, question.asked))[:, None]
    is_denied &= unplaced[:, None]
    return Fit(family, classes, individuals, lesson, scored, chances, covered, confidences, values, is_denied)


def _choose(materials: Materials, family: Family, denied: Matrix) -> tuple[Scored, Chances]:
    """P(class | covered), under those of the method's parameters that predict the held-out examples best."""
    settings, lesson, names = materials.settings, materials.lesson, materials.names

    def attempt(scored: Scored) -> tuple[Scored, Chances]:
        if family.is_choice:
            return scored, among_exclusive(scored.scores, names, lesson)
        return scored, among_overlapping(scored.scores, names, lesson, denied)

    method = METHODS[settings.method]
    attempts = (attempt(method.score(materials, p)) for p in method.tunings(settings.parameters, lesson.size))
    return min(attempts, key=lambda found: found[1].loss)


def _confidences(
    materials: Materials, family: Family, scored: Scored, chances: Chances, unplaced: Mask
) -> tuple[Floats, Floats]:
    """With P(covered). Class shares and coverage depend on each other, so the shares are estimated before and after."""
    lesson, without, scores = materials.lesson, materials.sources.without, scored.scores
    has_evidence = materials.has_evidence
    candidates = unplaced & ~lesson.is_example & has_evidence
    examples = lesson.counts * (scores.is_held_out & has_evidence)

    def factors(covered: Floats) -> Floats:
        is_shifted = family.is_choice and "class shares" not in without
        return prior_shift(chances, examples, candidates * covered * is_shifted, lesson.classes)

    covered: Floats = np.ones(lesson.size)
    is_open = not materials.sources.knowledge.is_covering(family) and "coverage" not in without
    if len(family.classes) > 1 and candidates.any() and examples[~unplaced].any() and is_open:
        first, table = factors(covered), materials.table
        best = replace(chances, values=shifted(chances, first) * (chances.classes < len(family.classes))).best
        weights = examples * ~unplaced * (lesson.labels @ first) / np.maximum(row_sums(lesson.labels), 1)
        traits = [keep_entries(table.counts, table.of_kinds(*kinds)[table.counts.indices]) for kinds in _TRAITS]
        fit = scores.values[np.arange(len(best)), best]
        features = scores.expansion.features if len(lesson.examples) >= c.DRIFT_FROM else None
        covered = coverage(Crowd(best, weights, candidates), fit, features, traits, materials.sizes)
        covered = np.minimum(covered, np.where(materials.strangers, c.STRANGER, 1))
    # Leaving one out cannot vouch for a class of one, nor few examples for the absence of surprises.
    surprises = max(1 / (len(lesson.examples) + 2), min(chances.rate, c.OWN_ERRORS) * family.is_choice)
    skill = 1 if chances.is_proven else chances.skill  # the classes are then ranked, and not asserted
    vouched = (1 - 1 / (1 + lesson.sizes**3.0)) * (1 - surprises) * skill
    return shifted(chances, factors(covered)) * vouched[chances.classes] * (covered * has_evidence)[:, None], covered


def _given_labels(confidences: Floats, chances: Chances, family: Family, unplaced: Mask, denied: Mask) -> Floats:
    if family.is_choice:  # what is ruled out goes to the other classes, and a part of it to none of them
        lost = (confidences * denied).sum(axis=1, keepdims=True)
        return np.asarray(confidences * (~denied & unplaced[:, None]) / (1 - (1 - c.OVERLAP) * lost))
    # Whoever has been looked at, and was not given the class, has it only if that label went missing.
    is_looked_at = ~unplaced | (len(family.classes) == 1)
    rate = max(chances.rate, float(np.clip(1 - is_looked_at.mean(), 1 / c.NOISE_PRIOR, c.OVERLAP)))
    missing = rate * chances.given_others / (1 - (1 - rate) * chances.given_others)
    missing *= confidences / np.maximum(chances.values, 1e-12)
    if len(family.classes) == 1:  # if nobody is unlike the members, the evidence tells nothing
        missing *= 1 - min(np.quantile(chances.values[unplaced], 0.1) / chances.values.max(), 1)
    return np.asarray(np.where(is_looked_at[:, None], missing, confidences) * (~denied & ~chances.known))
