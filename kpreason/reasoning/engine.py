"""The semi-naive fixpoint.

Rules fire one at a time, and what each adds becomes a step of a log. A rule remembers how much of the log it has
seen, and looks only for matches that use the rest.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kpreason.compute.arrays import concat, distinct
from kpreason.model.errors import LimitError
from kpreason.model.facts import Facts, Relation
from kpreason.model.paths import new_paths
from kpreason.model.progress import progress
from kpreason.model.terms import Kind, Terms
from kpreason.model.vocabulary import SAME_AS
from kpreason.reasoning.equality import REPLACED_RULES, Aliases, equated
from kpreason.reasoning.joins import Matches, can_match, match, match_recent
from kpreason.reasoning.rules import Rule

_LONG_BODY = 6  # atoms
_NEEDLESS = REPLACED_RULES | {"cax-eqc1", "cax-eqc2", "prp-eqp1", "prp-eqp2"}
"""But for proofs: merging does the work of the first, and the rules of hierarchies that of the rest."""
MAX_ROUNDS = 1000
"""In which a rule computes new values. One that counts without end would take hours to use up the budget."""


@dataclass(frozen=True)
class Step:
    rule: Rule | None
    facts: Facts


@dataclass(frozen=True)
class Merge:
    """Names that a rule, or an assertion, made the same."""

    rule: Rule | None
    pairs: Relation


class Recent:
    """The facts of some steps. A predicate's facts are put together only when a rule asks for them."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._parts = [step.facts for step in steps]
        self._relations: dict[int, Relation] = {}

    @property
    def predicates(self) -> Iterable[int]:
        return {p for part in self._parts for p in part.predicates}

    def __getitem__(self, predicate: int) -> Relation:
        if predicate not in self._relations:
            parts = (part.only([predicate]) for part in self._parts if predicate in part.relations)
            self._relations[predicate] = Facts.union(parts)[predicate]
        return self._relations[predicate]

    def __len__(self) -> int:
        return sum(map(len, self._parts))


class Engine:
    """With `merge`, names that are the same become one. Without, `owl:sameAs` is a property like any other."""

    def __init__(self, rules: Sequence[Rule], terms: Terms, budget: int, *, merge: bool) -> None:
        self.rules = [rule for rule in rules if not (merge and rule.is_shipped and rule.name in _NEEDLESS)]
        self.terms, self.budget = terms, budget
        self.facts = Facts()
        self.aliases = Aliases()
        self.merges: tuple[Merge, ...] = ()
        self.log: list[Step] = []
        self._merge = merge
        self._seen: dict[Rule, int] = {}
        self._shortcuts = Facts()  # what transitivity alone added
        self._deduced = 0

    @property
    def room(self) -> int:
        return self.budget - self._deduced

    def fork(self) -> Engine:
        """A copy, at its fixpoint and with an empty log, that can go on by itself."""
        other = copy.copy(self)
        other.log, other._seen = [], dict.fromkeys(self._seen, 0)
        return other

    def add(self, facts: Facts) -> None:
        """Add facts, and all that follows."""
        self._shortcuts -= facts
        self._record(None, facts)
        rounds = Counter[Rule]()
        with progress("Reasoning", "triples") as advance:
            while due := [rule for rule in self.rules if rule.head and self._seen.get(rule) != len(self.log)]:
                for rule in due:
                    room = self.room
                    self._fire(rule)
                    advance(room - self.room)
                    if rule.computations and self.room < room:
                        rounds[rule] += 1
                        if rounds[rule] > MAX_ROUNDS:
                            raise LimitError(
                                f"The rule {rule.name} still computes new values after {MAX_ROUNDS:,} rounds. "
                                "Give it a condition that ends that."
                            )

    def remove(self, facts: Facts) -> None:
        """Take facts away, and nothing else: see `retraction`."""
        self.facts -= facts
        self._shortcuts -= facts
        self._deduced = max(0, self._deduced - len(facts))

    def _fire(self, rule: Rule) -> None:
        seen = self._seen.get(rule)
        self._seen[rule] = len(self.log)
        if not all(can_match(atom, self.facts) for atom in rule.body):
            return
        steps = None if seen is None else self.log[seen:]
        parts, size = [], 0
        for part in self._conclusions(rule, steps):
            parts.append(part - self.facts)
            size += len(parts[-1])
            if size > self.room:
                parts = [Facts.union(parts)]
                size = len(parts[0])
                self._check_room(rule, size, parts[0])
        found = Facts.union(parts)
        self._deduced += len(found)
        if rule.transitivity:
            self._shortcuts |= found
        self._record(rule, found)

    def _conclusions(self, rule: Rule, steps: list[Step] | None) -> Iterator[Facts]:
        if rule.transitivity:
            yield from self._paths(rule, steps)
        elif rule.equating:
            member, half = rule.equating
            if steps is None or any(can_match(atom, Recent(steps)) for atom in half):
                yield equated(Matches.join(list(match(half, (), self.facts, self.terms))), member, self.terms)
        elif steps is None or self._is_mostly_new(rule, Recent(steps)):
            yield from (found.facts(rule.head) for found in match(rule.body, rule.tests, self.facts, self.terms))
        else:
            transitive = {other.transitivity[0] for other in self.rules if other.transitivity}
            inheriting = rule.inheriting_atom(transitive)
            everything, others = Recent(steps), Recent([step for step in steps if step.rule is not rule])
            recent = [others if atom == inheriting else everything for atom in rule.body]
            yield from (found.facts(rule.head) for found in match_recent(rule, self.facts, recent, self.terms))

    def _is_mostly_new(self, rule: Rule, recent: Recent) -> bool:
        """Whether one search for all matches is less work than a search from the new facts of each atom."""
        shares = [len(recent[p]) / len(self.facts[p]) for _, p, _ in rule.body if isinstance(p, int)]
        return len(shares) > _LONG_BODY and sum(shares) >= 1

    def _paths(self, rule: Rule, steps: list[Step] | None) -> Iterator[Facts]:
        assert rule.transitivity is not None
        slot, guard = rule.transitivity

        def predicates(matches: Iterable[Matches]) -> set[int]:
            return set(concat([found[slot] for found in matches]).tolist())

        recent = Recent([step for step in steps or () if step.rule is not rule])
        guarded = predicates(match(guard, (), self.facts, self.terms))
        sources = [Recent(steps or ())] * len(guard)
        newly = (
            guarded if steps is None else predicates(match_recent(Rule("", guard, ()), self.facts, sources, self.terms))
        )
        for p in guarded:
            relation = self.facts[p]
            fresh = relation if p in newly else recent[p]
            if len(fresh):
                batches, size = [], 0
                for batch in new_paths(relation, fresh, relation - self._shortcuts[p]):
                    batches.append(batch)
                    size += len(batch)
                    self._check_room(rule, size, Facts({p: fresh}))
                yield Facts({p: Relation(distinct(concat(batches)))})

    def _check_room(self, rule: Rule, size: int, sample: Facts) -> None:
        if size > self.room:
            busiest = self.terms[max(sample.predicates, key=lambda p: len(sample[p]))]
            raise LimitError(
                f"The rule {rule.name}, deducing {busiest}, takes the closure past its budget of {self.budget:,} "
                "triples. Check the axioms about that property, or raise --budget."
            )

    def _record(self, rule: Rule | None, facts: Facts) -> None:
        facts = self.aliases.canonical(facts, self.terms) - self.facts
        if facts:
            self.facts |= facts
            self.log.append(Step(rule, facts))
            if self._merge and len(facts[SAME_AS]):
                self._merge_names(rule, facts[SAME_AS])

    def _merge_names(self, rule: Rule | None, pairs: Relation) -> None:
        left, right = pairs.columns
        kinds = self.terms.kinds
        real = (left != right) & (kinds[left] < Kind.LITERAL) & (kinds[right] < Kind.LITERAL)
        if not real.any():
            return
        self.merges += (Merge(rule, Relation(pairs.pairs[real])),)
        self.aliases = self.aliases.merging(left[real], right[real], self.terms)
        names, representatives = self.aliases.names.columns
        moved = self.facts.mentioning(self.terms.mask(names[names != representatives]))
        renamed = self.aliases.canonical(moved, self.terms)
        self.facts -= moved
        self._shortcuts -= moved | renamed
        # Logged even where they were there before: a shortcut of transitivity may just have become a link.
        self.facts |= renamed
        self.log.append(Step(None, renamed))
        self.rules = [self._renamed(rule) for rule in self.rules]

    def _renamed(self, rule: Rule) -> Rule:
        renamed = rule.renamed(self.aliases.representative_of)
        return rule if renamed == rule else renamed
