"""The routes, and the one place where an error becomes an HTTP status."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from mimetypes import add_type
from pathlib import Path
from typing import Any

from anyio import to_thread
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from kpreason.model import errors
from kpreason.plugin import Plugin
from kpreason.runs.service import Service
from kpreason.server.review import Review
from kpreason.server.sparql import Sparql
from kpreason.server.suggesting import suggestions
from kpreason.watch.watcher import Watcher

_STATUS: dict[type[Exception], int] = {
    errors.FormatError: 406,
    errors.InputError: 400,
    errors.LimitError: 400,
    errors.ForbiddenError: 403,
    errors.BusyError: 503,
    errors.LockedError: 503,
    ClientDisconnect: 400,
}
_PAGE = Path(__file__).with_name("page")


async def _failed(request: Request, error: Exception) -> Response:
    known = (status for kind, status in _STATUS.items() if isinstance(error, kind))
    return PlainTextResponse(f"{error}\n", error.status if isinstance(error, errors.RequestError) else next(known, 500))


async def _page(request: Request) -> Response:
    return FileResponse(_PAGE / "index.html")


def application(plugin: Plugin, watcher: Watcher, service: Service, sparql: Sparql) -> Starlette:
    def state() -> dict[str, Any]:
        pending = service.history.waiting()
        problems = [*watcher.problems, *filter(None, [service.queue.problem])]
        return {"current": not pending and watcher.is_current, "pending": pending, "problems": problems}

    async def health(request: Request) -> Response:
        if request.query_params.get("wait") in ("true", "1"):
            with suppress(errors.KpreasonError):  # it is among the problems
                await to_thread.run_sync(watcher.wait, 60)
        return JSONResponse({"status": "ok", **await to_thread.run_sync(state)})

    def status(request: Request) -> Response:
        return JSONResponse({**asdict(plugin.status()), **state()})

    add_type("text/javascript", ".js")  # some systems say text/plain, which no browser runs
    routes = [
        Route("/sparql", sparql.respond, methods=["GET", "POST"]),
        Route("/suggest", partial(suggestions, service), methods=["POST"]),
        Route("/health", health),
        Route("/status", status),
        *Review(plugin, service, state).routes(),
        Route("/", _page),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    return Starlette(routes=routes, exception_handlers={errors.KpreasonError: _failed, ClientDisconnect: _failed})
