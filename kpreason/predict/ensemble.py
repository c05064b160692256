"""Asking the experts, the quick ones first, and pooling what they say."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kpreason.compute.arrays import NONE, concat
from kpreason.compute.matrices import Matrix, matrix
from kpreason.compute.threads import in_threads
from kpreason.experts import table
from kpreason.experts.problem import Opinion, Problem
from kpreason.learn.pool import Pool, Scores, fit_pool

_SETTLED = 0.96
"""If the quick experts are right for this share of the examples, any others would only cost time."""
_NEARLY_SETTLED = 0.88
"""From this share on, trees would."""
_PILOT = 2500
"""Examples on which that is tried."""
_UNPROVEN = 4
"""So many more count as wrong, as in Wilson's 95% bound. Few examples prove little, and all experts are cheap then."""
_LEAD_OF_A_NAME = 6.0
"""The log-odds by which the name that fits an individual best leads one that does not fit, on average."""
_LEAST_FIT = 0.1
"""Where no name fits anybody, the best of the chance matches must not lead by as much."""


@dataclass(frozen=True)
class Ensemble:
    problem: Problem
    opinions: Mapping[str, Opinion]
    earlier: Ensemble | None = None
    """Before the last stage, with any pool that was fitted then."""

    @staticmethod
    def of(problem: Problem, without: Collection[str]) -> Ensemble:
        found, method = Ensemble(problem, {}), problem.settings.method
        if not problem.training.examples:
            nothing = Opinion(problem.known, matrix(NONE, NONE, (len(problem.vocabulary), len(problem.classes))))
            return Ensemble(problem, {"profiles": nothing})._with(table.BY_NAME, without)
        if method != "auto":  # the profiles give shortlists and likeness, and have no vote
            return found._with({"profiles": table.PROPOSING["profiles"]}, ())._with({method: table.ALONE[method]}, ())
        found = found._with(table.PROPOSING, without)
        if np.count_nonzero(problem.training.sizes) == 1:  # the others tell classes apart
            return found
        found = found._with(table.QUICK, without)
        if (accuracy := found._accuracy) >= _SETTLED:
            return found
        return found._with({**table.SLOW, **table.BY_LINKS}, [*without, *["trees"] * (accuracy >= _NEARLY_SETTLED)])

    def _with(self, stage: table.Stage, without: Collection[str]) -> Ensemble:
        names = [name for name in stage if name not in without]
        found = zip(names, in_threads(lambda name: stage[name](self.problem, self.opinions), names), strict=True)
        new = {name: own for name, own in found if own is not None}
        return replace(self, opinions={**self.opinions, **new}, earlier=self) if new else self

    def for_newcomers(self) -> Ensemble:
        """The experts that can score an individual which they have not seen."""
        able = {name: own for name, own in self.opinions.items() if own.weights is not None or name in table.BY_NAME}
        same = (own for own in (self, self.earlier) if own and own.opinions.keys() == able.keys())
        return next(same, None) or replace(self, opinions=able)

    @property
    def scores(self) -> Scores:
        return {name: opinion.scores for name, opinion in self.opinions.items()}

    @cached_property
    def pool(self) -> Pool:
        problem, scores, method = self.problem, self.scores, self.problem.settings.method
        if not problem.training.examples:
            return Pool({}, {}, np.zeros(0, np.float32), 0, problem.training.shortlist)
        voting = {method: scores[method]} if method in scores else scores
        return fit_pool(voting, problem.training, self._barred, is_exclusive=problem.is_exclusive)

    def names_pool(self) -> Pool | None:
        """Of names alone, with the same say for each expert. It owes nothing to any label."""
        problem, named = self.problem, {name: own for name, own in self.scores.items() if name in table.BY_NAME}
        if not named or len(problem.classes) == problem.training.classes:
            return None
        best = {name: own.max(axis=1).data for name, own in named.items()}
        weights = {
            name: _LEAD_OF_A_NAME / len(named) / max(float(own.mean()), _LEAST_FIT)
            for name, own in best.items()
            if own.any()
        }
        return (
            Pool(weights, weights, np.zeros(len(problem.classes), np.float32), 0, problem.training.shortlist)
            if weights
            else None
        )

    @property
    def _accuracy(self) -> float:
        training = self.problem.training
        counts = training.counts[:_PILOT]
        ranking = self.pool.rank({name: own[: len(counts)] for name, own in self.scores.items()})
        is_right = (ranking.looked_up(training.labels) * (ranking.shares() > 0.5)).max(axis=1)
        return float(is_right @ counts / (counts.sum() + _UNPROVEN))

    @property
    def _barred(self) -> Matrix:
        """examples × classes. A term is no parent of its own, nor are those below it."""
        problem = self.problem
        taxonomy, ids = problem.taxonomy, problem.individuals[: problem.training.examples]
        column = np.full(len(taxonomy.terms), -1)
        column[problem.classes] = np.arange(len(problem.classes))
        owners, below = taxonomy.supers.follow_back(ids if taxonomy.target.is_placing else NONE)
        rows, columns = concat([np.arange(len(ids)), owners]), column[concat([ids, below])]
        return matrix(rows[columns >= 0], columns[columns >= 0], (len(ids), len(problem.classes)))
