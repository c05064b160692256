"""Typed individuals are seldom a fair sample: a class may be far commoner, or rarer, among the untyped."""

from dataclasses import replace

import numpy as np

from kpreason.learn.calibration import Chances
from kpreason.model import constants as c
from kpreason.model.arrays import Floats


def shifted(chances: Chances, factors: Floats) -> Floats:
    """With each class's odds multiplied. What is left of 1 belongs to the classes off the shortlist."""
    if (factors == 1).all():
        return chances.values
    moved = chances.values * factors.astype(np.float32)[chances.classes]
    rest = np.maximum(1 - chances.values.sum(axis=1, keepdims=True), 0)
    return np.asarray(moved / (moved.sum(axis=1, keepdims=True) + rest))


def prior_shift(chances: Chances, examples: Floats, candidates: Floats, classes: int) -> Floats:
    """By what factor each exclusive class is commoner among the candidates than among the examples.

    Both arguments weigh the rows. This is the EM estimate of Saerens, Latinne and Decaestecker (2002), drawn towards 1
    by as much as chance could explain.
    """

    def shares(weights: Floats, factors: Floats) -> Floats:
        rows = np.flatnonzero(weights)
        rows = rows[:: len(rows) // (4 * c.HELD_OUT) + 1]
        part = replace(chances, classes=chances.classes[rows], values=chances.values[rows])
        moved = shifted(part, factors) * weights[rows, None]
        return np.asarray(np.bincount(part.classes.ravel(), moved.ravel(), classes) / weights[rows].sum())

    factors: Floats = np.ones(classes)
    if not examples.any() or not candidates.any():
        return factors
    before = shares(examples, factors) + 1e-9
    noise = (1 / np.count_nonzero(examples) + 1 / candidates.sum()) / before * c.SHIFT_NOISE
    spread = max(before @ (np.log(shares(candidates, factors) / before + 1e-2) ** 2 - noise), 0)
    for _ in range(c.SHIFT_STEPS):
        factors = (shares(candidates, factors) / before + 1e-2) ** (spread / (spread + noise))
    return np.asarray(factors ** (1 / (1 + c.SHIFT_DOUBT * classes / np.count_nonzero(examples))))
