"""The facts of some individuals that a curator can check, and what a model's examples say of each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit, rel_entr

from kpreason.features.views import Scales, View, Views, step_keys, together
from kpreason.model.arrays import Floats, Ints, Mask, concat, ints, numbered, pack, rank_within, run_starts
from kpreason.model.constants import CROWD, OVERLAP, QUANTILES
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, column_counts, entries, pattern, row_sums, with_columns
from kpreason.model.naming import with_article
from kpreason.model.terms import Terms
from kpreason.predict.advising import views_of
from kpreason.predict.model import Model
from kpreason.runs.run import Run

_PHRASES = {  # forward, and backward where it differs
    "value": ("{step} {thing}", "{thing} links to it by {step}"),
    "type": ("is {one}",),
    "has": ("has some {step}", "something links to it by {step}"),
    "word": ('its {step} has the word "{thing}"',),
    "linked type": ("its {step} is {one}", "{one} links to it by {step}"),
    "number": ("its {step} is {thing}",),
    "count": ("the number of its {step} values is {thing}", "the number of links to it by {step} is {thing}"),
    "name": ('its IRI has the word "{thing}"',),
}
_LONGEST, _MOST_OF_A_PROPERTY = 80, 3
LEAST_EFFECT, LEAST_SURPRISE = 0.25, 1.5
"""Log-odds under which a fact tells nothing, and the log-likelihood ratio that chance gives one fact in twelve."""


@dataclass(frozen=True)
class Trait:
    kind: str
    step: int
    thing: str
    """A word, a range of numbers, or a term in N-Triples syntax."""


@dataclass(frozen=True)
class Traits:
    views: list[View]
    has: Matrix
    """individuals × traits."""
    scales: Scales
    terms: Terms

    @staticmethod
    def of(views: Views, kinds: Iterable[str] = tuple(_PHRASES)) -> Traits:
        found = [getattr(views, kind.replace(" ", "_")) for kind in kinds]
        return Traits(found, pattern(together(found)), views.scales, views.network.terms)

    @cached_property
    def steps(self) -> Ints:
        return concat([view.steps for view in self.views])

    @cached_property
    def ranks(self) -> Ints:
        """An order that two traits keep among any individuals. Words are otherwise in that of their first use."""
        texts = concat([ints(view.values.rank("dense")) * (view.kind in ("word", "name")) for view in self.views])
        parts = np.cumsum(np.concatenate([run_starts(view.steps) for view in self.views]))
        return np.argsort(np.lexsort((texts, parts)))

    def are(self, *kinds: str) -> Mask:
        return np.repeat([view.kind in kinds for view in self.views], self._widths)

    @property
    def _widths(self) -> list[int]:
        return [len(view.steps) for view in self.views]

    def __getitem__(self, column: int) -> Trait:
        ends = np.cumsum(self._widths)
        view = self.views[place := int(ends.searchsorted(column, "right"))]
        column -= ends[place] - len(view.steps)
        step, thing = int(view.steps[column]), view.values[int(column)]
        return Trait(view.kind, step, self._range(step, thing) if view.kind == "number" else thing)

    def _range(self, step: int, fraction: str) -> str:
        part, parts = map(int, fraction.split("/"))
        cuts = self.scales.texts[self.scales.keys.searchsorted(step_keys(np.array([step]), self.terms)[0])]
        low = [f"from {cuts[part * QUANTILES // parts - 1]}"] if part else []
        return " and ".join(low + ([f"below {cuts[(part + 1) * QUANTILES // parts - 1]}"] if part + 1 < parts else []))


@dataclass(frozen=True)
class Tally:
    """A class's examples against its rivals', which are those in the same container if it has enough."""

    model: Model
    columns: Mask
    """The class, and those below it."""

    @staticmethod
    def all_of(run: Run, p: int, cls: int) -> list[Tally]:
        """By the models that have the class or one below it. One that has the class itself is first."""
        cls = run.closure.aliases.representative_of(cls)
        below = run.knowledge[p].taxonomy.supers.subjects(cls).tolist() if p in run.knowledge else []
        found = [Tally(model, np.isin(model.classes, [cls, *below])) for model in run.models(p)]
        return sorted((own for own in found if own.columns.any()), key=lambda own: cls not in own.model.classes)

    @cached_property
    def is_member(self) -> Mask:
        return np.asarray(self.model.known @ self.columns > 0)

    @cached_property
    def compared(self) -> Mask:
        model, under = self.model, self.model.under
        around = np.flatnonzero(self.columns @ under == self.columns.sum())
        for container in around[np.argsort(column_counts(under)[around], kind="stable")]:
            inside = row_sums(model.known @ under[:, [container]]) > 0
            if (inside & ~self.is_member).sum() > OVERLAP * self.is_member.sum():
                return inside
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
    """The compared examples with the trait; `members` are those of them that have the class."""


class Holders:
    """Which rows of a model have each trait of some individuals, who are no witnesses for themselves."""

    def __init__(self, run: Run, model: Model, ids: Ints) -> None:
        ids = run.closure.aliases.representative(ids)
        self.views, self._ids, self._model = views_of(run.closure, ids, model), ids, model
        self.traits = traits = Traits.of(self.views)
        columns = concat([model.vocabulary.columns(view, run.terms) for view in traits.views])
        places = np.full(len(model.vocabulary), -1)
        places[columns[columns >= 0]] = np.flatnonzero(columns >= 0)
        self._holders = pattern(with_columns(model.features, places, len(columns))).T.tocsr()
        self._has_step = np.arange(len(columns))
        bare = np.flatnonzero(traits.are("has"))
        owners, whole = Relation.of(traits.steps[bare], bare).follow(traits.steps)
        self._has_step[owners] = whole

    def steps(self) -> Ints:
        """Those of the individuals' that the model knows."""
        return np.asarray(self.traits.steps[self.traits.are("has") & (np.diff(self._holders.indptr) > 0)])

    def _counts(self, rows: Ints, traits: Ints, *sides: Mask) -> list[Ints]:
        is_other, holders = ~np.isin(self._model.individuals, self._ids[rows]), self._holders[traits]
        return [ints(holders @ (side & is_other)) for side in sides]

    def reasons(self, tally: Tally, rows: Ints, sign: int, most: int) -> list[list[Reason]]:
        """For each of these individuals, the traits that speak most for the class, or with a `sign` of -1 against.

        None is one that chance explains, that says no more than having its property, or that every candidate has.
        """
        owners, traits = entries(self.traits.has[rows])
        used, at = numbered(traits)
        opposite = tally.passed_over if sign > 0 else self._model.is_candidate & ~tally.passed_over
        sides = tally.is_member & tally.compared, tally.compared
        members, holders, others = self._counts(rows, used, *sides, opposite)
        is_whole = self._has_step[used] == used
        usual = np.where(is_whole, tally.share, tally.rate(*self._counts(rows, self._has_step[used], *sides)))
        is_common = others >= max((1 - OVERLAP) * opposite.sum(), CROWD)
        is_telling = (sign * tally.effects(members, holders) >= LEAST_EFFECT) & ~is_common
        worth = (sign * surprise(members, holders, usual) * is_telling)[at]
        tried = numbered(pack(owners, (self.traits.steps + 1)[traits] * self.traits.are("word")[traits]))[1]
        luck = np.log(np.bincount(tried))[tried] * self.traits.are("word")[traits]  # of many words, some stand out
        kept = np.flatnonzero(worth >= LEAST_SURPRISE + luck)
        found: list[list[Reason]] = [[] for _ in rows]
        alike = pack(members, holders)[at[kept]]
        for k in kept[self._best(owners[kept], traits[kept], worth[kept], alike, most, traits[kept])]:
            found[owners[k]].append(Reason(self.traits[traits[k]], int(members[at[k]]), int(holders[at[k]])))
        return found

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


def names_of(run: Run, texts: Sequence[str]) -> list[str]:
    """Of words, and of terms in N-Triples syntax. A command keeps a prefixed name, but a whole IRI would drown all."""
    found = [re.sub(rf"(?s)^(.{{{_LONGEST}}}).+", r"\1…", text.partition("^^")[0]) for text in texts]
    ids = run.terms.find(text if text.startswith(("<", "_:")) else "?" for text in texts)
    places, ids = np.flatnonzero(ids >= 0).tolist(), ids[ids >= 0]
    names = run.names.apart(ids)
    for place, name, usual in zip(places, names, names if run.naming else run.names.described(ids), strict=True):
        found[place] = name if usual.startswith(("<", "_:")) else usual
    return found


def phrases(run: Run, traits: Sequence[Trait]) -> list[str]:
    names = names_of(run, [text for own in traits for text in (run.terms[max(own.step, 0) >> 1], own.thing)])
    return [
        _PHRASES[own.kind][-(own.step >= 0 and own.step & 1)].format(step=step, thing=thing, one=with_article(thing))
        for own, step, thing in zip(traits, names[::2], names[1::2], strict=True)
    ]


def phrase(run: Run, trait: Trait) -> str:
    return phrases(run, [trait])[0]
