"""Which guesses the user wants published."""

import numpy as np

from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.arrays import Floats, Ints, among, concat, pack, rank_within
from kpreason.model.matrices import entries
from kpreason.model.settings import Predicting
from kpreason.predict.coherence import STEPS, lifted, most_specific
from kpreason.predict.guesses import Guesses


def confident(guesses: Guesses, taxonomy: Taxonomy, settings: Predicting) -> Guesses:
    if settings.target_precision is None:
        return guesses[guesses.values >= settings.min_confidence]
    return guesses[guesses.values >= _from(guesses.values[most_specific(guesses, taxonomy)], settings.target_precision)]


def _from(values: Floats, precision: float) -> float:
    """The lowest confidence from which on the mean reaches the precision, with a standard error to spare."""
    levels, counts = (column[::-1] for column in np.unique(values, return_counts=True))
    doubtful = counts * (levels < precision)
    margins = np.sqrt(np.cumsum(doubtful * levels * (1 - levels))) + np.cumsum(doubtful) * (1 - precision)
    is_enough = np.cumsum((levels - precision) * counts) >= margins
    return float(levels[is_enough & (levels >= min(precision, 0.5))].min(initial=np.inf))


def wanted(guesses: Guesses, taxonomy: Taxonomy, named: Ints, excluded: Ints, top: int | None) -> Guesses:
    """Of the `named` classes if there are any, and of none that is retired, `excluded` or below an excluded one."""
    unwanted = concat([excluded, taxonomy.supers.subjects(excluded), taxonomy.deprecated])
    guesses = guesses[~np.isin(guesses.classes, unwanted) & (np.isin(guesses.classes, named) | (not len(named)))]
    if top is None:
        return guesses
    return guesses[among(guesses.pairs, lifted(best(guesses, taxonomy, top), taxonomy).pairs)]


def best(guesses: Guesses, taxonomy: Taxonomy, top: int) -> Guesses:
    """So many of each individual. A class yields to a narrower one with half of its confidence, and to no long shot."""
    numbers = taxonomy.number[guesses.classes]
    rows, above = entries(taxonomy.strictly_above[numbers])
    below = Guesses.of(guesses.individuals[rows], taxonomy.classes[above], guesses.values[rows])
    is_answer = guesses.values > 2 * below.value_of(guesses.individuals, guesses.classes)
    rows = np.flatnonzero(is_answer & (taxonomy.speaks_for[numbers] == numbers))
    order = pack(STEPS - np.rint(guesses.values[rows] * STEPS).astype(np.int64), numbers[rows])
    return guesses[rows[rank_within(guesses.individuals[rows], order) < top]]
