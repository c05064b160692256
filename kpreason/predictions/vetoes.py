"""Guesses that only the reasoner can refute, such as a class whose restriction the individual's links would break."""

import numpy as np

from kpreason.model import vocabulary as v
from kpreason.model.arrays import Mask, among, rank_within
from kpreason.model.facts import Facts
from kpreason.predictions.coherence import most_specific
from kpreason.predictions.guesses import Guesses
from kpreason.predictions.labels import Knowledge
from kpreason.reasoning.joins import can_match, supports
from kpreason.reasoning.reasoner import Reasoner

_MOST_TRIALS = 200


def refuted(guesses: Guesses, knowledge: Knowledge, reasoner: Reasoner) -> Mask:
    """The guesses that contradict the graph each by itself.

    Guesses are supposed in batches with one for each individual, and a contradiction is traced back to the guesses
    under it. Those are tried alone, the surest first. Past a limit they count as refuted untried.
    """
    out = np.zeros(len(guesses), np.bool_)
    taxonomy = knowledge.taxonomy
    if not len(guesses) or not _can_refute(knowledge):
        return out
    trials = _MOST_TRIALS
    order = np.lexsort(
        (taxonomy.terms.decode(guesses.individuals).rank("dense"), taxonomy.number[guesses.classes], -guesses.values)
    )
    preference = np.argsort(order)
    pending = np.ones(len(guesses), np.bool_)
    while pending.any():
        rows = np.flatnonzero(pending)
        rows = rows[most_specific(guesses[rows], taxonomy)]
        rows = rows[rank_within(guesses.individuals[rows], preference[rows]) == 0]
        causes, implied = _causes(guesses[rows].facts, knowledge, reasoner)
        suspects = rows[among(guesses.pairs[rows], causes[v.TYPE].pairs)]
        for row in suspects[np.argsort(preference[suspects])].tolist():
            trials -= 1
            out[row] = trials < 0 or bool(_causes(guesses[np.array([row])].facts, knowledge, reasoner)[0])
        pending[rows] = False
        # What follows from guesses that raised no contradiction needs no trial of its own.
        clear = ~np.isin(guesses.individuals, guesses.individuals[suspects])
        pending &= ~(clear & among(guesses.pairs, implied[v.TYPE].pairs) & (not len(suspects)))
    return out


def _can_refute(knowledge: Knowledge) -> bool:
    """Whether any rule that concludes false is in use, or a guess could lead to a class that a verdict denies."""
    closure = knowledge.taxonomy.closure
    facts, rules = closure.facts, closure.engine.rules
    if not rules:
        return False
    if len(knowledge.exclusions.denied) or len(facts[v.HAS_VALUE]) or len(facts[v.SUBCLASS_OF].subjects(v.NOTHING)) > 1:
        return True
    to_datatypes = facts[v.ALL_VALUES_FROM].then(facts[v.IS_DATATYPE])
    for rule in rules:
        about_axioms = [
            (s, p, o) for s, p, o in rule.body if isinstance(p, int) and (p != v.TYPE or isinstance(o, int))
        ]
        if rule.name.startswith(("dt-", "cls-nothing")) or rule.head:
            continue
        if not rule.is_shipped or all(can_match(atom, facts) for atom in about_axioms):
            return True
    return len(to_datatypes) > 0 or any(can_match(("?r", p, "?n"), facts) for p in v.CARDINALITIES)


def _causes(supposed: Facts, knowledge: Knowledge, reasoner: Reasoner) -> tuple[Facts, Facts]:
    """The supposed facts that some new contradiction may rest on, and all that follows from supposing them."""
    closure = knowledge.taxonomy.closure
    after = reasoner.assuming(closure, supposed)
    engine, violations = after.engine, after.violations
    new = Facts.union(step.facts for step in engine.log)
    denied = Facts({v.TYPE: knowledge.exclusions.denied})
    reached = frontier = (
        Facts.union(found.facts for found in violations) | engine.aliases.canonical(denied, engine.terms)
    ) & new
    if reached and len(engine.merges) > len(closure.engine.merges):
        return supposed, new  # names were merged on the way, and that cannot be traced
    while frontier:
        used = (
            found.facts(rule.body)
            for rule in engine.rules
            for _, found in supports(rule, frontier, engine.facts, engine.terms)
        )
        frontier = (Facts.union(used) & new) - reached
        reached |= frontier
    return reached & supposed, new
