"""Which verdicts would teach most: those that take most from the model's variance where it is in doubt."""

from collections.abc import Sequence

import numpy as np

from kpreason.model.arrays import Floats, Ints, concat
from kpreason.model.constants import RIDGE
from kpreason.model.matrices import gram
from kpreason.predict.guesses import Guesses
from kpreason.predict.model import Model

_MOST_WEIGHED, _MOST_ASKED = 1000, 100
"""So many predictions are compared with each other and with as many examples, to fill one sitting."""


def worth_asking(guesses: Guesses, by_text: Ints, models: Sequence[Model]) -> Floats:
    """Higher for what to ask first. `by_text` is an order of the guesses that does not depend on term ids."""
    worth = guesses.values * (1 - guesses.values)
    chosen = by_text[np.sort(np.argsort(-worth[by_text], kind="stable")[:_MOST_WEIGHED])]
    unknown, doubt = _covariance(guesses[chosen], models), worth[chosen].astype(np.float32)
    waiting = np.ones(len(chosen), np.bool_)
    for turn in range(min(len(chosen), _MOST_ASKED)):
        own = unknown.diagonal()
        taught = (unknown**2 @ doubt - own**2 * doubt) / (own + RIDGE)
        best = int(np.argmax(np.where(waiting, (taught + 1e-6) * doubt, -1)))
        worth[chosen[best]], waiting[best] = _MOST_ASKED - turn, False
        doubt *= 1 - (unknown[best] ** 2 / (own * own[best] + 1e-12)).clip(0, 1)  # its verdict speaks for its doubles
        unknown -= np.outer(unknown[best], unknown[best] / (own[best] + RIDGE))
    return worth


def _covariance(guesses: Guesses, models: Sequence[Model]) -> Floats:
    """Of the scores behind the guesses, given the examples. Guesses of different questions have none."""
    found = np.zeros((len(guesses),) * 2, np.float32)
    for model in reversed(models):
        rows = model.rows_of(guesses.individuals)
        own = np.flatnonzero((rows >= 0) & np.isin(guesses.classes, model.classes))
        if (size := len(own)) > 1:
            examples = np.flatnonzero(model.is_example)
            examples = examples[:: len(examples) // _MOST_WEIGHED + 1]
            prior = gram(model.features[concat([rows[own], examples])]) + 1
            between, known = prior[size:, :size], prior[size:, size:] + RIDGE * np.eye(len(examples))
            found[np.ix_(own, own)] = prior[:size, :size] - between.T @ np.linalg.solve(known, between)
    return found
