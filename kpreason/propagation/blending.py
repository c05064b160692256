"""From groups of raw counts to one feature matrix, with a learned weight for each group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from kpreason.model.arrays import Floats, Ints
from kpreason.model.matrices import (
    Matrix,
    beside,
    column_counts,
    gram,
    scale_columns,
    unit_rows,
    with_values,
)
from kpreason.propagation.minimise import minimise

SAMPLE = 400
"""Weights are learned on at most this many examples, at a cost cubic in their number."""
_DEVIATION = 1.5
_RARITY = 0.3
"""The power of the inverse document frequency. At 1, rare features drown the common ones that tell roles apart."""


@dataclass(frozen=True)
class Blend:
    weights: Floats
    """For each group; they sum to 1."""
    cost: float
    """For the hinge loss: high where the features explain the labels well."""


def weigh(counts: Matrix, examples: Ints) -> Matrix:
    """Damped counts, with rare features raised and long rows shortened, scaled so that examples have unit length
    on average."""
    rarity = (np.log((1 + counts.shape[0]) / (1 + column_counts(counts))) + 1) ** _RARITY
    weighted = scale_columns(with_values(counts, 1 + np.log(np.maximum(counts.data, 1))), rarity)
    present = float((np.diff(counts.indptr)[examples] > 0).mean())
    return unit_rows(weighted) / np.float32(np.sqrt(present)) if present else weighted


def blend(groups: list[Matrix], weights: Floats) -> Matrix:
    features = beside([group * np.float32(np.sqrt(weight)) for group, weight in zip(groups, weights, strict=True)])
    return unit_rows(features)


def learn_blend(groups: list[Matrix], expected: Floats, labels: Matrix, sample: Ints, examples: int) -> Blend:
    """Maximise the marginal likelihood of a Gaussian process whose kernel is Σ weight · group groupᵀ + noise.

    A feature that is too rare to help a sample may help the whole. So the smaller the sample's share of the
    `examples`, the less the result moves from the `expected` weights.
    """
    targets = labels[sample].toarray().astype(np.float64)
    targets = targets[:, targets.any(axis=0)]
    targets -= targets.mean(axis=0)
    centre = np.log(np.append(expected / expected.sum(), 0.3))
    trust = len(sample) / examples
    learned = centre
    if targets.any() and trust > 0.05:
        kernels = np.array([gram(group[sample]) for group in groups], np.float64)
        likelihood = Likelihood(kernels, targets / targets.std(), centre)
        learned = minimise(likelihood.loss, centre, 12, [-7.0] * len(centre), highest=3.0, tolerance=1e-4)
    values = np.exp(centre + (learned - centre) * np.sqrt(trust))
    signal = values[:-1].sum()
    return Blend(values[:-1] / signal, float(np.clip(0.3 * signal / values[-1], 0.1, 20)) if trust > 0.05 else 0.7)


@dataclass(frozen=True)
class Likelihood:
    kernels: Floats
    targets: Floats
    centre: Floats

    def loss(self, logs: Floats) -> tuple[float, Floats]:
        size, classes = self.targets.shape
        values = np.exp(logs)
        factor, _ = lapack.dpotrf(np.tensordot(values[:-1], self.kernels, 1) + values[-1] * np.eye(size) + 1)
        upper, _ = lapack.dpotri(factor)
        inverse = upper + np.triu(upper, 1).T
        duals = inverse @ self.targets
        value = (duals * self.targets).sum() / 2 + classes * np.log(np.diag(factor)).sum()
        slope = (classes * inverse - duals @ duals.T) / 2
        gradient = values * np.append(np.tensordot(self.kernels, slope, 2), np.trace(slope))
        independent = min(max(classes - 1, 1), 3) / classes  # one label fixes all the columns of its row
        offsets = (logs - self.centre) / _DEVIATION
        return float(independent * value + offsets @ offsets / 2), independent * gradient + offsets / _DEVIATION
