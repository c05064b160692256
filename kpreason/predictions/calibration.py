"""From channels of scores to probabilities, by small logistic models fitted on held-out scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.propagation.minimise import minimise

_MOST_ROWS = 12_000
_SLOPE_STIFFNESS = 10.0


@dataclass(frozen=True)
class Shortlist:
    """The few classes that are worth a probability for each row."""

    classes: Ints
    """rows × places."""
    features: Floats
    """rows × places × features."""

    def __getitem__(self, rows: Ints | Mask) -> Shortlist:
        return Shortlist(self.classes[rows], self.features[rows])

    def extended(self, *features: Floats) -> Shortlist:
        more = [feature[:, :, None] for feature in features]
        return Shortlist(self.classes, np.concatenate([self.features, *more], axis=2, dtype=np.float32))


def shortlist(channels: list[Floats], places: int) -> Shortlist:
    """Each channel is rows × classes. The classes that come nearest to the top of any channel are chosen."""
    size, classes = channels[0].shape
    if classes <= places:
        return Shortlist(np.tile(np.arange(classes), (size, 1)), np.dstack(channels))
    total = channels[0]
    if len(channels) > 1:
        gaps = [channel.max(axis=1, keepdims=True) - channel for channel in channels]
        total = -np.min(
            [gap / (gap.mean(axis=1, keepdims=True) + 1e-9) + (gap.max(axis=1, keepdims=True) == 0) for gap in gaps],
            axis=0,
        )
    chunks = np.array_split(total, -(-size // 8192))
    best = np.vstack([np.sort(np.argpartition(chunk, -places, axis=1)[:, -places:], axis=1) for chunk in chunks])
    return Shortlist(best, np.dstack([np.take_along_axis(channel, best, 1) for channel in channels]))


@dataclass(frozen=True)
class Calibrator:
    """A weighted sum of the features plus a bias for each class, through a softmax or a sigmoid.

    The softmax has one more outcome, that the true class is not on the shortlist. The sigmoid has a slope for each
    class, so that one whose scores say nothing does not borrow the certainty of the others.
    """

    weights: Floats
    biases: Floats
    slopes: Floats
    offset: float
    softmax: bool
    loss: float
    """In nats, summed over the rows that it was fitted on."""

    def logits(self, shortlist: Shortlist) -> Floats:
        shared = shortlist.features @ self.weights + self.offset
        return shared * self.slopes[shortlist.classes] + self.biases[shortlist.classes]

    def __call__(self, shortlist: Shortlist) -> Floats:
        logits = self.logits(shortlist)
        if not self.softmax:
            return _sigmoid(logits)
        return _softmax(logits, shortlist.classes.shape[1] < len(self.biases))[0]

    @staticmethod
    def fit(
        shortlist: Shortlist,
        truth: Mask,
        counts: Floats,
        biases: Floats,
        rising: int,
        *,
        softmax: bool,
        also_rising: int = 0,
    ) -> Calibrator:
        """`counts` (rows × places, or rows × 1) weighs the cases. `biases` is where the biases start, and are drawn to.

        The first `rising` features are channels, whose weights cannot be negative: on shuffled labels, leaving a
        label out makes its class look a little less likely, and a negative weight would turn that into skill. Nor can
        those of the last `also_rising`.
        """
        if len(truth) > _MOST_ROWS:
            rows = np.linspace(0, len(truth) - 1, _MOST_ROWS).astype(np.int64)
            shortlist, truth, counts = shortlist[rows], truth[rows], counts[rows]
        problem = Fitting.of(shortlist, truth, counts, biases, rising, softmax=softmax)
        width = shortlist.features.shape[2]
        lowest = np.full(len(problem.units), -np.inf)
        lowest[:rising] = lowest[width - also_rising : width] = 0
        problem.parts(lowest)[2][:] = -1
        found = minimise(problem.loss, np.zeros(len(lowest)), 80, lowest / problem.units, highest=np.inf)
        weights, changes, tilts, (offset,) = problem.parts(found * problem.units)
        weights, slopes = weights / problem.spreads, np.ones(len(biases)) if softmax else 1 + tilts
        offset -= weights @ problem.means
        return Calibrator(weights, biases + changes, slopes, float(offset), softmax, problem.loss(found)[0])


@dataclass(frozen=True)
class Fitting:
    """The loss, over standardised features. Parameters: weights, changes of biases and slopes, and the offset."""

    features: Floats
    classes: Ints
    targets: Floats
    counts: Floats
    start: Floats
    softmax: bool
    means: Floats
    spreads: Floats
    stiffness: Floats
    units: Floats
    """The scale of each parameter at which the loss curves alike in all, which speeds the optimiser up."""

    @staticmethod
    def of(
        shortlist: Shortlist, truth: Mask, counts: Floats, biases: Floats, channels: int, *, softmax: bool
    ) -> Fitting:
        features = shortlist.features.astype(np.float64)
        means, spreads = features.mean(axis=(0, 1)), features.std(axis=(0, 1)) + 1e-6
        # The frequencies of balanced classes hardly differ. Blown up, they would make one more label change all.
        spreads[channels:] = np.maximum(spreads[channels:], 0.1)
        targets = truth / np.maximum(truth.sum(axis=1, keepdims=True), 1) if softmax else truth.astype(np.float64)
        counts = counts / np.median(counts[counts > 0]) if counts.any() else counts
        width = features.shape[2]
        tilted = 0 if softmax else len(biases)
        stiffness = np.repeat([0.25, 4.0, _SLOPE_STIFFNESS, 0.02], [width, len(biases), tilted, 1])
        positives = np.bincount(shortlist.classes.ravel(), (targets * counts).ravel(), len(biases))
        totals = np.full(width + 1, positives.sum())
        curvature = np.hstack([totals[1:], positives, 10 * positives[:tilted], totals[:1]]) / 5 + stiffness
        standard = (features - means) / spreads
        start = biases[shortlist.classes]
        return Fitting(
            standard, shortlist.classes, targets, counts, start, softmax, means, spreads, stiffness, curvature**-0.5
        )

    def parts(self, values: Floats) -> list[Floats]:
        width = self.features.shape[2]
        rest = len(values) - width - 1
        return np.split(values, [width, width + (rest if self.softmax else rest // 2), -1])

    def loss(self, scaled: Floats) -> tuple[float, Floats]:
        values = scaled * self.units
        weights, changes, tilts, offset = self.parts(values)
        flat = self.features.reshape(-1, len(weights))
        shared = (flat @ weights).reshape(self.classes.shape) + offset
        slopes = 1 if self.softmax else 1 + tilts[self.classes]
        logits = shared * slopes + self.start + changes[self.classes]
        if self.softmax:
            chances, normaliser = _softmax(logits, self.classes.shape[1] < len(changes))
            value = (self.counts * normaliser).sum()
        else:
            chances = _sigmoid(logits)
            value = (self.counts * (np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))))).sum()
        value += values @ (self.stiffness * values) / 2 - (self.counts * self.targets * logits).sum()
        errors = self.counts * (chances - self.targets)
        by_class = [
            np.bincount(self.classes.ravel(), part.ravel(), len(changes))
            for part in ([errors] if self.softmax else [errors, errors * shared])
        ]
        passed = (errors * slopes).ravel()
        gradient = np.concatenate([passed @ flat, *by_class, [passed.sum()]])
        return float(value), (gradient + self.stiffness * values) * self.units


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _softmax(logits: Floats, with_other: bool) -> tuple[Floats, Floats]:
    """The probabilities, and the logarithm of what they were divided by. The other outcome has logit 0."""
    top = logits.max(axis=1, keepdims=True, initial=0 if with_other else -np.inf)
    odds = np.exp(logits - top)
    total = odds.sum(axis=1, keepdims=True) + (np.exp(-top) if with_other else 0)
    return odds / total, np.log(total) + top
