"""Guards against `owl:sameAs` gone wrong, as when thousands of people share one placeholder e-mail address."""

import numpy as np

from kpreason.compute.arrays import distinct, ints
from kpreason.model.errors import LimitError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.terms import Kind
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.joins import Matches, match

SUSPICIOUS = 20


def check_merges(engine: Engine, max_aliases: int) -> None:
    aliases = engine.aliases
    if not aliases:
        return
    merged = distinct(aliases.names.columns[1])
    sizes = aliases.count(merged)
    largest = int(engine.terms.ordered(merged[sizes == sizes.max()])[0])
    counts = (aliases.count(column) for column in aliases.about_merged(engine.facts, engine.terms).columns())
    spelled_out = int((np.prod(list(counts), axis=0, dtype=np.float64) - 1).sum())
    if sizes.max() <= SUSPICIOUS and spelled_out <= engine.room and sizes.max() <= max_aliases:
        return
    cause = f"{sizes.max():,} names, among them {engine.terms[largest]}, are one individual {_cause(engine, largest)}."
    if sizes.max() > max_aliases:
        raise LimitError(f"{cause} Correct the data or the axiom; if they really are one, raise --max-aliases.")
    if spelled_out > engine.room:
        raise LimitError(
            f"{cause} Writing every triple under every name (the rules eq-rep-s and eq-rep-o) takes the closure past "
            f"its budget of {engine.budget:,} triples. Correct the data or the axiom, or raise --budget."
        )
    log.warning("%s", cause)


def _cause(engine: Engine, individual: int) -> str:
    terms, aliases = engine.terms, engine.aliases
    merge = max(engine.merges, key=lambda m: int((aliases.representative(m.pairs.columns[0]) == individual).sum()))
    if merge.rule is None:
        return "by asserted owl:sameAs links"
    if not merge.rule.equating:
        return f"by the rule {merge.rule.name}"
    member, half = merge.rule.equating
    seed = Matches({member: ints([individual])}, 1)
    links = Facts.union(
        found.facts(a for a in half if member in a) for found in match(half, (), engine.facts, terms, seed)
    )
    shared = sorted(
        f"{terms[p]} {terms[o]}" if s == individual else f"{terms[s]} {terms[p]}"
        for s, p, o in links
        if terms.kinds[p] == Kind.IRI
    )
    return f"by the rule {merge.rule.name}, since they share {', '.join(shared[:3])}"
