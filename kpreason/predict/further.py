"""Classes that members may lack. The odds are those that a class is stated, given the member's other classes."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from kpreason.experts.other_classes import other_classes
from kpreason.learn.pool import Ranking, fit_line, log_odds
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints
from kpreason.model.matrices import entries, keep_entries, row_sums, values_at
from kpreason.predict.model import Calibrate
from kpreason.predict.posing import Posed
from kpreason.predict.signs import Signs


def further_signs(posed: Posed, ranking: Ranking, about: Mapping[str, float]) -> Signs:
    """A likely class that is not stated has gone missing, or is false. How complete the class is tells which."""
    problem, training, width = posed.problem, posed.problem.training, posed.problem.training.classes
    known, held = posed.known[:, :width], row_sums(posed.known)
    shares = ranking.as_matrix(ranking.shares() * (held > 0)[:, None], posed.known.shape[1])[:, :width]
    voted, linear = other_classes(problem, known, shares)
    rows, columns = entries(linear)
    linear = keep_entries(linear, held[rows] > values_at(known, rows, columns))
    (rows, columns), line = entries(linear), linear.data
    stated, votes = values_at(known, rows, columns) > 0, values_at(voted, rows, columns)
    alone, others = log_odds(values_at(shares, rows, columns) + c.LEAST / c.FEW), held[rows] - stated
    sizes = np.log1p(training.sizes[columns])
    inputs = [alone, line, np.sqrt(line.clip(0)), votes, np.log(votes + c.LEAST), np.log(others), sizes]
    taught = np.flatnonzero(rows < min(training.examples, 2 * c.SAMPLE))
    weights = fit_line([own[taught] for own in inputs], stated[taught])
    odds = (np.column_stack(inputs) @ weights[:-1] + weights[-1]).astype(np.float32)

    mean = odds[stated].sum() / (stated.sum() + 1)
    usual = (np.bincount(columns, odds * stated, width) + mean) / (np.bincount(columns, stated, width) + 1)
    is_high = odds >= usual[columns]
    complete = (np.bincount(columns, is_high & stated, width) + 0.5) / (np.bincount(columns, is_high, width) + 1)
    surest = np.argsort(-odds)[: stated.sum() // 4 + 1]
    values = {
        "odds": odds,
        "odds alone": alone,
        "odds alone over the examples'": odds - usual[columns],
        "score": line,
        "agreement": votes,
        "rivals": others,
        "class: examples": sizes,
        "class: stated": posed.fairness[columns],
        "class: precision": complete[columns],
        "graph: accuracy": (stated[surest].sum() + 0.5) / (len(surest) + 1),
        "member": 1.0,
        **about,
    }
    return Signs(rows, columns, values)[~stated & (odds >= np.log(c.FEW * c.LEAST))]


def in_their_order(calibrate: Calibrate) -> Calibrate:
    """The calibrator says how many of the classes are missing. Which ones, this graph's own odds tell better."""

    def moved(signs: Signs, individuals: Ints, classes: Ints) -> Floats:
        odds, missing = signs.get("odds"), calibrate(signs, individuals, classes).sum()
        offsets = np.linspace(-2 * c.FEW, c.FEW, c.QUANTILES * 2)
        return np.asarray(expit(odds + np.interp(missing, [expit(odds + own).sum() for own in offsets], offsets)))

    return moved
