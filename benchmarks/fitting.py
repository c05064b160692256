"""Fitting the coefficients of the confidence to episodes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.episodes import Episode
from kpreason.predict.confidence import COEFFICIENTS, Accounts, Coefficients

_LOG_LOSS = 0.25
"""Its weight beside the squared error, which alone would not mind being sure and wrong."""
_PENALTY = 0.0002
"""On each squared coefficient. It only settles what the episodes leave open."""


class Loss:
    def __init__(self, episodes: Sequence[Episode]) -> None:
        starts = np.cumsum([0, *(own.accounts.rows.max(initial=0) + 1 for own in episodes)])
        parts = [replace(own.accounts, rows=own.accounts.rows + at) for own, at in zip(episodes, starts, strict=False)]
        self._accounts = Accounts.joined(parts)
        self._is_true = np.concatenate([own.is_true for own in episodes])
        self._weights = np.concatenate([own.weights for own in episodes])

    def __call__(self, coefficients: Coefficients) -> float:
        found = self._accounts.confidences(coefficients).clip(1e-4, 1 - 1e-4)
        right = np.where(self._is_true, found, 1 - found)
        return float((self._weights * ((1 - right) ** 2 - _LOG_LOSS * np.log(right))).sum())


def fit(episodes: Sequence[Episode], without: Collection[str] = ()) -> Coefficients:
    """None below 0, and those `without` at 0."""
    loss = Loss(episodes)

    def penalised(point: np.ndarray) -> float:
        return loss(dict(zip(COEFFICIENTS, point, strict=True))) + _PENALTY * point @ point

    start = [0 if name in without else 4 if name == "kind" else 1 for name in COEFFICIENTS]
    bounds = [(0, 0 if name in without else None) for name in COEFFICIENTS]
    found = minimize(
        penalised, start, method="L-BFGS-B", bounds=bounds, options={"eps": 1e-6, "ftol": 1e-8, "maxiter": 150}
    )
    return dict(zip(COEFFICIENTS, found.x.round(2).tolist(), strict=True))
