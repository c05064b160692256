"""P(covered): whether an individual belongs to any of the classes that have examples.

Take those whose best class is c. Members of known classes are among the candidates and among the examples in some
ratio ρ_c; all others are among the candidates alone. So, with s the signs of being another kind of thing,

    odds(candidate : example) = ρ_c · exp(γ·z) · (1 + exp(b + β·s)),        P(covered) = 1 / (1 + exp(b + β·s)).

z holds other reasons for being untyped: curators start with what is well described, and with one source of data.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from kpreason.learn.minimise import minimise
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, Mask, numbered, pack
from kpreason.model.matrices import Matrix, entries, matrix


@dataclass(frozen=True)
class Crowd:
    """Held-out examples and candidates, each under its best class."""

    best: Ints
    examples: Floats
    """A weight for each row, 0 unless it is an example."""
    candidates: Mask

    def surplus(self, has: Matrix, *, by_source: bool) -> tuple[Floats, Mask]:
        """How much each row has that the other candidates of its class have too, and its examples hardly do.

        That is a norm of log ratios, with the row itself left out. What a row lacks does not count. With `by_source`,
        neither does what the candidates of other classes have as well; the mask says which rows have such a thing.
        """
        rows, columns = entries(has)
        best, is_example = self.best, self.examples > 0
        cells = numbered(pack(best[rows], columns))[1]

        def counted(weights: Floats) -> tuple[Any, Any, Any, Any]:
            """Others of the class that have the feature, and in all; then the same outside the class."""
            own, in_class = weights[rows], np.bincount(best, weights)[best][rows]
            in_cell = np.bincount(cells, own)[cells]
            return in_cell - own, in_class - own, np.bincount(columns, own)[columns] - in_cell, weights.sum() - in_class

        asked, known = counted(self.candidates * 1.0), counted(self.examples / self.examples[is_example].mean())
        doubt = (
            c.RULE_OF_THREE / (np.bincount(best, is_example)[best] + ~is_example)[rows]
            + 1 / (asked[1] + 1)
            + c.RARE_TRAIT
        )
        here, usual, elsewhere = (
            np.log(part / np.maximum(whole, 1e-9) + doubt)
            for part, whole in (asked[:2], known[:2], (asked[2] * by_source, asked[3]))
        )
        own = np.maximum((here - np.maximum(usual, elsewhere)) / (1 + known[0] / c.ENOUGH) - c.CHANCE_SURPLUS, 0)
        own *= asked[0] + 1 >= c.LEAST_MEMBERS
        is_foreign = np.bincount(rows, np.minimum(here, elsewhere) - usual > np.log(2), len(best)) > 0
        return np.sqrt(np.bincount(rows, own**2, len(best))), is_foreign

    def drift(self, features: Matrix) -> Floats:
        """How much more each row is like the other candidates of its class than like its examples."""
        rows, columns = entries(features)
        found, own = np.zeros(len(self.best)), np.bincount(rows, features.data**2, len(self.best))
        for side, weights in (
            (1, self.candidates * 1.0),
            (-1, self.examples / self.examples[self.examples > 0].mean()),
        ):
            everyone = np.arange(len(weights))
            sums = matrix(self.best, everyone, (int(self.best.max()) + 1, len(weights)), weights) @ features
            sums.sort_indices()
            likeness = np.bincount(rows, features.data * sums[self.best[rows], columns], len(weights)) - own * weights
            found += side * likeness / (np.bincount(self.best, weights)[self.best] - weights + 1)
        return found

    def standardised(self, sign: Floats) -> Floats:
        """Against the examples with the same best class, in units of their deviation. A slight difference is none."""
        is_example = self.examples > 0
        totals, counts = np.bincount(self.best, sign * is_example), np.bincount(self.best, is_example)
        apart = sign - ((totals + 2 * sign[is_example].mean()) / (counts + 2))[self.best]
        apart -= apart.clip(-c.LEAST_DEVIATION / 2, c.LEAST_DEVIATION / 2)
        return np.asarray(apart / np.hypot(apart[is_example].std(), c.LEAST_DEVIATION))

    def holds_for_all(self, rows: Mask) -> bool:
        return bool(rows[self.candidates].mean() >= 1 - c.OVERLAP)


def coverage(crowd: Crowd, fit: Floats, features: Matrix | None, traits: Sequence[Matrix], sizes: Ints) -> Floats:
    """`fit` is each row's score for its best class. `traits` are the rows' properties, values and names."""
    found = [crowd.surplus(has, by_source=place > 0) for place, has in enumerate(traits)]
    drift = 0 * fit if features is None else c.DRIFT_UNIT * crowd.drift(features)
    signs = np.maximum(np.column_stack([crowd.standardised(s) for s in (-fit, drift, *(own for own, _ in found))]), -1)
    if crowd.holds_for_all(signs[:, -1] > 1):  # nobody is named like the examples, so names tell the source
        signs[:, [1, -1]] = 0
    is_foreign = np.any([mask for _, mask in found], axis=0)
    is_foreign = crowd.candidates & crowd.holds_for_all(is_foreign)
    signs[:, [1, 3, 4]] *= ~is_foreign.any()  # another source has its own values and words for everything
    causes = np.column_stack([crowd.standardised(np.log1p(sizes)), 3.0 * is_foreign])
    signs = np.column_stack([signs, np.ones(len(signs))])
    covered = expit(-signs @ _fit(crowd, signs, causes, c.NOVELTY_WITH_DRIFT if signs[:, 1].any() else c.NOVELTY))
    members, others = (np.bincount(crowd.best, share * crowd.candidates) for share in (covered, 1 - covered))
    return np.asarray(
        (covered * ((members + 1) / (members + 1 + c.DISGUISED * others))[crowd.best]).clip(c.LEAST_COVERED)
    )


def _fit(crowd: Crowd, signs: Floats, causes: Floats, novelty: tuple[float, ...]) -> Floats:
    """β and then b."""
    rows = np.flatnonzero((crowd.examples > 0) | crowd.candidates)
    kinds, kind = numbered(crowd.best[rows])
    s, z, asked, k = signs[rows], causes[rows], crowd.candidates[rows], signs.shape[1]
    counts = np.where(asked, 1, crowd.examples[rows] / crowd.examples[rows][~asked].mean())
    level = np.log(asked.sum() / (~asked).sum())
    priors = [c.FIT_SIGN, *[c.SURPLUS_SIGN] * (k - 2), novelty, *[c.CAUSE] * 2, *[c.CLASS_RATIO] * len(kinds)]
    centre, spread, lowest, highest = np.array(priors).T
    # Rough standard errors, so that the optimiser sees every unknown on one scale.
    unit = 1 / np.sqrt(np.concatenate([np.full(k + 2, len(rows) / 50), np.bincount(kind, counts) / 5]) + 1)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        point = scaled * unit
        novel, offsets = s @ point[:k], (point - centre) / spread
        other = expit(novel)
        logits = level + z @ point[k : k + 2] + point[k + 2 :][kind] + np.logaddexp(0, novel)
        errors = counts * (expit(logits) - asked)
        pull = (errors + c.TOLL * asked * (1 - other)) * other
        value = counts @ (np.logaddexp(0, logits) - asked * logits) + c.TOLL * (other @ asked) + offsets @ offsets / 2
        gradient = np.concatenate([pull @ s, errors @ z, np.bincount(kind, errors)]) + offsets / spread
        return float(value), gradient * unit

    start = np.where(np.arange(len(centre)) == k - 1, highest, centre)  # where nobody is novel, no slope has a gradient
    return np.asarray((minimise(loss, start / unit, 100, lowest / unit, highest=highest / unit) * unit)[:k])
