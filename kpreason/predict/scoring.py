"""From the experts' scores to accounts. A run, `suggest` and first answers all come this way."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from kpreason.compute.arrays import Floats, Ints, Mask
from kpreason.compute.matrices import Matrix, entries, keep_entries, pattern, row_sums, values_at
from kpreason.labels.exclusions import Exclusions
from kpreason.learn.pool import Pool, Ranking, Scores, log_odds
from kpreason.predict.candidates import Candidates
from kpreason.predict.census import Census
from kpreason.predict.confidence import DOUBTS, Accounts, Basis
from kpreason.predict.doubts import Doubts, Strongest, Usual
from kpreason.predict.parents import Parents

NAMES_UNTRIED = 0.85
"""The most that a name gives until examples bear names out."""
LEAST = 0.004
"""Lower shares and confidences are not carried along."""
_RELATED = 0.5
"""The chance that a class which a candidate has already is a rival of the others."""
_NONE_OF_THEM = 0.05
"""What a rejected class keeps of its share: one that suits it so well and is not it may be of no known class."""
_LEADING, _LEADING_NAMES = 3, 16
"""So many of an individual's classes are kept however unlikely they are, to be offered as corrections."""


@dataclass(frozen=True)
class Scorer:
    """Arrays are by class."""

    classes: Ints
    is_exclusive: bool
    parents: Parents
    census: Census
    is_label: Mask
    """Whether the experts have learned it. Any other has no member, or only comes along with another."""
    is_for_classes: Mask
    """Whether an example is a class itself. Otherwise no class can be a member."""
    is_for_bare: Mask
    """Whether most examples are only linked to, so that the experts know what to make of that."""
    pool: Pool
    by_names: Pool | None
    record_of_names: float
    """How far the examples bear names out."""
    usual: Usual
    shift: Floats
    unlikeness: float

    @cached_property
    def children(self) -> Floats:
        """For each parent: the classes with examples that lie under it."""
        return np.asarray(self.parents.under.T @ self.is_label.astype(np.float32))

    def accounts(self, own: Candidates, scores: Scores, exclusions: Exclusions) -> Accounts:
        ranking = self.pool.rank(scores)
        is_open, shares = self.choice(own, ranking, exclusions)
        odds = np.log(shares.clip(LEAST**3)) if self.is_exclusive else self.pool.odds(ranking, ranking.shares())
        rows, places = np.nonzero(is_open & (_leading(shares, _LEADING) | (odds >= np.log(LEAST))))
        basis = np.where(row_sums(own.known)[rows] * own.is_stated[rows], Basis.OTHER_CLASSES, Basis.ITSELF)
        found = self.weighed(
            own, rows, ranking.classes[rows, places], Basis.RIVALS * basis if self.is_exclusive else basis,
            odds[rows, places], ranking.scores[rows, places],
        )  # fmt: skip
        rest = 1 - np.bincount(rows, shares[rows, places])[rows]
        found = replace(found, rest=(rest * (rest > LEAST)).astype(np.float32))
        if self.by_names is None:
            return found
        named, namesakes = self._by_names(self.by_names, own, scores, exclusions), np.zeros(len(own))
        np.maximum.at(
            namesakes,
            named.rows,
            expit(named.odds) * named.coverage * self.record_of_names * ~self.parents.is_broad[named.columns],
        )
        found.doubts[:, DOUBTS.index("namesake")] = namesakes[rows] * ~found.is_covered
        return Accounts.joined([found, named])

    def choice(self, own: Candidates, ranking: Ranking, exclusions: Exclusions) -> tuple[Mask, Floats]:
        """rows × places: the classes with examples that are open to each, and its shares among those."""
        is_open = self._are_open(own, ranking, exclusions) & self.is_label[ranking.classes]
        options = np.where(own.has_parent, own.parents @ self.children, self.is_label.sum())
        if own.is_bare.any():
            vouched = (own.facts @ self.census.origins.T).tocsr()
            is_open &= ~own.is_bare[:, None] | self.is_for_bare[ranking.classes] | (ranking.looked_up(vouched) > 0)
            options = np.where(
                own.is_bare, np.minimum(options, np.diff(vouched.indptr) + self.is_for_bare.sum()), options
            )
        unlisted = self.is_label.sum() - (ranking.classes >= 0).sum(axis=1)
        weights = np.column_stack([is_open, ((options - is_open.sum(axis=1)) / unlisted.clip(1)).clip(0, 1)])
        is_rejected = exclusions.denied.holds(own.ids.repeat(is_open.shape[1]), self.classes[ranking.classes].ravel())
        weights[:, :-1] += _NONE_OF_THEM * (is_rejected.reshape(is_open.shape) & (ranking.classes >= 0))
        members = np.flatnonzero(row_sums(own.known) * self.is_exclusive)
        weights[members] = self._beside_its_own(own.known[members], ranking[members], is_open[members])
        return is_open, ranking.shares(weights) * is_open

    def _beside_its_own(self, known: Matrix, ranking: Ranking, is_open: Mask) -> Floats:
        """For a member, every class stays a rival. Its own, which may be unrelated, counts as a small one would."""
        sizes = self.census.sizes[ranking.classes]
        best = np.take_along_axis(sizes, np.where(is_open, ranking.logits[:, :-1], -np.inf).argmax(axis=1)[:, None], 1)
        own = _RELATED * np.minimum(best / sizes.clip(1), 1)
        return np.pad(np.where(ranking.looked_up(known) > 0, own, 1), ((0, 0), (0, 1)), constant_values=1)

    def _are_open(self, own: Candidates, ranking: Ranking, exclusions: Exclusions) -> Mask:
        rows, places = np.nonzero(is_open := ranking.classes >= 0)
        is_open[rows, places] = self.allows(own, rows, ranking.classes[rows, places], exclusions)
        return np.asarray(is_open)

    def allows(self, own: Candidates, rows: Ints, columns: Ints, exclusions: Exclusions) -> Mask:
        is_inside, asked = ~own.has_parent[rows], np.flatnonzero(own.has_parent[rows])
        is_inside[asked] = row_sums(self._shared_parents(own, rows[asked], columns[asked])) > 0
        is_fit = ~own.is_class[rows] | self.is_for_classes[columns]
        is_new = values_at(own.known, rows, columns) == 0
        return np.asarray(is_inside & is_fit & is_new & ~exclusions.ruled_out(own.ids[rows], self.classes[columns]))

    def _shared_parents(self, own: Candidates, rows: Ints, columns: Ints) -> Matrix:
        return pattern(own.parents[rows].multiply(self.parents.under[columns]).tocsr())

    def doubts(self, own: Candidates, rows: Ints, columns: Ints, scores: Floats) -> Doubts:
        families = np.full(len(rows), len(self.children) if self.is_label.sum() == 1 else -1)
        has_no_choice = own.has_parent & (own.parents @ (self.children > 1) == 0)
        asked = np.flatnonzero(has_no_choice[rows] & self.is_exclusive)
        pairs, parents = entries(self._shared_parents(own, rows[asked], columns[asked]))
        families[asked[pairs]] = parents
        return Doubts(self.census, self.usual, own, rows, columns, scores, families)

    def weighed(
        self, own: Candidates, rows: Ints, columns: Ints, basis: Ints, odds: Floats, scores: Floats
    ) -> Accounts:
        """With the doubts of these pairs, which are sorted by row."""
        doubts = self.doubts(own, rows, columns, scores)
        table, coverage = doubts.table(), values_at(own.coverage, rows, columns)
        ceiling = np.maximum(doubts.ceiling, coverage * self.record_of_names * (doubts.ceiling > 0))
        is_chosen = (doubts.families >= 0) & own.has_stated_parent[rows]
        apart = np.where(is_chosen, 1 - 1 / doubts.contrast.values.clip(1), 1)
        linked = np.flatnonzero(own.is_bare[rows] & ~self.is_for_bare[columns])
        table[linked], apart[linked], ceiling[linked] = 0, 1, self.vouching(own, rows[linked], columns[linked]).values
        is_covered = (own.parents @ self.parents.is_covered > 0)[rows] & (basis == Basis.RIVALS)
        apart[is_covered], ceiling[is_covered] = 1, 1
        zeros = np.zeros(len(rows), np.float32)
        return Accounts(
            rows=rows,
            columns=columns,
            basis=basis,
            odds=odds,
            rest=zeros,
            shift=self.shift[columns],
            unlikeness=zeros + self.unlikeness,
            apart=apart,
            scores=scores,
            evidence=zeros + self.pool.evidence,
            doubts=table,
            marks=np.where(own.is_bare[rows], -1, doubts.lacked_property),
            has_stated_parent=own.has_stated_parent[rows],
            is_covered=is_covered,
            ceiling=ceiling,
            coverage=coverage,
        )

    def vouching(self, own: Candidates, rows: Ints, columns: Ints) -> Strongest:
        """For one that is only linked to: the share of the typed ones of its origin that have the class or a rival."""
        census = self.census
        pairs, origins = entries(keep_entries(own.facts, census.typed[own.facts.indices] > 0)[rows])
        members, typed = values_at(census.origins, columns[pairs], origins), census.typed[origins]
        if self.is_exclusive and len(pairs):
            cells = np.unique(rows[pairs] * len(census.facts) + origins, return_inverse=True)[1]
            members = np.bincount(cells, members).astype(np.float32)[cells]
        is_typed = (own.has_parent | (row_sums(own.known) > 0))[rows[pairs]]
        rates = np.minimum(members / (typed + 1 - is_typed), typed / (typed + 1))
        return Strongest.of(pairs, origins, rates, len(rows))

    def _by_names(self, pool: Pool, own: Candidates, scores: Scores, exclusions: Exclusions) -> Accounts:
        """For the classes without members."""
        ranking = pool.rank(scores)
        is_open, is_named = self._are_open(own, ranking, exclusions), ranking.classes >= len(self.pool.terms)
        # Nobody chose a deduced parent. If no name that fits lies under it, it is of another hierarchy.
        free = np.flatnonzero(
            own.has_parent & ~own.is_stated & ~(is_open & is_named & (ranking.scores > 0)).any(axis=1)
        )
        is_open[free] = self._are_open(own[free].without_parents(), ranking[free], exclusions)
        is_open &= self.classes[ranking.classes] != own.ids[:, None]
        shares = ranking.shares(np.pad(is_open, ((0, 0), (0, 1)), constant_values=1))
        shares *= is_named & (ranking.scores > 0) & own.is_described[:, None]
        rows, places = np.nonzero(_leading(shares, _LEADING_NAMES) & (shares >= LEAST))
        columns, basis = ranking.classes[rows, places], np.full(len(rows), Basis.NAME)
        found = self.weighed(own, rows, columns, basis, log_odds(shares[rows, places]), ranking.scores[rows, places])
        # The record was earned by those who bear a whole name.
        earned = max(self.record_of_names - NAMES_UNTRIED, 0)
        return replace(found, doubts=0 * found.doubts, ceiling=self.record_of_names - earned * (1 - found.coverage))


def _leading(shares: Floats, most: int) -> Mask:
    return np.asarray(shares >= np.sort(shares, axis=1)[:, [-min(most, shares.shape[1])]])
