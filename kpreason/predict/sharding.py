"""A family of very many classes, cut into shards so that the cost is linear in the classes.

Each individual goes to the shards of the classes whose centroids it is nearest to. The examples that stray into a shard
in that way are its examples of "none of these", so the confidence allows for the routing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kpreason.features.views import Views, together
from kpreason.labels.knowledge import Examples
from kpreason.model import constants as c
from kpreason.model.arrays import Ints, concat, rank_within
from kpreason.model.matrices import (
    column_counts,
    entries,
    keep_entries,
    matrix,
    reciprocal,
    row_sums,
    tf_idf,
    unit_rows,
)
from kpreason.predict.family import Fit, Question
from kpreason.predict.guesses import Guesses
from kpreason.predict.materials import Sources


def shards(sources: Sources, question: Question) -> list[Question]:
    family, examples = question.family, question.examples
    if len(family.classes) <= c.MOST_CLASSES:
        return [question]
    taxonomy = sources.knowledge.taxonomy
    everyone = taxonomy.terms.ordered(np.union1d(examples.ids, question.asked))
    rows, classes = entries(taxonomy.memberships(everyone)[:, family.classes])
    routed, near = _nearest_classes(sources, question, everyone, rows, classes)
    count = -(-len(family.classes) // c.SHARD)
    found = []
    for shard in range(count):
        own = np.flatnonzero(np.arange(len(family.classes)) * count // len(family.classes) == shard)
        members, visitors = (
            everyone[at[(to >= own[0]) & (to <= own[-1])]] for at, to in ((rows, classes), (routed, near))
        )
        kept = np.isin(examples.ids, members)
        strays = np.setdiff1d(np.intersect1d(visitors, examples.ids), members)
        sample = Examples(examples.ids[kept], examples.strata[kept], examples.ranks[kept]).beside(
            strays, taxonomy.terms
        )
        asked = np.intersect1d(question.asked, visitors)
        if kept.any() and (len(asked) or sources.every_fold or not family.exclusive):
            found.append(
                Question(replace(family, classes=family.classes[own], shard_of=int(family.classes[0])), sample, asked)
            )
    return found


def shared_out(fits: Sequence[Fit]) -> list[Guesses]:
    """The guesses of each fit, with the shards of an exclusive family as rivals: their odds against "none" add up."""
    found, by_family = [fit.guesses for fit in fits], defaultdict(list)
    for place, fit in enumerate(fits):
        if fit.family.exclusive and fit.family.shard_of is not None:
            by_family[fit.family.parent, fit.family.shard_of].append(place)
    for places in by_family.values():
        own = [found[place] for place in places]
        odds = [g.values / (1 - np.bincount(g.individuals, g.values)[g.individuals]).clip(c.LEAST) for g in own]
        totals = 1 + np.bincount(concat([g.individuals for g in own]), np.concatenate(odds))
        for place, guesses, ours in zip(places, own, odds, strict=True):
            found[place] = Guesses(guesses.pairs, ours / totals[guesses.individuals])
    return found


def _nearest_classes(
    sources: Sources, question: Question, everyone: Ints, rows: Ints, classes: Ints
) -> tuple[Ints, Ints]:
    """(row, class), by the features that few classes have. An example is left out of its own centroid."""
    views = Views(sources.evidence.around(everyone), sources.knowledge.other_types(question.family))
    features = unit_rows(
        tf_idf(together([v.shared() for v in (views.has, views.type, views.value, views.word, views.name)]), 1)
    )
    labels = matrix(rows, classes, (len(everyone), len(question.family.classes)))
    sums = (labels.T @ features).tocsr()
    lengths = np.sqrt(row_sums(sums.multiply(sums).tocsr()))
    features = keep_entries(features, (column_counts(sums) <= c.SHORTLIST * 4)[features.indices])
    own = row_sums(features.multiply(features).tocsr())
    scores = (features @ sums.T - matrix(rows, classes, labels.shape, own[rows])).tocsr()
    routed, near = entries(scores)
    values = scores.data * reciprocal(lengths)[near]
    best = np.zeros(len(everyone), np.float32)
    np.maximum.at(best, routed, values)
    kept = (values > np.maximum(best[routed] / 2, 1e-4)) & (rank_within(routed, -values.round(5)) < 3)
    lost = np.flatnonzero(best <= 1e-4)  # with common features alone, the largest class is the likeliest
    return concat([routed[kept], lost]), concat([near[kept], np.full(len(lost), column_counts(labels).argmax())])
