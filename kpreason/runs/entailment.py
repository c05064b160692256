"""Whether a run knows a triple, or rules it out. Each function answers for many pairs of one property."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kpreason.compute.arrays import Ints, Mask, distinct
from kpreason.labels.hierarchies import pairs_of
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.membership import Target
from kpreason.model.terms import Terms
from kpreason.reasoning.closure import Closure
from kpreason.runs.run import Run

if TYPE_CHECKING:
    from kpreason.labels.exclusions import Exclusions

_APART = (v.DISJOINT_WITH, v.COMPLEMENT_OF, v.DISJOINT_UNION_OF, v.MEMBERS)


def with_broader(facts: Facts, terms: Terms, target: Target, pairs: Relation) -> Relation:
    """And each (x, broad) where a value of x lies below `broad`."""
    links, frontier = pairs_of(facts, terms, target.hierarchy), pairs
    if target.hierarchy == v.SUBCLASS_OF:
        links = links | facts[v.EQUIVALENT_CLASS] | facts[v.EQUIVALENT_CLASS].flipped()
    while len(frontier := frontier.then(links) - pairs):
        pairs |= frontier
    return pairs


def is_known(run: Run, p: int, individuals: Ints, values: Ints) -> Mask:
    facts, same = run.closure.facts, run.closure.aliases.representative
    held = facts[p].about(distinct(same(individuals)))
    return with_broader(facts, run.terms, run.target(p), held).holds(same(individuals), same(values))


def is_denied(run: Run, facts: Facts, denied: Relation, p: int, individuals: Ints, values: Ints) -> Mask:
    """Whether the value is `denied`, or a broader one is."""
    found, rows = np.zeros(len(values), np.bool_), np.flatnonzero(np.isin(individuals, denied.columns[0]))
    rows, above = with_broader(facts, run.terms, run.target(p), Relation.of(rows, values[rows])).columns
    found[rows[denied.holds(individuals[rows], above)]] = True
    return found


def is_ruled_out(run: Run, p: int, individuals: Ints, values: Ints, supposing: Closure | None = None) -> Mask:
    """By a verdict or, for a type, by the ontology."""
    closure = supposing or run.closure
    same = closure.aliases.representative
    facts, pairs = closure.facts, (same(individuals), same(values))
    denied = Relation.of(*map(same, run.dataset.rejected[p].columns))
    if p != v.TYPE:
        return is_denied(run, facts, denied, p, *pairs)
    if facts.only(_APART) or (facts[v.SUBCLASS_OF].subjects(v.NOTHING) != v.NOTHING).any():
        return exclusions(run, p, closure).ruled_out(*pairs)
    return is_denied(run, facts, denied | facts[v.NOT_A], p, *pairs)


def exclusions(run: Run, p: int, closure: Closure) -> Exclusions:
    from kpreason.labels.exclusions import Exclusions
    from kpreason.labels.taxonomy import Taxonomy

    return Exclusions.of(Taxonomy.of(closure, run.target(p)), run.dataset.rejected)
