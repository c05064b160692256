"""Proofs and contradictions, in the user's own names."""

from collections.abc import Iterator

from kpreason.explain.findings import CheckReport, Contradiction, ProofStep, UnusedAxiom
from kpreason.model.facts import Facts, Triple
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.contradictions import Violations
from kpreason.reasoning.coverage import unused_axioms
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.syntax import Turtle
from kpreason.store.connection import Connection

_TRACED = 100
"""So many contradictions of each rule are followed down to asserted triples; the rest are only named."""


class Logic:
    def __init__(self, connection: Connection, reasoner: Reasoner, closure: Closure) -> None:
        self._connection, self._reasoner, self._closure = connection, reasoner, closure
        self._turtle = Turtle(closure, connection.show)

    def proof(self, triple: Triple) -> list[ProofStep]:
        prover, _ = self._reasoner.prover(self._closure)
        steps, seen, stack = [], set(), [(0, triple)]
        while stack:
            depth, fact = stack.pop()
            inference = prover.inference(fact)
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
        if triple in self._connection.dataset.accepted:
            return "accepted"
        return "asserted" if triple in self._closure.asserted else self._reasoner.settings.reasoner

    def contradictions(self, beyond: Closure | None = None) -> list[Contradiction]:
        """With `beyond`, only those that use something which that closure lacks."""
        closure, found = self._closure, []
        if closure.violations:
            prover, violations = self._reasoner.prover(closure)
            old = beyond.aliases.expanded(beyond.facts, beyond.terms) if beyond else None
            seen: set[frozenset[Triple]] = set()
            for rule, number, triples in self._each(violations, old):
                given = prover.given(triples) if number < _TRACED else triples
                if frozenset(given) not in seen:  # one fault shows under every name of a merged individual
                    seen.add(frozenset(given))
                    because = [self._turtle.triple(triple) for triple in given if triple not in triples]
                    found.append(Contradiction(rule, list(map(self._turtle.triple, triples)), because))
        if closure.inconsistency:
            found.append(
                Contradiction(
                    self._reasoner.settings.reasoner, [f"{closure.inconsistency}, beyond what the rules can place"]
                )
            )
        return sorted(found, key=lambda contradiction: (contradiction.rule, contradiction.triples))

    def _each(self, violations: list[Violations], old: Facts | None) -> Iterator[tuple[str, int, list[Triple]]]:
        kinds = self._closure.terms.kinds
        for of_rule in violations:
            visible = ([t for t in of_rule.triples(row) if kinds[t[1]] < 2] for row in range(of_rule.matches.size))
            fresh = (triples for triples in visible if old is None or not all(triple in old for triple in triples))
            yield from ((of_rule.rule.name, number, triples) for number, triples in enumerate(fresh))

    def check(self) -> CheckReport:
        name = self._reasoner.settings.reasoner
        unused = [
            UnusedAxiom(self._turtle.triple(triple), reason) for triple, reason in unused_axioms(self._closure, name)
        ]
        return CheckReport(
            name,
            self.contradictions(),
            sorted(unused, key=lambda u: (u.reason, u.axiom)),
            self._closure.missing_imports,
        )
