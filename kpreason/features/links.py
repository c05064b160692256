"""Links that mean the same, however they were written."""

from collections.abc import Collection

import numpy as np

from kpreason.compute.arrays import Ints, concat
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.individuals import describes, implied_steps, step_of
from kpreason.model.naming import matching
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind, Terms

_MOST_NESTED = 3
"""Blank nodes inside each other that are read as part of a record, as a title in a work in a manifestation."""


def with_implied(links: Facts, axioms: Facts, terms: Terms, ignored: Collection[int], used: Ints) -> Facts:
    """And under each broader, equivalent or inverse property that joins several of the `used` ones."""
    forward = step_of(used, backward=False)
    steps = concat([forward, forward + 1])
    implied = transitive_closure(implied_steps(axioms)).about(steps) | Relation.of(steps, steps)
    sources, targets = implied.columns
    is_joining = (np.bincount(targets)[targets] > 1) & (targets & 1 == 0) & (sources != targets)
    parts = [links]
    for source, p in zip(sources[is_joining].tolist(), (targets[is_joining] >> 1).tolist(), strict=True):
        if describes(p, terms) and p not in ignored:
            parts.append(Facts({p: links[source >> 1].flipped() if source & 1 else links[source >> 1]}))
    return Facts.union(parts)


def members_of_lists(links: Facts, facts: Facts, terms: Terms) -> Facts:
    """(x, p, member) where x has by p a list, or an rdf:Seq, rdf:Bag or rdf:Alt."""
    numbered = matching(facts, terms, rf"^<{v.RDF}_\d+>$")
    members = Facts.union(Facts({v.FIRST: facts[p]}) for p in (v.FIRST, *numbered))[v.FIRST]
    is_list, found = terms.mask(members.columns[0]), []
    for p, pairs in links.relations.items() if len(members) else ():
        if len(heads := Relation(pairs.pairs[is_list[pairs.columns[1]]])):
            found.append(Facts({p: _with_later_cells(heads, facts[v.REST]).then(members)}))
    return Facts.union(found)


def _with_later_cells(heads: Relation, rest: Relation) -> Relation:
    found = frontier = heads
    while len(frontier := frontier.then(rest) - found):
        found |= frontier
    return found


def contents_of_parts(links: Facts, terms: Terms) -> Facts:
    """(x, p, value) where x has by p a blank node that has this value, and that nobody else has."""
    subjects, _, objects = links.columns()
    is_blank = terms.kinds == Kind.BLANK
    if not (is_inside := is_blank[subjects]).any():
        return Facts()
    owners = Relation.of(objects[is_blank[objects]], subjects[is_blank[objects]]).columns[0]
    is_part = np.bincount(owners, minlength=len(terms)) == 1
    is_inside &= is_part[subjects]
    contents, found = Relation.of(subjects[is_inside], objects[is_inside]), []
    for p, pairs in links.relations.items():
        for _ in range(_MOST_NESTED):
            pairs = Relation(pairs.pairs[is_part[pairs.columns[1]]]).then(contents)
            found.append(Facts({p: Relation(pairs.pairs[~is_blank[pairs.columns[1]]])}))
    return Facts.union(found)


def records_of(facts: Facts, terms: Terms, ids: Ints) -> Facts:
    """The triples that mention these terms, and those of the blank nodes and lists that they lead to."""
    found = facts.mentioning(terms.mask(ids))
    values, seen = found.about(ids).columns()[2], ids
    while len(frontier := np.setdiff1d(values[terms.kinds[values] == Kind.BLANK], seen)):
        values, seen = facts.about(frontier).columns()[2], concat([seen, frontier])
    return facts.mentioning(terms.mask(seen)) if len(seen) > len(ids) else found
