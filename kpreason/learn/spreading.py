"""The propagation methods, as settings of the one solver. Labels are 1 and 0; the paper's ±1 follow by linearity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kpreason.learn.graph import Graph
from kpreason.learn.lesson import Expansion, Lesson, Scores
from kpreason.learn.solver import propagate
from kpreason.learn.workers import in_threads
from kpreason.model.arrays import Floats, Mask
from kpreason.model.matrices import Matrix, beside, reciprocal, scale_rows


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

    def solve(self, seen: Floats, labels: Floats) -> Floats:
        """`seen` is nodes × 1; `labels` and the result are nodes × classes."""
        mu, epsilon = np.float32(self.mu), np.float32(self.epsilon)
        if self.form == "consistency":  # with f = D^½ g, it is (D + μL) g = D^½ y
            degrees = np.where(self.graph.degrees > 0, self.graph.degrees, 1)[:, None]
            root = np.sqrt(degrees)
            return root * propagate(self.graph, degrees / mu, root * labels / mu, tolerance=self.tolerance)
        if self.form == "rg":
            return propagate(self.graph, seen / mu + epsilon, labels / mu, start=labels, tolerance=self.tolerance)
        anchors = np.full((len(labels), 1), epsilon)
        return propagate(self.graph, anchors, 0 * labels, free=1 - seen, start=labels, tolerance=self.tolerance)

    def fit(self, lesson: Lesson) -> Scores:
        labels = lesson.labels.toarray()

        def run(fold: int) -> tuple[Floats, Floats]:
            seen = lesson.seen(fold)
            spread = np.maximum(self.solve(seen[:, None].astype(np.float32), labels * seen[:, None]), 0)
            return spread, _shares(spread, ~seen, lesson.shares)

        spread, values = run(-1)
        for fold, (_, shares) in enumerate(in_threads(run, range(lesson.held_out))):
            values[lesson.folds == fold] = shares[lesson.folds == fold]
        # A node's value is the weighted mean of its neighbours' values.
        graph = self.graph
        features = scale_rows(beside([graph.root, graph.links]), reciprocal(graph.degrees))
        basis = beside([graph.root, sparse.eye_array(lesson.size, format="csr")])
        return Scores(values, lesson.is_held_out, Expansion(features, basis, sparse.csr_array(spread)))


def _shares(spread: Floats, unseen: Mask, shares: Floats) -> Floats:
    """As roots of shares of 1, with each class's total mass brought to its share of the labels.

    Without that, large and well-connected classes swallow the rest. A node that nothing reaches gets the shares.
    """
    balanced = (spread * reciprocal(spread[unseen if unseen.any() else ~unseen].mean(axis=0)) + 1e-3) * shares
    if len(shares) == 1:
        return np.asarray(np.sqrt(balanced))
    return np.asarray(np.sqrt(balanced / balanced.sum(axis=1, keepdims=True)))


def fit_sdtype(has: Matrix, lesson: Lesson) -> Scores:
    """Paulheim and Bizer's vote: each property gives its distribution of classes, weighted by how far that is from
    the overall one.
    """
    labels, values = lesson.labels.toarray(), np.empty(lesson.labels.shape, np.float32)
    for fold in (*range(lesson.held_out), -1):
        seen = lesson.seen(fold).astype(np.float32)
        users = has.T @ seen
        given = (has.T @ (labels * seen[:, None])) * reciprocal(users)[:, None]
        weights = ((given - seen @ labels / max(seen.sum(), 1)) ** 2).sum(axis=1) * (users > 0)
        votes = scale_rows(has.multiply(weights[None]).tocsr(), reciprocal(has @ weights))
        rows = lesson.folds == fold if fold >= 0 else ~lesson.is_held_out
        values[rows] = (votes @ given)[rows]
    basis = has.multiply(reciprocal(users)[None]).tocsr()
    return Scores(values, lesson.is_held_out, Expansion(votes, basis, lesson.labels))
