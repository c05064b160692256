"""Reasons that a curator can check: counts among the examples, and words that match a class's name."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, Mask, among, distinct, groups, ints, numbered
from kpreason.compute.matrices import row_sums, unit_rows
from kpreason.experts.table import BY_NAME
from kpreason.explain.findings import Clue
from kpreason.features.texts import labels_of
from kpreason.features.words import letter_runs, words
from kpreason.model import vocabulary as v
from kpreason.model.naming import with_article
from kpreason.model.terms import Kind, factorize
from kpreason.runs.run import Run
from kpreason.runs.tallies import LEAST_EFFECT, LEAST_SURPRISE, Holders, Reason, Tally, surprise
from kpreason.runs.traits import names_of, phrases

_SAME_WORD = 0.4
"""The cosine of letter runs from which two words match."""


def main_evidence(run: Run, ids: Ints) -> list[str]:
    """For each row (individual, property, class), the two facts that speak most for it: what fits in a cell."""
    (own, rows), holders, found = numbered(ids[:, 0]), dict[int, Holders](), dict[int, list[Reason]]()
    for p, of_property in groups(ids[:, 1]):
        for cls, of_class in groups(ids[of_property, 2]):
            at = of_property[of_class]
            for tally in Tally.all_of(run, p, cls)[:1]:
                if (key := id(tally.model)) not in holders:
                    holders[key] = Holders(run.knowledge[p], tally.model, own)
                found |= zip(at.tolist(), holders[key].reasons(tally, rows[at], 1, 2), strict=True)
    traits = list({reason.trait for best in found.values() for reason in best})
    said = dict(zip(traits, phrases(run, traits), strict=True))
    return [
        "; ".join(f"{said[own.trait]} ({own.members:,} of {own.holders:,})" for own in found.get(place, ()))
        for place in range(len(ids))
    ]


class Clues:
    """For one individual and one class."""

    def __init__(self, run: Run, tally: Tally, triple: tuple[int, int, int]) -> None:
        self._run, self._tally, self._model, (self._x, self._p, self._cls) = run, tally, tally.model, triple
        self._holders = Holders(run.knowledge[self._p], tally.model, ints([self._x]))
        self._row = tally.model.rows_of(ints([self._x]))
        self._property, cls = names_of(run, [run.terms[self._p], run.terms[self._cls]])
        self._views, self._what = self._holders.views, f"{'type' if self._p == v.TYPE else self._property} {cls}"

    def _of(self, members: int, holders: int, who: str = "") -> str:
        """As in: 9 of the 12 examples with this have type Duck."""
        if holders == 1:
            return f"the one example {who} {'has' if members else 'lacks'} {self._what}"
        some = f"{members:,}" if members else "none"
        return f"{some} of the {holders:,} examples {who} {'have' if members > 1 else 'has'} {self._what}"

    def baseline(self) -> str:
        members, typed = (int((own != self._x).sum()) for own in (self._tally.members, self._tally.typed))
        return f"By comparison, {self._of(members, typed, 'in all')}."

    def facts(self) -> list[Clue]:
        """From the strongest for to the strongest against."""
        found = dict([*self._neighbours(), *self._traits()])  # with the same counts, they say the same
        return sorted([*self._names(), *found.values()], key=lambda clue: -clue.effect)

    def _traits(self) -> Iterator[tuple[tuple[int, int], Clue]]:
        run, tally = self._run, self._tally
        found = [own for side in ((1, 6), (-1, 3)) for own in self._holders.reasons(tally, ints([0]), *side)[0]]
        traits = [reason.trait for reason in found]
        texts = zip(found, phrases(run, traits), names_of(run, [trait.thing for trait in traits]), strict=True)
        for (trait, members, holders, effect), text, name in texts:
            link = (run.terms.value(trait.step >> 1), bool(trait.step & 1)) if trait.step >= 0 else ("", False)
            value = trait.thing.removeprefix("<").removesuffix(">")
            text = f"{text}: {self._of(members, holders, 'with this')}"
            yield (members, holders), Clue(text, round(effect, 3), trait.kind, *link, value, name)

    def _neighbours(self) -> Iterator[tuple[tuple[int, int], Clue]]:
        """By each property: the classes of those that it links to, and of those that share a value with it."""
        run, network, steps = self._run, self._views.network, self._holders.steps()
        for step, name in zip(steps.tolist(), names_of(run, run.terms.decode(steps >> 1).to_list()), strict=True):
            links = run.closure.stated[step >> 1].flipped() if step & 1 else run.closure.stated[step >> 1]
            ends = network.things[network.targets[network.step_ids[network.steps] == step]]
            ends = ends[run.terms.kinds[ends] != Kind.LITERAL]
            starts, others = links.columns
            ways = {f"that link to it by {name}" if step & 1 else f"that are its {name}": (ends, starts, others)}
            if len(ends) > 1:  # of a single value, its trait says the same
                order = np.argsort(others, kind="stable")  # neighbours in this order mostly share a value
                pairs = others[order[1:]] == others[order[:-1]]
                who = f"that are {name} of something along with it" if step & 1 else f"that share some {name} with it"
                ways[who] = distinct(links.subjects(ends)), starts[order[1:]][pairs], starts[order[:-1]][pairs]
            for who, (theirs, one, other) in ways.items():
                counts = self._among(theirs[theirs != self._x])
                effect, usual = float(self._tally.effects(*counts)), self._among(one[self._are_members(other)])
                is_telling = abs(surprise(*counts, self._tally.share)) >= LEAST_SURPRISE and abs(effect) >= LEAST_EFFECT
                if is_telling and self._tally.effects(*usual) >= LEAST_EFFECT:  # the property joins like to like
                    link = run.terms.value(step >> 1), bool(step & 1)
                    typed = distinct(theirs[(theirs != self._x) & among(theirs, self._tally.typed)])
                    counts = int(among(typed, self._tally.members).sum()), len(typed)
                    yield counts, Clue(self._of(*counts, who), round(effect, 3), "neighbours", *link)

    def _are_members(self, ids: Ints) -> Mask:
        return np.asarray(np.append(self._tally.is_member, False)[self._model.rows_of(ids)])

    def _among(self, ids: Ints) -> tuple[int, int]:
        """How many are members, and how many are compared."""
        is_compared = np.append(self._tally.compared, False)[self._model.rows_of(ids)]
        return int(self._are_members(ids[is_compared]).sum()), int(is_compared.sum())

    def _names(self) -> Iterator[Clue]:
        model, scorer, knowledge = self._model, self._model.scorer, self._run.knowledge[self._p]
        if self._cls not in model.classes:
            return
        column, scores = (
            int(np.argmax(model.classes == self._cls)),
            model.reader.read(knowledge, scorer, ints([self._x]))[1],
        )
        pool = scorer.by_names if scorer.by_names and column >= len(model.shares) else scorer.pool
        effect = sum(weight * scores[name][0, column] for name, weight in pool.weights.items() if name in BY_NAME)
        labels = labels_of(self._run.closure, ints([self._cls]))[1]
        owners, theirs = words(labels)
        own = pl.concat([self._views.name.values.alias(""), self._views.word.values.alias("")]).unique(
            maintain_order=True
        )
        table, codes = factorize(pl.concat([own, theirs.alias("")]))
        spelt = unit_rows(letter_runs(table, "  ")[0])
        cosines = (spelt[codes[: len(own)]] @ spelt[codes[len(own) :]].T).toarray() >= _SAME_WORD
        if effect >= LEAST_EFFECT and cosines.any():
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
        signed = dict[int, float]()
        for side, sign, most in ((tally.is_member, 1, 4), (tally.compared & ~tally.is_member, -1, 2)):
            best = np.argsort(-(likeness * side).round(4), kind="stable")[:most]
            signed |= {row: round(sign * float(likeness[row]), 3) for row in best[(likeness * side)[best] > 0].tolist()}
        lines = [[model.individuals[row], *model.classes[model.known[[row]].indices[:3]]] for row in signed]
        names, found = iter(names_of(run, [run.terms[term] for line in lines for term in line])), []
        for line, effect in zip(lines, signed.values(), strict=True):
            name, kinds = next(names), ", ".join(islice(names, len(line) - 1))
            text = f"{name}, {with_article(kinds) if self._p == v.TYPE else f'with {self._property} {kinds}'}"
            found.append(Clue(text, effect, "example", value=run.terms.value(line[0]), name=name))
        return found
