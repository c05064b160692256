"""Classes with no example, predicted from what the ontology says of them.

What the families leave to "none of these" is shared out by a choice among all declared classes. That choice is
calibrated on how well names find the classes that do have examples.
"""

from collections.abc import Callable, Sequence

import numpy as np

from kpreason.features.names import Likeness, likenesses
from kpreason.labels.families import Family
from kpreason.labels.knowledge import Examples
from kpreason.learn.calibration import held, shortlist
from kpreason.learn.choice import Cases, Choice
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, Mask, concat, distinct
from kpreason.model.matrices import Matrix, entries, matrix, pattern, row_sums, scale_rows
from kpreason.predict.guesses import Guesses
from kpreason.predict.materials import Sources


def by_names(sources: Sources, families: Sequence[Family], belief: Guesses) -> Guesses:
    knowledge, taxonomy = sources.knowledge, sources.knowledge.taxonomy
    stops = distinct(concat([family.classes for family in families]))
    is_empty = np.asarray(taxonomy.above.T @ taxonomy.sizes == 0)
    typed = distinct(taxonomy.stated_types.columns[0])
    asked = concat(
        [np.setdiff1d(taxonomy.individuals, typed), *(knowledge.unplaced(f) for f in families if f.parent >= 0)]
    )
    asked = np.setdiff1d(asked, taxonomy.closure.suspects)
    if not is_empty.any() or not len(asked) or len(typed) < c.LEAST_EXAMPLES:
        return Guesses()
    rests = _rests(sources, asked, stops, belief)
    asked, rests = asked[(open_ := row_sums(rests) >= c.LEAST_PARENT)], rests[np.flatnonzero(open_)]

    typed = taxonomy.terms.ordered(typed)
    owners, classes = taxonomy.stated_types.follow(typed)
    labels = matrix(owners, taxonomy.number[classes], (len(typed), len(taxonomy.classes)))
    sample = Examples.of(typed, labels, taxonomy.terms).at_most(c.HELD_OUT, c.ENOUGH)[0]
    network = sources.evidence.around(taxonomy.terms.ordered(distinct(concat([sample.ids, asked]))))
    found = likenesses(taxonomy.closure.stated, network, taxonomy.classes, sources.embedder)
    own = labels[np.flatnonzero(np.isin(typed, sample.ids))] @ taxonomy.equivalent
    listed, inputs = _options(found, network.row_of(sample.ids), lambda rows: is_empty | (own[rows].toarray() > 0))
    chosen = held(own, listed).T & (inputs[:-1, :-1].max(axis=0) > 0)
    # Members of one class are named alike, so each class is one witness, however many it has.
    counts = 1 / np.bincount(sample.strata)[sample.strata]
    cases = Cases(inputs, np.vstack([chosen, ~chosen.any(axis=0)]), np.zeros(len(sample)), counts)
    choice = Choice.fit(cases, np.ones(len(found)), np.ones(1), np.ones(1) / 2, c.NOISE_PRIOR)

    if choice.skill < c.PROVEN:
        return Guesses()
    homes = _lowest(taxonomy.above[:, stops], taxonomy.strictly_above[stops][:, stops])
    homes = scale_rows(homes, is_empty / row_sums(homes))
    # A name that fits a class which the individual is known to have is thereby explained.
    known = taxonomy.memberships(asked)
    listed, inputs = _options(
        found, network.row_of(asked), lambda rows: (rests[rows] @ homes.T + known[rows]).toarray() >= c.LEAST
    )
    values = choice(inputs)[:-1].T * (inputs[:-1, :-1].max(axis=0).T > 0)
    values *= 1 - 1 / (1 + (counts.sum() / c.WITNESSES) ** 2)
    rows, places = np.nonzero(values >= c.LEAST)
    classes = listed[rows, places]
    values = values[rows, places] * row_sums(rests[rows].multiply(homes[classes]).tocsr())
    guesses = Guesses.of(asked[rows], taxonomy.classes[classes], values)
    return guesses[guesses.values >= c.LEAST]


def _lowest(above: Matrix, between: Matrix) -> Matrix:
    """Of the stops at or above each row, those with none of the others below them; or else one more column, the top."""
    lowest = pattern((above - pattern(above @ between)).tocsr())
    rows, columns = entries(lowest)
    tops = np.flatnonzero(row_sums(lowest) == 0)
    shape = above.shape[0], above.shape[1] + 1
    return matrix(concat([rows, tops]), concat([columns, np.full(len(tops), above.shape[1])]), shape)


def _rests(sources: Sources, asked: Ints, stops: Ints, belief: Guesses) -> Matrix:
    """asked × (stops, then the top): the confidence in that class and in none of the stops below it."""
    taxonomy = sources.knowledge.taxonomy
    own = belief[np.isin(belief.individuals, asked)]
    shape = len(asked), len(taxonomy.classes)
    sure = matrix(asked.searchsorted(own.individuals), taxonomy.number[own.classes], shape, own.values)
    sure = sure.maximum(taxonomy.memberships(asked)).tocsr()[:, stops]
    between = taxonomy.strictly_above[stops][:, stops]
    rows, columns = entries(sure)
    everyone = np.arange(len(asked))
    values = np.concatenate([sure.data, np.ones(len(asked))])
    places = concat([rows, everyone]), concat([columns, np.full(len(asked), len(stops))])
    rests: Matrix = (matrix(*places, (len(asked), len(stops) + 1), values) - sure @ _lowest(between, between)).tocsr()
    rests.data = rests.data.clip(0)
    return rests


def _options(found: Sequence[Likeness], rows: Ints, is_open: Callable[[Ints], Mask]) -> tuple[Ints, Floats]:
    """Each row's best fitting open classes, and the inputs of a choice among them and one more option, "another"."""
    lists, inputs = [], []
    classes = np.arange(found[0].classes.shape[0])
    for block in np.array_split(np.arange(len(rows)), len(rows) * len(classes) // c.CELLS + 1):
        values = np.stack([likeness.between(rows[block], classes) for likeness in found]) * is_open(block)
        lists.append(shortlist(values.sum(axis=0), c.SHORTLIST))
        inputs.append(np.take_along_axis(values, lists[-1][None], 2))
    scores = c.NAME_UNIT * np.concatenate(inputs, axis=1).transpose(0, 2, 1)
    padded = np.pad(scores, ((0, 1), (0, 1), (0, 0)))
    padded[-1, -1] = c.NAMELESS
    return np.vstack(lists), padded
