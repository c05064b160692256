"""Which verdicts would teach most: on doubtful predictions with many doubtful look-alikes, and one from each crowd."""

from collections.abc import Sequence

import numpy as np

from kpreason.model.arrays import Floats, Ints
from kpreason.model.matrices import gram, unit_rows
from kpreason.predict.guesses import Guesses
from kpreason.runs.dossier import Dossier

_MOST_WEIGHED = 2000
"""Of the most doubtful predictions, so many are compared with each other. No sitting decides more."""


def worth_asking(guesses: Guesses, by_text: Ints, dossiers: Sequence[Dossier]) -> Floats:
    """Higher for what to ask first. `by_text` is an order of the guesses that does not depend on term ids."""
    doubt = guesses.values * (1 - guesses.values) ** 0.5
    worth = doubt.copy()
    chosen = by_text[np.sort(np.argsort(-doubt[by_text], kind="stable")[:_MOST_WEIGHED])]
    alike = _likeness(guesses[chosen], dossiers)
    open_ = 1 - guesses.values[chosen]
    waiting = np.ones(len(chosen), np.bool_)
    for turn in range(min(len(chosen), _MOST_WEIGHED // 10)):
        best = int(np.argmax(np.where(waiting, (alike @ open_) * doubt[chosen], -1)))
        worth[chosen[best]], waiting[best] = _MOST_WEIGHED - turn, False
        open_ *= 1 - alike[best]
    return worth


def _likeness(guesses: Guesses, dossiers: Sequence[Dossier]) -> Floats:
    """Between 0 and 1, for two guesses of one family: how much more alike their individuals are than the usual two."""
    found = np.eye(len(guesses), dtype=np.float32)
    for dossier in dossiers:
        rows = dossier.rows_of(guesses.individuals)
        own = np.flatnonzero((rows >= 0) & np.isin(guesses.classes, dossier.classes))
        if len(own) > 1:
            cosines = gram(unit_rows(dossier.features[rows[own]]))
            usual = min(float(np.median(cosines)), 0.9)
            block = np.ix_(own, own)
            found[block] = np.maximum(found[block], ((cosines - usual) / (1 - usual)).clip(0, 1) ** 2)
    return found
