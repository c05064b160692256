"""Typed individuals are seldom a fair sample: a class may be far commoner, or rarer, among the untyped."""

from dataclasses import replace

import numpy as np

from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.predictions.confidence import Chances

_MOST = 4.0
_MOST_ROWS, _STEPS = 20_000, 10


def prior_shift(chances: Chances, examples: Floats, candidates: Mask, classes: int) -> Floats:
    """By what factor each of some exclusive classes is commoner among the candidates than among the examples.

    `examples` weighs the held-out rows. This is the EM estimate of Saerens, Latinne and Decaestecker (2002), drawn
    towards 1 by as much as chance could explain.
    """

    def shares(rows: Ints, weights: Floats, factors: Floats) -> Floats:
        moved = _moved(chances.classes[rows], chances.values[rows], factors) * weights[:, None]
        return np.asarray(np.bincount(chances.classes[rows].ravel(), moved.ravel(), classes) / weights.sum())

    known, others = (rows[:: len(rows) // _MOST_ROWS + 1] for rows in map(np.flatnonzero, (examples, candidates)))
    factors: Floats = np.ones(classes)
    if not len(known) or not len(others):
        return factors
    before = shares(known, examples[known], factors) + 1e-9
    for _ in range(_STEPS):
        factors = np.clip(shares(others, np.ones(len(others)), factors) / before, 1 / _MOST, _MOST)
    logs, noise = np.log(factors), 0.3 * (1 / len(known) + 1 / len(others)) / before
    spread = max(before @ (logs**2 - noise), 0)
    return np.asarray(np.exp(logs * spread / (spread + noise)))


def shifted(chances: Chances, factors: Floats, rows: Mask) -> Chances:
    return replace(
        chances, values=np.where(rows[:, None], _moved(chances.classes, chances.values, factors), chances.values)
    )


def _moved(classes: Ints, values: Floats, factors: Floats) -> Floats:
    """What is left of 1 belongs to the classes off the shortlist, and keeps its odds."""
    moved, rest = values * factors[classes], np.maximum(1 - values.sum(axis=1, keepdims=True), 0)
    return np.asarray(moved / (moved.sum(axis=1, keepdims=True) + rest))
