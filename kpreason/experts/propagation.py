"""Label propagation as Minervini, d'Amato, Fanizzi and Esposito (2013) have it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kpreason.compute.arrays import Floats, concat, distinct
from kpreason.compute.matrices import Matrix, highest
from kpreason.experts.problem import Opinion, Problem
from kpreason.experts.relations import NEIGHBOURS
from kpreason.learn.graph import Graph, Relations
from kpreason.learn.spreading import Spreading, as_shares
from kpreason.learn.training import TrainingSet
from kpreason.learn.weights import Votes, learn_weights

_EPSILON = 0.4
"""What pulls a node to no class: a tenth of the weight of an example's links."""
_DECADES = (1, 0.1, 10)
"""A parameter that is not given is tried at its usual value times each of these."""


def propagation(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion | None:
    """Over the relations in the data, with a learned weight for each."""
    return next(_weighted(problem, [_EPSILON])) if problem.has_few_classes and not problem.is_large else None


def hmrw(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    return _best(problem, _weighted(problem, _tried(problem, "epsilon", _EPSILON)))


def on_neighbours(problem: Problem, earlier: Mapping[str, Opinion]) -> Opinion:
    """The methods rg, mrw and consistency."""
    form, given = problem.settings.method, problem.settings.parameters
    ks = [given["k"]] if "k" in given else NEIGHBOURS
    mus = [1.0] if form == "mrw" else _tried(problem, "mu", 10 if form == "consistency" else 1)
    spreadings = (
        Spreading(problem.relator.neighbour_graph(int(k)), form, mu, given.get("epsilon", 0.01))
        for k, mu in product(ks, mus)
    )
    return _best(problem, (Opinion(problem.by_folds(_fold, (own, None, problem.training))) for own in spreadings))


def _tried(problem: Problem, name: str, usual: float) -> list[float]:
    given = problem.settings.parameters
    return [given[name]] if name in given else [usual * factor for factor in _DECADES]


def _best(problem: Problem, opinions: Iterator[Opinion]) -> Opinion:
    """That whose held-out scores go best with the labels."""
    labels = problem.labels_of(problem.training.examples)

    def agreement(opinion: Opinion) -> float:
        scores = opinion.scores[: len(labels)].toarray()
        scores -= scores.mean(axis=0)
        return float((scores * labels).sum() / (np.linalg.norm(scores) + 1e-9))

    return max(opinions, key=agreement)


def _weighted(problem: Problem, epsilons: Sequence[float]) -> Iterator[Opinion]:
    (relations, names), training, settings = problem.relator.relations(), problem.training, problem.settings
    given = np.array([settings.weights.get(name, 0) for name in names], np.float32)
    weights = given if settings.weights else learn_weights(relations, training.labels)
    volumes = weights * Votes.count(relations, training.labels).total.sum(axis=0)
    used = distinct(concat([relations.share_relation[relations.share_strength > 0], relations.link_relation]))
    shares = {names[i]: (float(weights[i]), float(volumes[i] / (volumes.sum() or 1))) for i in used.tolist()}
    form, mu = "rg" if "mu" in settings.parameters else "mrw", settings.parameters.get("mu", 1)
    for epsilon in epsilons:
        spreading = Spreading(relations.weighted(weights), form, mu, epsilon, tolerance=0.01)
        scores = problem.by_folds(_fold, (spreading, None if settings.weights else relations, training))
        yield Opinion(scores, relations=shares)


def _fold(shared: tuple[Spreading, Relations | None, TrainingSet], fold: int) -> Matrix:
    """Given relations, their weights too are learned without the fold."""
    spreading, relations, training = shared
    labels, seen = training.seen_labels(fold), training.seen(fold)
    if relations is not None and len(training.rows(fold)) and seen.sum() < training.examples:
        graph: Graph = relations.weighted(learn_weights(relations, labels))
        spreading = replace(spreading, graph=graph)
    spread: Floats = spreading.solve(seen[:, None].astype(np.float32), labels.toarray())
    return highest(as_shares(spread, ~seen, training.shares)[training.rows(fold)], training.shortlist)
