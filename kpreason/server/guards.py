"""Who may call the server, and with how much."""

import base64
import hmac
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from kpreason.model.errors import RequestError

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


@dataclass(frozen=True)
class Guard:
    """A web page elsewhere can make the user's browser call loopback, also under a name that its author controls."""

    app: ASGIApp
    hosts: Collection[str]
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
        if from_elsewhere or headers.get("origin", own[0]).lower() not in own:
            return PlainTextResponse("Requests from pages of another origin are refused.\n", 403)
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
