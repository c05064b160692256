"""Learning how much each relation counts, from how well it tells each labelled node's class with that label left out.

Let t_ir be the weight by which relation r joins node i to other labelled nodes, and a_ir the part of it that goes to
i's own class. One step of propagation gives that class the probability

    p_i = (Σ_r μ_r a_ir + π_i) / (Σ_r μ_r t_ir + 1),

π_i being the class's share. The weights minimise −Σ log p_i plus a Gaussian prior on log μ. This needs no solve, and
its cost does not depend on the number of classes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kpreason.compute.arrays import Floats, numbered, pack
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entry_rows,
    matrix,
    reciprocal,
    row_entries,
    row_sums,
    scale_rows,
)
from kpreason.learn.graph import Relations
from kpreason.learn.minimise import minimise

_SPREAD = 2.0
"""The prior deviation of a log weight: most relations say little, and a few say much."""
_STEPS, _MOST_DENSE = 24, 256
"""Enough to order the weights; and relations for which dense counts are quicker."""


@dataclass(frozen=True)
class Votes:
    agreeing: Any
    """a, labels × relations; `total` is t. Both are dense if they are small."""
    total: Any
    shares: Floats

    @staticmethod
    def count(relations: Relations, labels: Matrix) -> "Votes":
        """`labels` is nodes × classes. Each label is one example."""
        nodes, classes = entry_rows(labels), labels.indices.astype(np.int64)
        parts = scale_rows(labels, reciprocal(row_sums(labels)))
        is_labelled = row_sums(labels) > 0
        shape = (len(nodes), relations.count)

        shares = relations.shares[nodes]
        example, thing = entry_rows(shares), shares.indices.astype(np.int64)
        cell = numbered(pack(thing, classes[example]))[1]
        own = parts.data[example]
        strength, relation = relations.share_strength[thing], relations.share_relation[thing]
        agreeing = matrix(example, relation, shape, (np.bincount(cell, own)[cell] - own) * strength)
        total = matrix(example, relation, shape, (np.bincount(thing, own)[thing] - 1) * strength)

        links = relations.links
        example, entry = row_entries(links, nodes)
        other, relation = links.indices[entry], relations.link_relation[entry]
        if len(example):
            agreeing = agreeing + matrix(example, relation, shape, np.asarray(parts[other, classes[example]]))
            total = total + matrix(example, relation, shape, is_labelled[other].astype(np.float32))
        a, t = (abs(m).toarray() if relations.count <= _MOST_DENSE else abs(m) for m in (agreeing, total))
        return Votes(a, t, (column_counts(labels) / max(labels.nnz, 1))[classes])

    def loss(self, log_weights: Floats) -> tuple[float, Floats]:
        weights = np.exp(log_weights)
        right, cast = self.agreeing @ weights + self.shares, self.total @ weights + 1
        offsets = log_weights / _SPREAD + 1
        gradient = weights * (self.total.T @ (1 / cast) - self.agreeing.T @ (1 / right)) + offsets / _SPREAD
        return float(np.log(cast / right).sum() + offsets @ offsets / 2), gradient


def learn_weights(relations: Relations, labels: Matrix) -> Floats:
    votes = Votes.count(relations, labels)
    return normalised(np.exp(minimise(votes.loss, np.full(relations.count, -_SPREAD), _STEPS)), relations, labels)


def normalised(weights: Floats, relations: Relations, labels: Matrix) -> Floats:
    """Scaled so that a labelled node's links weigh 4 in all, which fixes the meaning of ε and μ."""
    weights = weights.astype(np.float32)
    degrees = relations.weighted(weights).degrees[row_sums(labels) > 0]
    return weights * 4 / degrees[degrees > 0].mean() if degrees.any() else weights
