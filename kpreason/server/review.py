"""The JSON routes behind the review page. They serve that page alone, and change with it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import polars as pl
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kpreason.curation import search
from kpreason.curation.overview import profile
from kpreason.explain.explainer import Explainer
from kpreason.model.errors import InputError, RequestError
from kpreason.model.settings import require_choice
from kpreason.model.terms import abbreviate
from kpreason.plugin import Plugin
from kpreason.server import actions, queues
from kpreason.server.cards import card
from kpreason.server.clerk import Clerk
from kpreason.server.editions import Edition, Editions
from kpreason.server.guards import body_text
from kpreason.store.connection import source_key

Given = Mapping[str, str]
Content = dict[str, Any]
_MOST_CLASSES, _FACTS = 8, 50


class Review:
    def __init__(self, plugin: Plugin, clerk: Clerk, health: Callable[[], Content]) -> None:
        self._plugin, self._clerk, self._health = plugin, clerk, health
        self._logbook, self._editions = plugin.connection.logbook, Editions(plugin.pipeline)
        self._writers = CapacityLimiter(1)
        """A thread of its own, which no reader can use up."""

    def routes(self) -> list[Route]:
        readers = {
            "card": self._card,
            "individual": self._individual,
            "reason": self._reason,
            "search": self._search,
            "classes": self._classes,
            "history": self._history,
            **{view: self._queue(view) for view in queues.VIEWS},
        }
        return [
            Route("/api/state", self._state),
            Route("/api/actions", self._actions, methods=["POST"]),
            Route("/api/draw", self._draw, methods=["POST"]),
            *(Route(f"/api/{name}", self._reader(read)) for name, read in readers.items()),
        ]

    def _reader(self, read: Callable[[Edition, Given], Content]) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            with self._editions.reading() as edition:
                content = read(edition, request.query_params)
            return JSONResponse({**content, "edition": edition.name, "version": edition.version})

        return respond

    def _state(self, request: Request) -> Response:
        logbook, backend = self._logbook, self._plugin.connection.backend
        author, undoable = request.query_params.get("author", ""), logbook.undoable(request.query_params.get("tab", ""))
        return JSONResponse(
            {
                **self._health(),
                "store": source_key(str(backend.ledger_folder)),
                "edition": self._editions.name,
                "undoable": undoable and asdict(undoable),
                "refused": list(map(asdict, logbook.refused(author))),
                "foreign": logbook.last_foreign(author),
            }
        )

    async def _actions(self, request: Request) -> Response:
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise RequestError("Send the actions as application/json.", 415)
        try:
            given = json.loads(await body_text(request))
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, list):
            raise RequestError("Send a JSON list of actions.", 400)
        return JSONResponse(await to_thread.run_sync(self._submit, given, limiter=self._writers))

    def _submit(self, given: list[Any]) -> list[Content]:
        answers = []
        for one in given:
            try:
                answers.append(asdict(actions.submit(self._logbook, one)))
            except InputError as error:
                answers.append({"error": str(error)})
        self._clerk.call()
        return answers

    def _draw(self, request: Request) -> Response:
        """On top of those that are drawn and undecided."""
        with self._plugin.connection.session(trust=True):
            size = self._plugin.audit().undecided + int(queues.number(request.query_params, "size", 20))
            return JSONResponse({"drawn": len(self._plugin.draw(size))})

    def _queue(self, view: str) -> Callable[[Edition, Given], Content]:
        return lambda edition, given: queues.queue(self._editions, edition, view, given)

    def _card(self, edition: Edition, given: Given) -> Content:
        require_choice("view", view := given.get("view", ""), queues.VIEWS)
        return card(self._editions, edition, view, given.get("item", ""))

    def _individual(self, edition: Edition, given: Given) -> Content:
        return asdict(profile(edition.pipeline, given.get("iri", ""), int(queues.number(given, "facts", _FACTS))))

    def _reason(self, edition: Edition, given: Given) -> Content:
        return asdict(Explainer(edition.pipeline).explain(given.get("iri", ""), given.get("class", "")))

    def _search(self, edition: Edition, given: Given) -> Content:
        found = search.individuals(edition.pipeline, given.get("q", ""))
        worth = pl.col("is_exact") * 1000 - pl.col("name").str.len_chars().cast(pl.Int64)
        shown, cursor = queues.page(found.with_columns(worth=worth, key=pl.col("name") + " " + pl.col("iri")), given)
        return {"items": _matches(edition, shown), "next": cursor, "total": len(found)}

    def _classes(self, edition: Edition, given: Given) -> Content:
        """The last is a new class of that name, unless one has it already."""
        found = search.classes(edition.pipeline, text := given.get("q", ""))
        classes = _matches(edition, found[:_MOST_CLASSES])
        if text.strip() and not found["is_exact"].any():
            try:
                new = search.new_class(edition.pipeline, text, given.get("near", "_:none"))
            except InputError as error:
                return {"classes": classes, "error": "" if classes else str(error)}
            frame = pl.DataFrame({"iri": [new.iri], "name": [new.name], "weight": [0]})
            classes.append(_matches(edition, frame)[0] | {"is_new": True})
        return {"classes": classes}

    def _history(self, edition: Edition, given: Given) -> Content:
        limit, before = max(int(queues.number(given, "limit", 50)), 1), int(queues.number(given, "after", 0)) or None
        found = self._logbook.history(limit + 1, before)
        return {"items": list(map(asdict, found[:limit])), "next": found[-2].number if len(found) > limit else None}


def _matches(edition: Edition, found: pl.DataFrame) -> list[Content]:
    prefixes = edition.pipeline.connection.prefixes
    return [
        {"key": iri, "iri": iri, "name": name, "short": abbreviate(f"<{iri}>", prefixes).strip("<>"), "members": weight}
        for iri, name, weight in found.select("iri", "name", "weight").iter_rows()
    ]
