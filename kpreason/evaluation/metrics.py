"""Measures of held-out predictions."""

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Floats, Mask, run_ends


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
