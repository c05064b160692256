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
from kpreason.curation.verdicts import Row, in_question
from kpreason.explain.explainer import Explainer
from kpreason.model.errors import InputError, RequestError
from kpreason.model.settings import require_choice
from kpreason.model.terms import abbreviate
from kpreason.plugin import Plugin
from kpreason.runs.run import Run
from kpreason.runs.service import Service
from kpreason.server import actions, queues
from kpreason.server.cards import card
from kpreason.server.guards import body_text

Given = Mapping[str, str]
Content = dict[str, Any]
_MOST_CLASSES, _FACTS = 8, 50


class Review:
    def __init__(self, plugin: Plugin, service: Service, health: Callable[[], Content]) -> None:
        self._plugin, self._service, self._health, self._cases = plugin, service, health, queues.Cases()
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

    def _reader(self, read: Callable[[Run, Given], Content]) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            run, revision = self._service.run()
            with run.terms.steady():
                return JSONResponse({**read(run, request.query_params), "revision": revision, "version": run.version})

        return respond

    def _state(self, request: Request) -> Response:
        history, given = self._service.history, request.query_params
        undoable = history.undoable(given.get("tab", ""))
        return JSONResponse(
            {
                **self._health(),
                "store": self._service.store_id,
                "revision": self._service.revision,
                "undoable": undoable and asdict(undoable),
                "foreign": history.last_foreign(given.get("author", "")),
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
                answers.append(asdict(actions.submit(self._service, one)))
            except InputError as error:
                answers.append({"error": str(error)})
        return answers

    def _draw(self, request: Request) -> Response:
        """On top of those that are drawn and undecided."""
        size = self._plugin.audit().undecided + int(queues.number(request.query_params, "size", 20))
        return JSONResponse({"drawn": len(self._plugin.draw(size))})

    def _queue(self, view: str) -> Callable[[Run, Given], Content]:
        return lambda run, given: queues.queue(self._cases, run, view, given)

    def _card(self, run: Run, given: Given) -> Content:
        require_choice("view", view := given.get("view", ""), queues.VIEWS)
        return card(self._cases, run, view, given.get("item", ""))

    def _individual(self, run: Run, given: Given) -> Content:
        return asdict(profile(run, given.get("iri", ""), int(queues.number(given, "facts", _FACTS))))

    def _reason(self, run: Run, given: Given) -> Content:
        row = Row(given.get("iri", ""), given.get("property", ""), given.get("class", ""))
        return asdict(Explainer(run).explain(in_question(run, row)))

    def _search(self, run: Run, given: Given) -> Content:
        found = search.individuals(run, given.get("q", ""))
        worth = pl.col("is_exact") * 1000 - pl.col("name").str.len_chars().cast(pl.Int64)
        shown, cursor = queues.page(found.with_columns(worth=worth, key=pl.col("name") + " " + pl.col("iri")), given)
        return {"items": _matches(run, shown), "next": cursor, "total": len(found)}

    def _classes(self, run: Run, given: Given) -> Content:
        """The last is a new class of that name, unless one has it already."""
        found = search.classes(run, text := given.get("q", ""))
        classes = _matches(run, found[:_MOST_CLASSES])
        if text.strip() and not found["is_exact"].any():
            try:
                new = search.new_class(run, text, given.get("near", "_:none"))
            except InputError as error:
                return {"classes": classes, "error": "" if classes else str(error)}
            frame = pl.DataFrame({"iri": [new.iri], "name": [new.name], "weight": [0]})
            classes.append(_matches(run, frame)[0] | {"is_new": True})
        return {"classes": classes}

    def _history(self, run: Run, given: Given) -> Content:
        limit, before = max(int(queues.number(given, "limit", 50)), 1), int(queues.number(given, "after", 0)) or None
        found = self._service.history.newest(limit + 1, before)
        return {"items": list(map(asdict, found[:limit])), "next": found[-2].number if len(found) > limit else None}


def _matches(run: Run, found: pl.DataFrame) -> list[Content]:
    prefixes = run.prefixes
    return [
        {"key": iri, "iri": iri, "name": name, "short": abbreviate(f"<{iri}>", prefixes).strip("<>"), "members": weight}
        for iri, name, weight in found.select("iri", "name", "weight").iter_rows()
    ]
