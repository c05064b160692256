"""Which guesses are sure enough to publish."""

import numpy as np

from kpreason.model.arrays import Floats, Mask, run_ends
from kpreason.model.settings import Predicting
from kpreason.predictions.guesses import Guesses
from kpreason.predictions.learner import Fit
from kpreason.predictions.taxonomy import Taxonomy


def passing(guesses: Guesses, fits: list[Fit], settings: Predicting, taxonomy: Taxonomy) -> Mask:
    if settings.target_precision is None:
        return guesses.values >= settings.min_confidence
    thresholds = np.full(len(taxonomy.terms), np.inf)
    for fit in fits:
        own = guesses[np.isin(guesses.classes, fit.classes)]
        values = own.values[~taxonomy.types.holds(own.individuals, own.classes)]
        least = max(threshold_for(fit, settings.target_precision), _expected_from(values, settings.target_precision))
        thresholds[fit.classes] = np.minimum(thresholds[fit.classes], least)
    return np.asarray(guesses.values >= thresholds[guesses.classes])


def _expected_from(values: Floats, precision: float) -> float:
    """The lowest confidence from which on the mean reaches the precision. Candidates may be harder than examples."""
    levels, counts = (column[::-1] for column in np.unique(values, return_counts=True))
    return float(levels[np.cumsum(levels * counts) >= precision * np.cumsum(counts)].min(initial=np.inf))


def threshold_for(fit: Fit, precision: float) -> float:
    """The lowest confidence from which on the family's held-out guesses were that precise, with a margin of one
    standard error. Their mean confidence must reach it too. Infinite if there is none.
    """
    rows = fit.runs.scored
    values, right = fit.values[rows].ravel(), fit.chances.known[rows].ravel()
    weights = np.repeat(fit.counts[rows], fit.values.shape[1])
    order = np.argsort(-values, kind="stable")
    values, right, weights = values[order], right[order], weights[order]
    observed, expected = (np.cumsum(x * weights) / np.cumsum(weights) for x in (right, values))
    margin = np.sqrt(precision * (1 - precision) / np.arange(1, len(values) + 1))
    reached = np.flatnonzero(
        (observed - margin >= precision) & (expected >= precision) & run_ends(values) & (values >= 0.5)
    )
    return float(values[reached[-1]]) if len(reached) else np.inf
