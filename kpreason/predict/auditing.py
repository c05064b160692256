"""Bringing a store's confidences into line with its verdicts on a random sample of them."""

import numpy as np
from scipy.special import expit, log_expit, softmax

from kpreason.learn.pool import log_odds
from kpreason.model.arrays import Floats, Mask, among, groups
from kpreason.model.constants import AUDIT_SPREAD, LEAST
from kpreason.model.facts import Relation
from kpreason.predict.guesses import Guesses

_OFFSETS = np.linspace(-8, 8, 161)


def after_audit(belief: Guesses, audited: Relation, types: Relation) -> Guesses:
    """All log-odds move by one offset, and those of each drawn class by one more.

    A sample shows nothing of guesses that are weaker than all its true ones, so those never rise.
    """
    drawn = np.flatnonzero(among(belief.pairs, audited.pairs))
    if not len(drawn):
        return belief
    odds, is_true = log_odds(belief.values.clip(0, 1 - LEAST)), among(belief.pairs[drawn], types.pairs)
    # A drawn guess stands for undecided ones. Its verdict must not make it surer than they are.
    surest = np.full(belief.classes.max() + 1, -np.inf)
    np.maximum.at(surest, np.delete(belief.classes, drawn), np.delete(odds, drawn))
    limits = surest[belief.classes[drawn]]
    odds[drawn] = np.where(np.isfinite(limits), odds[drawn].clip(max=limits.clip(0)), odds[drawn])
    offsets = np.full(len(belief), _offset(odds[drawn], is_true))
    for cls, own in groups(belief.classes[drawn]):
        offsets[belief.classes == cls] += _offset((odds + offsets)[drawn[own]], is_true[own])
    support = np.sort(odds[drawn[is_true]]).searchsorted(odds + AUDIT_SPREAD)
    return Guesses(belief.pairs, expit(odds + np.minimum(offsets, offsets * support / (support + 1))))


def _offset(odds: Floats, is_true: Mask) -> float:
    """The posterior mean under a Cauchy prior, which small doubts hardly move."""
    moved = odds + _OFFSETS[:, None]
    fits = log_expit(np.where(is_true, moved, -moved)).sum(axis=1) - np.log1p((_OFFSETS / AUDIT_SPREAD) ** 2)
    return float(softmax(fits) @ _OFFSETS)
