"""Guesses that would contradict the graph, break a shape, or hold only if two differently named things were one."""

import numpy as np

from kpreason.compute.arrays import Ints, Mask, among, rank_within
from kpreason.labels.exclusions import Exclusions
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.predict.coherence import most_specific
from kpreason.predict.definitions import against_definitions
from kpreason.predict.guesses import Guesses
from kpreason.predict.knowledge import Knowledge
from kpreason.reasoning.joins import can_match, supports
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.shapes.vetoes import broken_shapes


def refuted(guesses: Guesses, knowledge: Knowledge, reasoner: Reasoner) -> Mask:
    """The guesses that cannot hold, each by itself.

    Those that the definitions let pass are supposed in batches, with one for each individual. A contradiction is traced
    back to the guesses under it, and those are halved until one is to blame.
    """
    exclusions, taxonomy = knowledge.exclusions, knowledge.taxonomy
    triples = guesses.individuals, taxonomy.target.predicate, guesses.classes
    out = broken_shapes(taxonomy.closure, knowledge.spelling, *triples).shapes >= 0
    if not len(guesses) or taxonomy.target.predicate != v.TYPE:
        return np.asarray(out)
    out |= against_definitions(guesses.individuals, guesses.classes, exclusions)
    pending = ~out & _can_refute(exclusions)
    while pending.any():
        rows = np.flatnonzero(pending)
        rows = rows[most_specific(guesses[rows], taxonomy)]
        rows = rows[rank_within(guesses.individuals[rows], taxonomy.number[guesses.classes[rows]]) == 0]
        pending[rows] = False
        batches: list[Ints] = [rows]
        while batches:
            batch = batches.pop()
            causes, implied = _causes(guesses[batch].facts(), exclusions, reasoner)
            suspects = batch[among(guesses.pairs[batch], causes[v.TYPE].pairs)]
            if not len(suspects):  # what follows from harmless guesses needs no trial of its own
                pending &= ~among(guesses.pairs, implied[v.TYPE].pairs)
            elif len(batch) == 1:
                out[batch] = True
            else:
                batches += [half for half in np.array_split(suspects, 2) if len(half)]
    return np.asarray(out)


def _can_refute(exclusions: Exclusions) -> bool:
    """Whether any rule that concludes false is in use, or a guess could lead to a class that a verdict denies."""
    closure = exclusions.taxonomy.closure
    facts, rules = closure.facts, closure.engine.rules
    if not rules:
        return False
    if len(exclusions.denied) or len(facts[v.HAS_VALUE]) or len(facts[v.SUBCLASS_OF].subjects(v.NOTHING)) > 1:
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


def _causes(supposed: Facts, exclusions: Exclusions, reasoner: Reasoner) -> tuple[Facts, Facts]:
    """The supposed facts that some new contradiction may rest on, and all that follows from supposing them."""
    closure = exclusions.taxonomy.closure
    after = reasoner.assuming(closure, supposed)
    engine, violations = after.engine, after.violations
    new = Facts.union(step.facts for step in engine.log)
    denied = Facts({v.TYPE: exclusions.denied})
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
