"""One-against-the-rest linear classifiers with squared hinge loss, many classes at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kpreason.model.arrays import Floats, Ints, Mask, numbered
from kpreason.model.matrices import Matrix, beside, gram, row_sums, with_values
from kpreason.propagation.runs import Runs
from kpreason.propagation.workers import Workers, blocks

_WIDTH = 128
_NEGLIGIBLE = 2e-3
_GRAM_UP_TO = 4000


@dataclass(frozen=True)
class LinearFit:
    scores: Floats
    """nodes × runs × classes if all runs were asked for; otherwise the honest scores, nodes × classes."""
    duals: Matrix
    """nodes × classes, of the last run. The weights are featuresᵀ · duals."""


@dataclass(frozen=True)
class _Problem:
    features: Matrix
    runs: Runs
    rows: Ints
    """The nodes to learn from, shuffled. Batches are slices of them."""
    gram: Floats | None
    slack: np.float32
    epochs: int
    start: Matrix | None
    every_run: bool


def fit_linear(
    features: Matrix,
    runs: Runs,
    cost: float,
    workers: Workers,
    *,
    start: Matrix | None = None,
    every_run: bool = False,
    epochs: int | None = None,
) -> LinearFit:
    """Minimise ½‖w‖² + cost · Σ max(0, 1 − y (w·x − 1))² for each column. `start` is earlier duals.

    With that offset a class begins by rejecting everything. So in a problem with many classes, nearly every
    (node, class) pair stays inactive and costs no update.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(runs.labelled | (row_sums(runs.negatives) > 0)))
    epochs = epochs or int(np.clip(20_000 // len(rows), 4, 20))
    kernel = gram(features[rows]) if len(rows) <= _GRAM_UP_TO and start is None else None
    effort = epochs if start is None else max(1, epochs // 4)
    problem = _Problem(features, runs, rows, kernel, np.float32(0.5 / cost), effort, start, every_run)
    columns = runs.count * runs.classes
    parts = blocks(columns, _WIDTH if len(rows) < 2000 else min(_WIDTH, -(-columns // 2)))
    scores = np.empty((runs.size, columns if every_run else runs.classes), np.float32)
    duals = []
    for part, (pieces, part_duals) in zip(parts, workers.map(_fit_block, problem, parts), strict=True):
        duals.append(part_duals)
        if every_run:
            scores[:, part] = pieces[0]
        else:
            for (nodes, places), piece in zip(runs.judged(part), pieces, strict=True):
                scores[np.ix_(nodes, part[places] % runs.classes)] = piece
    return LinearFit(scores.reshape(runs.size, runs.count, -1) if every_run else scores, beside(duals))


def _fit_block(problem: _Problem, columns: Ints) -> tuple[list[Floats], Matrix]:
    runs, features, rows = problem.runs, problem.features, problem.rows
    classes = columns % runs.classes
    positive = runs.members(columns, rows)
    used = runs.training(columns, rows) | (runs.negatives[rows][:, classes].toarray() > 0)
    duals = np.zeros(positive.shape, np.float32)
    if problem.start is not None:
        earlier = problem.start[rows][:, classes].toarray()
        duals = np.where(used & ((earlier > 0) == positive), earlier, duals)
    form = _ByWeights(features[rows], duals) if problem.gram is None else _ByGram(features[rows], duals, problem.gram)
    duals = _ascend(form, positive, used, problem.slack, problem.epochs)

    weights = form.features.T @ duals
    last = np.flatnonzero(columns // runs.classes == runs.held_out)
    at, place = np.nonzero(duals[:, last])
    kept = sparse.csr_array((duals[at, last[place]], (rows[at], place)), shape=(runs.size, len(last)))
    if problem.every_run:
        return [features @ weights], kept
    return [features[nodes] @ np.ascontiguousarray(weights[:, places]) for nodes, places in runs.judged(columns)], kept


def _ascend(form: _ByGram | _ByWeights, positive: Mask, used: Mask, slack: np.float32, epochs: int) -> Floats:
    """Ascent on the dual: each row of a batch proposes its best change, and each column takes the best share of all.

    Where classes cannot be told apart, every batch swings all scores. So the result is the mean over the last epoch.
    """
    size = len(positive)
    reach = 1 / (row_sums(with_values(form.features, form.features.data**2))[:, None] + slack)
    length = int(np.clip(size // 16, 16, 64))
    random = np.random.default_rng(0)
    starts, lag = np.arange(0, size, length), np.zeros_like(form.duals)
    for turn, start in enumerate(np.hstack([random.permutation(starts) for _ in range(epochs)]).tolist()):
        rows = slice(start, start + length)
        dual = form.duals[rows]
        gradient = np.float32(2) * positive[rows] - form.margins(rows) - slack * dual
        change = gradient * reach[rows]
        change += dual
        change *= positive[rows] == (change > 0)  # a member's dual is never below 0, and no other's is above
        change -= dual
        change *= (np.abs(change) > _NEGLIGIBLE) & used[rows]
        gain = np.einsum("ij,ij->j", change, gradient)
        bend = form.propose(rows, change) + slack * np.einsum("ij,ij->j", change, change)
        step = np.minimum(gain / np.maximum(bend, 1e-12), 1).astype(np.float32)
        change *= step
        dual += change
        form.accept(step)
        if (late := turn / len(starts) - (epochs - 1)) > 0:
            lag[rows] = change * late
    return form.duals - lag


class _ByGram:
    """For few rows: all products go through their dense Gram matrix."""

    def __init__(self, features: Matrix, duals: Floats, kernel: Floats) -> None:
        self.features, self.duals, self._kernel = features, duals, kernel

    def margins(self, rows: slice) -> Floats:
        return self._kernel[rows] @ self.duals

    def propose(self, rows: slice, change: Floats) -> Floats:
        """The squared length, for each column, of the change in weights that a change in duals would make."""
        return np.asarray(np.einsum("ij,ij->j", change, self._kernel[rows, rows] @ change))

    def accept(self, step: Floats) -> None:
        """The duals are the whole state."""


class _ByWeights:
    """For many rows: the weights are kept up to date, each batch working on those of the features that it has."""

    def __init__(self, features: Matrix, duals: Floats) -> None:
        self.features, self.duals = features, duals
        shape = features.shape[1], duals.shape[1]
        self._weights: Floats = np.ascontiguousarray(features.T @ duals) if duals.any() else np.zeros(shape, np.float32)
        self._batches: dict[int, tuple[Ints, Matrix]] = {}

    def margins(self, rows: slice) -> Floats:
        if rows.start not in self._batches:
            batch = self.features[rows]
            used, places = numbered(batch.indices.astype(np.int64))
            shape = batch.shape[0], len(used)
            self._batches[rows.start] = (
                used,
                sparse.csr_array((batch.data, places.astype(np.int32), batch.indptr), shape),
            )
        self._used, self._batch = self._batches[rows.start]
        self._local = self._weights.take(self._used, axis=0)
        return self._batch @ self._local

    def propose(self, rows: slice, change: Floats) -> Floats:
        self._effect = self._batch.T @ change
        return np.asarray(np.einsum("ij,ij->j", self._effect, self._effect))

    def accept(self, step: Floats) -> None:
        self._effect *= step
        self._local += self._effect
        self._weights[self._used] = self._local
