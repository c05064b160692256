"""Measures of held-out predictions."""

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints, Mask, locate, run_ends
from kpreason.compute.matrices import Matrix
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.facts import Relation
from kpreason.predict.guesses import Guesses


@dataclass(frozen=True)
class HeldOut:
    """One fold. Each array is hidden individuals × classes."""

    scores: Floats
    truth: Mask
    judged: Mask
    """False where the truth is unknown, or where the reasoner still deduces it, so that no guess is needed."""
    specific: Mask
    """The true classes that have no true subclass."""
    below: Floats
    """The best score among each class's subclasses. Under a higher threshold, the class is the most specific guess."""

    @staticmethod
    def of(
        known: Taxonomy, individuals: Ints, classes: Ints, guesses: Guesses, truth: Matrix, is_open: Matrix
    ) -> "HeldOut":
        """`known` is what the run knew. Both matrices are individuals × classes."""
        same, shape = known.closure.aliases.representative, (len(individuals), len(classes))
        cells = np.repeat(same(individuals), len(classes)), np.tile(same(classes), len(individuals))
        is_true, scores = truth.toarray() > 0, guesses.value_of(*cells).reshape(shape)
        judged = (is_true | (is_open.toarray() == 0)) & ~known.types.holds(*cells).reshape(shape)
        order = np.argsort(classes)
        lower, supers = (Relation(NONE) if known.target.is_placing else known.supers).follow(classes)
        places, found = locate(classes[order], supers)
        found &= ~known.supers.holds(supers, classes[lower])
        lower, upper = lower[found], order[places[found]]
        below, is_implied = np.zeros_like(scores), np.zeros_like(is_true)
        np.maximum.at(below.T, upper, scores.T[lower])
        np.logical_or.at(is_implied.T, upper, is_true.T[lower])
        return HeldOut(scores, is_true, judged, is_true & ~is_implied, below)

    def first(self, count: int) -> tuple[Ints, Ints, Ints]:
        """Of each individual's best guesses: how many there are, are true, and are among its most specific classes.

        As in `suggest`, a class yields to a narrower one that has half of its confidence.
        """
        scores = self.scores * (self.judged & (self.scores > 2 * self.below))
        best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        is_given, is_true, is_exact = (np.take_along_axis(x, best, 1) for x in (scores > 0, self.truth, self.specific))
        return is_given.sum(axis=1), (is_given & is_true).sum(axis=1), (is_given & is_exact).sum(axis=1)

    @property
    def hits(self) -> Mask:
        """For each most specific true class: whether it outscores every false class."""
        best_false = np.max(self.scores, axis=1, keepdims=True, where=self.judged & ~self.truth, initial=0)
        return np.asarray(self.scores > best_false)[self.specific & self.judged]

    @property
    def best(self) -> tuple[Floats, Mask]:
        """For the same cases: the confidence of whichever class won, and whether it was right."""
        best_false = np.max(self.scores, axis=1, keepdims=True, where=self.judged & ~self.truth, initial=0)
        return np.maximum(self.scores, best_false)[self.specific & self.judged], self.hits


def precision_recall(scores: Floats, truth: Mask) -> tuple[Floats, Floats]:
    """At each distinct score, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(run_ends(scores[order]))
    found = np.cumsum(truth[order])[ends]
    return found / (ends + 1), found / truth.sum()


def average_precision(scores: Floats, truth: Mask) -> float:
    """The area under the precision-recall steps."""
    precision, recall = precision_recall(scores, truth)
    return float(precision @ np.diff(recall, prepend=0))


def f1(predicted: Mask, truth: Mask) -> float:
    return float(2 * (predicted & truth).sum() / (predicted.sum() + truth.sum()))


def reliability(confidence: Floats, right: Mask, least: int = 1) -> tuple[Floats, Floats, Floats]:
    """For each of ten bins that has cases: their number, their mean confidence, and the share that were right.

    A bin with fewer than `least` cases joins the next.
    """
    bins = np.minimum((confidence * 10).astype(np.int64), 9)
    for low in range(9):
        if 0 < (bins == low).sum() < least:
            bins[bins == low] += 1
    counts, sure, true = (np.bincount(bins, weights, 10) for weights in (np.ones(len(bins)), confidence, right))
    used = counts > 0
    return counts[used].astype(float), sure[used] / counts[used], true[used] / counts[used]


def calibration_error(confidence: Floats, right: Mask) -> float:
    counts, sure, true = reliability(confidence, right)
    return float(counts @ np.abs(sure - true) / max(counts.sum(), 1))
