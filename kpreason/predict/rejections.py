"""What a curator's rejections say of the individuals that are like the rejected ones."""

import numpy as np

from kpreason.model.arrays import Floats, Ints, concat
from kpreason.model.constants import SAMPLE
from kpreason.model.facts import Relation
from kpreason.model.matrices import Products, entries, row_blocks
from kpreason.predict.posing import Posed

NAMES = ("nearest rejected", "its lead over members", "class: rejections")


def rejection_signs(denied: Relation, posed: Posed, rows: Ints, columns: Ints) -> dict[str, Floats]:
    """For each pair: how like the row is to the nearest other one that was rejected for the class."""
    problem, found = posed.problem, np.zeros((len(NAMES), len(rows)), np.float32)
    places, classes = denied.follow(problem.individuals)
    for column in np.flatnonzero(np.isin(problem.classes, classes)).tolist():
        rejected, pairs = places[classes == problem.classes[column]][:SAMPLE], np.flatnonzero(columns == column)
        others = concat([rejected, entries(posed.known[:, [column]])[0][:SAMPLE]])
        products = Products(problem.features[others])
        for at in (pairs[block] for block in row_blocks(len(pairs), len(others))):
            likeness = products(problem.features[rows[at]]) * (rows[at, None] != others)
            against, members = (side.max(axis=1, initial=0) for side in np.hsplit(likeness, [len(rejected)]))
            count = len(rejected) - np.isin(rows[at], rejected)
            found[:, at] = against, (against - members) * (count > 0), np.log1p(count)
    return dict(zip(NAMES, found, strict=True))
