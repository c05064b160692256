"""The route /sparql. Queries read a snapshot, so they wait neither for predictions nor for each other."""

import asyncio
from dataclasses import dataclass, field

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response

from kpreason.model.progress import log
from kpreason.runs.service import Service
from kpreason.server.pool import MOST_WORKERS, Pool, Ticket
from kpreason.server.protocol import Operation, acceptable, media_type
from kpreason.server.worker import Ask, Match, Plan
from kpreason.store.sparql.queries import Query
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.updates import only_data

_SHORT = 4096
"""Plain data of so many characters can neither run long nor nest deeply, so it needs no worker."""
_SHORTFALL = {"Warning": '199 - "Deductions are missing; /health says why."'}


@dataclass(frozen=True)
class Sparql:
    service: Service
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
            return await to_thread.run_sync(self._query, operation, formats, ticket, limiter=self._readers)
        finally:
            watching.cancel()

    def _query(self, operation: Operation, formats: list[str], ticket: Ticket) -> Response:
        checkpoint = self.service.checkpoint(wait=operation.waits)
        scope = _scope(operation) or checkpoint.scope
        query = Query(
            operation.text, checkpoint.prefixes, scope.with_predicted() if operation.with_predicted else scope
        )
        format, answer = self.pool.run(Ask(checkpoint.content, query, formats), ticket)
        headers = {"Vary": "Accept"} | (_SHORTFALL if scope.shortfall else {})
        return Response(answer, media_type=media_type(format), headers=headers)

    def _update(self, operation: Operation, ticket: Ticket) -> None:
        plan = Plan(operation.text, self.service.prefixes, _scope(operation))
        is_harmless = len(plan.update) <= _SHORT and "<<" not in plan.update and only_data(plan.update)
        steps = plan() if is_harmless else self.pool.run(plan, ticket)
        report = self.service.update(steps, lambda step, at: self.pool.run(Match(at.content, step, at.scope), ticket))
        if report and (report.deduced or report.elsewhere):  # the protocol has no place for it
            log.warning("An update: %s", report)


def _scope(operation: Operation) -> Scope | None:
    given = operation.default_graphs or operation.named_graphs
    return Scope(operation.default_graphs, operation.named_graphs) if given else None


async def _cancel_when_gone(request: Request, ticket: Ticket) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    ticket.cancel()
