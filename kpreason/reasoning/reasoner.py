"""From asserted triples to their closure, afresh or from an earlier closure."""

from collections.abc import Sequence
from dataclasses import replace

from kpreason.compute.arrays import distinct
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.literals import KNOWN_DATATYPES, OWL_DATATYPES, ill_formed
from kpreason.model.settings import Reasoning
from kpreason.model.terms import Terms
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.contradictions import Violations, find_violations
from kpreason.reasoning.engine import Engine
from kpreason.reasoning.lists import Lists
from kpreason.reasoning.merges import check_merges
from kpreason.reasoning.n3 import read_rules, shipped_rules
from kpreason.reasoning.proofs import Prover
from kpreason.reasoning.retraction import retract
from kpreason.reasoning.rules import Rule
from kpreason.reasoning.swrl import UnusedRule, swrl_rules

DL_REASONERS = ("hermit", "pellet")


class Reasoner:
    def __init__(self, settings: Reasoning, terms: Terms, rule_files: Sequence[tuple[str, str]] = ()) -> None:
        """`rule_files` are the name and the text of each file of the user's rules."""
        self.settings, self.terms = settings, terms
        self.is_external = settings.reasoner in DL_REASONERS
        profile = "owl2rl" if self.is_external else settings.reasoner
        self.rules = [] if profile == "none" else shipped_rules(profile, terms)
        for file, text in rule_files:
            self.rules += read_rules(text, file, terms)
        datatypes = terms.encode(f"<{iri}>" for iri in KNOWN_DATATYPES)
        self._datatypes = Facts.of(datatypes, v.IS_DATATYPE, datatypes)

    def close(self, asserted: Facts) -> Closure:
        closure = self._by_rules(asserted, Facts())
        if not self.is_external:
            return closure
        from kpreason.reasoning.dl import ask_dl_reasoner

        found = ask_dl_reasoner(closure, self.settings)
        if found is None:
            return replace(closure, inconsistency=f"{self.settings.reasoner} finds the graph inconsistent")
        return self._by_rules(asserted, found)

    def update(self, closure: Closure, asserted: Facts) -> Closure:
        """The closure of `asserted`, at a cost that follows its difference from what `closure` was made of."""
        added, gone = asserted - closure.asserted, closure.asserted - asserted
        if not added and not gone:
            return closure
        if self.is_external or len(added) + len(gone) > len(asserted) // 2 + 100:
            return self.close(asserted)
        lists, unused = self._rules_for(asserted)
        if lists.rules != closure.lists.rules:
            return self.close(asserted)
        added, gone = added | (lists.facts - closure.lists.facts), gone | (closure.lists.facts - lists.facts)
        engine = closure.engine.fork()
        engine.budget = self._budget(asserted)
        if gone and not retract(engine, gone, (closure.asserted | closure.lists.facts | self._datatypes) - gone):
            return self.close(asserted)
        engine.add(added)
        return replace(self._finish(asserted, Facts(), engine, lists, unused, closure), written=closure.written)

    def with_found(self, asserted: Facts, inferred: Facts) -> Closure:
        """The closure, with what a DL reasoner wrote earlier in place of another run of it."""
        return self._by_rules(asserted, inferred.only([v.TYPE, v.SUBCLASS_OF, v.DISJOINT_WITH, v.NOT_A]))

    def assuming(self, closure: Closure, guesses: Facts) -> Closure:
        """The closure as it would be, by the rules alone, if the guesses were asserted. Its engine's log holds
        what they add.
        """
        engine = closure.engine.fork()
        engine.budget = 2 * engine.budget + len(guesses)
        engine.add(guesses)
        asserted, violations = closure.asserted | guesses, self._violations(engine, closure)
        return replace(closure, asserted=asserted, engine=engine, violations=violations, inconsistency="", written={})

    def prover(self, closure: Closure) -> tuple[Prover, list[Violations]]:
        """Proofs and contradictions in terms of the names that the user wrote."""
        engine = Engine(closure.lists.rules, self.terms, 2 * closure.engine.budget, merge=False)
        engine.add(closure.asserted | closure.external | closure.lists.facts | self._datatypes)
        return Prover(engine), self._violations(engine)

    def _budget(self, asserted: Facts) -> int:
        return self.settings.budget or 3_000_000 + 10 * len(asserted)

    def _rules_for(self, asserted: Facts) -> tuple[Lists, list[UnusedRule]]:
        """With the graph's own rules, and those that cannot be run."""
        own, unused = ([], []) if self.settings.reasoner == "none" else swrl_rules(asserted, self.terms)
        return Lists(self.rules + own, asserted, self.terms), unused

    def _by_rules(self, asserted: Facts, external: Facts) -> Closure:
        lists, unused = self._rules_for(asserted)
        merge = any(rule.name == "eq-rep-s" for rule in self.rules)
        engine = Engine(lists.rules, self.terms, self._budget(asserted), merge=merge)
        engine.add(asserted | external | lists.facts | self._datatypes)
        return self._finish(asserted, external, engine, lists, unused)

    def _finish(
        self,
        asserted: Facts,
        external: Facts,
        engine: Engine,
        lists: Lists,
        unused: list[UnusedRule],
        earlier: Closure | None = None,
    ) -> Closure:
        check_merges(engine, self.settings.max_aliases)
        return Closure(asserted, external, engine.fork(), lists, self._violations(engine, earlier), unused)

    def _violations(self, engine: Engine, earlier: Closure | None = None) -> list[Violations]:
        kept, new, values = set[Rule](), Facts(), None
        if earlier is not None:
            kept = set(earlier.engine.rules) - {found.rule for found in earlier.violations}
            new = engine.facts - earlier.facts
            values = distinct(Facts.union([new, *(found.facts for found in earlier.violations)]).columns()[2])
        ill_typed = Facts.of(ill_formed(self.terms, values, OWL_DATATYPES), v.ILL_TYPED, v.NOTHING)
        return find_violations(engine, ill_typed, kept, new)
