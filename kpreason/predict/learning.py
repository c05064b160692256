"""Answering one question: experts, pool, and an account of each guess."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entries,
    highest_entries,
    pattern,
    rarest,
    values_at,
    widened,
)
from kpreason.compute.threads import in_threads, side_by_side
from kpreason.experts.other_classes import other_classes
from kpreason.experts.problem import Problem
from kpreason.labels.questions import Question
from kpreason.learn.noise import Noise
from kpreason.learn.pool import Ranking, Scores
from kpreason.learn.shift import Rows, class_shift
from kpreason.model.facts import Relation
from kpreason.predict.candidates import Candidates
from kpreason.predict.census import Census, PlainFacts
from kpreason.predict.confidence import Accounts, Basis
from kpreason.predict.crowds import Crowds, Standing
from kpreason.predict.doubts import Usual
from kpreason.predict.ensemble import Ensemble
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.predict.newcomers import Reader
from kpreason.predict.parents import Parents
from kpreason.predict.scoring import LEAST, NAMES_UNTRIED, Scorer

_BLOCK = 5000
"""Rows that are scored together. Their facts are gone through for each class, which takes kilobytes a row."""
_RIVALS_KEPT = 3
_EVIDENCE_FOR_A_SHIFT = 10
"""In nats. A pool that is hardly better than chance finds a shift in any noise."""


def learn(knowledge: Knowledge, question: Question, problem: Problem, without: Collection[str]) -> Model:
    parents = Parents.of(problem.taxonomy, question, problem.classes)
    ensemble, counted = side_by_side(
        lambda: Ensemble.of(problem, without), lambda: _counted(knowledge, problem, parents)
    )
    (rows, census), ranking, exclusions = counted, ensemble.pool.rank(ensemble.scores), knowledge.exclusions
    scorer = _scorer(knowledge, ensemble, ranking, rows, parents, census)

    def accounts(at: Ints) -> Accounts:
        found = scorer.accounts(rows[at], _of_rows(ensemble.scores, at), exclusions)
        return replace(found, rows=at[found.rows])

    parts = in_threads(accounts, _blocks(np.flatnonzero(problem.is_candidate)))
    if question.may_lack_some and problem.settings.method == "auto" and "other classes" not in without:
        parts += _of_members(knowledge, problem, scorer, rows, ranking)
    found = Accounts.joined(parts)

    decided = _undecided(knowledge, scorer, rows, ensemble.scores)
    as_if = Accounts.joined([found[~np.isin(found.rows, decided.rows)], decided])
    is_asked = (problem.is_candidate | np.isin(rows.ids, knowledge.decided)) & rows.is_described
    standing = Standing.of(as_if, is_asked)
    crowds = Crowds.of(standing, problem.features)

    linear, (held_out, noise) = ensemble.for_newcomers(), _held_out(ensemble, ranking, parents)
    usual = _usual(problem, rows, linear.pool.rank(_of_rows(linear.scores, np.flatnonzero(problem.is_example))))
    usual = replace(scorer.usual, scores=usual.scores, mean_scores=usual.mean_scores)
    model = Model(
        individuals=problem.individuals,
        known=problem.known,
        is_candidate=problem.is_candidate,
        features=problem.features,
        scorer=scorer,
        facts=rows.facts,
        accounts=found,
        decided=decided,
        crowds=crowds,
        members=crowds.members(standing, problem.features),
        vetoed=_vetoed(knowledge, problem, ranking),
        companions=question.companions,
        reader=_reader(knowledge, question, linear),
        newcomers=replace(scorer, pool=linear.pool, usual=usual),
        held_out=held_out,
        noise=noise,
        relations={name: x for own in ensemble.opinions.values() for name, x in own.relations.items()},
    )
    return model.answered(knowledge)


def _blocks(rows: Ints) -> list[Ints]:
    return list(np.array_split(rows, len(rows) // _BLOCK + 1))


def _of_rows(scores: Scores, rows: Ints) -> Scores:
    return {name: own[rows] for name, own in scores.items()}


def _counted(knowledge: Knowledge, problem: Problem, parents: Parents) -> tuple[Candidates, Census]:
    facts, labels = PlainFacts.of(problem.views, problem.is_example), problem.known_of_examples
    rows = Candidates.of(
        knowledge, problem.views, problem.classes, parents, facts.held(problem.views), problem.coverage[0]
    )
    has_only_child = parents.under[: problem.training.classes].T @ (problem.training.sizes > 0).astype(np.float32) == 1
    return replace(rows, labels=labels), Census.of(problem, facts, rows.facts, rows.parents, has_only_child)


def _usual(problem: Problem, rows: Candidates, ranking: Ranking) -> Usual:
    examples, classes = entries(problem.training.labels)
    covered = np.bincount(classes, values_at(rows.coverage, examples, classes), len(problem.classes))
    sizes = np.bincount(classes, minlength=len(covered))
    return Usual.of(classes, ranking.score_of(examples, classes), covered / (sizes + 1))


def _scorer(
    knowledge: Knowledge, ensemble: Ensemble, ranking: Ranking, rows: Candidates, parents: Parents, census: Census
) -> Scorer:
    problem, width = ensemble.problem, len(ensemble.problem.classes)
    is_for_classes = rows.labels.T @ rows.is_class > 0
    scorer = Scorer(
        classes=problem.classes,
        is_exclusive=problem.is_exclusive,
        parents=parents,
        census=census,
        is_label=np.pad(problem.training.sizes > 0, (0, width - problem.training.classes)),
        is_for_classes=is_for_classes
        | ((census.sizes == 0) & is_for_classes.any())
        | problem.taxonomy.target.is_placing,
        is_for_bare=2 * (rows.labels.T @ rows.is_bare.astype(np.float32)) >= census.sizes.clip(1),
        pool=ensemble.pool,
        by_names=ensemble.names_pool(),
        record_of_names=_record(problem, rows),
        usual=_usual(problem, rows, ranking),
        shift=np.zeros(width, np.float32),
        unlikeness=0.0,
    )
    asked = np.flatnonzero(problem.is_candidate & (np.diff(problem.known.indptr) == 0))
    own, (is_open, shares) = ranking[asked], scorer.choice(rows[asked], ranking[asked], knowledge.exclusions)
    is_likeliest = is_open & (shares >= shares.max(axis=1, keepdims=True))
    if not problem.is_exclusive:
        is_likeliest |= is_open & (scorer.pool.odds(own, own.shares()) > 0)
    is_likeliest &= ~rows.is_bare[asked, None] | scorer.is_for_bare[own.classes]
    likeliest = own.classes[is_likeliest], own.scores[is_likeliest]
    scorer = replace(scorer, usual=scorer.usual.with_candidates(*likeliest))
    if (
        problem.settings.method != "auto" or not problem.training.examples
    ):  # one expert's held-out scores are too unlike its others to show a shift
        return scorer

    taught, shown = np.flatnonzero(problem.is_example), np.flatnonzero(is_likeliest.any(axis=1))
    facts, labels = np.diff(rows.facts.indptr), widened(problem.training.labels[taught], width)
    examples = Rows(ranking[taught].as_matrix(ranking[taught].shares(), width), facts[taught])
    candidates = Rows(own.as_matrix(shares, width)[shown], facts[asked[shown]])
    shift, unlikeness = class_shift(examples, labels, problem.training.counts, candidates)
    shift *= scorer.pool.evidence / (scorer.pool.evidence + _EVIDENCE_FOR_A_SHIFT)
    return replace(scorer, shift=shift, unlikeness=unlikeness)


def _record(problem: Problem, rows: Candidates) -> float:
    """Of the examples that bear a class's whole name, the share whose own class fits too, with one more witness.

    The members of a class are named alike, so each class is one witness, whatever its size. A deduced member is none.
    """
    best, own = (x.max(axis=1).toarray() for x in (rows.coverage, rows.coverage.multiply(problem.known)))
    weights = problem.training.labels @ (1 / problem.training.sizes.clip(1)) * np.isclose(best, 1)
    weights *= np.isin(rows.ids, problem.taxonomy.stated_types.columns[0])
    return float((weights @ (own > 0) + NAMES_UNTRIED) / (weights.sum() + 1))


def _of_members(
    knowledge: Knowledge, problem: Problem, scorer: Scorer, rows: Candidates, ranking: Ranking
) -> list[Accounts]:
    """The classes that members may lack."""
    members, columns, odds = other_classes(problem, ranking)
    is_stated = values_at(problem.known, members, columns) > 0
    usual = Usual.of(columns[is_stated], odds[is_stated], scorer.usual.coverage)
    scorer, kept = (
        replace(scorer, usual=usual),
        np.flatnonzero(~is_stated & ~problem.is_candidate[members] & (odds >= np.log(LEAST))),
    )
    taxonomy, numbers = problem.taxonomy, problem.taxonomy.number[problem.classes]
    # Only a statement can have been left out: what is deduced for others would have been deduced for this one too.
    stated = column_counts(taxonomy.as_matrix(taxonomy.stated_types, rows.ids) @ taxonomy.above[:, numbers])
    stated = stated / column_counts(problem.known).clip(1)
    rows = rows.without_parents()  # those follow from the classes that it has

    def accounts(at: Ints) -> Accounts:
        at = at[scorer.allows(rows, members[at], columns[at], knowledge.exclusions)]
        used, places = np.unique(members[at], return_inverse=True)
        found = scorer.weighed(
            rows[used], places, columns[at], np.full(len(at), Basis.OTHER_CLASSES), odds[at], odds[at]
        )
        return replace(found, rows=members[at], ceiling=np.minimum(found.ceiling, stated[columns[at]]))

    return in_threads(accounts, _blocks(kept))


def _undecided(knowledge: Knowledge, scorer: Scorer, rows: Candidates, scores: Scores) -> Accounts:
    """For the rows with a verdict, as if they had none."""
    at = np.flatnonzero(np.isin(rows.ids, knowledge.decided))
    taxonomy = knowledge.taxonomy
    stated = (
        taxonomy.as_matrix(taxonomy.stated_types, rows.ids[at]) @ taxonomy.above[:, taxonomy.number[scorer.classes]]
    )
    taxonomy = replace(taxonomy, types=Relation(NONE))
    open_ = replace(knowledge.exclusions, taxonomy=taxonomy, apart=Relation(NONE), denied=Relation(NONE))
    found = scorer.accounts(rows[at].undecided(pattern(stated)), _of_rows(scores, at), open_)
    return replace(found, rows=at[found.rows])


def _vetoed(knowledge: Knowledge, problem: Problem, ranking: Ranking) -> Floats:
    shares = ranking.shares() * (problem.is_candidate & (np.diff(problem.known.indptr) == 0))[:, None]
    rows, places = np.nonzero(shares >= LEAST)
    pairs = problem.individuals[rows], problem.classes[ranking.classes[rows, places]]
    return np.asarray(shares[rows, places][knowledge.exclusions.ruled_out(*pairs)])


def _held_out(ensemble: Ensemble, ranking: Ranking, parents: Parents) -> tuple[Matrix, Noise]:
    problem, training = ensemble.problem, ensemble.problem.training
    shares, at = ranking.shares() * problem.is_example[:, None], np.arange(training.examples)
    rates = np.full(training.classes, min(ensemble.pool.noise, LEAST))  # among several values, nothing shows more
    noise = Noise(rates, 0 * rates, training.shares, parents.families[: training.classes])
    if problem.is_exclusive and training.examples:
        shares[at], noise = noise.fitted(ranking[at].classes, shares[at], rarest(training.labels)[at])
    found = ranking.as_matrix(shares, len(problem.classes))
    return highest_entries(found, _RIVALS_KEPT).maximum(found.multiply(problem.known)).tocsr(), noise


def _reader(knowledge: Knowledge, question: Question, linear: Ensemble) -> Reader:
    problem, hidden = linear.problem, linear.problem.evidence.hidden
    return Reader(
        vocabulary=problem.vocabulary,
        scales=problem.views.scales,
        reads_iris=problem.views.reads_iris,
        hidden_forward=hidden[hidden & 1 == 0] >> 1,
        hidden_backward=hidden[hidden & 1 == 1] >> 1,
        usual_types=knowledge.usual_types(question.members),
        text_property=problem.views.text_property,
        class_names=problem.class_names[0],
        weights={name: own.weights for name, own in linear.opinions.items() if own.weights is not None},
    )
