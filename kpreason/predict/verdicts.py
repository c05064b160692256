"""What this store's verdicts say of the guesses that have none.

Some guesses share one unknown: how far all their log-odds are off. The verdicts on a few of them tell it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from kpreason.labels.questions import OVERLAP
from kpreason.learn.pool import log_odds
from kpreason.model.arrays import Floats, Ints, Mask, among, groups, ints
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, column_counts, values_at
from kpreason.predict.census import Census
from kpreason.predict.confidence import Accounts, moved
from kpreason.predict.guesses import Guesses
from kpreason.predict.scoring import LEAST

_OFFSETS = np.linspace(-8, 8, 161)
_OF_A_STORE = 0.5
"""The scale of the log-odds by which a store's confidences are expected to be off: 12 points at a half."""
_OF_A_CROWD = 2.5
"""The same for those who share what sets them apart: mostly all are right, or none is."""
_BELIEVED = 0.3
"""The rejection of a weaker guess is no news."""


def _offset(odds: Floats, is_true: Mask, scale: float) -> float:
    """The posterior mean under a Cauchy prior, which small doubts hardly move."""
    tried = moved(odds, _OFFSETS[:, None])
    fits = log_expit(np.where(is_true, tried, -tried)).sum(axis=1) - np.log1p((_OFFSETS / scale) ** 2)
    return float(softmax(fits) @ _OFFSETS)


@dataclass(frozen=True)
class Rejections:
    """For some classes: a fact that sets the rejected guesses apart, and what it does to the odds of whoever has it."""

    columns: Ints
    facts: Ints
    counts: Ints
    """How many of the rejected have it."""
    offsets: Floats

    @staticmethod
    def of(
        census: Census, facts: Matrix, open_: Accounts, decided: Accounts, believed: Floats, is_true: Mask
    ) -> Rejections:
        """`facts` is rows × facts. The `decided` were so far `believed`, and the `open_` are the likely others."""
        found, is_refused = [], ~is_true & (believed >= _BELIEVED)
        for column, at in groups(decided.columns[is_refused]):
            refused = decided.rows[is_refused][at]
            counts, others = column_counts(facts[refused]), facts[open_.rows[open_.columns == column]]
            members, shares = census.members[[column]].toarray()[0], column_counts(others) / max(others.shape[0], 1)
            is_apart = (
                (counts > np.maximum(len(refused) / 2, 1)) & (members <= OVERLAP * counts) & (shares <= 1 - OVERLAP)
            )
            if (is_apart := is_apart & ~census.facts.are("origin")).any():
                fact = int(np.argmax(is_apart * (counts + 1 - shares)))
                inside = (decided.columns == column) & (facts[decided.rows][:, [fact]].toarray()[:, 0] > 0)
                found.append(
                    (column, fact, counts[fact], _offset(log_odds(believed[inside]), is_true[inside], _OF_A_CROWD))
                )
        columns, facts_, counts_, offsets = np.array(found).reshape(-1, 4).T
        return Rejections(ints(columns), ints(facts_), ints(counts_), offsets)

    def places(self, facts: Matrix, rows: Ints, columns: Ints) -> Ints:
        """For each pair: its position here, or -1."""
        found, at = np.full(len(rows), -1), np.flatnonzero(np.isin(columns, self.columns))
        places = self.columns.searchsorted(columns[at])
        found[at] = np.where(values_at(facts, rows[at], self.facts[places]) > 0, places, -1)
        return found

    def moves(self, facts: Matrix, rows: Ints, columns: Ints) -> Floats:
        return np.asarray(np.append(self.offsets, 0)[self.places(facts, rows, columns)], np.float32)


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
    return log_odds(confidences.clip(0, 1 - LEAST))
