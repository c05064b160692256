"""Speaking the SPARQL 1.1 Protocol to a server."""

import os
import time
from typing import Any

import httpx

from kpreason.model.errors import InputError, StoreError
from kpreason.model.tables import printable

_PAUSES = (0.1, 0.5, 2.0)
"""Seconds before each further attempt. Every request that kpreason sends is safe to repeat."""
_PASSING = (429, 500, 502, 503, 504)
_CREDENTIALS = "KPREASON_ENDPOINT_USER and KPREASON_ENDPOINT_PASSWORD, or KPREASON_ENDPOINT_TOKEN"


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
    return str(url.copy_with(query=None))


class Client:
    """Redirects are not followed, so credentials go nowhere else."""

    def __init__(self, query_url: str, update_url: str | None) -> None:
        self._query_url = _checked(query_url)
        self._update_url = _checked(update_url or query_url)
        self.name = _shown(self._query_url)
        token = os.environ.get("KPREASON_ENDPOINT_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("KPREASON_ENDPOINT_TOKEN must be printable ASCII.")
        headers = {"Accept": "application/sparql-results+json, */*;q=0.1"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(600, connect=10))

    def select(self, query: str) -> list[dict[str, dict[str, Any]]]:
        response = self._post(self._query_url, {"query": query})
        if "X-SQL-State" in response.headers:  # Virtuoso answers 200 with whatever it had when its time ran out
            raise StoreError(f"{self.name} gave up on a query before its end. Raise the server's time limit.")
        try:
            return list(response.json()["results"]["bindings"])
        except (ValueError, KeyError, TypeError):
            raise StoreError(f"{self.name} does not answer with SPARQL results. Is that its query URL?") from None

    def update(self, update: str) -> None:
        self._post(self._update_url, {"update": update})

    def _post(self, url: httpx.URL, form: dict[str, str]) -> httpx.Response:
        pauses = iter(_PAUSES)
        while True:
            try:
                response = self._http.post(url, data=form)
            except httpx.HTTPError as error:
                problem = f"Cannot reach {_shown(url)}: {error or type(error).__name__}"
            else:
                if response.is_success:
                    return response
                if response.status_code == 401 and self._log_in(response):
                    continue
                problem = self._refusal(url, response, "update" in form)
                if response.status_code not in _PASSING:
                    raise StoreError(problem)
            if (pause := next(pauses, None)) is None:
                raise StoreError(problem)
            time.sleep(pause)

    def _log_in(self, challenge: httpx.Response) -> bool:
        user = os.environ.get("KPREASON_ENDPOINT_USER")
        if user is None or self._http.auth is not None:
            return False
        digest = challenge.headers.get("WWW-Authenticate", "").lower().startswith("digest")
        password = os.environ.get("KPREASON_ENDPOINT_PASSWORD", "")
        self._http.auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(user, password)
        return True

    def _refusal(self, url: httpx.URL, response: httpx.Response, is_update: bool) -> str:
        status = f"{_shown(url)} refused {'an update' if is_update else 'a query'} with HTTP {response.status_code}"
        if response.status_code in (401, 403):  # the body is left out, as it may repeat the credentials
            return f"{status}. Check {_CREDENTIALS}."
        hint = " If it takes updates elsewhere, give --update-url." if is_update and url == self._query_url else ""
        return f"{status}: {printable(response.text.strip().partition(chr(10))[0][:300]).rstrip('.')}.{hint}"
