"""The facts of some individuals that a curator can check, each with the column that a model has for it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kpreason.features.views import Scales, View, Views, step_keys, together
from kpreason.model.arrays import Ints, concat
from kpreason.model.constants import QUANTILES
from kpreason.model.matrices import Matrix, pattern
from kpreason.model.terms import Terms, abbreviate
from kpreason.predict.model import Model
from kpreason.runs.run import Run

_PHRASES = {  # forward, and backward where it differs
    "value": ("{step} {thing}", "{thing} links to it by {step}"),
    "word": ('its {step} has the word "{thing}"',),
    "type": ("is a {thing}",),
    "has": ("has some {step}", "something links to it by {step}"),
    "linked type": ("its {step} is a {thing}", "a {thing} links to it by {step}"),
    "number": ("its {step} is {thing}",),
    "count": ("values of {step}: {thing}", "links to it by {step}: {thing}"),
    "name": ('its IRI has the word "{thing}"',),
}
_LONGEST = 80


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

    def columns(self, model: Model) -> Ints:
        """For each trait; -1 for one that the model does not know."""
        return concat([model.vocabulary.columns(view, self.terms) for view in self.views])

    @property
    def subjects(self) -> Ints:
        """For each trait, a number that it shares with those which say much the same: the ranges of one number."""
        steps = concat([view.steps for view in self.views])
        is_range = np.repeat([view.kind in ("number", "count", "has") for view in self.views], self._widths)
        return np.where(is_range, -1 - steps, np.arange(len(steps)))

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


def name_of(run: Run, text: str) -> str:
    """Of a word, or of a term in N-Triples syntax."""
    if text.startswith(("<", "_:")) and (ids := run.terms.find([text]))[0] >= 0:
        return run.show(ids[0]) if run.naming else run.names.described(ids)[0]
    text = text.partition("^^")[0]
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def step_name(run: Run, step: int) -> str:
    text = run.terms[step >> 1] if step >= 0 else ""
    return run.naming(text) if run.naming and text else abbreviate(text, run.prefixes)


def phrase(run: Run, trait: Trait) -> str:
    is_backward = trait.step >= 0 and trait.step & 1
    return _PHRASES[trait.kind][-1 if is_backward else 0].format(
        step=step_name(run, trait.step), thing=name_of(run, trait.thing)
    )
