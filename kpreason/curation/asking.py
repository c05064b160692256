"""Which verdicts would teach most: those on doubtful predictions that are like many other doubtful ones."""

from collections.abc import Sequence

import numpy as np

from kpreason.model.arrays import Floats, Ints
from kpreason.model.matrices import gram, unit_rows
from kpreason.predict.guesses import Guesses
from kpreason.predict.model import Model

_MOST_WEIGHED, _MOST_ASKED = 1000, 100
"""So many predictions are compared with each other, to fill one sitting."""


def worth_asking(guesses: Guesses, models: Sequence[Model]) -> Floats:
    """Higher for what to ask first."""
    worth = guesses.values * (1 - guesses.values)
    chosen: Ints = np.sort(np.argsort(-worth, kind="stable")[:_MOST_WEIGHED])
    alike, doubt = _cosines(guesses[chosen], models) ** 2, worth[chosen].astype(np.float32)
    waiting = np.ones(len(chosen), np.bool_)
    for turn in range(min(len(chosen), _MOST_ASKED)):
        best = int(np.argmax(np.where(waiting, (alike @ doubt) * doubt, -1)))
        worth[chosen[best]], waiting[best] = _MOST_ASKED - turn, False
        doubt *= (1 - alike[best]).clip(0)  # its verdict speaks for its look-alikes
    return worth


def _cosines(guesses: Guesses, models: Sequence[Model]) -> Floats:
    """Of the individuals' features. Guesses of different questions have nothing in common."""
    found = np.eye(len(guesses), dtype=np.float32)
    for model in reversed(models):
        rows = model.rows_of(guesses.individuals)
        if len(own := np.flatnonzero((rows >= 0) & np.isin(guesses.classes, model.classes))) > 1:
            found[np.ix_(own, own)] = gram(unit_rows(model.features[rows[own]]))
    return found
