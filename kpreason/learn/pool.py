"""The experts' scores as one probability for each class on a shortlist, by weights that this graph's examples choose.

    P(c | x) = softmax over the shortlist of  Σ_e w_e · score_e(x, c) + b_c,      w_e ≥ 0

A label is taken to be wrong at some rate, and then to be drawn from the classes' shares. Where an individual may have
several classes, a logistic line then turns its share of the softmax into each pair's own probability.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, softmax

from kpreason.compute.arrays import Floats, Ints, Mask
from kpreason.compute.matrices import (
    Matrix,
    entries,
    entry_rows,
    from_lists,
    highest_entries,
    keep_entries,
    matrix,
    total,
    values_at,
)
from kpreason.learn.minimise import minimise
from kpreason.learn.training import TrainingSet

Scores = Mapping[str, Matrix]
"""By expert: rows × classes."""
_OFF = -1e4
"""The score of an empty place."""
_MOST_ROWS = 2500
"""Enough to fit a dozen weights."""
_RARE = 0.004
"""A rate, or a variance, that is as good as none."""
_SURE = 1.6e-5
"""No probability is nearer to 0 or 1."""
_USUAL_NOISE, _MOST_NOISE = 0.0225, 0.15
"""Shares of wrong labels. Past the second, it is the experts that are wrong."""
_PRIOR = np.array([(2.0, 1.41), (2.0, 2.83), (0.5, 0.71), (0, 5.66), (logit(_USUAL_NOISE), 1.41)])
"""Mean and deviation of: the experts' weights, which share that mean by `_hopes`; the terms for having no example,
for a class's size and for being off the shortlist; and the noise.
Where the examples cannot tell, size counts half as much as by Bayes' rule."""
_BOUNDS = np.array([(0, 30), (0, 30), (-1, 1), (-30, 30), (-30, logit(_MOST_NOISE))])
_LINE_SPREAD = 2.0
"""The prior deviation of a weight in a logistic line."""
_MOST_STEPS = 144
"""These fits are small, and end well before."""


@dataclass(frozen=True)
class Ranking:
    """rows × places. An empty place has the class -1."""

    classes: Ints
    scores: Floats
    """The experts' weighted sum."""
    logits: Floats
    """With the classes' own terms. One more place stands for all that are off the shortlist."""

    def __getitem__(self, rows: Ints) -> Ranking:
        return Ranking(self.classes[rows], self.scores[rows], self.logits[rows])

    def looked_up(self, values: Matrix) -> Floats:
        rows, found = np.arange(len(self.classes)).repeat(self.classes.shape[1]), self.classes.ravel()
        is_inside = (found >= 0) & (found < values.shape[1])
        looked_up = np.zeros(len(rows), np.float32)
        looked_up[is_inside] = values_at(values, rows[is_inside], found[is_inside])
        return looked_up.reshape(self.classes.shape)

    def as_matrix(self, values: Floats | Mask, width: int) -> Matrix:
        """From places to classes."""
        found = from_lists(self.classes.clip(0), values, width)
        return keep_entries(found, found.data > 0)

    def score_of(self, rows: Ints, classes: Ints) -> Floats:
        """0 for a class that is off the row's shortlist."""
        return np.asarray((self.scores[rows] * (self.classes[rows] == classes[:, None])).sum(axis=1))

    def shares(self, weights: Floats | Mask | None = None) -> Floats:
        """The softmax. The `weights` are of each place, and of one more; at 0 a place is closed."""
        logits = np.array(self.logits, order="F")  # sums over a few places are then vectorised over the rows
        if weights is not None:
            logits += np.log(weights, out=np.full(weights.shape, _OFF, np.float32), where=weights > 0)
        return np.asarray(softmax(logits, axis=1)[:, :-1] * (logits[:, :-1] > _OFF / 2))


@dataclass(frozen=True)
class Pool:
    weights: Mapping[str, float]
    units: Mapping[str, float]
    """With `weights`, by expert: what would give all the same say."""
    terms: Floats
    """For each class: what its size adds."""
    rest: float
    length: int
    noise: float = 0.0
    """The rate of wrong labels."""
    evidence: float = 0.0
    """The nats by which it explains the examples' labels better than the classes' shares do."""
    line: Floats | None = None

    @property
    def says(self) -> dict[str, float]:
        return {name: weight / self.units[name] for name, weight in self.weights.items()}

    def rank(self, scores: Scores) -> Ranking:
        width = len(self.terms)
        if not width:  # one place, which is empty
            empty = np.zeros((next(iter(scores.values())).shape[0], 1), np.float32)
            return Ranking(np.full(empty.shape, -1), empty, np.column_stack([empty + _OFF, empty]))
        weighed = [scores[name][:, :width] * np.float32(weight) for name, weight in self.weights.items()]
        classes, values = _shortlists(total(weighed, width), self.length)
        logits = np.where(classes >= 0, values + self.terms[classes], _OFF).astype(np.float32)
        return Ranking(classes, values, np.pad(logits, ((0, 0), (0, 1)), constant_values=self.rest))

    def odds(self, ranking: Ranking, shares: Floats) -> Floats:
        """The log-odds of each pair."""
        found = log_odds(shares)
        return found if self.line is None else self.line[0] * found + self.line[1] * ranking.scores + self.line[2]


def log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(probabilities.clip(_SURE, 1 - _SURE)), np.float32)


def _shortlists(total: Matrix, length: int) -> tuple[Ints, Floats]:
    size, width = total.shape
    if width <= length:
        return np.tile(np.arange(width), (size, 1)), total.toarray()
    best = highest_entries(total, length)
    rows = entry_rows(best)
    classes, values = np.full((size, length), -1), np.zeros((size, length), np.float32)
    places = np.arange(best.nnz) - best.indptr[rows]
    classes[rows, places], values[rows, places] = best.indices, best.data
    return classes, values


def fit_pool(scores: Scores, training: TrainingSet, barred: Matrix, *, is_exclusive: bool) -> Pool:
    """`barred` is rows × classes: pairs that are no options."""
    size, width, sizes = min(training.examples, _MOST_ROWS), training.classes, training.sizes
    scores, labels = {name: own[:size, :width] for name, own in scores.items()}, training.labels[:size]
    counts = training.counts[:size] / max(training.counts[:size].mean(), 1)
    units = {name: _unit(own) for name, own in scores.items()}
    rough = Pool(units, units, np.zeros(width), _OFF, training.shortlist).rank(scores)
    rough = replace(rough, classes=np.where(rough.looked_up(barred[:size]) > 0, -1, rough.classes))
    truth, is_listed = rough.looked_up(labels), rough.classes >= 0
    # Whether the class had an example to teach this row: its only one, held out, cannot show what examples are worth.
    rows, classes = entries(training.labels)
    in_fold = matrix(training.folds[rows], classes, (training.fold_count + 1, width))
    is_taught = sizes[rough.classes] > rough.looked_up(in_fold[training.folds[:size]])
    logs = np.log(np.maximum(sizes, 2) / np.maximum(sizes, 2).mean())
    inputs = [rough.looked_up(own) * units[name] for name, own in scores.items()]
    inputs += [is_taught - 1.0, logs[rough.classes], 0 * truth]
    design = np.pad(np.stack(inputs, axis=2), ((0, 0), (0, 1), (0, 0))).astype(np.float32)
    design[:, -1, -1] = 1
    missed = np.diff(labels.indptr) - truth.sum(axis=1)
    chosen = np.column_stack([truth, missed]) * counts[:, None]
    is_open = np.column_stack([is_listed, np.full(size, width > training.shortlist)])
    shares = training.shares[rough.classes] * is_listed
    found, noise, evidence = _fit_choice(
        design,
        is_open,
        chosen * is_open,
        np.column_stack([shares, 1 - shares.sum(axis=1)]),
        _hopes(scores, units, labels),
    )
    pool = Pool(
        {name: float(weight * units[name]) for name, weight in zip(scores, found, strict=False)},
        units,
        (found[-3] * ((sizes > 0) - 1) + found[-2] * logs).astype(np.float32),
        float(found[-1]) if width > training.shortlist else _OFF,
        training.shortlist,
        noise,
        evidence,
    )
    if is_exclusive:
        return pool
    ranking = pool.rank(scores)
    is_open = (ranking.classes >= 0) & (ranking.looked_up(barred[:size]) == 0)
    inputs = [
        log_odds(ranking.shares(np.pad(is_open, ((0, 0), (0, 1)), constant_values=1)))[is_open],
        ranking.scores[is_open],
    ]
    return replace(pool, line=fit_line(inputs, ranking.looked_up(labels)[is_open]))


def _unit(scores: Matrix) -> float:
    """What gives the scores a deviation of about 1. Those that hardly vary stay small."""
    mean = scores.sum(axis=0) / scores.shape[0]
    return float(1 / np.sqrt(max((scores.data**2).sum() / scores.shape[0] - mean @ mean, 0) + _RARE))


def _hopes(scores: Scores, units: Mapping[str, float], labels: Matrix) -> Floats:
    """Each expert's part of the prior weight, by how much of the labels' variance it explains alone.

    Where one expert explains every label, the fit says nothing of the others, and they keep this.
    """
    shares = labels.sum(axis=0) / labels.shape[0]
    agreement = [(own.multiply(labels).sum() - own.sum(axis=0) @ shares) * units[name] for name, own in scores.items()]
    found = (np.clip(agreement, 0, None) / labels.shape[0]) ** 2 + _RARE**2
    return np.asarray(found / found.sum())


def _fit_choice(
    design: Floats, is_open: Mask, chosen: Floats, shares: Floats, hopes: Floats
) -> tuple[Floats, float, float]:
    """`design` is rows × options × inputs, the last three no experts. Returns weights, noise and evidence."""
    design, is_open, chosen, shares = design.T.copy(), is_open.T.copy(), chosen.T.copy(), shares.T.copy()  # for speed
    flat, count = design.reshape(len(design), -1), len(design) - 3
    cells, offsets = np.nonzero(chosen), np.where(is_open, 0, _OFF).astype(np.float32)
    centre, spread = np.repeat(_PRIOR, [count, 1, 1, 1, 1], axis=0).T
    centre[:count] *= hopes

    def loss(point: Floats) -> tuple[float, Floats]:
        noise, standard = expit(point[-1]), (point - centre) / spread
        found = softmax((point[:-1].astype(np.float32) @ flat).reshape(offsets.shape) + offsets, axis=0)
        right = (1 - noise) * found[cells]
        likelihood = right + noise * shares[cells].clip(1e-9)
        trusted = np.zeros_like(found)
        trusted[cells] = chosen[cells] * right / likelihood
        slopes = flat @ (found * trusted.sum(axis=0) - trusted).ravel()
        gradient = np.append(slopes, trusted.sum() - (1 - noise) * chosen.sum())
        return float(standard @ standard / 2 - chosen[cells] @ np.log(likelihood)), gradient + standard / spread

    lowest, highest = np.repeat(_BOUNDS, [count, 1, 1, 1, 1], axis=0).T
    found = minimise(loss, centre, _MOST_STEPS, lowest, highest=highest, tolerance=1e-9)
    blind = -chosen[cells] @ np.log(shares[cells].clip(1e-9))
    misfit = loss(found)[0] - (((found - centre) / spread) ** 2).sum() / 2
    return found[:-1], float(expit(found[-1])), max(float(blind - misfit), 0)


def fit_line(inputs: Sequence[Floats], truth: Floats | Mask) -> Floats:
    """Logistic regression: a weight for each input, and then the offset. The first is expected to be log-odds."""
    design = np.stack([*inputs, np.ones(len(truth))]) * np.where(truth > 0, 1, -1)
    point = centre = np.eye(len(design))[0]

    def loss(point: Floats) -> tuple[float, Floats]:
        right, standard = 1 / (1 + np.exp(-(point @ design).clip(-500))), (point - centre) / _LINE_SPREAD
        return float(standard @ standard / 2 - np.log(right).sum()), design @ (right - 1) + standard / _LINE_SPREAD

    return minimise(loss, point, _MOST_STEPS).astype(np.float32)
