"""Queries and updates. Both see one dataset, whose deductions follow from what is asserted at that moment."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pyoxigraph as ox

from kpreason.model import vocabulary as v
from kpreason.model.dataset import Change, Dataset
from kpreason.model.facts import Facts
from kpreason.runs.pipeline import Pipeline
from kpreason.runs.reports import UpdateReport
from kpreason.store.backends.base import Access
from kpreason.store.sparql.changes import change_of
from kpreason.store.sparql.guards import sparql_errors
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.updates import Effect, Modify, Step

Outcome = TypeVar("Outcome")


def answer(pipeline: Pipeline, text: str, consume: Callable[[Any], Outcome], *, with_predicted: bool) -> Outcome:
    """`consume` gets Oxigraph's result of the query, while the store is held."""
    connection, backend = pipeline.connection, pipeline.connection.backend

    def run(query: Query, store: ox.Store) -> Outcome:
        with sparql_errors("query"):
            return consume(query.run(store))

    with connection.lock:
        # A store without named graphs has no deductions and nothing to merge, so it need not be read first.
        if backend.is_remote:
            from kpreason.store.sparql.remote import answer_of_server

            if not connection.in_session and (result := answer_of_server(backend, text)) is not None:
                return consume(result)
        elif not connection.in_session and not (backend.workspace and backend.workspace.exists()):
            with backend.hold(Access.READ, trust=True):
                if not backend.graph_names() and (store := backend.engine()) is not None:
                    return run(Query(text, v.PREFIXES, Scope([""])), store)
        with connection.session(reading=True, trust=backend.is_watched):
            pipeline.settle()
            scope = connection.scope(commit=True)
            query = Query(text, connection.prefixes, scope.with_predicted() if with_predicted else scope)
            return run(query, connection.engine())


def update(
    pipeline: Pipeline, steps: Sequence[Step], evaluate: Callable[[Modify, Scope], Effect] | None = None
) -> UpdateReport:
    """Within a session. Each operation sees what those before it did, and all are written together."""
    connection = pipeline.connection
    before, added, removed = connection.dataset, Dataset(), Dataset()
    for number, step in enumerate(steps):
        if isinstance(step, Modify):
            pipeline.settle()
            scope = connection.scope(commit=not number)
            step = evaluate(step, scope) if evaluate else step.effect(connection.engine(), scope)
        elif not isinstance(step, Effect) and step.verb in ("ADD", "COPY"):  # which may read a derived graph
            pipeline.settle()
        change = change_of(step, connection)
        connection.apply(change)
        added, removed = (added - change.removed) | change.added, (removed | change.removed) - change.added
    pipeline.follow_write()
    connection.commit(Change(added, removed))
    asked = removed[v.DEFAULT_GRAPH]
    elsewhere = Facts.union(asked & facts for facts in connection.dataset.own.graphs.values()) if asked else Facts()
    return UpdateReport(len(added - before), len(removed & before), len(elsewhere))
