"""Relation weights that are judged by whole propagations, for graphs in which few neighbours have a label.

With f the solution of `mrw` in a run that has not seen node i's label, class c gets the probability

    p_ic ∝ π_c ((f_ic / π_c) + δ)^τ.

The weights and τ minimise −Σ log p plus a Gaussian prior. If A λ = ∂loss/∂f on the free nodes, A being the system's
own matrix, then ∂loss/∂μ_r = −λᵀ L_r f. So a step costs two solves, however many relations there are.
"""

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import Floats
from kpreason.model.matrices import column_counts, entries
from kpreason.propagation.graph import Relations
from kpreason.propagation.minimise import minimise
from kpreason.propagation.runs import Runs
from kpreason.propagation.solver import propagate
from kpreason.propagation.weights import normalised

_EPSILON, _FLOOR = 0.05, 0.01
_DEVIATION = 1.0
_AFFORDABLE = 20_000_000
"""Entries of the relations × columns."""


@dataclass(frozen=True)
class HeldOutLoss:
    relations: Relations
    runs: Runs
    centre: Floats
    """Of the prior, over log μ and then log τ."""
    tolerance: float = 1e-2

    def loss(self, logs: Floats) -> tuple[float, Floats]:
        runs, weights, power = self.runs, np.exp(logs[:-1]), np.exp(logs[-1])
        columns = np.arange(runs.held_out * runs.classes)
        free, labels = (mask.astype(np.float32) for mask in (~runs.training(columns), runs.members(columns)))
        graph, anchors = self.relations.weighted(weights), np.full((runs.size, 1), _EPSILON, np.float32)
        spread = propagate(graph, anchors, 0 * labels, free=free, start=labels, tolerance=self.tolerance)

        rows = np.flatnonzero(runs.scored)
        cells = rows[:, None], runs.folds[rows, None] * runs.classes + np.arange(runs.classes)
        lift = np.maximum(spread[cells], 0).astype(np.float64) / runs.shares + _FLOOR
        odds = runs.shares * (lift / lift.max(axis=1, keepdims=True)) ** power
        chances, truth = odds / odds.sum(axis=1, keepdims=True), runs.labels[rows].toarray()
        truth /= truth.sum(axis=1, keepdims=True)
        errors = power * (chances - truth)
        pull = np.zeros_like(spread)
        pull[cells] = errors / lift / runs.shares
        adjoint = propagate(graph, anchors, pull, free=free, tolerance=self.tolerance)

        gradient = np.append(-weights * self._tension(adjoint, spread), (errors * np.log(lift)).sum())
        offsets = (logs - self.centre) / _DEVIATION
        return float(offsets @ offsets / 2 - (truth * np.log(chances + 1e-300)).sum()), gradient + offsets / _DEVIATION

    def _tension(self, left: Floats, right: Floats) -> Floats:
        """leftᵀ L_r right for each relation, summed over the columns."""
        relations, both = self.relations, np.einsum("ij,ij->i", left, right)
        things = relations.shares.T
        by_thing = column_counts(relations.shares) * (things @ both) - np.einsum(
            "ij,ij->i", things @ left, things @ right
        )
        starts, ends = entries(relations.links)
        by_link = both[starts] - np.einsum("ij,ij->i", left[starts], right[ends])
        shared = np.bincount(relations.share_relation, by_thing * relations.share_strength, relations.count)
        return np.asarray(shared + np.bincount(relations.link_relation, by_link, relations.count), np.float64)


def refined(weights: Floats, relations: Relations, runs: Runs) -> Floats:
    """`weights` are those of one step, which stand where labels are plenty or solves are dear."""
    cost = (relations.shares.nnz + relations.links.nnz + runs.size) * runs.held_out * runs.classes
    if runs.is_sample or not runs.are_scarce or not 0 < cost <= _AFFORDABLE:
        return weights
    even = normalised(np.ones_like(weights), relations, runs.labels)
    centre = np.append(np.log(normalised(np.sqrt(weights * even), relations, runs.labels)), 1.0).astype(np.float64)
    found = minimise(
        HeldOutLoss(relations, runs, centre).loss, centre, 8, centre - 6, highest=centre + 3, tolerance=1e-3
    )
    return normalised(np.exp(found[:-1]), relations, runs.labels)
