"""What a member's other classes say. For each class, that class itself is left out of them."""

from dataclasses import replace

import numpy as np

from kpreason.compute.arrays import Floats, Ints
from kpreason.compute.matrices import (
    Matrix,
    beside,
    entries,
    highest_entries,
    keep_entries,
    pattern,
    row_sums,
    scale_rows,
    values_at,
)
from kpreason.experts.problem import Problem
from kpreason.experts.votes import votes
from kpreason.learn.linear import fit_linear
from kpreason.learn.pool import Ranking, fit_line, log_odds
from kpreason.learn.training import TrainingSet

_CLASS_WEIGHT, _RIDGE = 0.4, 1.6
"""A class as a feature, beside a row of unit length; and the penalty, which is high since a member has many classes."""
_LEAST_SHARE, _LEAST_VOTE = 0.0004, 0.004
"""What is added before a logarithm."""
_MOST_TAUGHT = 5000
"""Examples that are enough to weigh seven inputs."""


def other_classes(problem: Problem, ranking: Ranking) -> tuple[Ints, Ints, Floats]:
    """Members, their plausible classes, and the log-odds that each is stated.

    Those weigh the pool's share, a vote of the other classes, and a classifier that sees these and the properties.
    """
    known = problem.known[:, : problem.training.classes]
    training = replace(problem.training, labels=pattern(scale_rows(known, problem.is_example * 1.0)))
    held = row_sums(known)
    shares = ranking.as_matrix(ranking.shares() * (held > 0)[:, None], training.classes)
    voted = training.joined(problem.workers.map(_votes, (known, training), training.all_folds))
    is_kept = problem.vocabulary.of_kinds("has", "type", "value")
    features = beside([known * _CLASS_WEIGHT, keep_entries(problem.features, is_kept[problem.features.indices])])
    lists = highest_entries((voted + shares).tocsr(), training.shortlist)
    linear = fit_linear(features, lists, training, _RIDGE, problem.workers, blind=True)[0]

    rows, columns = entries(linear)
    linear = keep_entries(linear, held[rows] > values_at(known, rows, columns))
    (rows, columns), line = entries(linear), linear.data
    is_stated, vote = values_at(known, rows, columns) > 0, values_at(voted, rows, columns)
    inputs = [
        log_odds(values_at(shares, rows, columns) + _LEAST_SHARE),
        *(line, np.sqrt(line.clip(0)), vote, np.log(vote + _LEAST_VOTE)),
        *(np.log(held[rows] - is_stated), np.log1p(training.sizes[columns])),
    ]
    taught = np.flatnonzero(rows < min(training.examples, _MOST_TAUGHT))
    weights = fit_line([own[taught] for own in inputs], is_stated[taught])
    return rows, columns, (np.column_stack(inputs) @ weights[:-1] + weights[-1]).astype(np.float32)


def _votes(shared: tuple[Matrix, TrainingSet], fold: int) -> Matrix:
    return votes(*shared, fold, are_classes=True)
