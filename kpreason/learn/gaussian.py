"""Ridge regression on the labels, where leaving rows out has a closed form; and a kernel that is learned.

The kernel is S + bend · S², with S = X diag(w) Xᵀ. The square, taken entry by entry, holds every pair of features.
Read as a Gaussian process, it has a marginal likelihood, which the weights, the bend and the noise maximise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from kpreason.compute.arrays import Floats, Ints, groups
from kpreason.compute.matrices import Matrix, Products, column_counts, row_blocks
from kpreason.compute.threads import in_threads
from kpreason.learn.linear import RIDGE
from kpreason.learn.minimise import minimise

_SPREAD, _REACH = 2.0, 2.0
"""The prior deviation of a log weight, since most say little and a few much; and how many of those it may move."""
_STEPS, _MOST_COLUMNS = 12, 1200
"""Enough to find the few weights that matter."""
_LEAST_NOISE = 0.16
"""With less, a model bends to reach each example, and a single neighbour can overturn it."""


@dataclass(frozen=True)
class Kernel:
    weights: Floats
    """For each column."""
    bend: float = 1.0
    noise: float = RIDGE


def kernel_ridge(features: Matrix, labels: Floats, turns: Ints, bend: float = 1.0, noise: float = RIDGE) -> Floats:
    """rows × classes, for rows of unit length. `labels` are those of the first rows, which are left out in `turns`."""
    size, products = len(labels), Products(features[: len(labels)])
    kernel = np.empty((size, size), np.float32)

    def covariance(rows: Ints) -> Floats:
        linear = products(features[rows])
        linear *= (1 + np.float32(bend) * linear) / np.float32(1 + bend)
        return np.add(linear, 1, out=linear)

    def fill(rows: Ints) -> None:
        kernel[rows] = covariance(rows)

    in_threads(fill, row_blocks(size, size))
    root = _inverse_root(kernel, noise)
    duals = root @ (root.T @ labels)
    left_out = labels.copy()
    for _, rows in groups(turns[:size]):
        own = root[rows]
        left_out[rows] -= np.linalg.solve(own @ own.T, duals[rows])
    others = in_threads(lambda rows: covariance(size + rows) @ duals, row_blocks(features.shape[0] - size, size))
    return np.vstack([left_out, *others])


def linear_ridge(features: Floats, labels: Floats, turns: Ints) -> Floats:
    """The same for few dense columns, at a cost that is linear in the examples."""
    inputs, size = np.column_stack([features, np.ones(len(features), np.float32)]), len(labels)
    whitened = inputs @ _inverse_root(inputs[:size].T @ inputs[:size], 1)
    weights = whitened[:size].T @ labels
    scores = whitened @ weights
    for _, rows in groups(turns):
        own = whitened[rows]
        scores[rows] = own @ np.linalg.solve(
            np.eye(len(weights), dtype=np.float32) - own.T @ own, weights - own.T @ labels[rows]
        )
    return np.asarray(scores)


def _inverse_root(kernel: Floats, noise: float) -> Floats:
    """The triangular R with R Rᵀ = (kernel + noise · I)⁻¹. The kernel is overwritten."""
    kernel[np.diag_indices_from(kernel)] += noise + 1e-4 * kernel.diagonal().max()  # products in single precision
    return np.asarray(lapack.strtri(lapack.spotrf(kernel.T, overwrite_a=True)[0], overwrite_c=True)[0])


@dataclass(frozen=True)
class Likelihood:
    """Of log weights: one for each group of columns, an offset for each part of a group, the bend and the noise."""

    features: Floats
    groups: Ints
    parts: Ints
    """With `groups`, for each column: a position among the log weights."""
    targets: Floats
    centre: Floats

    def loss(self, standard: Floats) -> tuple[float, Floats]:
        logs, classes = self.centre + _SPREAD * standard, self.targets.shape[1]
        bend, noise = np.exp(logs[-2:]).tolist()
        weighted = self.features * np.exp((logs[self.groups] + logs[self.parts]) / 2, dtype=np.float32)
        linear = weighted @ weighted.T
        root = _inverse_root(linear + bend * linear**2 + 1, noise)
        inverse = root @ root.T
        duals = inverse @ self.targets
        value = (duals * self.targets).sum(dtype=float) / 2 - classes * np.log(np.diag(root)).sum(dtype=float)
        slope = (classes * inverse - duals @ duals.T) / 2
        by_column = np.einsum("ij,ij->j", weighted, (slope * (1 + 2 * bend * linear)) @ weighted)
        gradient = np.bincount(self.groups, by_column, len(logs)) + np.bincount(self.parts, by_column, len(logs))
        gradient[-2:] = bend * (slope * linear**2).sum(), noise * np.trace(slope)
        free = np.log2(max(classes, 2)) / classes  # one label fixes all the columns of its row
        return float(free * value + standard @ standard / 2), free * gradient * _SPREAD + standard


def learn_kernel(features: Matrix, group_of: Ints, parts: Ints, labels: Floats) -> Kernel:
    """Each column belongs to a group, and to a part of it, such as one property."""
    targets = labels[:, labels.any(axis=0)]
    if not features.nnz or not (targets := targets - targets.mean(axis=0)).any():
        return Kernel(np.ones(features.shape[1]))
    parts = parts + group_of.max() + 1
    centre = np.append(np.zeros(parts.max() + 2), np.log(RIDGE))
    users = column_counts(features)
    used = np.flatnonzero(users >= max(np.sort(users)[-_MOST_COLUMNS:][0], 2))
    likelihood = Likelihood(features[:, used].toarray(), group_of[used], parts[used], targets / targets.std(), centre)
    logs = centre + _SPREAD * minimise(likelihood.loss, 0 * centre, _STEPS, -_REACH, highest=_REACH, tolerance=1e-3)
    weights, (bend, noise) = np.exp(logs[group_of] + logs[parts]), np.exp(logs[-2:])
    signal = float((features.data**2 * weights[features.indices]).sum()) / len(labels)
    return Kernel(weights, float(bend * signal), max(float(noise / (signal + bend * signal**2)), _LEAST_NOISE))
