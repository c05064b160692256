"""Deletion from a closure: delete all that may have depended on a fact, then rederive what still has a proof."""

from dataclasses import replace

from kpreason.model.facts import Facts
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.joins import match_recent, supports


def retract(engine: Engine, gone: Facts, kept: Facts) -> bool:
    """Bring the engine to the closure of `kept`, its given facts without `gone`.

    Returns False, with the engine unchanged, where starting afresh is needed (a merge of names may be undone) or
    cheaper (much of the closure is in doubt).
    """
    terms, facts = engine.terms, engine.facts
    rules = [rule for rule in engine.rules if rule.head]
    # After a merge, a test such as log:notEqualTo may fail on the very match that led to it.
    generous = [replace(rule, tests=rule.computations) for rule in rules] if engine.aliases else rules
    doubtful, frontier = Facts(), engine.aliases.canonical(gone, terms)
    effort, affordable = 0, 100_000 + len(facts)
    while frontier:
        if engine.aliases.about_merged(frontier, terms):
            return False
        frontier -= kept
        doubtful |= frontier
        parts = []
        for rule in generous:
            for found in match_recent(rule, facts, [frontier] * len(rule.body), terms):
                effort += found.size
                if effort > affordable:
                    return False
                parts.append(found.facts(rule.head))
        frontier = (Facts.union(parts) & facts) - doubtful

    engine.remove(doubtful)
    proven = (found.facts([atom]) for rule in rules for atom, found in supports(rule, doubtful, engine.facts, terms))
    engine.add(Facts.union(proven))
    return True
