"""Whether the classes have other shares among the candidates than among the examples."""

from typing import NamedTuple

import numpy as np

from kpreason.compute.arrays import Floats, Ints
from kpreason.compute.matrices import Matrix

_MOST_ROWS, _STEPS = 5000, 24
"""Enough to estimate shares from; and to come near the estimate, of which the last part is the least certain."""
_MOST_SHIFT = 3.0
"""In log-odds: a factor of twenty."""
_OF_RICHNESS = 1 / 3
"""What a difference in the number of facts weighs, beside one in the shares."""


class Rows(NamedTuple):
    shares: Matrix
    """rows × classes, by the pool."""
    facts: Ints
    """How many each has."""


def class_shift(examples: Rows, labels: Matrix, counts: Floats, candidates: Rows) -> tuple[Floats, float]:
    """By what log factor each class is commoner among the candidates; and how far that fails to explain them.

    This is the EM estimate of Saerens, Latinne and Decaestecker (2002), with one more member in every class. It takes
    each class's candidates to be like its examples. If so, the examples in the new proportions have the same mean
    shares as the candidates, and as many facts.
    """
    before = examples.shares.T @ counts + 1 / labels.shape[1]
    before /= before.sum()
    shares, factors = candidates.shares[:_MOST_ROWS], np.ones(len(before))
    if not shares.shape[0]:
        return np.zeros(len(before), np.float32), 0.0
    for _ in range(_STEPS):
        after = factors * (shares.T @ (1 / (1 + shares @ (factors - 1))))
        factors = (after + 1) / (before * after.sum() + 1)

    weights = counts * (labels @ factors)
    weights /= weights.sum()
    distance = abs(examples.shares.T @ weights - shares.mean(axis=0)).sum() / 2
    holders = np.bincount(examples.facts, weights, candidates.facts.max() + 1)
    rank = (np.cumsum(holders) - holders / 2)[candidates.facts].mean()
    return np.log(factors).clip(-_MOST_SHIFT, _MOST_SHIFT).astype(np.float32), float(
        distance + _OF_RICHNESS * abs(rank - 0.5)
    )
