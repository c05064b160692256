"""Proofs, rebuilt on demand from the step at which each fact appeared."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kpreason.compute.arrays import Ints, groups, ints
from kpreason.model.facts import Facts, Triple
from kpreason.model.terms import Kind
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.joins import supports

_NEVER = 1 << 40


@dataclass(frozen=True)
class Inference:
    rule: str | None
    """None for a given fact."""
    premises: tuple[Triple, ...] = ()


class Prover:
    """Needs an engine that was run once, from nothing, without merging names."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._found: dict[Triple, Inference] = {}

    def inference(self, triple: Triple) -> Inference:
        """The last step of a proof. Its premises all appeared earlier, so following them ends."""
        if triple not in self._found:
            self._found[triple] = self._choose(triple)
        return self._found[triple]

    def given(self, triples: list[Triple]) -> list[Triple]:
        """The given facts that the proofs of these triples rest on."""
        leaves, seen, stack = [], set(), triples[::-1]
        while stack:
            triple = stack.pop()
            if triple not in seen and not self._is_internal(triple) and triple in self._engine.facts:
                seen.add(triple)
                step = self.inference(triple)
                leaves += [triple] if step.rule is None else []
                stack += step.premises[::-1]
        return leaves

    def _is_internal(self, triple: Triple) -> bool:
        return bool(self._engine.terms.kinds[triple[1]] == Kind.BLANK)

    def _steps(self, subjects: Ints, predicates: Ints, objects: Ints) -> Ints:
        steps = np.full(len(subjects), _NEVER)
        for p, rows in groups(predicates):
            for number, step in enumerate(self._engine.log):
                if p in step.facts.relations:
                    steps[rows[step.facts[p].holds(subjects[rows], objects[rows])]] = number
        return steps

    def _choose(self, triple: Triple) -> Inference:
        engine = self._engine
        (step,) = self._steps(*ints([triple]).T).tolist()
        first = engine.log[step].rule
        if first is None:
            return Inference(None)
        if first.transitivity:
            return self._path(triple, step)
        options = []
        for rule in engine.rules:
            for _, found in supports(rule, Facts.from_triples([triple]), engine.facts, engine.terms):
                columns = [(found[s], found[p], found[o]) for s, p, o in rule.body]
                steps = ints([self._steps(*column) for column in columns]).reshape(len(columns), found.size)
                cost = np.where(
                    steps.max(0, initial=0) < step, (steps > 0).sum(0) * len(engine.log) + steps.sum(0), _NEVER
                )
                ties = np.flatnonzero(cost == cost.min())
                row = ties[np.argmin(sum(engine.terms.hashes[c[ties]] for column in columns for c in column))]
                premises = [(int(s[row]), int(p[row]), int(o[row])) for s, p, o in columns]
                if cost[row] < _NEVER:
                    options.append((int(cost[row]), Inference(rule.name, self._visible(premises))))
        # No match is found where a key's values are equal but spelled differently.
        return min(options, key=lambda option: option[0])[1] if options else Inference(first.name)

    def _visible(self, premises: list[Triple]) -> tuple[Triple, ...]:
        return tuple(dict.fromkeys(premise for premise in premises if not self._is_internal(premise)))

    def _path(self, triple: Triple, step: int) -> Inference:
        """All the links of a shortest path, as one step."""
        engine, (start, p, end) = self._engine, triple
        rule = engine.log[step].rule
        assert rule is not None and rule.transitivity is not None
        links = Facts.union(earlier.facts.only([p]) for earlier in engine.log[:step] if earlier.rule is not rule)[p]
        came_from: dict[int, int] = {}
        frontier = [start]
        while end not in came_from:
            owners, reached = links.follow(ints(frontier))
            fresh = {
                b: frontier[a] for a, b in zip(owners.tolist(), reached.tolist(), strict=True) if b not in came_from
            }
            came_from |= fresh
            frontier = engine.terms.ordered(ints(list(fresh))).tolist()
        nodes = [end, came_from[end]]
        while nodes[-1] != start:
            nodes.append(came_from[nodes[-1]])
        _, found = next(supports(rule, Facts.from_triples([triple]), engine.facts, engine.terms))
        guard = list(found.take(ints([0])).facts(rule.transitivity[1]))
        return Inference(rule.name, (*guard, *((a, p, b) for a, b in pairwise(nodes[::-1]))))
