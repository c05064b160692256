"""Between guesses and the graph `kp:predicted`."""

import hashlib

import numpy as np
import polars as pl

from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, locate, numbered, pack
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.predictions.guesses import Guesses
from kpreason.reasoning.equality import Aliases


def under_every_name(guesses: Guesses, aliases: Aliases) -> Guesses:
    if not aliases:
        return guesses
    rows, individuals = aliases.spread(guesses.individuals)
    again, classes = aliases.spread(guesses.classes[rows])
    return Guesses.of(individuals[again], classes, guesses.values[rows[again]])


def reified(guesses: Guesses, terms: Terms, earlier: Facts) -> Facts:
    """`earlier` is the graph as it stands, whose statements need not be named again."""
    individuals, classes = guesses.individuals, guesses.classes
    old_statements, old_pairs = _statements(earlier)
    order = np.argsort(old_pairs)
    places, found = locate(old_pairs[order], guesses.pairs)
    statements = np.empty(len(guesses), np.int64)
    statements[found] = old_statements[order[places[found]]]
    triples = terms.decode(individuals[~found]) + f" {terms[v.TYPE]} " + terms.decode(classes[~found])
    digests = [hashlib.sha256(triple).hexdigest()[:32] for triple in triples.cast(pl.Binary).to_list()]
    statements[~found] = terms.encode(f"<{v.KP}prediction:" + pl.Series(digests, dtype=pl.String) + ">")
    levels, level_of = np.unique(guesses.values, return_inverse=True)
    confidences = terms.encode(f'"{level:g}"^^<{v.XSD}double>' for level in levels)[level_of]
    roles: dict[int, Ints | int] = {
        v.TYPE: v.STATEMENT,
        v.SUBJECT: individuals,
        v.PREDICATE: v.TYPE,
        v.OBJECT: classes,
        v.CONFIDENCE: confidences,
    }
    return Facts.union([guesses.facts, *(Facts.of(statements, role, value) for role, value in roles.items())])


def published(graph: Facts, terms: Terms) -> Guesses:
    statements, pairs = _statements(graph)
    owners, literals = graph[v.CONFIDENCE].follow(statements)
    levels, level_of = numbered(literals)
    values = terms.decode(levels).str.extract(r'^"([^"]*)"').cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    return Guesses.of(pairs[owners] >> 32, pairs[owners] & 0xFFFFFFFF, values[level_of])


def _statements(graph: Facts) -> tuple[Ints, Ints]:
    statements, individuals = graph[v.SUBJECT].columns
    owners, classes = graph[v.OBJECT].follow(statements)
    return statements[owners], pack(individuals[owners], classes)
