"""Candidates whose fates are tied, so that an answer about one says something of the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, concat, locate, pack, rank_within, unpack
from kpreason.compute.matrices import Matrix, Products, gram, matrix, row_blocks
from kpreason.predict.confidence import DOUBTS, Accounts, Basis, shipped

SURE = 0.9
"""From this confidence on, a guess is in no crowd. One wrong among so many sure ones is no news."""
ALIKE = 0.6
"""The least cosine between a crowd's leader and a look-alike."""
PLAUSIBLE = 0.3
"""The least share of a class that is offered as a guess."""
LEAST_CROWD = 3
"""Two may be alike by chance."""
NO_DOUBT, FEW_WITNESSES, BY_NAME, LACKING = range(len(DOUBTS), len(DOUBTS) + 4)
"""Causes, beside the DOUBTS. The last has the number of the lacking property added to it."""
_BATCH = 1 / 3
"""Where so many of a class's candidates lack the same property, that is no chance, however sure each of them is."""
_PLAIN = 0.85
"""The share under which it is the rivals that make a guess unsure. That is chance, and ties nobody to another."""
_DOUBTED = 0.8
"""The kind under which a doubt counts."""
_SAMPLE, _MOST_LEADERS = 1500, 200
"""Leaders are found among so many candidates, which keeps the cost linear. A crowd that is missed is a small one."""


@dataclass(frozen=True)
class Standing:
    """For each row: its best guess, and what most holds that back."""

    columns: Ints
    """-1 where no class is plausible."""
    confidences: Floats
    doubts: Ints
    marks: Ints
    is_in_doubt: Mask

    @staticmethod
    def of(accounts: Accounts, is_asked: Mask) -> Standing:
        """Those who are `is_asked` are in doubt also if they have no guess at all."""
        size = len(is_asked)
        shares, confidences = accounts.shares(shipped()), accounts.confidences(shipped())
        is_named = accounts.basis == Basis.NAME
        is_plausible = np.where(is_named, confidences, shares) >= PLAUSIBLE
        best = np.flatnonzero(rank_within(accounts.rows, -(confidences + PLAUSIBLE**2 * is_plausible)) == 0)
        own, found = (
            accounts[best],
            Standing(np.full(size, -1), np.zeros(size), np.full(size, NO_DOUBT), np.full(size, -1), is_asked.copy()),
        )
        kinds = own.kinds(shipped())
        is_plain = shares[best] >= _PLAIN * own.apart
        causes = [is_named[best], (kinds >= _DOUBTED) | ~is_plain, np.isclose(kinds, own.ceiling)]
        found.doubts[own.rows] = np.select(causes, [BY_NAME, NO_DOUBT, FEW_WITNESSES], own.effects(shipped()).argmax(1))
        found.columns[own.rows] = np.where(is_plausible[best], own.columns, -1)
        found.confidences[own.rows], found.marks[own.rows] = (
            confidences[best],
            np.where(is_plausible[best] & is_plain, own.marks, -1),
        )
        found.is_in_doubt[own.rows] = (confidences[best] < SURE) & (is_asked[own.rows] | is_plausible[best])
        return found

    def __getitem__(self, rows: Ints) -> Standing:
        return Standing(
            self.columns[rows], self.confidences[rows], self.doubts[rows], self.marks[rows], self.is_in_doubt[rows]
        )


@dataclass(frozen=True)
class Crowds:
    """Of two sorts: those with the same guess and the same doubt, and look-alikes. A row may be in one of each."""

    causes: Ints
    """For each of the first sort: its guess and its doubt, packed and sorted."""
    leaders: Matrix
    """For each of the second sort, which is numbered after those: the features of its most central member."""

    @staticmethod
    def of(standing: Standing, features: Matrix) -> Crowds:
        """The rows are in an order that is as good as random."""
        batches, sizes = np.unique(
            pack(standing.columns, LACKING + standing.marks)[standing.marks >= 0], return_counts=True
        )
        guessed = np.bincount(standing.columns[standing.columns >= 0])[unpack(batches)[0]]
        standing = standing[rows := np.flatnonzero(standing.is_in_doubt)]
        causes = pack(standing.columns, standing.doubts)[standing.columns >= 0]
        causes = np.union1d(causes, batches[sizes >= np.maximum(_BATCH * guessed, LEAST_CROWD)])
        cosines = gram(sample := features[rows[:: len(rows) // _SAMPLE + 1]])
        is_alike, found = cosines >= ALIKE, list[int]()
        is_free = np.ones(len(cosines), np.bool_)
        for row in np.argsort(-(cosines**2 * is_alike).sum(axis=1).round(3), kind="stable").tolist():
            if is_free[row] and (is_free & is_alike[row]).sum() >= LEAST_CROWD and len(found) < _MOST_LEADERS:
                found.append(row)
                is_free &= ~is_alike[row]
        return Crowds(causes, sample[np.array(found, np.int64)])

    def __len__(self) -> int:
        return len(self.causes) + self.leaders.shape[0]

    @property
    def columns(self) -> Ints:
        return unpack(self.causes)[0]

    @property
    def is_batch(self) -> Mask:
        return np.asarray(unpack(self.causes)[1] >= LACKING)

    @property
    def is_doubted(self) -> Mask:
        """Whether a doubt holds it back, so that mostly all of it is right, or none. Otherwise it is only unsure."""
        return self.is_batch | (unpack(self.causes)[1] < NO_DOUBT)

    def members(self, standing: Standing, features: Matrix) -> Matrix:
        """rows × crowds."""
        rows = np.flatnonzero(standing.is_in_doubt)
        found = concat([self._by_cause(standing), self._by_looks(features[rows])])
        return matrix(
            concat([np.arange(features.shape[0]), rows])[found >= 0], found[found >= 0], (features.shape[0], len(self))
        )

    def _by_cause(self, standing: Standing) -> Ints:
        """For each row: its crowd of the first sort, or -1."""
        found = np.full(len(standing.columns), -1)
        for causes, is_open in (
            (standing.doubts, standing.is_in_doubt),
            (LACKING + standing.marks, standing.marks >= 0),
        ):
            places, is_here = locate(self.causes, pack(standing.columns.clip(0), causes))
            found = np.where(is_here & is_open & (standing.columns >= 0), places, found)
        return found

    def _by_looks(self, features: Matrix) -> Ints:
        """The same for the second sort."""
        found = np.full(features.shape[0], -1)
        if self.leaders.shape[0]:
            products = Products(self.leaders)
            for rows in row_blocks(len(found), self.leaders.shape[0]):
                cosines = products(features[rows]).round(4)
                found[rows] = np.where(cosines.max(axis=1) >= ALIKE, len(self.causes) + cosines.argmax(axis=1), -1)
        return found
