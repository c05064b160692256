"""Ridge regression on features that have spread over the links, through typed and untyped nodes alike.

That is how a class reaches a whole community from a few members. The spread features would be dense and wide, so only
their main directions are worked out, by a randomised singular value decomposition.
"""

from collections.abc import Mapping

import numpy as np

from kpreason.compute.arrays import Floats
from kpreason.compute.matrices import reciprocal
from kpreason.experts.problem import Opinion, Problem
from kpreason.features.surroundings import Surroundings
from kpreason.learn.gaussian import linear_ridge

_RANK = 96
"""Directions that are kept: more than a graph has communities, and few enough to shed noise."""
_FEW_EXAMPLES = 100
"""With no links nothing spreads, and the main directions only help where the examples are too few to show them.
Links that only candidates have would spread in a way that no example has tried."""


def diffusion(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    training = problem.training
    is_worth_it = problem.has_links or (training.examples < _FEW_EXAMPLES and not problem.surroundings.links.nnz)
    if training.classes > _RANK or problem.is_large or not is_worth_it or not problem.surroundings.content.nnz:
        return None
    coordinates = main_directions(problem.surroundings, training.size)
    return problem.opinion(linear_ridge(coordinates, problem.labels_of(training.examples), training.turns))


def main_directions(around: Surroundings, size: int) -> Floats:
    """Of the first `size` nodes, as rows of unit length. Broad directions count for more: few labels can learn them."""
    content = around.content
    found = np.zeros((content.shape[0], _RANK), np.float32)
    found[:size] = np.random.default_rng(0).standard_normal((size, _RANK), np.float32)
    lengths = np.ones((len(found), 1), np.float32)
    for turn in range(2):
        found[:size] -= found[:size].mean(axis=0)
        found[size:] = 0
        found = around.diffused(content @ _scaled(content.T @ around.diffused(found * lengths), -0.5))
        if not turn:
            lengths = reciprocal(np.linalg.norm(found, axis=1, keepdims=True))
        found *= lengths
    found = _scaled(found[:size] - found[:size].mean(axis=0), 0.25)
    return found * reciprocal(np.linalg.norm(found, axis=1, keepdims=True))


def _scaled(columns: Floats, power: float) -> Floats:
    """Along their own main directions, each times this power of its energy."""
    energies, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = energies > 1e-6 * energies.max(initial=0)
    return np.asarray(columns @ (directions[:, kept] * energies[kept] ** power).astype(np.float32))
