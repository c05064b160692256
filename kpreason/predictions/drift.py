"""What a change to the store means for an earlier model: whom to score again, or that it has to be learned anew."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, distinct
from kpreason.model.facts import Facts
from kpreason.predictions.labels import Knowledge
from kpreason.similarity.network import describes

_MOST = 0.05
"""The share of the triples that may change, over any number of updates, before everything is learned again."""
_NOTICEABLE = 0.3
"""The share of a term's links that must change for its neighbours to look different."""
_HUB = 128


@dataclass(frozen=True)
class Drift:
    touched: Ints
    total: int

    @staticmethod
    def between(before: Knowledge, after: Knowledge, verdicts: Facts, earlier: int) -> Drift | None:
        """None if the schema has changed, or too much else."""
        old, new, evidence = before.taxonomy.closure, after.taxonomy.closure, after.evidence
        stated = (old.stated ^ new.stated) | verdicts
        changed, total = (old.facts ^ new.facts) | stated, earlier + len(stated)
        of_schema = any(p not in (v.TYPE, v.NOT_A) and not describes(p, new.terms) for p in changed.predicates)
        if of_schema or total > _MOST * len(new.stated):
            return None
        ends, counts = np.unique(concat([*stated.columns()[::2]]), return_counts=True)
        altered = ends[counts >= _NOTICEABLE * evidence.degrees(ends)]
        near_label = distinct(evidence.links(stated.only([v.TYPE, v.NOT_A]).columns()[0])[2])
        through = distinct(concat([altered, near_label[evidence.degrees(near_label) <= _HUB]]))
        return Drift(distinct(concat([*changed.columns()[::2], near_label, evidence.links(through)[2]])), total)
