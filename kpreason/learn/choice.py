"""From held-out scores to probabilities: a choice among options, some of whose labels are wrong.

    P(label) = (1 − ε) · softmax(T · (Σ_k β_k score_k + Σ_k b_k term_k)) + ε · noise

β, b and the rate ε of wrong labels are the most probable; the temperature T is integrated out. Before any
example is seen, the scores are probably useless, which is T = 0.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from kpreason.learn.minimise import minimise
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Mask

_GRID = np.exp(np.linspace(-3, 2, 31))
"""Temperatures, as multiples of the most probable one."""


def softmax(logits: Floats) -> Floats:
    """Over the first axis."""
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


@dataclass(frozen=True)
class Cases:
    inputs: Floats
    """inputs × options × cases: first the scores, whose weights are positive, and then the free terms.
    The first of those is the logit that an option has without any evidence."""
    chosen: Mask
    """options × cases: what the label says."""
    noise: Floats
    """For each case: the probability of its label, if that is wrong."""
    counts: Floats
    optimism: float = 0.0

    def likelihoods(self, logits: Floats, rate: float) -> tuple[Floats, Floats, Floats]:
        chances = softmax(logits)
        right = (chances * self.chosen).sum(axis=0)
        return chances, right, (1 - rate) * right + rate * self.noise + 1e-30


def _parts(inputs: Floats, weights: Floats, scores: int) -> tuple[Floats, Floats]:
    """The logits without evidence, and what the evidence adds to them."""
    return inputs[scores], np.tensordot(weights, inputs, 1) - inputs[scores]


@dataclass(frozen=True)
class Choice:
    weights: Floats
    scores: int
    rate: float
    temperatures: Floats
    """Quantiles of their posterior, given that the scores tell something."""
    skill: float
    """From a half up, the probability that they do. Below, skill is unproven, and this fades as it is disproven."""
    loss: float

    @staticmethod
    def fit(cases: Cases, scores: Floats, terms: Floats, term_spread: Floats, rarity: float) -> Choice:
        """`scores` and `terms` are the weights that are expected of each, and one label in `rarity` to be wrong."""
        count, flat = len(scores), cases.inputs.reshape(len(cases.inputs), -1)
        centre = np.concatenate([np.log(scores), terms])
        spread = np.concatenate([np.full(count, c.SCORE_SPREAD), term_spread])

        def weights_of(point: Floats) -> Floats:
            return np.concatenate([np.exp(point[:count]), point[count:-1]]).astype(np.float32)

        def loss(point: Floats) -> tuple[float, Floats]:
            weights, rate = weights_of(point), float(expit(point[-1]))
            chances, right, total = cases.likelihoods((weights @ flat).reshape(cases.chosen.shape), rate)
            share = (cases.counts / total).astype(np.float32)
            by_weight = flat @ ((1 - rate) * share * chances * (right - cases.chosen)).ravel()
            by_weight[:count] *= weights[:count]
            by_rate = rate * (1 - rate) * share @ (right - cases.noise) - 1 + (rarity + 1) * rate
            offsets = (point[:-1] - centre) / spread
            prior = offsets @ offsets / 2 - np.log(rate) - rarity * np.log1p(-rate)
            return float(prior - cases.counts @ np.log(total)), np.append(by_weight + offsets / spread, by_rate)

        highest = np.concatenate([np.full(count, 5), np.full(len(terms), 200), [3]])
        found = minimise(loss, np.append(centre, -3), 60, -highest - 10, highest=highest, tolerance=1e-5)
        weights, rate = weights_of(found), float(expit(found[-1]))
        base, gain = _parts(cases.inputs, weights, count)
        levels = np.append(0, _GRID).astype(np.float32)
        useless, *others = (cases.counts @ np.log(cases.likelihoods(base + gain * t, rate)[2]) for t in levels)
        fits = np.array(others)
        fits -= ((np.log(_GRID) + found[0] - centre[0]) / c.SCORE_SPREAD) ** 2 / 2
        step = np.log(_GRID[1] / _GRID[0]) / (c.SCORE_SPREAD * np.sqrt(2 * np.pi))
        odds = logsumexp(fits + np.log(step)) - useless - np.log(c.SCEPTICISM)
        skill = float(expit(odds - cases.optimism) if odds >= cases.optimism else min(np.sqrt(expit(odds) / 2), 0.49))
        at = np.cumsum(softmax(fits)).searchsorted((np.arange(c.TEMPERATURES) + 0.5) / c.TEMPERATURES)
        return Choice(weights, count, rate, levels[1:][at], skill, loss(found)[0])

    def __call__(self, inputs: Floats) -> Floats:
        """options × cases: the probability of each option being true, whatever the label says.

        Where skill is unproven, it is the probability if there were some, since class shares alone are no prediction.
        """
        base, gain = _parts(inputs, self.weights, self.scores)
        levels, counts = np.unique(self.temperatures, return_counts=True)
        found = sum(
            softmax(base + gain * t) * np.float32(n / counts.sum()) for t, n in zip(levels, counts, strict=True)
        )
        return np.asarray(found + (softmax(base) - found) * (1 - self.skill) if self.skill >= c.PROVEN else found)
