"""POST /suggest: a record or a text in, classes out."""

import json
from dataclasses import asdict
from typing import Any
from urllib.parse import parse_qsl

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from kpreason.model.errors import RequestError
from kpreason.runs.rows import Mapped
from kpreason.runs.service import Service
from kpreason.server.guards import body_text
from kpreason.server.queues import number
from kpreason.store.formats.parsing import parse_text
from kpreason.store.formats.table import FORMATS

_RDF = {own.writer.media_type.partition(";")[0]: name for name, own in FORMATS.items() if own.writer is not None}
_FORM, _JSON, _TEXT = "application/x-www-form-urlencoded", "application/json", "text/plain"
_TABLES = ("text/csv", "text/tab-separated-values")


async def suggestions(service: Service, request: Request) -> Response:
    media, body = request.headers.get("content-type", _TEXT).partition(";")[0].strip().lower(), await body_text(request)
    fields: dict[str, Any] = {**request.query_params, **_fields(media, body)}

    def answer() -> Response:
        from kpreason.runs.suggesting import Table, suggest
        from kpreason.store.tables.delimited import read_delimited

        run, _ = service.run()
        given = (
            parse_text("the request", body, _RDF[media])
            if media in _RDF
            else fields.get("texts", fields.get("text", ""))
        )
        if media in _TABLES:
            given = Table(read_delimited("the request", body.encode(), ()), Mapped(id=fields.get("id", "")))
        with run.terms.steady():
            found = suggest(run, given, int(number(fields, "top", 5)))
        return JSONResponse([{"class" if k == "cls" else k: x for k, x in asdict(own).items()} for own in found])

    return await to_thread.run_sync(answer)


def _fields(media: str, body: str) -> dict[str, Any]:
    if media in (*_RDF, *_TABLES):
        return {}
    if media not in (_TEXT, _FORM, _JSON):
        raise RequestError(f"Send the record as one of {', '.join([_TEXT, _FORM, _JSON, *_TABLES, *_RDF])}.", 415)
    try:
        fields = {"text": body} if media == _TEXT else dict(parse_qsl(body)) if media == _FORM else json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if isinstance(fields, dict) and isinstance(fields.get("texts"), dict):
        return {"texts": fields["texts"], **({"top": str(fields["top"])} if "top" in fields else {})}
    if not isinstance(fields, dict) or not isinstance(fields.get("text"), str):
        raise RequestError(f"The body has no field named text. A bare text goes as {_TEXT}.", 400)
    return {name: str(value) for name, value in fields.items() if name in ("text", "top")}
