"""Queries and updates. Both see one dataset, whose deductions follow from what is asserted at that moment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change
from kpreason.model.facts import Facts
from kpreason.runs.reports import UpdateReport
from kpreason.runs.run import Run
from kpreason.runs.runner import Runner
from kpreason.store.backends.base import Access
from kpreason.store.sparql.changes import change_of
from kpreason.store.sparql.guards import sparql_errors
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.updates import Effect, Modify, Step

Outcome = TypeVar("Outcome")
Evaluate: TypeAlias = Callable[[Modify, Run, Scope, Change], Effect]
"""What an operation with a WHERE does to a run, which that change has led to."""


def answer(runner: Runner, text: str, consume: Callable[[Any], Outcome], *, with_predicted: bool) -> Outcome:
    """`consume` gets Oxigraph's result of the query, while the store is held."""
    connection, backend = runner.connection, runner.connection.backend
    with connection.lock, sparql_errors("query"):
        # A store without named graphs has no deductions and nothing to merge, so it need not be read first.
        if backend.place.is_remote:
            from kpreason.store.sparql.remote import answer_of_server

            if (result := answer_of_server(backend, text)) is not None:
                return consume(result)
        elif not (backend.place.workspace and backend.place.workspace.exists()):
            with backend.hold(Access.READ, trust=True):
                if not backend.graph_names() and backend.engine() is not None:
                    return consume(Query(text, v.PREFIXES, Scope([""])).run(backend.engine()))  # type: ignore[arg-type]
        with runner.session(Access.READ, trust=backend.is_watched) as run:
            run, scope = runner.readable(run, for_queries=True)
            query = Query(text, run.prefixes, scope.with_predicted() if with_predicted else scope)
            return consume(query.run(connection.engine(run.dataset)))


def update(runner: Runner, run: Run, steps: Sequence[Step], evaluate: Evaluate | None = None) -> UpdateReport:
    """Within a session. Each operation sees what those before it did, and all are written together."""
    connection, before, whole, deduced = runner.connection, run.dataset, Change(), Facts()
    for step in steps:
        if isinstance(step, Modify):
            run, scope = runner.readable(run, for_queries=True, keep=not whole)
            step = (
                evaluate(step, run, scope, whole)
                if evaluate
                else step.effect(connection.engine(run.dataset, whole), scope)
            )
        elif not isinstance(step, Effect) and step.verb in ("ADD", "COPY"):  # which may read a derived graph
            run, _ = runner.readable(run, keep=not whole)
        change = change_of(step, run, partial(connection.graph_names, run.dataset, whole))
        deduced |= Facts.union(facts & run.dataset[v.INFERRED] for facts in change.added.own.graphs.values())
        run, whole = replace(run, dataset=change.applied_to(run.dataset)), whole.then(change)
    runner.commit(run, whole)
    elsewhere = run.dataset.stated(whole.removed[v.DEFAULT_GRAPH] - Facts.union(whole.added.graphs.values()))
    return UpdateReport(len(whole.added - before), len(whole.removed & before), len(elsewhere), len(deduced))
