"""Which individuals the model finds alike, and what else it would call them."""

from collections.abc import Sequence

import numpy as np

from kpreason.compute.arrays import NONE, Floats, Ints, concat, distinct, ranges_of, rank_within
from kpreason.compute.matrices import Matrix, Products, gram, row_sums, unit_rows
from kpreason.predict.guesses import Guesses
from kpreason.predict.model import Model
from kpreason.runs.run import Run
from kpreason.runs.tallies import Holders, Tally
from kpreason.runs.traits import Trait, phrases

ALIKE = 0.5
"""The least cosine with a group's leader: from here on, two individuals have more in common than apart."""
_BLOCK = 2000
"""So many rows are compared with each other at once, and so many leaders stay open to later rows."""
_LEAST_RIVAL = 0.005
"""After the runner-up, a class whose confidence rounds to 0% is not worth offering."""
_MOST_TRAITS, _MOST_EXAMPLES = 5, 5


def model_of(run: Run, p: int, individuals: Ints, cls: int) -> Model | None:
    """The first that has the class and these individuals, or else the first that has most of them."""
    cls = run.closure.aliases.representative_of(cls)

    def fit(model: Model) -> tuple[bool, int]:
        return cls in model.classes, int((model.rows_of(individuals) >= 0).sum())

    return max((model for model in run.models(p) if fit(model)[1]), key=fit, default=None)


def leaders(features: Matrix) -> Ints:
    """For each row, the row that leads its group. Those with the most look-alikes lead first."""
    rows, leader, open_ = unit_rows(features), np.arange(features.shape[0]), NONE
    for start in range(0, len(leader), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(leader)))
        if len(open_):
            cosines = Products(rows[open_])(rows[block])
            joins = cosines.max(axis=1) >= ALIKE
            leader[block[joins]], block = open_[cosines.argmax(axis=1)[joins]], block[~joins]
        cosines = gram(rows[block])
        alike, is_free, found = cosines >= ALIKE, np.ones(len(block), np.bool_), []
        sociable = np.flatnonzero(alike.sum(axis=1) > 1)
        for row in sociable[np.argsort(-(cosines * alike).sum(axis=1)[sociable].round(3), kind="stable")].tolist():
            if is_free[row]:
                found.append(row)
                is_free &= ~alike[row]
        if found:
            leader[block[~is_free]] = block[found][cosines[~is_free][:, found].argmax(axis=1)]
            open_ = concat([open_, block[found]])[:_BLOCK]
    return leader


def least_typical_first(model: Model | None, individuals: Ints, first: int) -> Ints:
    """It starts with the one farthest from their centre. Up to `first`, each next is the least like those before it
    and the centre, so that a few members show every kind of odd one."""
    if model is None or len(individuals) < 3:
        return individuals
    rows = model.rows_of(individuals)
    features = unit_rows(model.features[rows[rows >= 0]])
    centre = features.T @ np.ones(features.shape[0], np.float32)
    typical = (features @ centre / max(float(np.linalg.norm(centre)), 1e-9)).round(4)
    shown, rank = typical.copy(), typical.copy()
    for turn in range(min(first, len(rank))):
        odd = int(shown.argmin())
        shown = np.maximum(shown, (features @ features[[odd]].toarray()[0]).round(4))
        shown[odd], rank[odd] = np.inf, turn - first - 1
    return concat([individuals[rows < 0], individuals[rows >= 0][np.argsort(rank, kind="stable")]])


def shared(run: Run, crowds: Sequence[tuple[Ints, int, int]]) -> list[list[str]]:
    """For each (individuals, property, class): what most of them have and those of other classes lack, the most
    telling first."""
    tallies = {n: own for n, (ids, p, c) in enumerate(crowds) if len(ids) > 1 for own in Tally.all_of(run, p, c)[:1]}
    found: list[dict[Trait, int]] = [{} for _ in crowds]
    for model in {id(tally.model): tally.model for tally in tallies.values()}.values():
        places = [n for n, tally in tallies.items() if tally.model is model]
        everyone = distinct(concat([crowds[n][0] for n in places]))
        holders = Holders(run.knowledge[crowds[places[0]][1]], model, everyone)
        for n in places:
            found[n] = holders.shared(tallies[n], everyone.searchsorted(crowds[n][0]), _MOST_TRAITS)
    texts = iter(phrases(run, [trait for own in found for trait in own]))
    return [
        [next(texts) + f" ({count:,} of {len(ids):,})" * (count < len(ids)) for count in own.values()]
        for own, (ids, _, _) in zip(found, crowds, strict=True)
    ]


def rivals(run: Run, p: int, individuals: Ints, cls: int, most: int = 3) -> tuple[Ints, Floats]:
    """The next likeliest classes, with their mean confidence. An example's are those that it got when held out."""
    aliases = run.closure.aliases
    individuals, cls = aliases.representative(individuals), aliases.representative_of(cls)
    if (model := model_of(run, p, individuals, cls)) is None or cls not in model.classes:
        return NONE, np.empty(0)
    rows = (rows := model.rows_of(individuals))[rows >= 0]
    settled = (run.closure.facts[p] | run.dataset.rejected[p]).objects(individuals[: len(individuals) == 1])
    sums = model.confidences[rows].maximum(model.held_out[rows]).sum(axis=0)
    sums[np.isin(model.classes, (cls, *settled))] = 0
    if model.is_exclusive:  # an audit, or the classes below it, may have raised the class itself
        together = model.companions + model.companions.T
        sums[: together.shape[0]] *= together @ (model.classes[: together.shape[0]] == cls) < 0.5
        left = len(individuals) - run.published.get(p, Guesses()).value_of(individuals, cls).sum()
        sums *= min(left / max(sums.sum(), 1e-9), 1)
    best = np.argsort(-sums, kind="stable")[:most]
    best = best[(sums[best] > 0) & ((np.arange(len(best)) == 0) | (sums[best] >= _LEAST_RIVAL * len(individuals)))]
    classes = model.classes[best]
    owners, names = aliases.names.follow_back(classes)  # of several names for one class, that which is used most
    is_usual = rank_within(owners, -ranges_of(run.dataset.asserted[p].inverse, names)[1]) == 0
    classes[owners[is_usual]] = names[is_usual]
    return classes, sums[best] / len(individuals)


def nearest_examples(model: Model | None, individual: Ints) -> tuple[Ints, Floats]:
    """The typed individuals that are most like one, with their cosines."""
    if model is None or (row := int(model.rows_of(individual)[0])) < 0:
        return NONE, np.empty(0)
    cosines = model.features @ unit_rows(model.features[[row]]).toarray()[0]
    cosines[row] = 0
    examples = np.flatnonzero((row_sums(model.known) > 0) & (cosines > 0))
    best = examples[np.argsort(-cosines[examples].round(4), kind="stable")][:_MOST_EXAMPLES]
    return model.individuals[best], cosines[best].clip(0, 1)
