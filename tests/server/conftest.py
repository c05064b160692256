"""One synthetic graph with something for every view of the review page, in a folder and at a SPARQL endpoint."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from kpreason import Plugin
from tests.support.graphs import EX, HEADER
from tests.support.processes import serving
from tests.support.triplestores import oxigraph


class Address(NamedTuple):
    """An endpoint for `serving`, which keeps its log beside the store."""

    url: str
    folder: Path

    def __str__(self):
        return self.url

    def with_name(self, name):
        return self.folder / name


@pytest.fixture(scope="module")
def browser():
    from tests.support.browsing import chromium  # which skips its importer if playwright is missing

    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """A function from the kind of store to a client of its server, whose `plugin` looks at the store by itself."""
    from tests.support.browsing import PARK

    def start(kind):
        folder = tmp_path_factory.mktemp(kind)
        (folder / "park.ttl").write_text(HEADER + PARK, encoding="utf-8")
        store, update_url = stack.enter_context(oxigraph(folder / "db")) if kind == "endpoint" else (folder / "s", None)
        with pytest.MonkeyPatch.context() as patch:
            for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
                patch.setenv(name, str(folder))
            plugin = Plugin(store, update_url=update_url)
            plugin.materialize(folder / "park.ttl", method="svm")  # one expert refits in a third of the time
            plugin.predict(property=EX + "topic")
            options = ["--update-url", update_url] if update_url else []
            client = stack.enter_context(serving(Address(store, folder) if update_url else store, *options))
        client.plugin = plugin
        return client

    started = {}
    with ExitStack() as stack:
        yield lambda kind: started.get(kind) or started.setdefault(kind, start(kind))


@pytest.fixture
def server(browser, servers, request):
    """Without verdicts. Its store is a folder, unless `on_stores` says otherwise."""
    client = servers(getattr(request, "param", "folder"))
    client.post("sparql", data={"update": "DROP SILENT GRAPH kp:decisions"}).raise_for_status()
    client.get("health?wait=true")
    return client


@pytest.fixture
def tab(browser, server):
    from tests.support.browsing import tabs

    with tabs(browser, server) as tab:
        yield tab
