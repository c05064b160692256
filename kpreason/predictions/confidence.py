"""How channels become confidences, in a family of exclusive classes and in one where classes overlap."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.model.matrices import Matrix, entries, scale_rows
from kpreason.predictions.calibration import Calibrator, Shortlist, shortlist
from kpreason.propagation.runs import Runs

_PLACES, _PLACES_WITH_OVERLAP = 10, 20
_CHANCE = 10
"""Classes of this size are as likely as not to have no common member by chance."""


@dataclass(frozen=True)
class Held:
    """What is known of each row, whether or not it is an example."""

    classes: Matrix
    stated: Matrix
    """Without the deduced classes, which may follow from the very one that is scored."""
    counts: Floats
    """How many examples each row stands for."""


@dataclass(frozen=True)
class Chances:
    classes: Ints
    """rows × places, as `values` is."""
    values: Floats
    """For a class that the row is known to have: the chance that it would have got, had that not been known."""
    known: Mask
    chosen: Floats
    """The chance of each class if the row had exactly one, whatever is known."""


@dataclass(frozen=True)
class Confidence:
    choice: Calibrator
    """Which one class."""
    first: Calibrator | None = None
    """Where classes overlap: each class, for an individual that has none yet."""
    second: Calibrator | None = None
    """Each further class, given those that it has."""
    completeness: float = 1.0
    """The estimated share of true memberships that the graph states."""
    skill: float = 0.0
    """By how many nats held-out scores beat the classes' mere frequencies."""

    @property
    def bend(self) -> float:
        """What the bends add to the first channel's weight, over the range in which decisions fall."""
        return float(self.choice.weights[-3:-1].sum()) if len(self.choice.weights) > 5 else 0.0

    @staticmethod
    def fit(channels: list[Floats], runs: Runs, held: Held, *, exclusive: bool) -> Confidence:
        listed = _shortlist(channels, held, exclusive)
        rows, counts = np.flatnonzero(runs.scored), held.counts
        examples, truth, weights = listed[rows], _known(held.classes, listed.classes)[rows], counts[rows, None]
        frequency = runs.labels.T @ counts + 0.5
        priors, plain = np.log(frequency / frequency.sum()), np.zeros(runs.classes)
        choice = Calibrator.fit(examples, truth, weights, plain, len(channels), softmax=True)
        chosen = np.maximum((choice(examples) * truth).sum(axis=1), 1e-3)
        blind = np.maximum(runs.labels[rows] @ np.exp(priors), 1e-3)
        skill = float(np.log(chosen / blind) @ weights[:, 0] / weights.mean())
        if exclusive:
            return Confidence(choice, skill=skill)

        ranked = _with_rank(examples, choice, np.zeros_like(truth))
        first = Calibrator.fit(ranked, truth, weights, plain, len(channels), softmax=False)
        given, has_other = _with_company(listed, choice, held, runs)
        second = Calibrator.fit(
            given[rows], truth, weights * has_other[rows], plain, len(channels), softmax=False, also_rising=3
        )
        surest = np.sort(second(given[rows])[truth & has_other[rows]])[::-1]
        completeness = float(np.clip(surest[: max(len(surest) // 4, 1)].mean(), 0.5, 0.9)) if len(surest) else 0.9
        return Confidence(choice, first, second, completeness, skill)

    def __call__(self, channels: list[Floats], runs: Runs, held: Held) -> Chances:
        listed = _shortlist(channels, held, self.first is None)
        known = _known(held.classes, listed.classes)
        chosen = self.choice(listed)
        if self.first is None or self.second is None:
            return Chances(listed.classes, chosen, known, chosen)
        given, has_other = _with_company(listed, self.choice, held, runs)
        first = self.first(_with_rank(listed, self.choice, np.zeros_like(known)))
        values = np.where(has_other, unstated(self.second(given), self.completeness), first)
        return Chances(listed.classes, values, known, chosen)


def kept_apart(chances: Chances, held: Matrix, overlaps: Matrix) -> Chances:
    """Two large classes that nobody has both of are all but disjoint, whatever a model makes of an odd row."""
    rows, owned = entries(held)
    listed, sizes = chances.classes[rows], overlaps.diagonal()
    apart = _between(overlaps, owned, listed) == 0
    values = chances.values.copy()
    np.minimum.at(values, rows, _CHANCE / (_CHANCE + apart * np.minimum(sizes[owned, None], sizes[listed])))
    return replace(chances, values=values)


def unstated(stated: Floats, completeness: float) -> Floats:
    """The chance that a membership is true although the graph does not state it, from the chance that it would.

    This is Elkan and Noto's correction. In a graph that is nearly complete, silence is strong evidence.
    """
    odds = stated / np.maximum(1 - stated, 1e-9)
    return np.minimum(stated, (1 - completeness) / completeness * odds)


def _between(by_pair: Matrix, owned: Ints, listed: Ints) -> Floats:
    """From classes × classes to entries × places: for each owned class, the value with each class listed beside it."""
    if not len(owned):  # scipy would answer with a sparse array
        return np.zeros(listed.shape, np.float32)
    return np.asarray(by_pair[np.repeat(owned, listed.shape[1]), listed.ravel()]).reshape(listed.shape)


def _known(held: Matrix, classes: Ints) -> Mask:
    rows, owned = entries(held)
    known = np.zeros(classes.shape, np.bool_)
    at, places = np.nonzero(classes[rows] == owned[:, None])
    known[rows[at], places] = True
    return known


def _shortlist(channels: list[Floats], held: Held, exclusive: bool) -> Shortlist:
    listed = shortlist(channels, _PLACES if exclusive else _PLACES_WITH_OVERLAP)
    lead = listed.features[:, :, 0]
    frequency = np.log(held.classes.T @ held.counts + 0.5)[listed.classes]
    if (held.counts > 0).sum() < 1000:
        return listed.extended(frequency)
    # With many examples there is room to learn that the first channel is not linear in the log-odds.
    centre, spread = np.median(lead.max(axis=1)), lead.max(axis=1).std() + 1e-9
    bends = [np.maximum(lead, centre * share) for share in (0.1, 0.5, 1.0)]
    return listed.extended(frequency, frequency * lead / spread, *bends)


def _with_rank(listed: Shortlist, choice: Calibrator, known: Mask) -> Shortlist:
    """Adds how each class stands against the best of its rivals that are not known to hold."""
    logits = choice.logits(listed)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    rivals = (odds * ~known).sum(axis=1, keepdims=True) - odds * ~known
    return listed.extended(
        np.log(odds / odds.sum(axis=1, keepdims=True) + 1e-6), np.log((odds + 1e-6) / (np.maximum(rivals, 0) + 1e-3))
    )


def _with_company(listed: Shortlist, choice: Calibrator, held: Held, runs: Runs) -> tuple[Shortlist, Mask]:
    """Adds how often each class goes with the row's other classes, the row itself left out of the count."""
    known = _known(held.classes, listed.classes)
    together = (runs.labels.T @ scale_rows(runs.labels, held.counts)).tocsr()
    rows, owned = entries(held.stated)
    own = (held.counts * runs.labelled)[rows, None]
    pairs = _between(together, owned, listed.classes[rows]) - own * known[rows]
    alone = together.diagonal()[owned, None] - own
    other = listed.classes[rows] != owned[:, None]
    rates = np.log((np.maximum(pairs, 0) + 0.05) / (np.maximum(alone, 0) + 2))
    number, total, best, worst = (np.full(known.shape, start, np.float32) for start in (0, 0, -12, 0))
    np.add.at(number, rows, other)
    np.add.at(total, rows, rates * other)
    np.maximum.at(best, rows, np.where(other, rates, -12))
    np.minimum.at(worst, rows, rates * other)
    mean = total / np.maximum(number, 1)
    ranked = _with_rank(listed, choice, _known(held.stated, listed.classes))
    return ranked.extended(np.log(np.maximum(number, 1)), mean, best, worst), number > 0
