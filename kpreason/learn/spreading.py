"""The propagation methods, as settings of the one solver. Labels are 1 and 0; the paper's ±1 follow by linearity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import Floats, Mask
from kpreason.compute.matrices import reciprocal
from kpreason.learn.graph import Graph
from kpreason.learn.solver import propagate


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


def as_shares(spread: Floats, unseen: Mask, shares: Floats) -> Floats:
    """As roots of shares of 1, with each class's total mass brought to its share of the labels.

    Without that, large and well-connected classes swallow the rest. A node that nothing reaches gets the shares.
    """
    spread = np.maximum(spread, 0)
    balanced = (spread * reciprocal(spread[unseen if unseen.any() else ~unseen].mean(axis=0)) + 1e-3) * shares
    return np.asarray(np.sqrt(balanced / balanced.sum(axis=1, keepdims=True)))
