"""Writing the user's verdicts to `kp:decisions`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.model import vocabulary as v
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.membership import Target
from kpreason.model.tables import count
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.targets import as_triples


@dataclass(frozen=True)
class VerdictReport:
    accepted: int = 0
    rejected: int = 0
    undone: int = 0

    def __str__(self) -> str:
        done = {"accepted": self.accepted, "rejected": self.rejected, "undid the verdict on": self.undone}
        return (
            ", ".join(f"{verb} {count(n, 'type')}" for verb, n in done.items() if n) or "nothing to decide"
        ).capitalize() + "."


def undo(pipeline: Pipeline, pairs: Relation) -> VerdictReport:
    connection = pipeline.connection
    decisions = connection.dataset[v.DECISIONS]
    verdicts = decisions & Facts(dict.fromkeys(decisions.predicates, pairs))
    if not verdicts:
        raise InputError("There is no such verdict to undo.")
    connection.dataset -= Dataset({v.DECISIONS: verdicts})
    pipeline.settle()
    return VerdictReport(undone=len(verdicts))


def decide(pipeline: Pipeline, accepted: Relation, rejected: Relation, veto: Callable[[Triple], str]) -> VerdictReport:
    """All or nothing. A new verdict replaces an earlier one on the same type."""
    connection, show = pipeline.connection, pipeline.connection.show
    for x, _, c in Facts({v.TYPE: accepted}) & Facts({v.TYPE: rejected}):
        raise InputError(f"{show(x)} a {show(c)} is both accepted and rejected.")
    targets = {target.predicate: target for target in pipeline.targets()}
    triples = as_triples(connection, list(targets.values()), accepted)
    connection.dataset -= Dataset({v.DECISIONS: Facts({**dict.fromkeys(targets, rejected), v.NOT_A: accepted})})
    closure = pipeline.closure()
    pairs = list(map(closure.aliases.representative, rejected.columns))
    known = np.any([Taxonomy.of(closure, target).types.holds(*pairs) for target in targets.values()], axis=0)
    for x, _, c in Facts({v.TYPE: Relation(rejected.pairs[known])}):
        raise InputError(
            f"Cannot reject {show(x)} a {show(c)}: it is asserted or deduced, not guessed. "
            "See why with kpreason explain, and remove the cause with kpreason update."
        )
    connection.dataset |= Dataset({v.DECISIONS: Facts({v.NOT_A: rejected})})

    # Halve a batch that does not fit until one type is to blame, given those before it.
    batches = list(triples.relations.items())
    while batches:
        p, batch = batches.pop()
        if _fits(pipeline, targets[p], batch):
            connection.dataset |= Dataset({v.DECISIONS: Facts({p: batch})})
        elif len(batch) > 1:
            batches += [(p, Relation(half)) for half in reversed(np.array_split(batch.pairs, 2))]
        else:
            (triple,) = Facts({p: batch})
            raise InputError(
                f"Cannot accept {show(triple[0])} a {show(triple[2])}: {veto(triple)} No verdict was recorded."
            )
    pipeline.settle()
    pipeline.withdraw_settled()  # learning from the verdicts waits for a run
    return VerdictReport(len(accepted), len(rejected))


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
