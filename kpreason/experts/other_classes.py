"""What an individual's other classes say. For each class, that class itself is left out of them."""

from kpreason.experts.problem import Problem
from kpreason.experts.votes import votes
from kpreason.learn.linear import fit_linear
from kpreason.learn.training import TrainingSet
from kpreason.model.constants import RIDGE
from kpreason.model.matrices import Matrix, beside, highest_entries, keep_entries


def other_classes(problem: Problem, known: Matrix, proposed: Matrix) -> list[Matrix]:
    """Two scores, rows × classes: a vote, and a linear classifier that also sees which properties the row has.

    `known` is rows × classes. The classifier weighs the classes that the vote or `proposed` find plausible.
    """
    training = problem.training
    voted = problem.by_folds(_votes, (known, training))
    is_kept = problem.vocabulary.of_kinds("has", "type", "value")
    shape = keep_entries(problem.features, is_kept[problem.features.indices])
    lists = highest_entries((voted + proposed).tocsr(), training.shortlist)
    features = beside([known * RIDGE, shape])
    return [voted, fit_linear(features, lists, training, 4 * RIDGE, problem.workers, blind=True)[0]]


def _votes(shared: tuple[Matrix, TrainingSet], fold: int) -> Matrix:
    return votes(*shared, fold, are_classes=True)
