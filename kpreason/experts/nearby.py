"""Ridge regression on what is said of an individual's neighbours, and of theirs."""

from collections.abc import Mapping

import numpy as np

from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.gaussian import kernel_ridge
from kpreason.model.constants import BORROWED, SAMPLE, SHORTLIST
from kpreason.model.matrices import (
    Matrix,
    beside,
    highest_entries,
    highest_products,
    row_sums,
    scale_columns,
    unit_rows,
)


def nearby(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    if not problem.suits_a_kernel or not problem.has_links:
        return None
    return problem.opinion(kernel_ridge(nearby_features(problem), problem.labels_of(SAMPLE), problem.training.turns))


def nearby_features(problem: Problem) -> Matrix:
    around, size = problem.surroundings, problem.training.size
    # The least linked neighbours are the most telling.
    steps = highest_entries(scale_columns(around.mean, 1 / np.sqrt(row_sums(around.links) + 1)), 2 * SHORTLIST)
    reached = steps[:size], highest_products(around.mean[:size], steps, 2 * SHORTLIST)
    return unit_rows(beside([unit_rows(highest_products(own, around.content, BORROWED)) for own in reached]))
