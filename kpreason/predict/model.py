"""What was learned about one question, in a form that can be saved. Whoever explains, lists or suggests reads this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, locate
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entries,
    keep_entries,
    matrix,
    pattern,
    reciprocal,
    row_sums,
    scale_rows,
)
from kpreason.learn.noise import Noise
from kpreason.predict.candidates import Candidates
from kpreason.predict.confidence import Accounts, shipped
from kpreason.predict.crowds import Crowds, Standing
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.newcomers import Reader
from kpreason.predict.scoring import Scorer
from kpreason.predict.verdicts import Answers, Verdicts

_RIVAL = 0.15
"""The mean confidence from which a class counts as a guess of a crowd."""
_LEAST_EVIDENCE = 4
"""In nats. The pool's own weights explain nearly so much of random labels."""


@dataclass(frozen=True)
class Model:
    """Matrices are `individuals` × `classes`, or × the vocabulary."""

    individuals: Ints
    known: Matrix
    is_candidate: Mask
    features: Matrix
    facts: Matrix
    """× the plain facts."""
    scorer: Scorer
    accounts: Accounts
    decided: Accounts
    """For those with a verdict: the accounts that they would have had without it."""
    crowds: Crowds
    members: Matrix
    """× the crowds."""
    vetoed: Floats
    """The pool's shares of the guesses that were ruled out from the start."""
    companions: Matrix
    """classes × classes: the share of the first's members that the second comes along with."""
    reader: Reader
    newcomers: Scorer
    """With the pool of the experts that the `reader` has."""
    held_out: Matrix
    """For the examples: the pool's probability of their own classes and of the likeliest others."""
    noise: Noise
    relations: Mapping[str, tuple[float, float]]
    answers: Answers | None = None

    @property
    def classes(self) -> Ints:
        return self.scorer.classes

    @property
    def shares(self) -> Floats:
        """Of the classes that have examples."""
        return self.noise.shares

    @property
    def is_exclusive(self) -> bool:
        return self.scorer.is_exclusive

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.individuals)

    def rows_of(self, ids: Ints) -> Ints:
        """-1 for an individual that is no row."""
        places, found = locate(self.individuals[self._order], ids)
        return np.where(found, self._order[places], -1)

    @property
    def has_skill(self) -> bool:
        """Whether held-out examples get their own classes more often than the classes' shares would have it."""
        if self.scorer.is_label.sum() == 1:
            return bool(self.confidences.data.max(initial=0) >= 0.5)
        return self.scorer.pool.evidence > _LEAST_EVIDENCE

    @cached_property
    def is_example(self) -> Mask:
        return np.asarray(np.diff(self.held_out.indptr) > 0)

    def answered(self, knowledge: Knowledge) -> Model:
        """With what the verdicts say of its crowds. An audit's sample speaks for the whole store instead."""
        taxonomy, numbers = knowledge.taxonomy, knowledge.taxonomy.number[self.classes]
        is_counted = ~np.isin(self.individuals, knowledge.audited.columns[0]) * 1.0
        true, false = (
            pattern(scale_rows(taxonomy.as_matrix(own, self.individuals) @ taxonomy.equivalent[:, numbers], is_counted))
            for own in (knowledge.accepted, knowledge.exclusions.denied)
        )
        if not true.nnz + false.nnz:
            return self
        believed, as_if = self._matrix(self.accounts, len(is_counted)), self._matrix(self.decided, len(is_counted))
        if self.is_exclusive:  # to accept a class is to reject the rivals that its crowds would get
            means = scale_rows(self.members.T.tocsr() @ believed, reciprocal(column_counts(self.members)))
            rivals = scale_rows(self.members, row_sums(true)) @ keep_entries(means, means.data >= _RIVAL)
            above = taxonomy.above[numbers][:, numbers]
            false = pattern(false + pattern(pattern(rivals) - pattern(true @ (above + above.T))))
        believed = as_if + scale_rows(believed, (row_sums(as_if) == 0) * 1.0)
        said = Verdicts(self.crowds, self.members, self.facts, believed, true, false)
        return replace(self, answers=Answers.of(said, self.scorer.census))

    def _matrix(self, accounts: Accounts, size: int) -> Matrix:
        return matrix(accounts.rows, accounts.columns, (size, len(self.classes)), accounts.confidences(shipped()))

    @cached_property
    def confidences(self) -> Matrix:
        """Before this store's audit and logic have had their say."""
        is_scored = self.is_candidate | (np.bincount(self.accounts.rows, minlength=len(self.individuals)) > 0)
        return self._moved(self.accounts, self.members, self.facts, is_scored)

    def _moved(self, accounts: Accounts, members: Matrix, facts: Matrix, is_scored: Mask) -> Matrix:
        found = self._matrix(accounts, members.shape[0])
        if self.answers is None:
            return found
        crowds = scale_rows(self.answers.crowds_of(members, facts), is_scored * 1.0)
        return self.answers(found, crowds, is_exclusive=self.is_exclusive)

    @property
    def guesses(self) -> Guesses:
        return self.guesses_of(self.confidences, self.individuals)

    @property
    def guesses_without_verdicts(self) -> Guesses:
        return self.guesses_of(self._matrix(self.decided, len(self.individuals)), self.individuals)

    def of_newcomers(self, accounts: Accounts, own: Candidates, features: Matrix) -> Guesses:
        is_scored = np.isin(np.arange(len(own)), accounts.rows)
        members = self.crowds.members(Standing.of(accounts, is_scored), features)
        return self.guesses_of(self._moved(accounts, members, own.facts, is_scored), own.ids)

    def guesses_of(self, confidences: Matrix, ids: Ints) -> Guesses:
        rows, columns = entries(confidences)
        return Guesses.of(ids[rows], self.classes[columns], confidences.data)
