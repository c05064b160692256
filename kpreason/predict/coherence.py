"""Making confidences obey the ontology."""

from collections import defaultdict

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, among, distinct, numbered, pack, rank_within
from kpreason.compute.matrices import row_entries
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model.facts import Relation
from kpreason.predict.guesses import Guesses

STEPS = 1000
"""Confidences are multiples of 1 / STEPS, and never 1: that is for what is proven."""


def _supers(guesses: Guesses, taxonomy: Taxonomy) -> tuple[Ints, Ints]:
    """For each guess and each class at or above its class: the guess's position, and that class."""
    if taxonomy.target.is_placing:  # a proposed parent's ancestors are no parents
        return np.arange(len(guesses)), guesses.classes
    owners, places = row_entries(taxonomy.above, taxonomy.number[guesses.classes])
    return owners, taxonomy.classes[taxonomy.above.indices[places]]


def lifted(
    guesses: Guesses, taxonomy: Taxonomy, companions: Guesses | None = None, *, is_exclusive: bool = False
) -> Guesses:
    """With every superclass and equivalent class, at the probability that one of the guesses under it is true.

    `companions` are (class, class) with the share of the first's members that have the second too.
    """
    owners, supers = _supers(guesses, taxonomy)
    implied = Guesses(pack(owners, supers), guesses.values[owners])
    if companions:
        at, others = Relation(companions.pairs).follow(guesses.classes)
        along = Guesses(pack(at, others), guesses.values[at] * companions.value_of(guesses.classes[at], others))
        owners, supers = _supers(along, taxonomy)
        implied = Guesses.best_of([implied, Guesses(pack(at[owners], supers), along.values[owners])])
    individuals = guesses.individuals[implied.individuals]
    if is_exclusive:
        return Guesses.of(individuals, implied.classes, implied.values, np.add)
    none = Guesses.of(individuals, implied.classes, 1 - implied.values, np.multiply)
    return Guesses(none.pairs, 1 - none.values)


def under_their_supers(guesses: Guesses, taxonomy: Taxonomy) -> Guesses:
    """No class above any superclass of it that is not known. `guesses` must have been lifted."""
    owners, supers = _supers(guesses, taxonomy)
    individuals = guesses.individuals[owners]
    bounds = np.where(taxonomy.types.holds(individuals, supers), 1, guesses.value_of(individuals, supers))
    values = guesses.values.copy()
    np.minimum.at(values, owners, bounds)
    return Guesses(guesses.pairs, values)[values > 0]


def most_specific(guesses: Guesses, taxonomy: Taxonomy) -> Mask:
    owners, places = row_entries(taxonomy.strictly_above, taxonomy.number[guesses.classes])
    covered = pack(guesses.individuals[owners], taxonomy.classes[taxonomy.strictly_above.indices[places]])
    return ~among(guesses.pairs, distinct(covered))


def without_loops(guesses: Guesses, taxonomy: Taxonomy) -> Guesses:
    """Where terms get parents: the surest first, less each that would close a loop together with those before it."""
    if not taxonomy.target.is_placing:
        return guesses
    parents, kept = defaultdict[int, list[int]](list), np.ones(len(guesses), np.bool_)
    for narrow, broad in zip(*(column.tolist() for column in taxonomy.stated_types.columns), strict=True):
        parents[narrow].append(broad)
    individuals, classes = guesses.individuals, guesses.classes
    for row in np.lexsort((taxonomy.number[classes], taxonomy.number[individuals], -guesses.values)).tolist():
        above, frontier = set[int](), {int(classes[row])}
        while frontier:
            above |= frontier
            frontier = {broad for narrow in frontier for broad in parents[narrow]} - above
        if (term := int(individuals[row])) in above:
            kept[row] = False
        else:
            parents[term].append(int(classes[row]))
    return guesses[kept]


def coherent(guesses: Guesses, exclusions: Exclusions) -> Guesses:
    """Rounded, without what is known or ruled out, and with mutually disjoint classes summing to 1 at most."""
    taxonomy = exclusions.taxonomy
    individuals, classes = guesses.individuals, guesses.classes
    guesses = guesses[~taxonomy.types.holds(individuals, classes) & ~exclusions.ruled_out(individuals, classes)]
    steps = np.minimum(np.rint(guesses.values * STEPS), STEPS - 1)
    if len(exclusions.apart) and len(guesses):
        steps = _within_one(guesses, steps, exclusions)
    return under_their_supers(Guesses(guesses.pairs, steps / STEPS), taxonomy)


def _within_one(guesses: Guesses, steps: Floats, exclusions: Exclusions) -> Floats:
    """Go down each individual's guesses, and cut each to what the disjoint ones before it have left.

    The earlier guesses are sorted into chains of classes that are not disjoint. A mutually disjoint set has at most
    one from each chain, so the sum of the chains' greatest members bounds its total.
    """
    kinds, kind = numbered(guesses.classes)
    disjoint = exclusions.disjoint(kinds, kinds)
    owner = numbered(guesses.individuals)[1]
    by_text = exclusions.taxonomy.number[guesses.classes]
    rank = rank_within(owner, pack(STEPS - steps.astype(np.int64), by_text))
    table = np.full((owner.max() + 1, rank.max() + 1), -1)
    table[owner, rank] = np.arange(len(steps))
    steps, chain = steps.copy(), np.zeros(len(steps), np.int64)
    for place in range(1, table.shape[1]):
        rows = table[table[:, place] >= 0]
        now, before = rows[:, place], rows[:, :place]
        row, column = np.nonzero(disjoint[np.repeat(kind[now], place), kind[before].ravel()].reshape(before.shape))
        rivals = before[row, column]
        loads = np.full((len(now), place + 1), -1.0)
        np.maximum.at(loads, (row, chain[rivals]), steps[rivals])
        steps[now] = np.clip(STEPS - np.maximum(loads, 0).sum(axis=1), 0, steps[now])
        chain[now] = (loads < 0).argmax(axis=1)
    return steps
