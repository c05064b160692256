"""The JSON routes behind the review page. They serve that page alone, and change with it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import polars as pl
import pyoxigraph as ox
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kpreason.compute.arrays import ints
from kpreason.curation import search, vocabularies
from kpreason.curation.overview import profile
from kpreason.curation.verdicts import Row, in_question
from kpreason.explain.explainer import Explainer
from kpreason.model.errors import InputError, RequestError
from kpreason.model.settings import require_choice
from kpreason.model.terms import Kind, abbreviate, as_term
from kpreason.model.vocabulary import RDF
from kpreason.plugin import Plugin
from kpreason.runs.run import Run
from kpreason.runs.service import Service
from kpreason.server import actions, queues
from kpreason.server.cards import card
from kpreason.server.guards import body_text
from kpreason.server.questions import Questions
from kpreason.server.queues import Content, Given

_MOST_CLASSES, _FACTS = 8, 50


class Review:
    def __init__(self, plugin: Plugin, service: Service, health: Callable[[], Content]) -> None:
        self._plugin, self._service, self._health, self._cases = plugin, service, health, queues.Cases()
        self._questions = Questions()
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
            "questions": self._questions.queue,
            "settled": self._questions.settled,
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
                return JSONResponse({"revision": revision, "version": run.version, **read(run, request.query_params)})

        return respond

    def _state(self, request: Request) -> Response:
        return JSONResponse({**self._health(), "store": self._service.store_id, "revision": self._service.revision})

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
        """Until the sample has the size that is asked for, so that asking twice draws once."""
        size = int(queues.number(request.query_params, "size", 20)) - self._plugin.audit().decided
        return JSONResponse({"drawn": len(self._plugin.draw(size)) if size > 0 else 0})

    def _queue(self, view: str) -> Callable[[Run, Given], Content]:
        return lambda run, given: queues.queue(self._cases, run, view, given)

    def _card(self, run: Run, given: Given) -> Content:
        require_choice("view", view := given.get("view", ""), ("questions", *queues.VIEWS))
        return self._questions.card(run, given) if view == "questions" else card(self._cases, run, view, given)

    def _individual(self, run: Run, given: Given) -> Content:
        found = asdict(profile(run, given.get("iri", ""), int(queues.number(given, "facts", _FACTS))))
        ids = run.terms.of_values(term for own in found["types"] for term in (own["property"]["iri"], own["value"]))
        for own, value in zip(
            found["types"], queues.values_of(run, ids[::2], ids[1::2], [0] * (len(ids) // 2)), strict=True
        ):
            own["cls"] = value
        things = [example["individual"] for example in found["examples"]] + [fact["value"] for fact in found["facts"]]
        queues.name_values(run, things)
        return found | {"properties": queues.terms_of(run, ints([target.predicate for target in run.targets]))}

    def _reason(self, run: Run, given: Given) -> Content:
        row = Row(given.get("iri", ""), given.get("property", ""), given.get("class", ""))
        return asdict(Explainer(run).explain(in_question(run, row)))

    def _search(self, run: Run, given: Given) -> Content:
        found = search.individuals(run, given.get("q", ""), with_classes=True)
        shown = found[: queues.limit(given)]
        return {"items": _matches(run, shown, queues.terms_of(run, ints(shown["id"]))), "total": len(found)}

    def _classes(self, run: Run, given: Given) -> Content:
        """The last is a new value of that name, unless one has it already."""
        p = int(run.lookup.properties([as_term(given.get("property") or RDF + "type")])[0])
        found = search.classes(run, text := given.get("q", "").strip(), [p])
        shown, used = found[:_MOST_CLASSES], run.dataset.asserted[p].columns[1]
        classes = _matches(run, shown, queues.values_of(run, p, ints(shown["id"]), [0] * len(shown)))
        classes = [own | {"is_deprecated": flag} for own, flag in zip(classes, shown["is_deprecated"], strict=True)]
        if not text or found["is_exact"].any():
            return {"classes": classes}
        if len(used) and (run.terms.kinds[used] == Kind.LITERAL).all():
            literal = {"iri": str(ox.Literal(text)), "name": text, "is_new": True, "noun": "value"}
            return {"classes": [*classes, literal]}
        try:
            new = search.new_class(run, text, given.get("near", "_:none"))
        except InputError as error:
            return {"classes": classes, "error": "" if classes else str(error)}
        offer = {**asdict(new), "short": _short(run, new.iri), "is_new": True, "noun": vocabularies.noun(run, p)}
        return {"classes": [*classes, offer]}

    def _history(self, run: Run, given: Given) -> Content:
        found = self._service.history.newest((limit := queues.limit(given)) + 1)
        return {"items": list(map(asdict, found[:limit])), "total": len(found)}


def _short(run: Run, iri: str) -> str:
    return abbreviate(as_term(iri), run.prefixes).strip("<>")


def _matches(run: Run, found: pl.DataFrame, terms: list[Content]) -> list[Content]:
    """`label` is the name that matched, if that is not the one on show."""
    rows = zip(terms, found.select("name", "label", "weight", "is_exact").iter_rows(), strict=True)
    return [
        term | {"short": _short(run, term["iri"]), "label": label * (label != name), "members": n, "is_exact": is_exact}
        for term, (name, label, n, is_exact) in rows
    ]
