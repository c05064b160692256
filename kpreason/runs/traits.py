"""The facts of some individuals that a curator can check, in words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import Ints, Mask, concat, ints, run_starts
from kpreason.compute.matrices import Matrix, pattern
from kpreason.features.numbers import Scales
from kpreason.features.views import View, Views, step_keys, together
from kpreason.model.naming import with_article
from kpreason.model.terms import Terms
from kpreason.runs.run import Run

_PHRASES = {  # forward, and backward where it differs
    "value": ("{step} {thing}", "{thing} links to it by {step}"),
    "content": ("its {step} holds {thing}", "it is listed in the {step} of {thing}"),
    "type": ("is {one}",),
    "has": ("has some {step}", "something links to it by {step}"),
    "word": ('its {step} has the word "{thing}"',),
    "linked type": ("its {step} is {one}", "{one} links to it by {step}"),
    "number": ("its {step} is {thing}",),
    "count": ("the number of its {step} values is {thing}", "the number of links to it by {step} is {thing}"),
    "name": ('its IRI has the word "{thing}"',),
}
REASONS = tuple(_PHRASES)
"""The kinds of trait that are offered as reasons. The others only come up in a doubt."""
_PHRASES |= {"name form": ("its IRI {thing}",), "origin": ("it is on {thing} and the {step} of something",)}
_LONGEST = 80


def of_kinds(views: Views, kinds: Iterable[str] = REASONS) -> list[View]:
    return [getattr(views, kind.replace(" ", "_")) for kind in kinds]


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
    def of(views: Views, found: list[View]) -> Traits:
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
        if view.kind == "number":
            thing = self.scales.in_words(int(step_keys(ints([step]), self.terms)[0]), thing)
        return Trait(view.kind, step, thing)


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
