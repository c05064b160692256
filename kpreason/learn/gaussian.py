"""Kernel ridge regression on the labels, read as a Gaussian process.

The kernel is S + bend · S² + 1, with S = X diag(w) Xᵀ. The square, taken entry by entry, holds every pair of features.
The weights, the bend and the noise maximise the marginal likelihood, and leaving one out has a closed form.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from kpreason.learn.lesson import Expansion, Lesson, Scores
from kpreason.learn.minimise import minimise
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, numbered
from kpreason.model.matrices import Matrix, Products, entry_rows, gram, matrix, scale_columns, unit_rows


@dataclass(frozen=True)
class Kernel:
    weights: Floats
    """For each column."""
    bend: float
    noise: float
    optimism: float = 0.0

    def of(self, features: Matrix) -> Matrix:
        return unit_rows(scale_columns(features, np.sqrt(self.weights)))


@dataclass(frozen=True)
class Likelihood:
    """Of log weights: one for each group, then the bend and the noise, then an offset for each part of a group."""

    features: Matrix
    groups: Ints
    parts: Ints
    """With `groups`, for each column."""
    targets: Floats
    centre: Floats
    spread: Floats

    def _weighted(self, logs: Floats) -> Matrix:
        return scale_columns(self.features, np.exp((logs[self.groups] + logs[self.parts]) / 2))

    @cached_property
    def _left_out(self) -> Floats:
        """Each example's scores under the expected weights, which no label has touched."""
        inverse = _inverted(gram(self._weighted(self.centre)) + 1, float(np.exp(self.centre[-1])))[1]
        return np.asarray(self.targets - inverse @ self.targets / np.diag(inverse)[:, None])

    def optimism(self) -> float:
        """The nats that fitting may gain by chance: of m useless properties, one pair in m² looks good.

        That is no worry as far as the members come out on top without any fitting.
        """
        is_member = self.targets > 0
        bars = np.nanquantile(np.where(is_member, np.nan, self._left_out), 0.9, axis=0)
        return float(2 * np.log(len(np.unique(self.parts)) + 1) * (1 - (self._left_out > bars)[is_member].mean() ** 2))

    def is_flawless(self) -> bool:
        """Whether many examples, each left out, all get their own classes. There is nothing to learn then."""
        left_out, is_member = self._left_out, self.targets > 0
        is_judged = is_member @ (is_member.sum(axis=0) > 1)
        leads = np.where(is_member, left_out, np.inf).min(axis=1) > np.where(is_member, -np.inf, left_out).max(axis=1)
        return bool(is_member.shape[1] > 1 and is_judged.sum() >= c.PILOT_EACH and leads[is_judged].all())

    def loss(self, standard: Floats) -> tuple[float, Floats]:
        logs, classes = self.centre + self.spread * standard, self.targets.shape[1]
        bend, noise = np.exp(logs[-2:]).tolist()
        weighted = self._weighted(logs)
        linear = gram(weighted)
        factor, inverse = _inverted(linear + bend * linear**2 + 1, noise)
        duals = inverse @ self.targets
        value = (duals * self.targets).sum(dtype=float) / 2 + classes * np.log(np.diag(factor)).sum(dtype=float)
        slope = (classes * inverse - duals @ duals.T) / 2
        pull = weighted.T @ (slope * (1 + 2 * bend * linear))
        by_column = np.bincount(
            weighted.indices, weighted.data * pull[weighted.indices, entry_rows(weighted)], len(pull)
        )
        gradient = np.bincount(self.groups, by_column, len(logs)) + np.bincount(self.parts, by_column, len(logs))
        gradient[-2:] = bend * (slope * linear**2).sum(), noise * np.trace(slope)
        free = min(max(classes - 1, 1), 3) / classes  # one label fixes all the columns of its row
        return float(free * value + standard @ standard / 2), free * gradient * self.spread + standard


def _inverted(kernel: Floats, noise: float) -> tuple[Floats, Floats]:
    """The Cholesky factor and the inverse of kernel + noise · I. The kernel is overwritten."""
    kernel[np.diag_indices_from(kernel)] += noise + 1e-4 * kernel.diagonal().max()  # products in single precision
    factor, _ = lapack.spotrf(kernel.T, overwrite_a=True)
    upper, _ = lapack.spotri(factor)
    inverse = upper + upper.T
    inverse[np.diag_indices_from(inverse)] /= 2
    return factor, inverse


def _most_likely(likelihood: Likelihood) -> Floats:
    """A class that only pairs of features tell gives a nearly linear kernel no gradient. So where much is left to
    noise, a strongly bent one is tried too."""
    start = np.zeros(len(likelihood.centre))
    if likelihood.is_flawless():
        return start
    found = minimise(likelihood.loss, start, c.WEIGHING_STEPS, -4, highest=4, tolerance=1e-3)
    if likelihood.centre[-1] + likelihood.spread[-1] * found[-1] >= np.log(c.EXPECTED_NOISE):
        start[-2] = 2
        bent = minimise(likelihood.loss, start, 3 * c.WEIGHING_STEPS, -4, highest=4, tolerance=1e-4)
        found = min(found, bent, key=lambda point: likelihood.loss(point)[0])
    return found


def learn_kernel(features: Matrix, groups: Ints, parts: Ints, expected: Floats, lesson: Lesson) -> Kernel:
    """Each column belongs to a group, which has an `expected` weight, and to a part of it, such as one property.

    A feature that is too rare to help a sample may help the whole. So the smaller the sample's share of the examples,
    the less any weight falls below what is expected.
    """
    examples = lesson.examples
    sample = examples[np.linspace(0, len(examples) - 1, min(c.WEIGHING_SAMPLE, len(examples))).astype(np.int64)]
    targets = lesson.labels[sample].toarray()
    targets = targets[:, targets.any(axis=0)]
    targets -= targets.mean(axis=0)
    count = int(parts.max(initial=-1)) + 1
    parts = parts + len(expected)
    centre = np.log([*expected / expected.sum(), *np.ones(count), c.EXPECTED_BEND, c.EXPECTED_NOISE])
    freedom = np.interp(len(sample), list(c.PROPERTY_SPREAD), list(c.PROPERTY_SPREAD.values()))
    spread = np.repeat([c.GROUP_SPREAD, freedom, c.GROUP_SPREAD], [len(expected), count, 2])
    own, logs, optimism, trust = features[sample], centre, 0.0, len(sample) / len(examples)
    if targets.any() and trust > 0.05:
        used, columns = numbered(own.indices.astype(np.int64))
        compact = matrix(entry_rows(own), columns, (len(sample), len(used)), own.data)
        likelihood = Likelihood(compact, groups[used], parts[used], targets / targets.std(), centre, spread)
        found = _most_likely(likelihood)
        logs = centre + spread * found * np.where(found > 0, 1, np.sqrt(trust))
        optimism = likelihood.optimism()
    weights = np.exp(logs[groups] + logs[parts])
    signal = max(float((own.data**2 * weights[own.indices]).sum()) / len(sample), 1e-9)
    bend, noise = np.exp(logs[-2:])
    return Kernel(weights, float(bend * signal), float(np.clip(noise / signal, c.LEAST_NOISE, 50)), optimism)


def _solved(inverse: Floats, targets: Floats, lesson: Lesson) -> tuple[Floats, Floats]:
    """The duals, and each example's scores without its own label.

    A rejected individual is an example only of "none of these" and of the classes that it lacks. So one Schur
    complement takes all such rows out, and another gives each class its own back.
    """
    duals, precisions = inverse @ targets, np.tile(np.diag(inverse)[:, None], lesson.classes)
    if lesson.denied is None:
        return duals, targets - duals / precisions
    rows = np.flatnonzero(lesson.is_rejected[lesson.examples])
    is_told = (lesson.denied + lesson.labels)[lesson.examples[rows]].toarray() > 0
    covariance = np.linalg.inv(inverse[np.ix_(rows, rows)])
    through = covariance @ inverse[rows]
    surprises = through @ targets
    duals -= inverse[:, rows] @ surprises
    precisions -= (inverse[rows] * through).sum(axis=0)[:, None]
    duals[rows], precisions[rows] = 0, ~is_told
    patterns, kinds = np.unique(is_told.T, axis=0, return_inverse=True)
    for kind, told in enumerate(patterns):
        classes, back = np.flatnonzero(kinds == kind), np.linalg.solve(covariance[np.ix_(told, told)], through[told])
        duals[:, classes] += back.T @ surprises[np.ix_(told, classes)]
        precisions[:, classes] += (back * through[told]).sum(axis=0)[:, None]
    errors = duals / precisions
    errors[rows] += (surprises - covariance @ duals[rows]) * ~is_told
    return duals, targets - errors


def fit_gaussian(features: Matrix, lesson: Lesson, kernel: Kernel) -> Scores:
    examples, candidates = lesson.examples, np.flatnonzero(~lesson.is_example)
    products = Products(features[examples])

    def covariance(rows: Ints) -> Floats:
        linear = products(features[rows])
        linear += np.float32(kernel.bend) * linear**2 + 1
        return linear

    labels = lesson.labels[examples].toarray()
    centred = labels - labels.mean(axis=0)
    inverse = _inverted(covariance(examples), kernel.noise * (1 + kernel.bend))[1]
    duals, left_out = _solved(inverse, centred, lesson)
    values = np.empty(lesson.labels.shape, np.float32)
    # Without its own label an example's class looks rarer than it is, by one example. That is given back.
    values[examples] = left_out + centred / max(len(examples) - 1, 1)
    for rows in np.array_split(candidates, len(candidates) * len(examples) // c.CELLS + 1):
        values[rows] = covariance(rows) @ duals
    placed = matrix(examples, np.arange(len(examples)), (lesson.size, len(examples))) @ sparse.csr_array(duals)
    expansion = Expansion(features, features, placed, kernel.bend)
    return Scores(values + labels.mean(axis=0), lesson.is_example, expansion, kernel.optimism)
