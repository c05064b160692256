"""From what the models believe to what is published: logic, the user's filters, and the threshold."""

import numpy as np

from kpreason.compute.arrays import Floats, Ints, among, concat, pack, rank_within
from kpreason.compute.matrices import entries
from kpreason.labels.taxonomy import Taxonomy
from kpreason.predict.coherence import STEPS, coherent, lifted, most_specific, under_their_supers, without_loops
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.vetoes import refuted
from kpreason.reasoning.reasoner import Reasoner


def publishable(belief: Guesses, knowledge: Knowledge, reasoner: Reasoner) -> tuple[Guesses, int]:
    """With the number of guesses that were refuted."""
    taxonomy, settings, precision = knowledge.taxonomy, knowledge.settings, knowledge.settings.target_precision
    belief = belief if knowledge.among is None else belief[np.isin(belief.individuals, knowledge.among)]
    guesses = coherent(belief, knowledge.exclusions)
    guesses = guesses[guesses.values >= (settings.min_confidence if precision is None else min(precision, 0.5))]
    is_refuted = refuted(guesses, knowledge, reasoner)
    guesses = without_loops(under_their_supers(guesses[~is_refuted], taxonomy), taxonomy)
    guesses = _wanted(guesses, taxonomy, knowledge.named, knowledge.excluded, settings.top)
    if precision is not None:
        guesses = guesses[guesses.values >= _threshold(guesses, taxonomy, precision)]
    return guesses, int(is_refuted.sum())


def _threshold(guesses: Guesses, taxonomy: Taxonomy, precision: float) -> float:
    """The lowest confidence from which on the most specific guesses are so precise, with a standard error to spare."""
    values: Floats = guesses.values[most_specific(guesses, taxonomy)]
    levels, counts = (column[::-1] for column in np.unique(values, return_counts=True))
    doubtful = counts * (levels < precision)
    margins = np.sqrt(np.cumsum(doubtful * levels * (1 - levels))) + np.cumsum(doubtful) * (1 - precision)
    return float(levels[np.cumsum((levels - precision) * counts) >= margins].min(initial=np.inf))


def _wanted(guesses: Guesses, taxonomy: Taxonomy, named: Ints, excluded: Ints, top: int | None) -> Guesses:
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
