"""Speaking the SPARQL 1.1 Protocol to a server."""

import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeAlias
from urllib.parse import urlencode

import httpx

from kpreason.model.errors import InputError, StoreError
from kpreason.model.progress import log
from kpreason.model.tables import printable

Row: TypeAlias = dict[str, dict[str, Any]]

_PAUSES = (0.1, 0.5, 2.0)
"""Seconds before each further attempt. Every request that kpreason sends is safe to repeat."""
_LONGEST_WAIT = 120
"""Seconds of a Retry-After that are waited out. Public endpoints count their quotas by the minute."""
_MOST_REDIRECTS = 5
_LARGEST_FORM = 190_000
"""Bytes, once encoded. Jetty, and so Fuseki, takes 200,000. A larger request goes as the body itself."""
_PASSING = (429, 500, 502, 503, 504)
_CREDENTIALS = "KPREASON_ENDPOINT_USER and KPREASON_ENDPOINT_PASSWORD, or KPREASON_ENDPOINT_TOKEN"


class QueryRefusedError(StoreError):
    """The server is there, but cannot run this query."""


class BrokenAnswerError(QueryRefusedError):
    """The server began to answer, and stopped."""


def _checked(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InputError("The URL of an endpoint must look like https://host:port/path.")
    if parsed.userinfo:
        raise InputError(f"Keep credentials out of the endpoint's URL. Set {_CREDENTIALS}.")
    return parsed


def _shown(url: httpx.URL) -> str:
    """A query string may hold a key."""
    return str(url.copy_with(query=None, userinfo=b""))


class Client:
    """Credentials go with every request, since a server may show the anonymous a part without saying so."""

    def __init__(self, query_url: str, update_url: str | None) -> None:
        self._urls = {"query": _checked(query_url), "update": _checked(update_url or query_url)}
        self.name, self.address = _shown(self._urls["query"]), str(self._urls["query"])
        token, user = os.environ.get("KPREASON_ENDPOINT_TOKEN", "").strip(), os.environ.get("KPREASON_ENDPOINT_USER")
        if not (token.isascii() and token.isprintable()):
            raise InputError("KPREASON_ENDPOINT_TOKEN must be printable ASCII.")
        headers = {"Accept": "application/sparql-results+json, */*;q=0.1"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._logins: dict[str, list[httpx.Auth | None]] = {}
        for kind in self._urls:  # the ways to log in that have not yet been turned down
            login = user or "", os.environ.get("KPREASON_ENDPOINT_PASSWORD", "")
            self._logins[kind] = [None] if token or not user else []
            self._logins[kind] += [httpx.BasicAuth(*login), httpx.DigestAuth(*login)] if user else []
        try:
            self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(600, connect=10))
        except (ImportError, ValueError, httpx.InvalidURL):
            raise StoreError(
                "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. For a SOCKS proxy, run: "
                "pip install 'httpx[socks]'. To go without it, unset the variable."
            ) from None

    def results(self, query: str) -> dict[str, Any]:
        """As SPARQL's JSON. `infer` keeps the inferences of RDF4J and GraphDB out; other servers ignore it."""
        response = self._post("query", query)
        if "X-SQL-State" in response.headers:  # Virtuoso answers 200 with whatever it had when its time ran out
            raise self._broken()
        with suppress(ValueError, KeyError, TypeError):
            results: dict[str, Any] = response.json()
            if "boolean" in results or isinstance(results["results"]["bindings"], list):
                return results
        if re.match(rb'\s*\{\s*"(head|results)"', response.content):
            raise self._broken()
        raise StoreError(f"{self.name} does not answer with SPARQL results. Is that its query URL?")

    def _broken(self) -> StoreError:
        return BrokenAnswerError(f"{self.name} broke off an answer before its end. Raise the server's time limit.")

    def select(self, query: str) -> list[Row]:
        return list(self.results(query)["results"]["bindings"])

    def exists(self, pattern: str) -> bool:
        return bool(self.select(f"SELECT (1 AS ?one) {{ {pattern} }} LIMIT 1"))

    def count(self, pattern: str) -> int:
        rows = self.select(f"SELECT (COUNT(*) AS ?kp_count) {{ {pattern} }}")
        return int(rows[0]["kp_count"]["value"]) if rows else 0

    def update(self, update: str) -> None:
        self._post("update", update)

    def _post(self, kind: str, text: str) -> httpx.Response:
        pauses, wait = iter(_PAUSES), 0.0
        while True:
            try:
                response = self._send(kind, text)
            except httpx.HTTPError as error:
                if kind == "query" and "incomplete chunked read" in str(error):
                    raise self._broken() from None
                proxy = " through the proxy" if isinstance(error, httpx.ProxyError) else ""
                failure = StoreError(f"Cannot reach {_shown(self._urls[kind])}{proxy}: {error or type(error).__name__}")
            else:
                if response.is_success:
                    return response
                failure, wait = self._refusal(kind, response), _retry_after(response)
                if response.status_code not in _PASSING:
                    raise failure
                if wait > _LONGEST_WAIT:
                    raise StoreError(f"{failure} It asks for {wait:.0f} seconds of rest; try again then.")
            if (pause := next(pauses, None)) is None:
                raise failure
            if wait > pause:
                log.info("%s is busy. Waiting %.0f seconds, as it asks.", self.name, wait)
            time.sleep(max(pause, wait))

    def _send(self, kind: str, text: str) -> httpx.Response:
        logins, redirects, form = self._logins[kind], 0, urlencode({kind: text, "infer": "false"})
        is_form = len(form) <= _LARGEST_FORM
        media = "application/x-www-form-urlencoded" if is_form else f"application/sparql-{kind}; charset=utf-8"
        while True:
            url = self._urls[kind]
            address, body = (url, form) if is_form else (url.copy_add_param("infer", "false"), text)
            auth = logins[0] or httpx.USE_CLIENT_DEFAULT
            response = self._http.post(address, content=body, headers={"Content-Type": media}, auth=auth)
            if response.status_code == 401 and len(logins) > 1:
                logins.pop(0)
            elif response.next_request is None:
                return response
            elif _is_same_service(url, target := response.next_request.url, response) and redirects < _MOST_REDIRECTS:
                self._urls[kind], redirects = target.copy_with(query=target.query or url.query or None), redirects + 1
            else:
                raise StoreError(f"{_shown(url)} redirects to {_shown(target)}. If that is the endpoint, use its URL.")

    def _refusal(self, kind: str, response: httpx.Response) -> StoreError:
        url, code = self._urls[kind], response.status_code
        status = f"{_shown(url)} refused {'an update' if kind == 'update' else 'a query'} with HTTP {code}"
        if code in (401, 403):  # the body is left out, as it may repeat the credentials
            return StoreError(f"{status}. Check {_CREDENTIALS}.")
        reason = f"{status}: {printable(response.text.strip().partition(chr(10))[0][:300]).rstrip('.')}."
        if kind == "query":
            return QueryRefusedError(reason) if code in (400, 500, 501, 504) else StoreError(reason)
        hint = " If it takes updates elsewhere, give --update-url." if url == self._urls["query"] and code < 500 else ""
        return StoreError(reason + hint)


def _is_same_service(url: httpx.URL, target: httpx.URL, response: httpx.Response) -> bool:
    """Credentials go to no other origin, and a 302 to a login page must not pass for a successful update."""
    secured = (url.scheme, url.port, target.scheme, target.port) == ("http", None, "https", None)
    return (
        url.host == target.host
        and (secured or (url.scheme, url.port) == (target.scheme, target.port))
        and (response.status_code in (301, 308) or url.path.rstrip("/") == target.path.rstrip("/"))
    )


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "0").strip()
    with suppress(ValueError):
        return int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time() + 1
    return 0
