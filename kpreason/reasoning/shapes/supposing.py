"""The graph with one guess added, for many guesses at once. No guess sees another."""

import numpy as np

from kpreason.compute.arrays import NONE, Ints, concat, distinct, groups
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.lists import items
from kpreason.reasoning.shapes.graph import shacl_relations
from kpreason.reasoning.shapes.spelling import Spelling

MAX_NESTING = 12
"""Of shapes and of paths. What lies deeper vetoes nothing."""


class Supposing:
    """Guesses go by their number. Two more add nothing: `no_guess`, and `far_guess`, which is out of sight."""

    def __init__(self, closure: Closure, spelling: Spelling, *guesses: Ints) -> None:
        self.terms = closure.terms
        self.no_guess, self.far_guess = len(guesses[0]), len(guesses[0]) + 1
        facts = closure.aliases.canonical(closure.asserted | closure.inferred, closure.terms)
        self.facts = spelling.of(facts, closure.aliases)
        self.shacl = shacl_relations(spelling.of(closure.stated, closure.aliases), closure.terms)
        self.supers = transitive_closure(closure.stated[v.SUBCLASS_OF]) | self.facts[v.SUBCLASS_OF]
        individuals, predicates, values = map(closure.aliases.representative, guesses)
        self.individuals, self.predicates, self.values = (
            np.append(c, [-1, -1]) for c in (individuals, predicates, values)
        )
        added = Facts({p: Relation.of(rows, values[rows]) for p, rows in groups(predicates)})
        types = added[v.TYPE] | Relation.of(*self.facts[v.DOMAIN].follow(predicates))
        self._added = added | Facts({v.TYPE: types | types.then(self.supers)})
        """By predicate: (guess, value), for what the guess gives its individual."""

    def step(self, predicate: int, nodes: Ints, guesses: Ints, *, backward: bool = False) -> Relation:
        """(row, value) for the values of each node, given the guess of its row."""
        if backward:
            rows = np.flatnonzero((self.values[guesses] == nodes) & (self.predicates[guesses] == predicate))
            guessed = Relation.of(rows, self.individuals[guesses[rows]])
            return Relation.of(*self.facts[predicate].follow_back(nodes)) | guessed
        own = np.where(self.individuals[guesses] == nodes, guesses, self.no_guess)
        return Relation.of(*self.facts[predicate].follow(nodes)) | Relation.of(*self._added[predicate].follow(own))

    def along(self, path: int, start: Relation, guesses: Ints, *, backward: bool = False, depth: int = 0) -> Relation:
        """From (row, node) to (row, value), by a SHACL path."""

        def on(part: int, reached: Relation, backward: bool = backward) -> Relation:
            return self.along(part, reached, guesses, backward=backward, depth=depth + 1)

        if depth > MAX_NESTING or not len(start):
            return Relation(NONE)
        if self.terms.kinds[path] != Kind.BLANK:
            rows, nodes = start.columns
            places, values = self.step(path, nodes, guesses[rows], backward=backward).columns
            return Relation.of(rows[places], values)
        if steps := items(self.facts, path):
            for step in reversed(steps) if backward else steps:
                start = on(step, start)
            return start
        kinds = ((name, found[0]) for name, r in self.shacl.items() if "Path" in name and len(found := r.objects(path)))
        kind, part = next(kinds, ("", -1))
        if kind == "inversePath":
            return on(part, start, not backward)
        if kind in ("alternativePath", ""):
            return Relation(distinct(concat([on(one, start).pairs for one in items(self.facts, part)])))
        reached = fresh = on(part, start)
        while kind != "zeroOrOnePath" and len(fresh := on(part, fresh) - reached):
            reached |= fresh
        return reached if kind == "oneOrMorePath" else reached | start
