"""What this store's verdicts say of the guesses that have none.

Some guesses share one unknown: how far all their log-odds are off. The verdicts on a few of them tell it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, softmax

from kpreason.compute.arrays import Floats, Ints, Mask, among, concat, groups, ints
from kpreason.compute.matrices import (
    Matrix,
    beside,
    column_counts,
    entries,
    matrix,
    row_sums,
    scale_rows,
    values_at,
    with_values,
)
from kpreason.labels.questions import OVERLAP
from kpreason.learn.pool import log_odds
from kpreason.model.facts import Relation
from kpreason.predict.census import Census
from kpreason.predict.crowds import Crowds
from kpreason.predict.guesses import Guesses
from kpreason.predict.scoring import LEAST

_OFFSETS = np.linspace(-8, 8, 161)
_OF_A_STORE = 0.5
"""The scale of the log-odds by which a store's confidences are expected to be off: 12 points at a half."""
_OF_A_CROWD = 4.0
"""The same for look-alikes, and for those who share a doubt: mostly all are right, or none is."""
_ONE_SIDED = 2
"""Verdicts of one sort that count in a crowd; and as many more for each of the other sort."""
_BELIEVED = 0.3
"""The rejection of a weaker guess is no news."""


def moved(odds: Floats, offsets: Floats | float) -> Floats:
    """Log-odds after verdicts. Where those show that the model has overlooked something, the surest fall most."""
    return np.asarray(odds.clip(max=0) + odds.clip(0) * np.exp(np.minimum(offsets, 0)) + offsets)


def _offset(odds: Floats, is_true: Mask, scale: float) -> float:
    """The posterior mean under a Cauchy prior, which small doubts hardly move."""
    tried = moved(odds, _OFFSETS[:, None])
    fits = log_expit(np.where(is_true, tried, -tried)).sum(axis=1) - np.log1p((_OFFSETS / scale) ** 2)
    return float(softmax(fits) @ _OFFSETS)


@dataclass(frozen=True)
class Verdicts:
    """With all that they are weighed against. Matrices have the rows of a model."""

    crowds: Crowds
    members: Matrix
    facts: Matrix
    believed: Matrix
    """× classes. A decided row is believed as if it had no verdict."""
    true: Matrix
    false: Matrix
    """With `true`, × classes: what the verdicts say."""

    def offsets(self, census: Census, column: int, facts: list[int]) -> Iterator[tuple[int, float, int, int]]:
        """For one class: each crowd with an answer, its offset, and its numbers of true and of all answers.

        A fact that sets the rejected apart makes one more crowd, and is added to `facts`.
        """
        is_true, is_false, believed = (m[:, [column]].toarray()[:, 0] for m in (self.true, self.false, self.believed))
        rows, odds, is_believed = np.flatnonzero(is_true + is_false), _odds(believed), believed >= _BELIEVED

        def learned(crowd: int, answered: Ints, odds: Floats, scale: float) -> tuple[int, float, int, int]:
            return crowd, _offset(odds, is_true[answered] > 0, scale), int(is_true[answered].sum()), len(answered)

        refused, likely = (
            self.facts[np.flatnonzero(own)] for own in (is_false * is_believed, self._is_open & (odds > 0))
        )
        if (fact := _setting_apart(census, column, refused, likely)) >= 0:
            has_fact = self.facts[rows][:, [fact]].toarray()[:, 0] > 0
            yield learned(len(self.crowds) + len(facts), rows[has_fact], odds[rows[has_fact]], _OF_A_CROWD)
            facts.append(fact)
            rows = rows[~has_fact]
        owners, crowds = entries(self.members[rows])
        for crowd, at in groups(crowds):
            answered, everyone = rows[owners[at]], self._by_crowd[[crowd]].indices
            is_news = is_true[answered].any() | is_believed[answered]
            if not len(answered := _balanced(answered[is_news], is_true > 0)):
                continue
            if crowd < len(self.crowds.causes) and self.crowds.columns[crowd] == column:
                if not (self.crowds.is_doubted[crowd] or is_true[answered].any()):
                    continue  # among the unsure, errors are to be expected, and they are what a curator looks for
                scale = _OF_A_CROWD if self.crowds.is_doubted[crowd] else _OF_A_STORE
                yield (found := learned(crowd, answered, odds[answered], scale))
                odds[everyone] = moved(odds[everyone], found[1])
            elif crowd >= len(self.crowds.causes) and len(others := everyone[self._is_open[everyone]]):
                # Without its verdict, the first example of a class would have no chance. Its look-alikes have some.
                usual = _odds(expit(odds[others]).mean(keepdims=True))
                usual = np.where(is_true[answered], usual, np.minimum(odds[answered], usual))
                yield learned(crowd, answered, usual, _OF_A_CROWD)

    @cached_property
    def _is_open(self) -> Mask:
        return np.asarray(row_sums(self.true + self.false) == 0)

    @cached_property
    def _by_crowd(self) -> Matrix:
        return self.members.T.tocsr()


@dataclass(frozen=True)
class Answers:
    """Matrices are crowds × classes. After the `Crowds` come those who have a fact that sets rejected guesses apart."""

    facts: Ints
    offsets: Matrix
    true: Matrix
    decided: Matrix
    """With `true`: the numbers of verdicts that each offset rests on."""

    @staticmethod
    def of(said: Verdicts, census: Census) -> Answers:
        facts, columns = list[int](), np.flatnonzero(column_counts(said.true + said.false)).tolist()
        found = [(column, *own) for column in columns for own in said.offsets(census, column, facts)]
        classes, crowds, *values = np.array(found).reshape(-1, 5).T
        shape = len(said.crowds) + len(facts), said.believed.shape[1]
        return Answers(ints(facts), *(matrix(ints(crowds), ints(classes), shape, own) for own in values))

    def crowds_of(self, members: Matrix, facts: Matrix) -> Matrix:
        return beside([members, facts[:, self.facts]])

    def __call__(self, believed: Matrix, crowds: Matrix, *, is_exclusive: bool) -> Matrix:
        """rows × classes, from rows × crowds. What a class gains, its rivals lose. What it loses goes to none."""
        offsets = (crowds @ self.offsets).tocsr()
        before = values_at(believed, *entries(offsets))
        least = LEAST * (1 - row_sums(believed) * is_exclusive).clip(LEAST)[entries(offsets)[0]]  # of what others leave
        after, is_up = expit(moved(log_odds(before.clip(least, 1 - LEAST)), offsets.data)), offsets.data > 0
        found = (believed - with_values(offsets, (before - after).clip(0) * ~is_up)).tocsr()
        if not is_exclusive:
            return (found + with_values(offsets, (after - before).clip(0) * is_up)).tocsr()
        gains = with_values(offsets, (after - before).clip(0) * is_up / (1 - after).clip(LEAST**2))
        return scale_rows((found + gains).tocsr(), 1 / (1 + row_sums(gains)))


def _balanced(rows: Ints, is_true: Mask) -> Ints:
    """A curator may have picked out only the wrong guesses of a crowd, or only the right ones."""
    true, false = rows[is_true[rows]], rows[~is_true[rows]]
    return concat([true[: _ONE_SIDED * (len(false) + 1)], false[: _ONE_SIDED * (len(true) + 1)]])


def _setting_apart(census: Census, column: int, refused: Matrix, others: Matrix) -> int:
    """A fact that most of the refused have, few examples, and not all other guesses; or -1. Both are rows × facts."""
    counts, shares = column_counts(refused), column_counts(others) / max(others.shape[0], 1)
    members = census.members[[column]].toarray()[0]
    is_apart = (counts > max(refused.shape[0] / 2, 1)) & (members <= OVERLAP * counts) & (shares <= 1 - OVERLAP)
    is_apart &= ~census.facts.are("origin")
    return int(np.argmax(is_apart * (counts + 1 - shares))) if is_apart.any() else -1


@dataclass(frozen=True)
class Audit:
    """From verdicts on a random sample: all log-odds move by one offset, and those of each drawn class by one more."""

    overall: float
    classes: Ints
    offsets: Floats
    true_odds: Floats
    """Sorted. A sample shows nothing of guesses that are weaker than all its true ones, so those never rise."""

    @staticmethod
    def of(drawn: Guesses, undecided: Guesses, types: Relation) -> Audit:
        """`drawn` has the confidences that the sample would have had without its verdicts."""
        odds, is_true, own = _odds(drawn.values), among(drawn.pairs, types.pairs), list(groups(drawn.classes))
        for cls, at in own:  # a drawn guess stands for undecided ones, and must not be surer than they are
            if len(others := undecided.values[undecided.classes == cls]):
                odds[at] = odds[at].clip(max=_odds(others).max(initial=0))
        overall = _offset(odds, is_true, _OF_A_STORE)
        offsets = np.array([_offset(moved(odds[at], overall), is_true[at], _OF_A_STORE) for _, at in own])
        return Audit(overall, ints([cls for cls, _ in own]), offsets, np.sort(odds[is_true]))

    def __call__(self, belief: Guesses) -> Guesses:
        if not len(self.classes):
            return belief
        odds, places = _odds(belief.values), self.classes.searchsorted(belief.classes).clip(max=len(self.classes) - 1)
        found = moved(moved(odds, self.overall), self.offsets[places] * (self.classes[places] == belief.classes))
        support = self.true_odds.searchsorted(odds + _OF_A_STORE)
        return Guesses(belief.pairs, expit(np.minimum(found, odds + (found - odds) * support / (support + 1))))


def _odds(confidences: Floats) -> Floats:
    return log_odds(confidences.clip(LEAST, 1 - LEAST))
