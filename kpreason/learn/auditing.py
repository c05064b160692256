"""Bringing confidences into line with verdicts on a random sample of them."""

import numpy as np
from scipy.special import expit, logit

from kpreason.learn.choice import softmax
from kpreason.model.arrays import Floats, Mask
from kpreason.model.constants import AUDIT_SPREAD, LEAST

_OFFSETS = np.linspace(-8, 8, 161)


def audit_offset(confidences: Floats, true: Mask) -> float:
    """What to add to all log-odds: the posterior mean under a Cauchy prior, which small doubts hardly move."""
    chances = expit(logit(confidences.clip(LEAST, 1 - LEAST)) + _OFFSETS[:, None])
    fits = np.log(np.where(true, chances, 1 - chances)).sum(axis=1) - np.log1p((_OFFSETS / AUDIT_SPREAD) ** 2)
    return float(softmax(fits) @ _OFFSETS)


def moved(values: Floats, offset: float) -> Floats:
    return np.asarray(expit(logit(values.clip(0, 1 - LEAST)) + offset))
