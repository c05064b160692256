"""Writing the user's verdicts to `kp:decisions`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pyoxigraph as ox

from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.arrays import pack
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.membership import Target
from kpreason.model.tables import count
from kpreason.runs.names import Names
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.targets import as_triples

if TYPE_CHECKING:
    from kpreason.curation.suspects import Suspect

Pair = tuple[str, str]
Veto = Callable[[Triple], str]
"""Why a type cannot be added."""


@dataclass(frozen=True)
class Verdicts:
    """On (individual, class), by the names that users type."""

    accept: Sequence[Pair] = ()
    reject: Sequence[Pair] = ()
    remove: Sequence[Pair] = ()
    retract: Sequence[Pair] = ()
    correct: Sequence[tuple[str, str, str]] = ()
    """Individual, wrong class, right class."""
    define: Sequence[tuple[str, str, str]] = ()
    """New classes: IRI, label, and parent or ""."""

    @staticmethod
    def union(parts: Sequence[Verdicts]) -> Verdicts:
        return Verdicts(*([row for part in parts for row in getattr(part, kind.name)] for kind in fields(Verdicts)))

    @property
    def subjects(self) -> set[str]:
        return {row[0] for kind in fields(self) for row in getattr(self, kind.name)}


@dataclass(frozen=True)
class VerdictReport:
    accepted: int = 0
    rejected: int = 0
    undone: int = 0
    removed: int = 0

    def __str__(self) -> str:
        done = {
            "accepted": self.accepted,
            "rejected": self.rejected,
            "removed": self.removed,
            "undid the verdict on": self.undone,
        }
        return (
            ", ".join(f"{verb} {count(n, 'type')}" for verb, n in done.items() if n) or "nothing to decide"
        ).capitalize() + "."


def decide(pipeline: Pipeline, verdicts: Verdicts, veto: Veto) -> VerdictReport:
    """All or nothing. A new verdict replaces an earlier one on the same type."""
    connection, show, targets = pipeline.connection, pipeline.connection.show, pipeline.targets()
    for iri, label, parent in verdicts.define:
        _define(pipeline, iri, label, parent, targets)
    accepted, rejected, removed, retracted = _resolved(pipeline, verdicts, targets)
    for x, _, c in Facts({v.TYPE: accepted}) & Facts({v.TYPE: rejected | removed}):
        raise InputError(f"{show(x)} a {show(c)} is both accepted and rejected.")
    if len(retracted) and not _on(connection.dataset, retracted):
        raise InputError("There is no such verdict to undo.")
    triples = as_triples(connection, targets, accepted)
    replaced = _on(connection.dataset, accepted | removed | retracted) | (
        _on(connection.dataset, rejected).without([v.REMOVED_FROM])
    )
    connection.dataset -= Dataset({v.DECISIONS: replaced - triples})
    _remove(pipeline, removed, targets)
    _refuse_known(pipeline, rejected, removed, targets)
    connection.dataset |= Dataset({v.DECISIONS: Facts({v.NOT_A: rejected})})
    _accept(pipeline, triples, targets, veto)
    pipeline.settle()
    pipeline.withdraw_settled()  # learning from the verdicts waits for a run
    return VerdictReport(len(accepted), len(rejected), len(retracted), len(removed))


def not_kept(pipeline: Pipeline, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Without the asserted types that a verdict has confirmed."""
    connection = pipeline.connection
    ids = connection.terms.find(connection.expand(name) for s in suspects for name in (s.individual, s.asserted))
    individuals, _, classes = connection.dataset.accepted.columns()
    return list(compress(suspects, ~Relation.of(individuals, classes).holds(ids[::2], ids[1::2])))


def _on(dataset: Dataset, pairs: Relation) -> Facts:
    return dataset[v.DECISIONS] & Facts(dict.fromkeys(dataset[v.DECISIONS].predicates, pairs))


def _stated(dataset: Dataset, targets: Sequence[Target]) -> Facts:
    """The memberships that the user's own graphs hold."""
    return Facts.union(facts.only(target.predicate for target in targets) for facts in dataset.own.graphs.values())


def _resolved(pipeline: Pipeline, verdicts: Verdicts, targets: Sequence[Target]) -> list[Relation]:
    """Accepted, rejected, removed and retracted. A correction to a subclass leaves the class above it alone."""
    corrections = [[(x, wrong) for x, wrong, _ in verdicts.correct], [(x, right) for x, _, right in verdicts.correct]]
    parts = [verdicts.accept, verdicts.reject, verdicts.remove, verdicts.retract, *corrections]
    names, rows = Names(pipeline.connection), [row for part in parts for row in part]
    pairs = pack(names.individuals(x for x, _ in rows), names.classes((c for _, c in rows), targets))
    *plain, wrong, right = np.split(pairs, np.cumsum([len(part) for part in parts])[:-1])
    accepted, rejected, removed, retracted = (Relation(np.unique(part)) for part in plain)
    if len(wrong):
        closure = pipeline.closure()
        narrow, broad = (closure.aliases.representative(part & 0xFFFFFFFF) for part in (right, wrong))
        is_implied = np.any([Taxonomy.of(closure, t).supers.holds(narrow, broad) for t in targets], axis=0)
        denied = unstated = Relation(np.unique(wrong[~is_implied & (narrow != broad)]))
        for relation in _stated(pipeline.connection.dataset, targets).relations.values():
            unstated -= relation
        accepted, rejected = accepted | Relation(np.unique(right)), rejected | unstated
        removed |= denied - unstated
    return [accepted, rejected, removed, retracted]


def _define(pipeline: Pipeline, iri: str, label: str, parent: str, targets: Sequence[Target]) -> None:
    connection = pipeline.connection
    cls, text = connection.terms.encode([connection.expand(iri), str(ox.Literal(label))]).tolist()
    triples = [(cls, v.TYPE, v.CLASS), (cls, v.LABEL, text)]
    if parent and connection.expand(parent) != connection.terms[v.THING]:
        above = int(Names(connection).classes([parent], targets)[0])
        (used,) = as_triples(connection, list(targets), Relation.of(cls, above)).predicates
        triples.append((cls, next(t.hierarchy for t in targets if t.predicate == used), above))
    connection.dataset |= Dataset({v.DECISIONS: Facts.from_triples(triples)})


def _remove(pipeline: Pipeline, pairs: Relation, targets: Sequence[Target]) -> None:
    connection, show = pipeline.connection, pipeline.connection.show
    triples = _stated(connection.dataset, targets) & Facts({target.predicate: pairs for target in targets})
    individuals, predicates, classes = triples.columns()
    for x, _, c in Facts({v.TYPE: pairs - Relation.of(individuals, classes)}):
        raise InputError(f"Cannot remove {show(x)} a {show(c)}: it is not asserted. A guess can be rejected.")
    properties = Relation.of(individuals[predicates != v.TYPE], predicates[predicates != v.TYPE])
    connection.dataset |= Dataset({v.DECISIONS: Facts({v.REMOVED_FROM: pairs, v.REMOVED_PROPERTY: properties})})


def _refuse_known(pipeline: Pipeline, rejected: Relation, removed: Relation, targets: Sequence[Target]) -> None:
    if not len(denied := rejected | removed):
        return
    closure, show = pipeline.closure(), pipeline.connection.show
    pairs = list(map(closure.aliases.representative, denied.columns))
    known = np.any([Taxonomy.of(closure, target).types.holds(*pairs) for target in targets], axis=0)
    for x, _, c in Facts({v.TYPE: Relation(denied.pairs[known])}):
        if removed.holds(x, c)[0]:
            raise InputError(
                f"Cannot remove {show(x)} a {show(c)}: it also follows from other triples. Remove that cause first."
            )
        raise InputError(
            f"Cannot reject {show(x)} a {show(c)}: it is asserted or deduced, not guessed. "
            "See why with kpreason explain. An asserted type is overridden with kpreason remove."
        )


def _accept(pipeline: Pipeline, triples: Facts, targets: Sequence[Target], veto: Veto) -> None:
    """Halve a batch that does not fit until one type is to blame, given those before it."""
    connection, show = pipeline.connection, pipeline.connection.show
    batches = list(triples.relations.items())
    while batches:
        p, batch = batches.pop()
        if _fits(pipeline, next(target for target in targets if target.predicate == p), batch):
            connection.dataset |= Dataset({v.DECISIONS: Facts({p: batch})})
        elif len(batch) > 1:
            batches += [(p, Relation(half)) for half in reversed(np.array_split(batch.pairs, 2))]
        else:
            (triple,) = Facts({p: batch})
            raise InputError(
                f"Cannot accept {show(triple[0])} a {show(triple[2])}: {veto(triple)} No verdict was recorded."
            )


def _fits(pipeline: Pipeline, target: Target, types: Relation) -> bool:
    before = pipeline.closure()
    after = pipeline.reasoner().assuming(before, Facts({target.predicate: types}))
    new = after.facts - before.facts
    if any(found.facts & new for found in after.violations):
        return False
    exclusions = Exclusions.of(Taxonomy.of(after, target), pipeline.connection.dataset.rejected)
    individuals, classes = new[target.predicate].columns
    are_named = after.terms.kinds[classes] == 0
    return not exclusions.ruled_out(individuals[are_named], classes[are_named]).any()
