"""From channels of scores to probabilities, by small logistic models fitted on held-out scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.propagation.minimise import minimise

_MOST_ROWS = 12_000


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

    The softmax has one more outcome, that the true class is not on the shortlist.
    """

    weights: Floats
    biases: Floats
    offset: float
    softmax: bool
    loss: float
    """In nats, summed over the rows that it was fitted on."""

    def logits(self, shortlist: Shortlist) -> Floats:
        return shortlist.features @ self.weights + self.biases[shortlist.classes] + self.offset

    def __call__(self, shortlist: Shortlist) -> Floats:
        logits = self.logits(shortlist)
        if not self.softmax:
            return _sigmoid(logits)
        return _softmax(logits, shortlist.classes.shape[1] < len(self.biases))[0]

    @staticmethod
    def fit(
        shortlist: Shortlist, truth: Mask, counts: Floats, biases: Floats, rising: int, *, softmax: bool
    ) -> Calibrator:
        """`counts` (rows × places, or rows × 1) weighs the cases. `biases` is where the biases start, and are drawn to.

        The first `rising` features are channels, whose weights cannot be negative: on shuffled labels, leaving a
        label out makes its class look a little less likely, and a negative weight would turn that into skill.
        """
        if len(truth) > _MOST_ROWS:
            rows = np.linspace(0, len(truth) - 1, _MOST_ROWS).astype(np.int64)
            shortlist, truth, counts = shortlist[rows], truth[rows], counts[rows]
        problem = Fitting.of(shortlist, truth, counts, biases, rising, softmax=softmax)
        width = shortlist.features.shape[2]
        lowest = np.full(width + len(biases) + 1, -30.0)
        lowest[:rising] = 0
        found = minimise(problem.loss, np.zeros(len(lowest)), 80, lowest) * problem.units
        weights = found[:width] / problem.spreads
        offset = float(found[-1] - weights @ problem.means)
        return Calibrator(weights, biases + found[width:-1], offset, softmax, problem.loss(found / problem.units)[0])


@dataclass(frozen=True)
class Fitting:
    """The loss, over standardised features. Parameters: weights, changes of the biases, and the offset."""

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
        counts = counts / counts[counts > 0].mean() if counts.any() else counts
        width = features.shape[2]
        stiffness = np.concatenate([np.full(width, 0.25), np.full(len(biases), 4.0), [0.02]])
        positives = np.bincount(shortlist.classes.ravel(), (targets * counts).ravel(), len(biases))
        curvature = np.concatenate([np.full(width, positives.sum()), positives, [positives.sum()]]) / 5 + stiffness
        standard = (features - means) / spreads
        start = biases[shortlist.classes]
        return Fitting(
            standard, shortlist.classes, targets, counts, start, softmax, means, spreads, stiffness, curvature**-0.5
        )

    def loss(self, scaled: Floats) -> tuple[float, Floats]:
        values = scaled * self.units
        width = self.features.shape[2]
        changes = values[width:-1]
        flat = self.features.reshape(-1, width)
        logits = (flat @ values[:width]).reshape(self.classes.shape) + self.start + changes[self.classes] + values[-1]
        if self.softmax:
            chances, normaliser = _softmax(logits, self.classes.shape[1] < len(changes))
            value = (self.counts * normaliser).sum()
        else:
            chances = _sigmoid(logits)
            value = (self.counts * (np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))))).sum()
        value += values @ (self.stiffness * values) / 2 - (self.counts * self.targets * logits).sum()
        errors = (self.counts * (chances - self.targets)).ravel()
        gradient = np.concatenate(
            [errors @ flat, np.bincount(self.classes.ravel(), errors, len(changes)), [errors.sum()]]
        )
        return float(value), (gradient + self.stiffness * values) * self.units


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _softmax(logits: Floats, with_other: bool) -> tuple[Floats, Floats]:
    """The probabilities, and the logarithm of what they were divided by. The other outcome has logit 0."""
    top = logits.max(axis=1, keepdims=True, initial=0 if with_other else -np.inf)
    odds = np.exp(logits - top)
    total = odds.sum(axis=1, keepdims=True) + (np.exp(-top) if with_other else 0)
    return odds / total, np.log(total) + top
