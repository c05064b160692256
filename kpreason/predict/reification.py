"""Between guesses and the graph `kp:predicted`."""

import hashlib
from collections.abc import Mapping

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, distinct, locate, numbered, pack
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.terms import Terms
from kpreason.predict.guesses import Guesses
from kpreason.reasoning.equality import Aliases


def under_every_name(guesses: Guesses, aliases: Aliases) -> Guesses:
    if not aliases:
        return guesses
    rows, individuals = aliases.spread(guesses.individuals)
    again, classes = aliases.spread(guesses.classes[rows])
    return Guesses.of(individuals[again], classes, guesses.values[rows[again]])


def reified(by_predicate: Mapping[int, Guesses], terms: Terms, earlier: Facts) -> Facts:
    """`earlier` is the graph as it stands, whose statements need not be named again."""
    return Facts.union(_reified(guesses, p, terms, earlier) for p, guesses in by_predicate.items())


def _reified(guesses: Guesses, predicate: int, terms: Terms, earlier: Facts) -> Facts:
    individuals, classes = guesses.individuals, guesses.classes
    old_statements, old_pairs = _statements(earlier, predicate)
    order = np.argsort(old_pairs)
    places, found = locate(old_pairs[order], guesses.pairs)
    statements = np.empty(len(guesses), np.int64)
    statements[found] = old_statements[order[places[found]]]
    triples = terms.decode(individuals[~found]) + f" {terms[predicate]} " + terms.decode(classes[~found])
    digests = [hashlib.sha256(triple).hexdigest()[:32] for triple in triples.cast(pl.Binary).to_list()]
    statements[~found] = terms.encode(f"<{v.KP}prediction:" + pl.Series(digests, dtype=pl.String) + ">")
    levels, level_of = np.unique(guesses.values, return_inverse=True)
    confidences = terms.encode(f'"{level:g}"^^<{v.XSD}double>' for level in levels)[level_of]
    roles: dict[int, Ints | int] = {
        v.TYPE: v.STATEMENT,
        v.SUBJECT: individuals,
        v.PREDICATE: predicate,
        v.OBJECT: classes,
        v.CONFIDENCE: confidences,
    }
    return Facts.union(
        [guesses.facts(predicate), *(Facts.of(statements, role, value) for role, value in roles.items())]
    )


def published(graph: Facts, terms: Terms) -> Guesses:
    """Whatever their predicates."""
    return Guesses.best_of(published_by_predicate(graph, terms).values())


def published_by_predicate(graph: Facts, terms: Terms) -> dict[int, Guesses]:
    return {p: _published(graph, p, terms) for p in distinct(graph[v.PREDICATE].columns[1]).tolist()}


def _published(graph: Facts, predicate: int, terms: Terms) -> Guesses:
    statements, pairs = _statements(graph, predicate)
    owners, literals = graph[v.CONFIDENCE].follow(statements)
    levels, level_of = numbered(literals)
    values = terms.decode(levels).str.extract(r'^"([^"]*)"').cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    return Guesses.of(pairs[owners] >> 32, pairs[owners] & 0xFFFFFFFF, values[level_of])


def statements_about(graph: Facts, predicate: int, individuals: Ints) -> Ints:
    statements = graph[v.SUBJECT].subjects(individuals)
    return statements[graph[v.PREDICATE].holds(statements, predicate)]


def _statements(graph: Facts, predicate: int) -> tuple[Ints, Ints]:
    statements, individuals = graph[v.SUBJECT].columns
    is_own = graph[v.PREDICATE].holds(statements, predicate)
    statements, individuals = statements[is_own], individuals[is_own]
    owners, classes = graph[v.OBJECT].follow(statements)
    return statements[owners], pack(individuals[owners], classes)
