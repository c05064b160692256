"""The route /sparql. Queries read a snapshot, so they wait neither for predictions nor for each other."""

import asyncio
from dataclasses import dataclass, field

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from kpreason.runs.answering import update
from kpreason.runs.pipeline import Pipeline
from kpreason.server.clerk import Clerk
from kpreason.server.pool import MOST_WORKERS, Pool, Ticket
from kpreason.server.protocol import Operation, acceptable, media_type
from kpreason.server.worker import Ask, Match, Plan
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.snapshots import Snapshots
from kpreason.store.sparql.updates import Effect, Modify, only_data

_SHORT = 4096
"""Plain data of so many characters can neither run long nor nest deeply, so it needs no worker."""


@dataclass(frozen=True)
class Sparql:
    pipeline: Pipeline
    snapshots: Snapshots
    pool: Pool
    clerk: Clerk
    _readers: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2 * MOST_WORKERS))
    """Threads of their own, which updates that wait for the store cannot use up."""

    async def respond(self, request: Request) -> Response:
        operation, ticket = await Operation.of(request), Ticket()
        watching = asyncio.create_task(_cancel_when_gone(request, ticket))
        try:
            if operation.is_update:
                await to_thread.run_sync(self._update, operation, ticket)
                return Response(status_code=204)
            formats = acceptable(",".join(request.headers.getlist("accept")))
            format, answer = await to_thread.run_sync(self._query, operation, formats, ticket, limiter=self._readers)
            return Response(answer, media_type=media_type(format), headers={"Vary": "Accept"})
        finally:
            watching.cancel()

    def _query(self, operation: Operation, formats: list[str], ticket: Ticket) -> tuple[str, bytes]:
        with self.snapshots.latest(wait=operation.waits) as snapshot:
            scope = _scope(operation) or snapshot.scope
            query = Query(
                operation.text, snapshot.prefixes, scope.with_predicted() if operation.with_predicted else scope
            )
            return self.pool.run(Ask(snapshot.path, query, formats), ticket)

    def _update(self, operation: Operation, ticket: Ticket) -> None:
        """A WHERE is first tried without the lock, so that a runaway blocks nobody."""
        connection = self.pipeline.connection
        plan = Plan(operation.text, connection.prefixes, _scope(operation))
        is_harmless = len(plan.update) <= _SHORT and "<<" not in plan.update and only_data(plan.update)
        steps = plan() if is_harmless else self.pool.run(plan, ticket)
        if self.clerk.queue(steps):
            return
        tried = {}
        if matching := [step for step in steps if isinstance(step, Modify)]:
            with self.snapshots.latest() as snapshot:
                for step in matching:
                    tried[id(step), snapshot.content] = self.pool.run(
                        Match(snapshot.path, step, snapshot.scope), ticket
                    )

        def evaluate(step: Modify, scope: Scope) -> Effect:
            if (effect := tried.get((id(step), connection.dataset))) is not None:
                return effect
            with self.snapshots.of_session() as path:
                return self.pool.run(Match(path, step, scope), ticket)

        with connection.session(trust=True):
            update(self.pipeline, steps, evaluate)


def _scope(operation: Operation) -> Scope | None:
    given = operation.default_graphs or operation.named_graphs
    return Scope(operation.default_graphs, operation.named_graphs) if given else None


async def _cancel_when_gone(request: Request, ticket: Ticket) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    ticket.cancel()
