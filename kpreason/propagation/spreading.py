"""The propagation methods, as settings of the one solver. Labels are 1 and 0; the paper's ±1 follow by linearity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Floats, Ints
from kpreason.model.matrices import Matrix, reciprocal, row_sums, scale_columns, unit_rows, with_values
from kpreason.propagation.graph import Graph
from kpreason.propagation.runs import Runs
from kpreason.propagation.solver import propagate
from kpreason.propagation.workers import Workers, blocks

_CELLS = 1 << 19  # nodes × columns in one block, about what a processor's cache holds


@dataclass(frozen=True)
class Spreading:
    """With S the indicator of labelled nodes and L = D − W:

    rg           (S + μL + μεI) f = Sy
    mrw          the same as μ → 0: labelled nodes keep their labels
    consistency  (I + μ D^−½ L D^−½) f = y
    """

    graph: Graph
    form: str
    mu: float = 1.0
    epsilon: float = 0.01
    tolerance: float = 1e-3

    def solve(self, seen: Floats, labels: Floats, prior: Floats | None = None, start: Floats | None = None) -> Floats:
        """All nodes × columns. With a `prior`, ε pulls unlabelled nodes towards it rather than towards 0."""
        mu, epsilon = np.float32(self.mu), np.float32(self.epsilon)
        pull = np.zeros_like(labels) if prior is None else epsilon * prior
        if self.form == "consistency":  # with f = D^½ g, it is (D + μL) g = D^½ y
            degrees = np.where(self.graph.degrees > 0, self.graph.degrees, 1)[:, None]
            root = np.sqrt(degrees)
            return root * propagate(self.graph, degrees / mu, root * labels / mu, tolerance=self.tolerance)
        if self.form == "rg":
            begin = labels if start is None else start
            return propagate(self.graph, seen / mu + epsilon, labels / mu + pull, start=begin, tolerance=self.tolerance)
        begin = labels if start is None else labels + (1 - seen) * start
        anchors = np.full((len(labels), 1), epsilon)
        return propagate(self.graph, anchors, pull, free=1 - seen, start=begin, tolerance=self.tolerance)

    def spread(self, runs: Runs, workers: Workers, prior: Floats | None = None, start: Floats | None = None) -> Floats:
        """nodes × runs × classes, as `prior` and `start` are."""
        parts = blocks(runs.count * runs.classes, max(_CELLS // runs.size, 8))
        flat = [None if given is None else given.reshape(runs.size, -1) for given in (prior, start)]
        items = [(part, [None if given is None else given[:, part] for given in flat]) for part in parts]
        return np.hstack(list(workers.map(_spread_block, (self, runs), items))).reshape(runs.size, runs.count, -1)


def _spread_block(shared: tuple[Spreading, Runs], item: tuple[Ints, list[Floats | None]]) -> Floats:
    (spreading, runs), (columns, guides) = shared, item
    seen, labels = (mask.astype(np.float32) for mask in (runs.training(columns), runs.members(columns)))
    return spreading.solve(seen, labels, *(None if x is None else np.ascontiguousarray(x) for x in guides))


def _unseen_mean(scores: Floats, runs: Runs) -> Floats:
    """runs × classes: the mean over the nodes whose label the run has not seen."""
    unseen = ~runs.training(np.arange(runs.count) * runs.classes)
    unseen |= ~unseen.any(axis=0)
    return np.asarray(
        np.einsum("nrc,nr->rc", scores, unseen.astype(np.float32)) / unseen.sum(axis=0, dtype=np.float32)[:, None]
    )


def class_shares(scores: Floats, runs: Runs, floor: float = 1e-3) -> Floats:
    """Scores as shares of 1, with each class's total mass brought to its share of the labels.

    Without that, large and well-connected classes swallow the rest. A node that nothing reaches gets the shares.
    """
    scores = np.maximum(scores, 0)
    balanced = scores * (reciprocal(_unseen_mean(scores, runs)) * runs.shares) + np.float32(floor) * runs.shares
    return np.asarray(balanced / balanced.sum(axis=2, keepdims=True))


def sharpening(scores: Floats, runs: Runs) -> float:
    """By what factor the last run's scores of the unlabelled nodes lie further apart than those of the other runs.

    The last run has more labels, so its scores are bolder than the held-out ones that they are calibrated on.
    """
    if runs.labelled.all() or not runs.held_out:
        return 1.0
    contrasts = scores[~runs.labelled].std(axis=2).mean(axis=0)
    return float(np.clip(contrasts[-1] / max(contrasts[:-1].mean(), 1e-9), 1, 2))


def beliefs(margins: Floats, runs: Runs) -> Floats:
    """Margins as rough probabilities, to be smoothed; the calibration comes later."""
    centred = margins - _unseen_mean(margins, runs)
    centred -= centred.mean(axis=2, keepdims=True)
    scaled = 2 * centred * reciprocal(np.sqrt(_unseen_mean(centred**2, runs).mean(axis=1, keepdims=True)))
    odds = np.exp(scaled - scaled.max(axis=2, keepdims=True)) * runs.shares
    return np.asarray(odds / odds.sum(axis=2, keepdims=True))


def resemblance(features: Matrix, smoothed: Floats, runs: Runs) -> Floats:
    """Margins of a nearest-centroid model that takes the smoothed scores of all other nodes for labels.

    With few labels, most features occur in no example. This is how they come to count.
    """
    sure = class_shares(smoothed, runs) / runs.shares
    sure = sure**3 * runs.shares
    sure /= sure.sum(axis=2, keepdims=True)
    columns = np.arange(runs.count * runs.classes)
    labels = np.where(runs.training(columns), runs.members(columns), sure.reshape(runs.size, -1))
    labels -= labels.mean(axis=0)
    energy = np.bincount(features.indices, features.data**2, features.shape[1])
    if energy.any():  # a centroid, unlike a fitted model, would be ruled by the commonest features
        features = unit_rows(scale_columns(features, (energy + 3 * np.median(energy[energy > 0])) ** -0.25))
    own = row_sums(with_values(features, features.data**2))[:, None]
    margins = (features @ (features.T @ labels) - own * labels) * reciprocal(np.sqrt((labels**2).sum(axis=0)))
    return np.asarray(margins).reshape(smoothed.shape)


def standardised(margins: Floats) -> Floats:
    centred = margins - margins.mean(axis=0)
    return np.asarray(centred * reciprocal(centred.std(axis=(0, 2), keepdims=True)))


def sdtype(has: Matrix, runs: Runs) -> Floats:
    """Paulheim and Bizer's vote: each property gives its distribution of classes, weighted by how far that is from
    the overall one. nodes × classes, honest.
    """
    scores = np.empty((runs.size, runs.classes), np.float32)
    for run in range(runs.count):
        columns = run * runs.classes + np.arange(runs.classes)
        seen, members = runs.training(columns[:1]).astype(np.float32), runs.members(columns).astype(np.float32)
        users = has.T @ seen
        given = (has.T @ members) * reciprocal(users)
        weights = ((given - members.sum(axis=0) / max(seen.sum(), 1)) ** 2).sum(axis=1, keepdims=True) * (users > 0)
        ((nodes, _),) = runs.judged(columns)
        scores[nodes] = (has[nodes] @ (weights * given)) * reciprocal(has[nodes] @ weights)
    return scores
