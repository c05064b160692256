"""From what a user decides to a run with those verdicts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kpreason.compute.arrays import Ints, ints
from kpreason.curation.vocabularies import declaration
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.tables import Shown, count, some
from kpreason.model.terms import Kind, as_term
from kpreason.model.verdicts import Verdicts, without_verdicts
from kpreason.runs.entailment import is_known, is_ruled_out, with_broader
from kpreason.runs.run import Run
from kpreason.runs.targets import properties_of
from kpreason.store.nquads import QuadTable
from kpreason.store.sparql.updates import Effect

if TYPE_CHECKING:
    from kpreason.curation.suspects import Suspect

Veto = Callable[[Run, Triple], str]
"""Why a triple cannot be added."""


class Row(NamedTuple):
    """A triple, by the names that users type. Without a property, the store must settle which is meant."""

    individual: str
    property: str
    value: str


class NewClass(NamedTuple):
    iri: str
    label: str
    parent: str = ""


@dataclass(frozen=True)
class Decision:
    accept: Sequence[Row] = ()
    reject: Sequence[Row] = ()
    remove: Sequence[Row] = ()
    retract: Sequence[Row] = ()
    correct: Sequence[Row] = ()
    to: str = ""
    """The value that takes the place of those to `correct`."""
    define: NewClass | None = None
    """A class, concept or other value that the other rows may use."""


@dataclass(frozen=True)
class VerdictReport(Shown):
    accepted: int = 0
    rejected: int = 0
    undone: int = 0
    removed: int = 0
    properties: Sequence[str] = ("rdf:type",)

    def __str__(self) -> str:
        verbs = ("accepted", "rejected", "removed", "undid the verdict on")
        noun, of = (
            ("type", "") if list(self.properties) == ["rdf:type"] else ("value", f" of {', '.join(self.properties)}")
        )
        numbers = zip(verbs, (self.accepted, self.rejected, self.removed, self.undone), strict=True)
        done = ", ".join(f"{verb} {count(number, noun)}" for verb, number in numbers if number)
        return f"{done.capitalize()}{of}." if done else "Nothing to decide."


def decide(run: Run, decision: Decision, veto: Veto) -> tuple[Run, VerdictReport]:
    """All or nothing. A new verdict replaces an earlier one on the same triple."""
    if decision.define:
        run = _defined(run, decision.define, [*decision.accept, *decision.correct])
    given, retracted = _resolved(run, decision)
    for triple in given.accepted & (given.rejected | given.removed):
        raise InputError(f"{run.show_triple(triple)} is both accepted and rejected.")
    if retracted and not retracted & run.dataset.verdicts.triples:
        raise InputError("There is no such verdict to undo.")
    for triple in given.removed - run.dataset.stated(given.removed):
        raise InputError(f"Cannot remove {run.show_triple(triple)}: it is not asserted. A guess can be rejected.")

    denied = Verdicts(Facts(), given.rejected - run.dataset.removed, given.removed)
    run = _with(run, denied, replacing=given.accepted | retracted)
    _refuse_known(run, denied)
    run = _accepted(run, given.accepted, veto)
    properties = sorted(map(run.show, (given.triples | retracted).predicates))
    return run, VerdictReport(len(given.accepted), len(given.rejected), len(retracted), len(given.removed), properties)


def _defined(run: Run, new: NewClass, uses: Sequence[Row]) -> Run:
    p = int(run.lookup.properties([uses[0].property])[0]) if uses and uses[0].property else v.TYPE
    has_parent = new.parent and run.expand(new.parent) != run.terms[v.THING]
    parent = int(run.lookup.values([new.parent], run.targets)[0]) if has_parent else None
    return _with(run, Verdicts(declaration(run, p, int(run.terms.encode([run.expand(new.iri)])[0]), new.label, parent)))


def undone(run: Run, effect: Effect) -> Run:
    """As it was before an action of the history that had this effect."""
    removed, added = (QuadTable.of_lines(side).coded(run.terms)[v.DECISIONS] for side in (effect.removed, effect.added))
    return run.with_graph(v.DECISIONS, (run.dataset[v.DECISIONS] - added) | removed)


def not_kept(run: Run, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Without the asserted triples that a verdict has confirmed, also by accepting a narrower value."""
    ids = run.terms.of_values(name for s in suspects for name in (s.individual, s.property, s.asserted))
    accepted = run.dataset.accepted.relations.items()
    kept = Facts({p: with_broader(run.closure.facts, run.terms, run.target(p), pairs) for p, pairs in accepted})
    return list(compress(suspects, ((x, p, c) not in kept for x, p, c in ids.reshape(-1, 3).tolist())))


def in_question(run: Run, row: Row) -> Triple:
    """The triple that a user asks about."""
    dataset, targets = run.dataset, {v.TYPE, *(target.predicate for target in run.targets)}
    known = dataset.asserted.only(targets) | dataset[v.INFERRED].only(targets) | dataset.verdicts.triples
    x, p, value = (int(column[0]) for column in _triples_of(run, [row], dataset[v.PREDICTED].only(targets), known))
    return x, p, value


def _triples_of(run: Run, rows: Sequence[Row], *evidence: Facts) -> tuple[Ints, Ints, Ints]:
    """Their columns. `evidence` is what settles a missing property: see `properties_of`."""
    exact = run.terms.find(as_term(name) for row in rows if row.property for name in row).reshape(-1, 3).T
    if exact.shape[1] == len(rows) and (exact >= 0).all() and not Facts.of(*exact) - run.dataset[v.PREDICTED]:
        return exact[0], exact[1], exact[2]  # predictions as they were listed, whose names need no search
    named = list(dict.fromkeys(row.property for row in rows if row.property))
    ids = dict(zip(named, run.lookup.properties(named).tolist(), strict=True))
    individuals = run.lookup.individuals(row.individual for row in rows)
    properties = ints([ids.get(row.property, -1) for row in rows])
    values = run.lookup.values((row.value for row in rows), [*run.targets, *map(run.target, ids.values())])
    missing = properties < 0
    properties[missing] = properties_of(run, run.targets, individuals[missing], values[missing], evidence)
    for value in values[(properties == v.TYPE) & (run.terms.kinds[values] == Kind.LITERAL)].tolist():
        raise InputError(f"{run.show(value)} is a literal, and so no class. Name another property with --property.")
    return individuals, properties, values


def _resolved(run: Run, decision: Decision) -> tuple[Verdicts, Facts]:
    """With the triples whose verdicts are retracted. A correction to a narrower value leaves the broad one alone."""
    dataset, targets = run.dataset, {v.TYPE, *(target.predicate for target in run.targets)}
    guessed, asserted = dataset[v.PREDICTED].only(targets), dataset.asserted.only(targets)
    decided = dataset.verdicts.triples

    def triples(rows: Sequence[Row], *evidence: Facts) -> Facts:
        return Facts.of(*_triples_of(run, rows, *evidence)) if rows else Facts()

    accepted, rejected = triples(decision.accept, guessed, decided), triples(decision.reject, guessed, decided)
    removed = triples(decision.remove, asserted | dataset.removed)
    if wrong := triples(decision.correct, guessed | asserted):
        same, (individuals, properties, _) = run.closure.aliases.representative, wrong.columns()
        right = int(run.lookup.values([decision.to], list(map(run.target, {*targets, *wrong.predicates})))[0])
        accepted |= Facts.of(individuals, properties, right)
        for p, pairs in wrong.relations.items():
            if same(ints([right])) in same(pairs.columns[1]):
                raise InputError(f"{run.show(right)} cannot be corrected to itself. To confirm it, accept it.")
            chosen = Relation.of(0, same(ints([right])))
            above = with_broader(run.closure.facts, run.terms, run.target(p), chosen).columns[1]
            wrong -= Facts({p: Relation(pairs.pairs[np.isin(same(pairs.columns[1]), above)])})
        rejected, removed = rejected | (wrong - dataset.stated(wrong)), removed | dataset.stated(wrong)
    return Verdicts(accepted, rejected, removed), triples(decision.retract, decided)


def _with(run: Run, verdicts: Verdicts, replacing: Facts | None = None) -> Run:
    others = without_verdicts(run.dataset[v.DECISIONS], verdicts.triples | (replacing or Facts()))
    graph = others | verdicts.graph(run.terms)
    return run.with_graph(v.DECISIONS, graph) if graph ^ run.dataset[v.DECISIONS] else run


def _refuse_known(run: Run, denied: Verdicts) -> None:
    for p, pairs in denied.triples.relations.items():
        for triple in Facts({p: Relation(pairs.pairs[is_known(run, p, *pairs.columns)])}):
            if triple in denied.removed:
                raise InputError(f"Cannot remove {run.show_triple(triple)}: {_cause(run, triple)} Remove that first.")
            raise InputError(
                f"Cannot reject {run.show_triple(triple)}: it is asserted or deduced, not guessed. "
                "See why with kpreason explain. An asserted triple is overridden with kpreason remove."
            )


def _cause(run: Run, triple: Triple) -> str:
    from kpreason.explain.logic import Logic

    x, p, c = triple
    if (run.closure.aliases.representative_of(x), p, run.closure.aliases.representative_of(c)) not in run.closure.facts:
        own = run.dataset.asserted[p].objects(x)
        narrower = with_broader(run.closure.facts, run.terms, run.target(p), Relation.of(own, own)).subjects(c)
        return f"it also follows from {some([run.show_triple((x, p, value)) for value in narrower.tolist()])}."
    stated = [step.triple for step in Logic(run, run.reasoner, run.closure).proof(triple) if step.reason == "asserted"]
    return f"it also follows from {some(stated) or 'other triples'}."


def _accepted(run: Run, triples: Facts, veto: Veto) -> Run:
    """Halve a batch that does not fit until one triple is to blame, given those before it."""
    batches = list(triples.relations.items())
    while batches:
        p, batch = batches.pop()
        if _fits(run, after := _with(run, Verdicts(Facts({p: batch})))):
            run = after
        elif len(batch) > 1:
            batches += [(p, Relation(half)) for half in reversed(np.array_split(batch.pairs, 2))]
        else:
            (triple,) = Facts({p: batch})
            raise InputError(f"Cannot accept {run.show_triple(triple)}: {veto(run, triple)} No verdict was recorded.")
    return run


def _fits(run: Run, later: Run) -> bool:
    """An external reasoner is too slow to ask for each batch, so its part is left to the rules."""
    before, reasoner = run.closure, run.reasoner
    after = reasoner.assuming(before, later.dataset.accepted) if reasoner.is_external else later.closure
    new = after.facts - before.facts
    if any(found.facts & new for found in after.violations):
        return False
    for p, pairs in new.only({v.TYPE, *run.dataset.rejected.predicates}).relations.items():
        named = Relation(pairs.pairs[run.terms.kinds[pairs.columns[1]] != Kind.BLANK])
        if is_ruled_out(run, p, *named.columns, supposing=after).any():
            return False
    return True
