"""Fitting the coefficients of the confidence to episodes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.episodes import Episode
from kpreason.compute.threads import in_threads
from kpreason.predict.confidence import COEFFICIENTS, Accounts, Coefficients

_LOG_LOSS = 0.25
"""Its weight beside the squared error, which alone would not mind being sure and wrong."""
_PENALTY = 0.0002
"""On each squared coefficient. It only settles what the episodes leave open."""
_STARTS = (1.0, 2.0)
"""The loss has more than one valley, since doubts can stand in for each other. The better end is kept."""


class Loss:
    def __init__(self, episodes: Sequence[Episode]) -> None:
        starts = np.cumsum([0, *(own.accounts.rows.max(initial=0) + 1 for own in episodes)])
        parts = [replace(own.accounts, rows=own.accounts.rows + at) for own, at in zip(episodes, starts, strict=False)]
        accounts, weights = Accounts.joined(parts), np.concatenate([own.weights for own in episodes])
        is_kept = np.bincount(accounts.rows, weights)[accounts.rows] > 0  # a pair's confidence depends on its whole row
        self._accounts, self._weights = accounts[is_kept], weights[is_kept]
        self._is_true = np.concatenate([own.is_true for own in episodes])[is_kept]

    def __call__(self, coefficients: Coefficients) -> float:
        found = self._accounts.confidences(coefficients).clip(1e-4, 1 - 1e-4)
        right = np.where(self._is_true, found, 1 - found)
        return float((self._weights * ((1 - right) ** 2 - _LOG_LOSS * np.log(right))).sum())


def fit(episodes: Sequence[Episode]) -> Coefficients:
    """None below 0."""
    loss = Loss(episodes)

    def penalised(point: np.ndarray) -> float:
        return loss(dict(zip(COEFFICIENTS, point, strict=True))) + _PENALTY * point @ point

    starts = [[4 if name == "kind" else first for name in COEFFICIENTS] for first in _STARTS]
    bounds = [(0, None)] * len(COEFFICIENTS)
    options = {"eps": 1e-6, "ftol": 1e-8, "maxiter": 150}
    ends = in_threads(lambda own: minimize(penalised, own, method="L-BFGS-B", bounds=bounds, options=options), starts)
    found = min(ends, key=lambda end: end.fun)
    return dict(zip(COEFFICIENTS, found.x.round(2).tolist(), strict=True))
