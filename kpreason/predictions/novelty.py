"""Calibration holds for individuals that are like the examples. For the others, confidence is cut or withheld.

Both models compare the examples with all candidates, so they are kept for updates that see only a few.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model.arrays import NONE, Floats, Ints, Mask, concat, locate
from kpreason.model.matrices import Matrix, beside, column_counts, pattern, row_sums
from kpreason.propagation.minimise import minimise
from kpreason.similarity.views import Views

UNLIKE = 0.25
"""The least factor for an individual that still shares some properties with the examples."""
_MOST_ROWS = 5_000


def familiarity(has: Matrix, is_example: Mask) -> Ints:
    """0 where none of a row's properties occur in any other example, 1 where few do, and 2 where most do."""
    has = pattern(has)
    users = column_counts(has[np.flatnonzero(is_example)])
    seen = np.where(is_example, has @ (users > 1), has @ (users > 0))
    return np.asarray((seen > 0).astype(np.int64) + ((seen > 0) & (2 * seen >= row_sums(has))))


def trust_in(levels: Ints, is_example: Mask) -> Floats:
    """A factor for each level of familiarity: low for a low one, unless that is as common among the examples."""
    among_examples, among_others = (
        np.bincount(levels[rows], minlength=3) / max(rows.sum(), 1) for rows in (is_example, ~is_example)
    )
    ratios = np.divide(2 * among_examples, among_others, out=(among_examples > 0) * 1.0, where=among_others > 0)
    return np.asarray(np.clip(ratios, (0, UNLIKE, 1), 1))


@dataclass(frozen=True)
class Typicality:
    """Low where a row is of a sort that never got a class of this family, as outside authors get no staff rank.

    A logistic model tells examples from unplaced individuals. A row is atypical if its odds are far below those of
    nearly all examples. Having another type can count against a row; lacking one cannot, as types go missing together.
    """

    keys: Ints
    """Sorted: the step of each property, and the negated id of each class."""
    weights: Floats
    usual: float

    @staticmethod
    def fit(views: Views, is_example: Mask, is_unplaced: Mask) -> Typicality:
        sides = [np.flatnonzero(side) for side in (is_example, is_unplaced)]
        if not all(map(len, sides)):
            return Typicality(NONE, np.empty(0), 0)
        features, keys = _features(views)
        examples, others = (rows[:: -(-len(rows) // _MOST_ROWS)] for rows in sides)
        rows = np.concatenate([examples, others])
        sample, truth = features[rows].astype(np.float64), is_example[rows]
        units = np.append(column_counts(sample) / 5 + 1, len(rows) / 5) ** -0.5

        def loss(scaled: Floats) -> tuple[float, Floats]:
            values = scaled * units
            weights = values[:-1]
            logits = sample @ weights + values[-1]
            errors = 0.5 + 0.5 * np.tanh(logits / 2) - truth
            value = np.logaddexp(0, logits).sum() - logits @ truth + weights @ weights / 2
            return float(value), np.append(sample.T @ errors + weights, errors.sum()) * units

        highest = np.append(np.where(keys < 0, 0, np.inf), np.inf)
        weights = (minimise(loss, np.zeros(len(units)), 40, -np.inf, highest=highest, tolerance=1e-5) * units)[:-1]
        order = np.argsort(keys)
        return Typicality(keys[order], weights[order], float(np.quantile(features[examples] @ weights, 0.05)))

    def __call__(self, views: Views) -> Floats:
        features, keys = _features(views)
        places, known = locate(self.keys, keys)
        logits = features[:, np.flatnonzero(known)] @ self.weights[places[known]]
        return np.asarray(np.clip(3 * np.exp(np.minimum(logits - self.usual, 0)), UNLIKE, 1))


def _features(views: Views) -> tuple[Matrix, Ints]:
    keys = concat([views.has.steps, -views.network.terms.find(views.type.values)])
    return pattern(beside([views.has.counts, views.type.counts])), keys
