"""Which answers would settle most: those about the crowds with the most at stake."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kpreason.compute.arrays import Floats, Ints, Mask, groups, mix
from kpreason.compute.matrices import entries, row_sums
from kpreason.labels.taxonomy import Taxonomy
from kpreason.predict.crowds import LEAST_CROWD, PLAUSIBLE, SURE
from kpreason.predict.knowledge import Knowledge
from kpreason.predict.model import Model

_TIED = {"looks": 1.0, "doubt": 0.5, "guess": 0.2, "stranger": 0.5, "rest": 0.01}
"""How much of what is at stake in a crowd one answer settles, by what its members share. The rest are those
with no guess and no look-alike."""
_UNTRIED = 0.4
"""The least that is at stake for each of a batch that lacks a property, and of any crowd where there are no examples,
until one answer has shown what it is."""
_WORTH_ASKING = 2
"""An answer that settles fewer is no better than a verdict on a prediction."""
_LEFT = 0.35
"""What is still at stake for the others once one has been asked about."""


@dataclass(frozen=True)
class Crowd:
    predicate: int
    sort: str
    """A key of _TIED."""
    members: Ints
    """Term ids, the most typical first. None has a verdict."""
    stakes: Floats
    """For each: the chance that what is published of it, or that nothing is, is wrong."""
    answered: int = 0
    model: Model | None = None

    @property
    def size(self) -> int:
        """How many one answer moves."""
        return 1 if self.sort == "rest" else len(self.members)


def crowds_of(knowledge: Knowledge, models: Sequence[Model]) -> list[Crowd]:
    """An individual is asked about in the first question that it is a candidate of."""
    taxonomy, found = knowledge.taxonomy, list[Crowd]()
    is_decided = taxonomy.terms.mask(knowledge.decided)
    is_out = is_decided | (False if knowledge.among is None else ~taxonomy.terms.mask(knowledge.among))
    for model in models:
        found += _of_model(model, taxonomy, is_decided[model.individuals], ~is_out[model.individuals])
        is_out[model.individuals[model.is_candidate]] = True
    return found + _strangers(knowledge, np.flatnonzero(~is_out))


def _of_model(model: Model, taxonomy: Taxonomy, is_decided: Mask, is_open: Mask) -> Iterator[Crowd]:
    ids, best, p = model.individuals, model.confidences.max(axis=1).toarray(), taxonomy.target.predicate
    is_member, has_examples = row_sums(model.known) > 0, (model.is_example & ~model.is_candidate).any()
    stakes = np.where(is_member & ~model.is_candidate, np.minimum(best, 1 - best), 1 - best)
    rows, numbers = entries(model.members)
    for number, at in groups(numbers):
        answered, is_by_looks = int(is_decided[rows[at]].sum()), number >= len(model.crowds.causes)
        is_untried = not answered and (not has_examples or (not is_by_looks and model.crowds.is_batch[number]))
        if len(own := rows[at][is_open[rows[at]] & ((best[rows[at]] < SURE) | is_untried)]):
            features = model.features[own]
            own = own[np.argsort(-(features @ (features.sum(axis=0) / len(own))).round(3), kind="stable")]
            sort = "looks" if is_by_looks else "doubt" if is_untried or model.crowds.is_doubted[number] else "guess"
            yield Crowd(p, sort, ids[own], stakes[own].clip(_UNTRIED * is_untried), answered, model)
    rest = np.flatnonzero(is_open & model.is_candidate & (row_sums(model.members) == 0) & (best < PLAUSIBLE))
    if len(rest := rest[taxonomy.described(ids[rest])]):
        yield Crowd(p, "rest", ids[rest], stakes[rest], 0, model)


def _strangers(knowledge: Knowledge, ids: Ints) -> list[Crowd]:
    """Those without a class who share no property with the examples, by the properties that they have."""
    taxonomy = knowledge.taxonomy
    if not taxonomy.target.is_typing or len(knowledge.named):
        return []
    ids = np.setdiff1d(np.intersect1d(ids, taxonomy.individuals), taxonomy.types.columns[0])
    ids = taxonomy.terms.ordered(ids[taxonomy.described(ids)])
    rows, steps, _ = knowledge.links.around(ids).uses
    signatures = np.zeros(len(ids), np.uint64)
    np.add.at(signatures, rows, mix(steps))
    crowds = (ids[at] for _, at in groups(signatures.view(np.int64)) if len(at) >= LEAST_CROWD)
    return [Crowd(taxonomy.target.predicate, "stranger", own, np.ones(len(own))) for own in crowds]


class Asked(NamedTuple):
    individual: int
    crowd: Crowd
    worth: float
    """The number of individuals that its answer is expected to put right."""


def in_order(crowds: Sequence[Crowd], size: int) -> Iterator[Asked]:
    """`size` is that of the dictionary. A question may be passed over, so a crowd comes up again, worth less."""
    left, is_asked, turns = np.ones(size), np.zeros(size, np.bool_), [crowd.answered for crowd in crowds]

    def entry(number: int) -> tuple[float, int]:
        crowd = crowds[number]
        return -round(float(_TIED[crowd.sort] * _LEFT ** turns[number] * crowd.stakes @ left[crowd.members]), 4), number

    waiting = sorted(map(entry, range(len(crowds))))
    while waiting:
        loss, number = now = entry(heapq.heappop(waiting)[1])
        crowd = crowds[number]
        if waiting and now > waiting[0]:  # an earlier question has taken some of its worth
            heapq.heappush(waiting, now)
        elif len(free := crowd.members[~is_asked[crowd.members]]):
            yield Asked(x := int(free[left[free].argmax()]), crowd, -loss)
            is_asked[x], turns[number] = True, turns[number] + 1
            left[crowd.members] *= 1 - _TIED[crowd.sort] * (1 - _LEFT)
            heapq.heappush(waiting, entry(number))


def worth_asking(crowds: Sequence[Crowd], size: int, most: int) -> list[Asked]:
    """Each mostly stands for individuals that no earlier one does."""
    found, is_covered = list[Asked](), np.zeros(size, np.bool_)
    for asked in in_order(crowds, size):
        if asked.worth < _WORTH_ASKING or len(found) == most:
            break
        if is_covered[asked.crowd.members].mean() < 0.5:
            found.append(asked)
            is_covered[asked.crowd.members] = True
    return found
