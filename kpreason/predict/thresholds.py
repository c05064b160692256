"""Which guesses are sure enough to publish."""

from collections.abc import Sequence

import numpy as np

from kpreason.model.arrays import Floats, Mask, run_ends
from kpreason.model.settings import Predicting
from kpreason.predict.family import Fit
from kpreason.predict.guesses import Guesses


def passing(guesses: Guesses, fits: Sequence[Fit], settings: Predicting) -> Mask:
    precision = settings.target_precision
    if precision is None:
        return guesses.values >= settings.min_confidence
    passed = guesses.values >= precision
    for fit in fits:
        own = np.isin(guesses.classes, fit.classes)
        least = max(_held_out_from(fit, precision), _expected_from(guesses.values[own], precision))
        passed[own] = guesses.values[own] >= least
    return passed


def _expected_from(values: Floats, precision: float) -> float:
    """The lowest confidence from which on the mean reaches the precision. Candidates may be harder than examples."""
    levels, counts = (column[::-1] for column in np.unique(values, return_counts=True))
    return float(levels[np.cumsum(levels * counts) >= precision * np.cumsum(counts)].min(initial=np.inf))


def _held_out_from(fit: Fit, precision: float) -> float:
    """The lowest confidence from which on the held-out guesses were that precise, by one standard error."""
    rows = fit.scored.scores.is_held_out & (fit.lesson.labels @ np.ones(fit.lesson.classes) > 0)
    values, right = fit.confidences[rows].ravel(), fit.chances.known[rows].ravel()
    weights = np.repeat(fit.lesson.counts[rows], fit.confidences.shape[1])
    order = np.argsort(-values, kind="stable")
    values, observed = values[order], np.cumsum((right * weights)[order]) / np.cumsum(weights[order])
    margin = np.sqrt(precision * (1 - precision) / np.arange(1, len(values) + 1))
    reached = np.flatnonzero((observed - margin >= precision) & run_ends(values))
    return max(min(float(values[reached[-1]]), precision), 0.5) if len(reached) else np.inf
