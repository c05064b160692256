"""Reasons that a curator can check: counts among the examples, and words that match a class's name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import logit

from kpreason.experts.table import BY_NAME
from kpreason.explain.findings import Clue
from kpreason.features.texts import labels_of
from kpreason.features.words import letter_runs, words
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Floats, Ints, Mask, concat, distinct, groups, ints, rank_within
from kpreason.model.matrices import column_counts, entries, row_sums, unit_rows
from kpreason.model.tables import count
from kpreason.model.terms import factorize
from kpreason.predict.advising import views_of
from kpreason.predict.model import Model
from kpreason.runs.run import Run
from kpreason.runs.traits import Traits, name_of, phrase, step_name

_LEAST_EFFECT, _SAME_WORD = 0.25, 0.4
"""Log-odds under which a fact tells nothing, and the cosine of letter runs from which two words match."""


def asked_about(run: Run, p: int, cls: int) -> Iterator[tuple[Model, Mask]]:
    """The models that have the class or one below it, with those columns. One that has the class itself is first."""
    below = concat([ints([cls]), run.knowledge[p].taxonomy.supers.subjects(cls)]) if p in run.knowledge else ints([cls])
    found = [(model, np.isin(model.classes, below)) for model in run.models(p)]
    yield from sorted((pair for pair in found if pair[1].any()), key=lambda pair: cls not in pair[0].classes)


@dataclass(frozen=True)
class Tally:
    """A class's examples against its rivals', which are those in the same container if there are any."""

    model: Model
    columns: Mask

    @cached_property
    def is_member(self) -> Mask:
        return np.asarray(self.model.known @ self.columns > 0)

    @cached_property
    def compared(self) -> Mask:
        model, under = self.model, self.model.under.toarray() > 0
        for container in sorted(np.flatnonzero(under[self.columns].all(axis=0)), key=lambda own: under[:, own].sum()):
            if ((inside := model.known @ under[:, container] > 0) & ~self.is_member).any():
                return np.asarray(inside)
        known = row_sums(model.known) > 0
        return np.asarray(known if (known & ~self.is_member).any() else known | model.is_candidate)

    @property
    def share(self) -> float:
        return float((self.is_member.sum() + 0.5) / (self.compared.sum() + 1))

    def effects(self, members: Ints, holders: Ints) -> Floats:
        """In log-odds, with two more holders that are members at the usual rate."""
        return np.asarray(logit((members + 2 * self.share) / (holders + 2)) - logit(self.share))

    def of_traits(self, traits: Traits) -> tuple[Ints, Ints]:
        """For each trait: the members that have it, and all the compared that do."""
        columns, features = traits.columns(self.model), self.model.features
        members, holders = (column_counts(features[np.flatnonzero(rows)]) for rows in (self.is_member, self.compared))
        return np.append(members, 0)[columns], np.append(holders, 0)[columns]


def _strongest(traits: Traits, worth: Floats, most: int) -> tuple[Ints, Ints]:
    """(row, trait) of each row's best, in order."""
    rows, columns = entries(traits.has)
    order = np.lexsort((columns, -worth[columns].round(3), rows))
    rows, columns = rows[order], columns[order]
    kept = (worth[columns] > 0) & (rank_within(rows * 2**32 + traits.subjects[columns], 0 * rows) == 0)
    rows, columns = rows[kept], columns[kept]
    kept = rank_within(rows, 0 * rows) < most
    return rows[kept], columns[kept]


def _worth(effects: Floats, holders: Ints) -> Floats:
    """Of two facts that tell as much, that which more examples bear out."""
    return np.asarray(effects * np.log1p(holders) * (abs(effects) >= _LEAST_EFFECT))


def main_evidence(run: Run, triples: Sequence[tuple[str, str, str]]) -> list[str]:
    """For each (individual, property, class), the two facts that speak most for it: what fits in a cell of a sheet."""
    found, ids = [list[str]() for _ in triples], run.terms.of_values(name for triple in triples for name in triple)
    individuals, properties, classes = run.closure.aliases.representative(ids).reshape(-1, 3).T
    for key, at in groups(properties << 32 | classes):
        for model, columns in list(asked_about(run, key >> 32, key & 0xFFFFFFFF))[:1]:
            tally, own = Tally(model, columns), distinct(individuals[at])
            traits = Traits.of(views_of(run.closure, own, model))
            members, holders = tally.of_traits(traits)
            texts: dict[int, list[str]] = {x: [] for x in own.tolist()}
            rows, best = _strongest(traits, _worth(tally.effects(members, holders), holders), 2)
            phrases = {t: f"{phrase(run, traits[t])} ({members[t]:,} of {holders[t]:,})" for t in set(best.tolist())}
            for x, t in zip(own[rows].tolist(), best.tolist(), strict=True):
                texts[x].append(phrases[t])
            for place in at.tolist():
                found[place] = texts[int(individuals[place])]
    return ["; ".join(own) for own in found]


class Clues:
    """For one individual and one class."""

    def __init__(self, run: Run, tally: Tally, triple: tuple[int, int, int]) -> None:
        self._run, self._tally, self._model, (self._x, self._p, self._cls) = run, tally, tally.model, triple
        self._views, self._row = (
            views_of(run.closure, ints([self._x]), tally.model),
            tally.model.rows_of(ints([self._x])),
        )
        self._what = ("of the class " if self._p == v.TYPE else "with ") + run.show(self._cls)

    def facts(self) -> list[Clue]:
        """From the strongest for to the strongest against."""
        return sorted([*self._names(), *self._neighbours(), *self._traits()], key=lambda clue: -clue.effect)

    def _traits(self) -> Iterator[Clue]:
        run, traits = self._run, Traits.of(self._views)
        members, holders = self._tally.of_traits(traits)
        if self._tally.compared[self._row[0]]:  # it is no witness for itself
            holders = (holders - 1).clip(0)
        effects = self._tally.effects(members, holders)
        for sign, most in ((1, 6), (-1, 3)):
            for t in _strongest(traits, sign * _worth(effects, holders), most)[1].tolist():
                trait, value = traits[t], traits[t].thing.removeprefix("<").removesuffix(">")
                others = f"so do {count(holders[t], 'other')}, {members[t] or 'none'} of them {self._what}"
                text = f"{phrase(run, trait)}: {others}"
                link = (run.terms.value(trait.step >> 1), bool(trait.step & 1)) if trait.step >= 0 else ("", False)
                yield Clue(text, round(float(effects[t]), 3), trait.kind, *link, value, name_of(run, trait.thing))

    def _neighbours(self) -> Iterator[Clue]:
        """By each property: how many of those that it links to are members, and what that means among the examples."""
        run, model, tally, network = self._run, self._model, self._tally, self._views.network
        ends, is_known = model.rows_of(network.things[network.targets]), row_sums(model.known) > 0
        for place, links in groups(network.steps[(ends >= 0) & is_known[ends]]):
            step, theirs = int(network.step_ids[place]), ends[(ends >= 0) & is_known[ends]][links]
            starts, others = map(model.rows_of, run.closure.stated[step >> 1].columns[:: -1 if step & 1 else 1])
            seen = (starts >= 0) & (others >= 0) & tally.compared[starts] & tally.is_member[others]
            members, effect = (
                tally.is_member[theirs].sum(),
                tally.effects(tally.is_member[starts[seen]].sum(), seen.sum()),
            )
            if members and abs(effect := effect * members / len(theirs)) >= _LEAST_EFFECT:
                who = f"{'that link to it by' if step & 1 else 'that are its'} {step_name(run, step)}"
                verb = "is" if members == 1 else "are"
                text = f"{members} of the {count(len(theirs), 'example')} {who} {verb} {self._what}"
                yield Clue(text, round(float(effect), 3), "neighbours", run.terms.value(step >> 1), bool(step & 1))

    def _names(self) -> Iterator[Clue]:
        model, adviser = self._model, self._model.adviser
        if self._cls not in model.classes or not self._run.knowledge[self._p].taxonomy.described(ints([self._x]))[0]:
            return
        column = int(np.flatnonzero(model.classes == self._cls)[0])
        weights = adviser.by_names.weights if adviser.by_names and column >= len(model.shares) else model.weights
        named = [name for name in BY_NAME if name in weights]
        effect = sum(
            weights[name] * (model.features[self._row] @ adviser.weights[name][:, [column]]).sum() for name in named
        )
        labels = labels_of(self._run.closure, ints([self._cls]))[1]
        owners, theirs = words(labels)
        own = pl.concat([self._views.name.values.alias(""), self._views.word.values.alias("")]).unique(
            maintain_order=True
        )
        table, codes = factorize(pl.concat([own, theirs.alias("")]))
        spelt = unit_rows(letter_runs(table)[0])
        cosines = (spelt[codes[: len(own)]] @ spelt[codes[len(own) :]].T).toarray() >= _SAME_WORD
        if effect >= _LEAST_EFFECT and cosines.any():
            label = int(np.bincount(owners, cosines.any(axis=0)).argmax())
            matched = own.filter(cosines[:, owners == label].any(axis=1))[:3].to_list()
            quoted = ", ".join(f'"{word}"' for word in matched)
            text = f'its {"word" if len(matched) == 1 else "words"} {quoted} matched the name "{labels[label]}"'
            yield Clue(text, round(float(effect), 3), "namesake", value=matched[0], name=labels[label])

    def examples(self) -> list[Clue]:
        """The most alike members, and then the most alike of the rivals. The effect is their likeness, with a sign."""
        run, model, tally = self._run, self._model, self._tally
        likeness = model.features @ model.features[self._row].toarray()[0] * (row_sums(model.known) > 0)
        likeness[self._row] = 0
        found = []
        for side, sign, most in ((tally.is_member, 1, 4), (tally.compared & ~tally.is_member, -1, 2)):
            best = np.argsort(-(likeness * side).round(4), kind="stable")[:most]
            for row in best[(likeness * side)[best] > 0].tolist():
                who, classes = model.individuals[row], model.classes[model.known[[row]].indices[:3]]
                name, kinds = name_of(run, run.terms[who]), ", ".join(name_of(run, run.terms[c]) for c in classes)
                text = f"{name}, {'a' if self._p == v.TYPE else 'with'} {kinds}"
                found.append(
                    Clue(text, round(sign * float(likeness[row]), 3), "example", value=run.terms.value(who), name=name)
                )
        return found
