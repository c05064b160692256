"""confidence = share × kind. This is all the arithmetic between what was counted and a probability."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from kpreason.compute.arrays import Floats, Ints, Mask

FILE = Path(__file__).with_name("coefficients.json")
Coefficients = Mapping[str, float]
"""By the names of docs/method.md. None is below 0: the formulas here give each its sign."""
DOUBTS = ("lacks", "untypical", "low score", "strange", "unnamed", "outnumbers", "outnumbers alone", "namesake")
SEEN = ("untypical", "unnamed")
"""The doubts that count more under a stated parent."""
_TINY = 1e-30
COEFFICIENTS = (
    *("trust", "luck", "shift", "member"),
    *("name", "trust in names", "coverage", "kind", *DOUBTS, "stated parent"),
)


class Basis(IntEnum):
    """What a share rests on."""

    RIVALS = 0  # the pool, among classes that exclude each other
    ITSELF = 1  # the pool, where an individual may have several
    OTHER_CLASSES = 2  # for a member: how often the class is stated beside those that it has
    NAME = 3  # for a class without examples


@dataclass(frozen=True)
class Accounts:
    """For some (row, class) pairs: all that their confidences are made of."""

    rows: Ints
    columns: Ints
    basis: Ints
    odds: Floats
    """Log-odds. Among rivals, the logarithm of a share."""
    rest: Floats
    """Among rivals: the share of the row's classes that are not listed."""
    shift: Floats
    """The log factor by which the class is commoner among the candidates than among the examples."""
    unlikeness: Floats
    """How far that shift fails to explain the candidates."""
    apart: Floats
    """For an only child: how well it is told from its parent's other members. Otherwise 1."""
    scores: Floats
    """The experts' weighted sum."""
    evidence: Floats
    """The nats by which the pool does better than chance on the examples."""
    doubts: Floats
    """pairs × DOUBTS, each 0 or more."""
    marks: Ints
    """A property that nearly all examples have and it lacks, among the plain facts; or -1."""
    has_stated_parent: Mask
    is_covered: Mask
    """Whether a parent of the row is declared to be a union of these classes, so that it has one."""
    ceiling: Floats
    """n witnesses give no more than n / (n + 1)."""
    coverage: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, pairs: Mask | Ints) -> Accounts:
        return Accounts(*(getattr(self, own.name)[pairs] for own in fields(self)))

    @staticmethod
    def joined(parts: Sequence[Accounts]) -> Accounts:
        return Accounts(*(np.concatenate([getattr(part, own.name) for part in parts]) for own in fields(Accounts)))

    def _totals(self, values: Floats) -> Floats:
        """For each pair: the sum over its row."""
        return np.asarray(np.bincount(self.rows, values)[self.rows], np.float64)

    def shares(self, c: Coefficients) -> Floats:
        """The probability of the class, if the individual is of a kind that has examples."""
        is_rival, luck = self.basis == Basis.RIVALS, c["luck"] / (self.evidence + c["luck"] + _TINY)
        shift = self.shift * np.exp(-c["shift"] * self.unlikeness)
        odds = c["trust"] * self.odds - luck * self.scores + shift
        weights = np.exp(odds, out=np.zeros(len(self)), where=is_rival)
        whole = self._totals(weights) + self.rest ** c["trust"]
        against_a_name = c["name"] * (1 + c["stated parent"] * self.has_stated_parent * (1 - self.coverage))
        choices = [
            self.apart * weights / whole.clip(_TINY),
            expit(c["trust"] * self.odds),
            expit(self.odds - c["member"]),
            expit(c["trust in names"] * self.odds + c["coverage"] * self.coverage - against_a_name),
        ]
        return np.asarray(np.choose(self.basis, choices))

    def effects(self, c: Coefficients) -> Floats:
        """pairs × DOUBTS, in log-odds. Whoever chose the parent saw its name and its facts, and chose no more."""
        found = self.doubts * np.array([c[name] for name in DOUBTS])
        found[:, np.isin(DOUBTS, SEEN)] *= 1 + c["stated parent"] * self.has_stated_parent[:, None]
        return np.asarray(found)

    def kinds(self, c: Coefficients) -> Floats:
        """The probability that it is of that kind at all."""
        return np.asarray(np.minimum(expit(c["kind"] - self.effects(c).sum(axis=1)), self.ceiling))

    def confidences(self, c: Coefficients) -> Floats:
        """The classes without examples share out what the others leave."""
        shares, is_named = self.shares(c), self.basis == Basis.NAME
        found = shares * self.kinds(c)
        found /= np.where(self.is_covered, self._totals(found * self.is_covered).clip(_TINY), 1)
        left = (1 - self._totals(found * (self.basis == Basis.RIVALS))).clip(0)
        by_name = left * self.ceiling * shares / self._totals(shares * is_named).clip(1)
        return np.where(is_named, by_name, found)


@cache
def shipped() -> Coefficients:
    return dict(json.loads(FILE.read_text(encoding="utf-8")))
