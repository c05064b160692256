"""Who may call the server, and with how much."""

import base64
import hmac
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from kpreason.model.errors import InputError, RequestError

MAX_BODY = 1 << 24
SAFE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def origin_of(address: str, token: str | None) -> str:
    """As a browser sends it."""
    if address == "*" and not token:
        raise InputError(
            "--allow-origin '*' needs a token, or any web page could change the store. Set KPREASON_TOKEN."
        )
    if not (found := re.fullmatch(r"\*|https?://[^/\s?#@*]+", address.lower().removesuffix("/"))):
        raise InputError(f"{address!r} is no origin. Give the scheme and the host of the page: https://yasgui.example")
    return found[0].removesuffix(":443" if found[0].startswith("https") else ":80")


def guarded(app: ASGIApp, hosts: Collection[str], origins: Sequence[str], token: str | None) -> ASGIApp:
    """Pages of the `origins` may use every route but the review page's own. A preflight carries no token."""
    own = Guard(app, hosts, (), token)
    options: Any = {"allow_methods": ["GET", "POST"], "allow_headers": ["*"], "allow_credentials": "*" not in origins}
    shared = CORSMiddleware(Guard(app, hosts, origins, token), origins, **options)

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        is_shared = origins and not scope["path"].startswith(("/api/", "/page/"))
        await (shared if is_shared else own)(scope, receive, send)

    return respond


@dataclass(frozen=True)
class Guard:
    """A web page elsewhere can make the user's browser call loopback, also under a name that its author controls."""

    app: ASGIApp
    hosts: Collection[str]
    origins: Collection[str]
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope, Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host = headers.get("host", "").lower()
        name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]")
        if not (is_loopback(name) or name in self.hosts or name == scope["server"][0]):
            return PlainTextResponse("The server does not go by that Host name. Allow it with --allow-host.\n", 403)
        own = f"http://{host}", f"https://{host}"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"] != "/"
        is_allowed = "origin" in headers and (headers["origin"] in self.origins or "*" in self.origins)
        if not is_allowed and (from_elsewhere or headers.get("origin", own[0]).lower() not in own):
            return PlainTextResponse("Requests from pages of another origin are refused. See --allow-origin.\n", 403)
        if self.token and not hmac.compare_digest(_secret(headers.get("authorization", "")), self.token.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="kpreason"'}
            return PlainTextResponse("Send the server's token, as a bearer token or as the password.\n", 401, challenge)
        return None


def _secret(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


async def body_text(request: Request) -> str:
    too_large = RequestError(f"A request may hold {MAX_BODY >> 20} MB at most. Use kpreason load for more.", 413)
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise too_large
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise RequestError("The request's body is not UTF-8.", 400) from None
