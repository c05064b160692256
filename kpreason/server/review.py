"""The JSON routes behind the review page."""

import json
from dataclasses import asdict, dataclass

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from kpreason.curation import listing, overview
from kpreason.model.errors import RequestError
from kpreason.plugin import Plugin
from kpreason.runs.names import Names
from kpreason.server.guards import body_text

_PAGE, _NEIGHBOURS = 100, 10


@dataclass(frozen=True)
class Review:
    plugin: Plugin

    def predictions(self, request: Request) -> Response:
        given = request.query_params
        try:
            least, offset = float(given.get("min", 0)), max(int(given.get("offset", 0)), 0)
        except ValueError:
            raise RequestError("The parameters min and offset must be numbers.", 400) from None
        with self.plugin.connection.session(trust=True) as connection:
            self.plugin.pipeline.settle()
            guesses, names = listing.select(connection, min_confidence=least), Names(connection)
            classes = overview.summarise(connection, guesses)
            if given.get("class"):
                guesses = guesses[guesses.classes == names.classes([given["class"]])[0]]
            found = listing.listed(connection, guesses, given.get("order", "confidence"), _PAGE, offset)
            short = names.short(connection.terms.find(connection.expand(p.individual) for p in found))
        rows = [{**asdict(p), "name": name} for p, name in zip(found, short, strict=True)]
        return JSONResponse({"classes": list(map(asdict, classes)), "total": len(guesses), "rows": rows})

    def evidence(self, request: Request) -> Response:
        individual, cls = (request.query_params.get(name, "") for name in ("individual", "class"))
        with self.plugin.connection.session(trust=True) as connection:
            explanation = self.plugin.explain(individual, cls)
            telling = [clue.value for clue in (*explanation.clues, *explanation.examples)]
            shown, links = overview.neighbours(connection, individual, cls, telling, _NEIGHBOURS)
        return JSONResponse({**asdict(explanation), "neighbours": list(map(asdict, shown)), "links": links})

    async def verdict(self, request: Request) -> Response:
        if not request.headers.get("content-type", "").startswith("application/json"):
            raise RequestError("Send the verdict as application/json.", 415)
        actions = {"accept": self.plugin.accept, "reject": self.plugin.reject, "undo": self.plugin.undo}
        try:
            given = json.loads(await body_text(request))
            action, individual, cls = actions[given["verdict"]], str(given["individual"]), str(given["class"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise RequestError("Send individual, class, and a verdict: accept, reject or undo.", 400) from None
        return JSONResponse(asdict(await to_thread.run_sync(action, individual, cls)))
