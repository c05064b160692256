"""Proofs and contradictions, in the user's own names."""

from collections import Counter
from functools import cache, cached_property

from kpreason.compute.arrays import distinct, ints
from kpreason.explain.findings import Contradiction, ProofStep
from kpreason.model.facts import Triple
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import TYPE
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.proofs import Prover
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.syntax import Turtle
from kpreason.store.snapshot import Snapshot

_TRACED = 20
"""So many contradictions of each rule are followed down to asserted triples; the rest are only named."""


class Logic:
    def __init__(self, snapshot: Snapshot, reasoner: Reasoner, closure: Closure) -> None:
        self._snapshot, self._reasoner, self._closure = snapshot, reasoner, closure
        self._turtle = Turtle(closure, cache(snapshot.show))

    @cached_property
    def _prover(self) -> Prover:
        return self._reasoner.prover(self._closure)[0]

    def proof(self, triple: Triple) -> list[ProofStep]:
        steps, seen, stack = [], set(), [(0, triple)]
        while stack:
            depth, fact = stack.pop()
            inference = self._prover.inference(fact)
            repeated = fact in seen and inference.premises
            steps.append(
                ProofStep(
                    depth, self._turtle.triple(fact), "see above" if repeated else inference.rule or self._origin(fact)
                )
            )
            if not repeated:
                seen.add(fact)
                stack += [(depth + 1, premise) for premise in reversed(inference.premises)]
        return steps

    def _origin(self, triple: Triple) -> str:
        if triple in self._snapshot.dataset.accepted:
            return "accepted"
        return "asserted" if triple in self._closure.asserted else self._reasoner.settings.reasoner

    def contradictions(self, beyond: Closure | None = None) -> list[Contradiction]:
        """With `beyond`, only those that use something which that closure lacks."""
        closure, terms = self._closure, self._closure.terms
        found = [(v.rule.name, triples) for v in closure.violations for triples in v.cases(closure.engine)]
        if beyond and found:
            old = beyond.aliases.expanded(beyond.facts, beyond.terms)
            found = [(rule, triples) for rule, triples in found if not all(triple in old for triple in triples)]
        mentioned = distinct(ints([triple for _, triples in found for triple in triples]).ravel())
        own = mentioned[terms.kinds[mentioned] != Kind.RESERVED]
        values = dict(zip(own.tolist(), terms.values(own), strict=True))
        written = sorted((rule, list(map(self._turtle.triple, triples)), triples) for rule, triples in found)
        contradictions, traced = [], Counter[str]()
        for rule, texts, triples in written:
            traced[rule] += 1
            given = self._prover.given(triples) if traced[rule] <= _TRACED else []
            because = [self._turtle.triple(triple) for triple in given if triple not in triples]
            names = dict.fromkeys(values[term] for triple in triples for term in triple if term in values)
            stated = [triple for triple in (*triples, *given) if triple in closure.asserted]
            data = [(s, p, o) for s, p, o in stated if terms.kinds[o if p == TYPE else p] != Kind.RESERVED]
            blamed = [terms.value(term) for triple in (data or stated)[-1:] for term in triple]
            contradictions.append(Contradiction(rule, texts, because, list(names), blamed))
        if closure.inconsistency:
            text = f"{closure.inconsistency}, beyond what the rules can place"
            contradictions.append(Contradiction(self._reasoner.settings.reasoner, [text]))
        return contradictions
