"""The route /sparql. Queries read a snapshot, so they never wait for a write or for each other."""

import asyncio
from dataclasses import dataclass, field, replace

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from kpreason.model.vocabulary import KP
from kpreason.server.pool import MOST_WORKERS, Pool, Ticket
from kpreason.server.protocol import Operation, acceptable, media_type
from kpreason.server.worker import Ask, Plan
from kpreason.store.connection import Connection
from kpreason.store.snapshots import Snapshots
from kpreason.store.updates import Effect, using


@dataclass(frozen=True)
class Sparql:
    connection: Connection
    snapshots: Snapshots
    pool: Pool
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
        with self.snapshots.latest() as snapshot:
            query = replace(snapshot.template, text=operation.text)
            if operation.default_graphs or operation.named_graphs:
                query = replace(query, default_graph=operation.default_graphs, named_graphs=operation.named_graphs)
            if operation.with_predicted:
                query = replace(query, default_graph=list(dict.fromkeys([*query.default_graph, f"<{KP}predicted>"])))
            return self.pool.run(Ask(snapshot.path, query, formats), ticket)

    def _update(self, operation: Operation, ticket: Ticket) -> None:
        """Planned without the lock, so that a runaway blocks nobody; and again with it, if the store has moved on."""
        text = using(operation.text, operation.default_graphs, operation.named_graphs)

        def plan() -> tuple[Effect, object]:
            with self.snapshots.latest() as snapshot:
                effect, has_read = self.pool.run(Plan(snapshot.path, replace(snapshot.template, text=text)), ticket)
                return effect, snapshot.content if has_read else None

        effect, basis = plan()
        with self.connection.session(trust=True) as connection:
            connection.apply(effect if basis is None or basis is connection.dataset else plan()[0])


async def _cancel_when_gone(request: Request, ticket: Ticket) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    ticket.cancel()
