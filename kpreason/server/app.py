"""The routes, and the one place where an error becomes an HTTP status."""

from dataclasses import asdict
from importlib.resources import files

from anyio import to_thread
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from kpreason.model import errors
from kpreason.plugin import Plugin
from kpreason.server.review import Review
from kpreason.server.sparql import Sparql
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
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "evidence", "console", "dom")},
}


async def _failed(request: Request, error: Exception) -> Response:
    known = (status for kind, status in _STATUS.items() if isinstance(error, kind))
    return PlainTextResponse(f"{error}\n", error.status if isinstance(error, errors.RequestError) else next(known, 500))


async def _page(request: Request) -> Response:
    name, media = _PAGE[request.url.path]
    return Response((files("kpreason.server") / "page" / name).read_bytes(), media_type=media)


def application(plugin: Plugin, watcher: Watcher, sparql: Sparql) -> Starlette:
    def state() -> dict[str, object]:
        return {"current": watcher.is_current, "problems": watcher.problems}

    async def health(request: Request) -> Response:
        if request.query_params.get("wait") in ("true", "1"):
            await to_thread.run_sync(watcher.wait, 60)
        return JSONResponse({"status": "ok", **state()})

    def status(request: Request) -> Response:
        with plugin.connection.session(trust=True):
            return JSONResponse({**asdict(plugin.status()), **state()})

    review = Review(plugin)
    routes = [
        Route("/sparql", sparql.respond, methods=["GET", "POST"]),
        Route("/health", health),
        Route("/status", status),
        Route("/api/predictions", review.predictions),
        Route("/api/evidence", review.evidence),
        Route("/api/verdict", review.verdict, methods=["POST"]),
        *(Route(path, _page) for path in _PAGE),
    ]
    return Starlette(routes=routes, exception_handlers={errors.KpreasonError: _failed, ClientDisconnect: _failed})
