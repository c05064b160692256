"""First answers for new and changed individuals, from the present model, while the next one is being fitted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kpreason.compute.arrays import concat
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change, Dataset
from kpreason.model.facts import Facts
from kpreason.model.individuals import find_individuals
from kpreason.model.terms import Kind
from kpreason.predict.guesses import Guesses
from kpreason.predict.reification import under_every_name
from kpreason.runs.entailment import is_known, is_ruled_out
from kpreason.runs.run import Run
from kpreason.runs.suggesting import of_newcomers

MOST_CHANGED = 10_000
"""Triples. A larger change waits for the model."""


def first_answers(run: Run, basis: Run, since: Dataset) -> Mapping[int, Guesses]:
    """By predicate: what the model of `basis` says of those whose triples have changed `since`.

    `--among` would need its query, and so gets none.
    """
    change = Change.between(since.own, run.dataset.own)
    if not 0 < len(change) <= MOST_CHANGED or basis.predicting.among:
        return {}
    added, removed = (Facts.union(side.graphs.values()) for side in (change.added, change.removed))
    answers = {p: _answers(run, basis, p, added, removed) for p in basis.knowledge if basis.models(p)}
    return {p: own for p, own in answers.items() if len(own)}


def _answers(run: Run, basis: Run, p: int, added: Facts, removed: Facts) -> Guesses:
    knowledge, closure, terms = basis.knowledge[p], run.closure, run.terms
    subjects, objects = (added | removed).columns()[0], added.without([p, v.TYPE]).columns()[2]
    around = run.dataset.asserted.mentioning(terms.mask(concat([subjects, objects])))
    is_old = terms.mask(concat(list((around - added).columns())))
    ids = concat([subjects, objects[~is_old[objects]]])  # what only gains a link to it has not changed much
    if run.target(p).is_placing:
        is_wanted = terms.kinds == Kind.IRI
    else:
        is_wanted = find_individuals(around, terms, knowledge.taxonomy.classes)
    ids = np.setdiff1d(closure.aliases.representative(ids[is_wanted[ids]]), closure.suspects)
    settings = knowledge.settings
    if settings.target_precision is not None:  # from the threshold on that the run has found for it
        least = basis.published.get(p, Guesses()).values.min(initial=settings.target_precision)
        settings = replace(settings, min_confidence=float(least), target_precision=None)
    found = of_newcomers(basis, p, closure, terms.ordered(ids), settings)
    pairs = found.individuals, found.classes
    found = under_every_name(found[~is_known(run, p, *pairs) & ~is_ruled_out(run, p, *pairs)], closure.aliases)
    return found[run.writable(found.facts(p))[p].holds(found.individuals, found.classes)]
