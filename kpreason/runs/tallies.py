"""What a model's examples say of each trait."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit, rel_entr

from kpreason.compute.arrays import Floats, Ints, Mask, among, concat, distinct, locate, numbered, pack, rank_within
from kpreason.compute.matrices import column_counts, entries, pattern, row_sums, with_columns
from kpreason.features.views import View, Views
from kpreason.labels.questions import OVERLAP
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.facts import Relation
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model
from kpreason.runs.run import Run
from kpreason.runs.traits import Trait, Traits, of_kinds

LEAST_EFFECT, LEAST_SURPRISE = 0.25, 1.5
"""Log-odds under which a fact tells nothing, and the log-likelihood ratio that chance gives one fact in twelve."""
_MOST_OF_A_PROPERTY, _SIDES_KEPT = 3, 3
_LEAST_CROWD = 3
"""Candidates that must have a trait before it is called common. Two may be alike by chance."""


@dataclass(frozen=True)
class Tally:
    """A class's examples against those of its rivals under the same parent, or else that parent's other members."""

    model: Model
    taxonomy: Taxonomy
    cls: int
    columns: Mask
    """The class, and those below it."""

    @staticmethod
    def of(knowledge: Knowledge, model: Model, cls: int) -> Tally:
        below = knowledge.taxonomy.supers.subjects(cls)
        return Tally(model, knowledge.taxonomy, cls, np.isin(model.classes, np.append(below, cls)))

    @staticmethod
    def all_of(run: Run, p: int, cls: int) -> list[Tally]:
        """By the models that have the class or one below it. One that has the class itself is first."""
        cls = run.closure.aliases.representative_of(cls)
        found = [Tally.of(run.knowledge[p], model, cls) for model in run.models(p) if p in run.knowledge]
        return sorted((own for own in found if own.columns.any()), key=lambda own: cls not in own.model.classes)

    @cached_property
    def typed(self) -> Ints:
        """Term ids of all who have a class, whether the model has seen them or not."""
        return distinct(self.taxonomy.types.columns[0])

    @cached_property
    def members(self) -> Ints:
        return self.taxonomy.types.subjects(self.cls)

    @property
    def stated_members(self) -> Ints:
        return distinct(
            self.taxonomy.stated_types.subjects(np.append(self.taxonomy.supers.subjects(self.cls), self.cls))
        )

    @cached_property
    def is_member(self) -> Mask:
        return np.asarray(self.model.known @ self.columns > 0)

    @cached_property
    def compared(self) -> Mask:
        model, parents = self.model, self.model.scorer.parents
        around = np.flatnonzero(self.columns @ parents.under == self.columns.sum())
        for parent in around[np.argsort(column_counts(parents.under)[around], kind="stable")]:
            rivals = row_sums(model.known @ parents.under[:, [parent]]) > 0
            for inside in (rivals, rivals | self.taxonomy.types.holds(model.individuals, int(parents.ids[parent]))):
                if (inside & ~self.is_member).sum() > OVERLAP * self.is_member.sum():
                    return np.asarray(inside)
        known = row_sums(model.known) > 0
        return np.asarray(known if (known & ~self.is_member).any() else known | model.is_candidate)

    @cached_property
    def passed_over(self) -> Mask:
        """The candidates that do not get the class."""
        return np.asarray(self.model.is_candidate & (self.model.confidences @ self.columns < 0.5))

    @cached_property
    def share(self) -> float:
        return float(((self.is_member & self.compared).sum() + 0.5) / (self.compared.sum() + 1))

    def rate(self, members: Ints | int, holders: Ints | int) -> Floats:
        """With two more holders that are members at the usual rate."""
        return np.asarray((members + 2 * self.share) / (holders + 2))

    def effects(self, members: Ints | int, holders: Ints | int) -> Floats:
        return np.asarray(logit(self.rate(members, holders)) - logit(self.share))


def surprise(members: Ints | int, holders: Ints | int, rate: Floats | float) -> Floats:
    """The log-likelihood ratio of so many members against that rate. It is below 0 where they are fewer."""
    expected = holders * rate
    ratio = rel_entr(members, expected) + rel_entr(holders - members, holders - expected)
    return np.asarray(np.sign(members - expected) * ratio)


class Reason(NamedTuple):
    trait: Trait
    members: int
    holders: int
    """All others with the trait that have any class; `members` are those of them that have this one."""
    effect: float
    """Among those that are compared."""


class Holders:
    """Which rows of a model have each trait of some individuals, who are no witnesses for themselves."""

    def __init__(
        self, knowledge: Knowledge, model: Model, ids: Ints, chosen: Callable[[Views], list[View]] = of_kinds
    ) -> None:
        ids, self._knowledge = knowledge.taxonomy.closure.aliases.representative(ids), knowledge
        self.views, self._ids, self._model = model.reader.views(knowledge, ids), ids, model
        self.traits = traits = Traits.of(self.views, chosen(self.views))
        vocabulary = model.reader.vocabulary
        self._keys = concat([view.keys(traits.terms) for view in traits.views])
        columns = concat([vocabulary.columns(view, traits.terms) for view in traits.views])
        self._is_feature = columns >= 0
        places = np.full(len(vocabulary), -1)
        places[columns[columns >= 0]] = np.flatnonzero(columns >= 0)
        self._held = pattern(with_columns(model.features, places, len(columns)))
        self._holders = self._held.T.tocsr()
        self._last_read: tuple[Ints, Views] | None = None  # some steps of those whom the model left out
        self._counted = [(np.zeros(len(model.individuals), np.bool_), np.zeros(len(columns), np.int64))]
        self._has_step = np.arange(len(columns))
        bare = np.flatnonzero(traits.are("has"))
        owners, whole = Relation.of(traits.steps[bare], bare).follow(traits.steps)
        self._has_step[owners] = whole

    def steps(self) -> Ints:
        """Those of the individuals' that the model knows."""
        return np.asarray(self.traits.steps[self.traits.are("has") & (np.diff(self._holders.indptr) > 0)])

    def _counts(self, rows: Ints, traits: Ints, *sides: Mask) -> list[Ints]:
        is_other = ~np.isin(self._model.individuals, self._ids[rows])
        return [self._count(side & is_other)[traits] for side in sides]

    def _count(self, side: Mask) -> Ints:
        """For each trait. The large sides of all classes are nearly the same, so one is counted from another."""
        near, counts = min(self._counted, key=lambda own: np.count_nonzero(own[0] ^ side))
        more, fewer = (column_counts(self._held[np.flatnonzero(own)]) for own in (side & ~near, near & ~side))
        if 2 * np.count_nonzero(near ^ side) > np.count_nonzero(side) or len(self._counted) == 1:
            self._counted[1:] = sorted(
                [*self._counted[1:], (side, counts + more - fewer)], key=lambda own: -own[0].sum()
            )[:_SIDES_KEPT]
        return np.asarray(counts + more - fewer)

    def reasons(self, tally: Tally, rows: Ints, sign: int, most: int) -> list[list[Reason]]:
        """For each of these individuals, the traits that speak most for the class, or with a `sign` of -1 against.

        None is one that chance explains, that says no more than having its property, or that every candidate has.
        """
        owners, traits = entries(self.traits.has[rows])
        used, at = numbered(traits)
        opposite = tally.passed_over if sign > 0 else self._model.is_candidate & ~tally.passed_over
        sides = tally.is_member & tally.compared, tally.compared
        members, holders, others = self._counts(rows, np.array([used, self._has_step[used]]), *sides, opposite)
        (members, with_step), (holders, all_with_step), others = members, holders, others[0]
        is_whole = self._has_step[used] == used
        usual = np.where(is_whole, tally.share, tally.rate(with_step, all_with_step))
        is_common = others >= max((1 - OVERLAP) * opposite.sum(), _LEAST_CROWD)
        is_telling = (sign * tally.effects(members, holders) >= LEAST_EFFECT) & ~is_common
        worth = (sign * surprise(members, holders, usual) * is_telling)[at]
        tried = numbered(pack(owners, (self.traits.steps + 1)[traits] * self.traits.are("word")[traits]))[1]
        luck = np.log(np.bincount(tried))[tried] * self.traits.are("word")[traits]  # of many words, some stand out
        kept = np.flatnonzero(worth >= LEAST_SURPRISE + luck)
        found: list[list[Reason]] = [[] for _ in rows]
        alike, strength = pack(members, holders)[at[kept]], abs(tally.effects(members, holders))[at[kept]]
        best = kept[self._best(owners[kept], traits[kept], worth[kept] * strength**2, alike, most, traits[kept])]
        (shown, places), effects = numbered(traits[best]), tally.effects(members, holders)[at[best]]
        typed = [own[~np.isin(own, self._ids[rows])] for own in self.typed_holders(tally, shown)]
        counts = [(int(among(own, tally.members).sum()), len(own)) for own in typed]
        for k, place, effect in zip(best, places, effects.tolist(), strict=True):
            inside, total = counts[place]
            found[owners[k]].append(Reason(self.traits[traits[k]], inside, total, effect))
        return found

    def typed_holders(self, tally: Tally, traits: Ints) -> list[Ints]:
        """For each trait: the term ids of all who have it and a class. Those whom the model left out are read now."""
        ids, model, terms = tally.typed, self._model, self.traits.terms
        rows = model.rows_of(ids) if self._is_feature[traits].all() else np.full(len(ids), -1)
        places, holders = entries(self._holders[traits][:, rows[rows >= 0]])
        found = Relation.of(places, ids[rows >= 0][holders])
        if len(rest := ids[rows < 0]) and len(traits):
            steps, order = distinct(self.traits.steps[traits]), np.argsort(self._keys[traits])
            if (
                (last := self._last_read) is None
                or len(last[1].network) != len(rest)
                or not np.isin(steps, last[0]).all()
            ):
                steps = steps if last is None else np.union1d(last[0], steps)
                last = self._last_read = steps, model.reader.views(self._knowledge, rest, steps)
            views = last[1]
            for view in of_kinds(views, {self.traits[trait].kind for trait in traits.tolist()}):
                at, is_wanted = locate(self._keys[traits][order], view.keys(terms))
                holders, places = entries(with_columns(view.counts, np.where(is_wanted, order[at], -1), len(traits)))
                found |= Relation.of(places, rest[holders])
        return [found.objects(place) for place in range(len(traits))]

    def shared(self, tally: Tally, rows: Ints, most: int) -> dict[Trait, int]:
        """What most of these individuals have and is rare among those of other classes, with how many have it."""
        counts, size = column_counts(self.traits.has[rows]), len(rows)
        traits = np.flatnonzero((2 * counts > size) & (np.diff(self._holders.indptr) > 0))
        sides, counts = (tally.compared & ~tally.is_member, tally.passed_over), counts[traits]
        others, with_step = (self._counts(rows, own, *sides) for own in (traits, self._has_step[traits]))
        totals = [
            np.where(self._has_step[traits] == traits, side.sum(), n) for side, n in zip(sides, with_step, strict=True)
        ]
        usual = np.max(np.array(others) / np.maximum(totals, 1), axis=0)
        kept = np.flatnonzero(3 * usual <= counts / size)
        worth, alike = (counts / size - usual)[kept], pack(counts, np.diff(self._holders.indptr)[traits])[kept]
        best = kept[self._best(0 * kept, traits[kept], worth, alike, most, self.traits.ranks[traits[kept]])]
        return {self.traits[t]: n for t, n in zip(traits[best].tolist(), counts[best].tolist(), strict=True)}

    def _best(self, owners: Ints, traits: Ints, worth: Floats, counts: Ints, most: int, ties: Ints) -> Ints:
        """Each owner's worthiest. Traits with the same `counts` say the same, and so do the ranges of one number."""
        steps, order = self.traits.steps[traits], np.lexsort((ties, -worth.round(2), owners))
        ranges = np.where(self.traits.are("number", "count", "has")[traits], -2 - steps, traits)
        for kinds, limit in ((counts, 1), (ranges, 1), (steps, _MOST_OF_A_PROPERTY), (0 * steps, most)):
            keys = pack(owners, np.unique(kinds, return_inverse=True)[1])
            order = order[rank_within(keys[order], 0 * order) < limit]
        return order
