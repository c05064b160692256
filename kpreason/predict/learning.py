"""Answering one question: experts, pool, signs, calibrator."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kpreason.labels.questions import Question
from kpreason.learn.pool import without_noise
from kpreason.model.arrays import NONE, Floats, Ints, Mask, rank_within
from kpreason.model.constants import CROWD, SAMPLE, SHORTLIST
from kpreason.model.matrices import (
    Matrix,
    column_counts,
    highest_entries,
    matrix,
    pattern,
    rarest,
    reciprocal,
    row_sums,
    scale_rows,
    total,
)
from kpreason.model.threads import in_threads, side_by_side
from kpreason.predict.consulting import Panel
from kpreason.predict.further import further_signs, in_their_order
from kpreason.predict.homes import Homes
from kpreason.predict.likeness import Reference
from kpreason.predict.model import Adviser, Calibrate, Model, calibrated
from kpreason.predict.posing import NO_CLASS, Knowledge, Posed
from kpreason.predict.rejections import rejection_signs
from kpreason.predict.signs import Hearing, Norms, Signs

_BLOCK = 10_000  # rows


def learn(
    knowledge: Knowledge, question: Question, posed: Posed, calibrate: Calibrate, without: Collection[str]
) -> tuple[Model, Floats]:
    """With the probabilities that the guesses had which were ruled out from the start."""
    problem, known, rows = posed.problem, posed.known, _Rows(knowledge, question, posed)
    ids, classes, features, heard = problem.individuals, problem.classes, problem.features, rows.heard
    reference = Reference.of(features, problem.vocabulary, rows.is_example, posed.is_candidate)
    panel, measures = side_by_side(
        lambda: Panel.of(problem, without, is_exclusive=question.is_exclusive),
        lambda: reference.measure(features[heard], heard, rows.is_example[heard]),
    )
    ranking, linked = side_by_side(panel.ranking, lambda: reference.with_links(measures, heard, panel.coordinates))
    by_names, linear = panel.names_pool(), panel.for_newcomers()

    def hear(panel: Panel, measures: Floats) -> tuple[Hearing, Norms]:
        scores = {name: own[heard] for name, own in panel.scores.items()}
        hearing = Hearing.of(scores, panel.pool, by_names, measures, lambda at, own: rows.is_open(heard[at], own))
        return hearing, rows.norms(hearing)

    def of_candidates() -> tuple[Hearing, Norms, Matrix]:
        hearing, norms = hear(panel, linked)

        def block(at: Ints) -> Matrix:
            signs = rows.completed(norms.signs(hearing[at], np.ones(len(at), np.bool_)), heard[at])
            return calibrated(signs, calibrate, ids, classes, is_exclusive=question.is_exclusive)

        asked = np.flatnonzero(rows.is_asked[heard])  # a row's signs take kilobytes, so only some are held at once
        blocks = np.array_split(asked, len(asked) // _BLOCK + 1) if len(asked) else []
        return hearing, norms, total([matrix(NONE, NONE, known.shape), *in_threads(block, blocks)], len(classes))

    def of_others() -> tuple[Signs | None, Norms | None]:
        """Members who may lack a class, and newcomers."""
        may_lack = question.may_lack_some and problem.settings.method == "auto" and "other classes" not in without
        lacking = further_signs(posed, ranking, rows.about) if may_lack else None
        return lacking, None if linear is panel else hear(linear, measures)[1]

    (hearing, norms, confidences), (lacking, linear_norms) = side_by_side(of_candidates, of_others)
    if question.is_exclusive and (is_covered := rows.homes.cover(knowledge.taxonomy, classes)).any():
        # What was left to "none of these" goes to the classes, as the pool would share it out.
        pooled = ranking.as_matrix(ranking.shares(), len(classes)).multiply(pattern(confidences)).tocsr()
        left = is_covered * (1 - row_sums(confidences)) * reciprocal(row_sums(pooled))
        confidences = (confidences + scale_rows(pooled, left)).tocsr()
    if lacking is not None:
        further = calibrated(lacking, in_their_order(calibrate), ids, classes, is_exclusive=False)
        confidences = confidences.maximum(further).tocsr()

    weights = {name: own.weights for name, own in linear.opinions.items() if own.weights is not None}
    adviser = Adviser(weights, linear.pool, by_names, linear_norms or norms, reference)
    held_out, noise = ranking.shares() * rows.is_example[:, None], panel.pool.noise
    if question.is_exclusive:
        at, training = np.flatnonzero(rows.is_example), problem.training
        usual = training.labels[at] @ training.shares
        held_out[at], noise = without_noise(held_out[at], ranking.looked_up(known)[at] > 0, usual)
    shares = ranking.as_matrix(held_out, len(classes))
    model = Model(
        individuals=ids,
        classes=classes,
        containers=rows.homes.containers,
        under=rows.homes.under,
        is_exclusive=question.is_exclusive,
        known=known,
        is_candidate=posed.is_candidate,
        confidences=confidences,
        held_out=highest_entries(shares, CROWD).maximum(shares.multiply(known)).tocsr(),
        shares=problem.training.shares,
        noise=noise,
        features=features,
        vocabulary=problem.vocabulary,
        scales=problem.views.scales,
        text_property=problem.views.text_property,
        adviser=adviser,
        weights=panel.pool.weights,
        says=panel.pool.says,
        relations={name: x for own in panel.opinions.values() for name, x in own.relations.items()},
    )
    at, places = np.nonzero(~hearing.is_open & (hearing.ranking.classes >= 0) & posed.is_candidate[heard, None])
    is_vetoed = knowledge.exclusions.ruled_out(ids[heard[at]], classes[hearing.ranking.classes[at, places]])
    return model, hearing.ranking.shares()[at, places][is_vetoed]


@dataclass(frozen=True)
class _Rows:
    """Who is what among a problem's rows."""

    knowledge: Knowledge
    question: Question
    posed: Posed

    @cached_property
    def homes(self) -> Homes:
        problem = self.posed.problem
        return Homes.of(problem.taxonomy, self.question, problem.individuals, problem.classes)

    @cached_property
    def is_member(self) -> Mask:
        return np.asarray(row_sums(self.posed.known) > 0)

    @cached_property
    def is_example(self) -> Mask:
        return self.is_member & (np.arange(len(self.is_member)) < self.posed.problem.training.examples)

    @cached_property
    def is_audited(self) -> Mask:
        """An audit needs the confidence that a member would have had without its verdict."""
        return self.is_member & np.isin(self.posed.problem.individuals, self.knowledge.audited.columns[0])

    @cached_property
    def is_broad(self) -> Mask:
        """The members with a subject that has narrower ones."""
        taxonomy = self.knowledge.taxonomy
        if taxonomy.target.is_typing or taxonomy.target.is_placing:
            return np.zeros(len(self.is_member), np.bool_)
        is_container = np.isin(self.posed.problem.classes, self.homes.containers)
        return np.asarray((self.posed.known @ is_container > 0) & ~self.is_audited)

    @cached_property
    def is_asked(self) -> Mask:
        return np.asarray(self.posed.is_candidate | self.is_audited | self.is_broad)

    @cached_property
    def stands_for(self) -> Floats:
        """How many members each row stands for, in a sample of the examples that shows what is usual for each class."""
        training, strata = self.posed.problem.training, np.where(self.is_example, rarest(self.posed.known) + 1, 0)
        quota = max(2 * SHORTLIST, SAMPLE // training.classes)
        is_drawn = self.is_example & (rank_within(strata, np.arange(len(strata))) < quota)
        counts = np.pad(training.counts, (0, len(strata) - training.examples))
        return np.asarray(counts * is_drawn * np.maximum(np.bincount(strata) / quota, 1)[strata])

    @cached_property
    def heard(self) -> Ints:
        return np.flatnonzero((self.stands_for > 0) | self.is_asked)

    @property
    def about(self) -> dict[str, float]:
        question, problem = self.question, self.posed.problem
        return {
            "graph: examples": float(np.log(self.is_example.sum())),
            "graph: classes each": question.labels.nnz / len(question.members),
            "graph: all experts": float(problem.settings.method == "auto"),
        }

    def is_open(self, rows: Ints, columns: Ints) -> Mask:
        """A member is weighed as if nothing were known of it, since what is known follows from its label."""
        problem, is_member = self.posed.problem, self.is_member[rows]
        pairs = problem.individuals[rows], problem.classes[columns]
        is_out = self.knowledge.exclusions.ruled_out(*pairs) & ~self.knowledge.audited.holds(*pairs)
        is_out &= ~is_member | problem.taxonomy.target.is_placing
        return np.asarray((pairs[1] != NO_CLASS) & ~is_out & (is_member | self.homes.allow(rows, columns)))

    def norms(self, hearing: Hearing) -> Norms:
        counts, sizes = self.stands_for[self.heard], column_counts(self.question.labels)
        labels: Matrix = pattern(scale_rows(self.posed.known[self.heard], counts))
        sizes = np.pad(sizes, (0, labels.shape[1] - len(sizes)))
        norms = Norms.of(hearing, labels, counts, self.posed.is_candidate[self.heard], sizes, self.about)
        return replace(norms, by_class={**norms.by_class, "class: stated": self.posed.fairness})

    def completed(self, signs: Signs, heard: Ints) -> Signs:
        """From the rows that were heard to all rows, with the signs that are about the store's knowledge of them."""
        rows, columns = heard[signs.rows], signs.columns
        signs = Signs(rows, columns, signs.values) | {
            "described": self.posed.problem.is_described[rows] * 1.0,
            "in a container": (self.homes.has_one & ~self.is_member)[rows] * 1.0,
            "narrower subject": self.is_broad[rows] * 1.0,
            **rejection_signs(self.knowledge.exclusions.denied, self.posed, rows, columns),
        }
        return signs[~self.is_broad[rows] | self.homes.is_narrower(rows, columns)]
