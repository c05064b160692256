import io
import json
from itertools import count

import pytest

from kpreason import InputError, Plugin, StoreError
from kpreason.store import client as client_module
from kpreason.store.client import Client
from kpreason.store.endpoint import MOST_TRIPLES
from tests.support.graphs import EX, RESERVE, communities, loaded, public_data, scores, triples
from tests.support.processes import eventually, free_port
from tests.support.triplestores import oxigraph, relay, virtuoso

SERVERS = {
    "oxigraph": oxigraph,
    "union": lambda folder: oxigraph(folder, "--union-default-graph"),
    "virtuoso": virtuoso,
}


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tmp_path_factory):
    with SERVERS[request.param](tmp_path_factory.mktemp(request.param)) as urls:
        yield urls


@pytest.fixture
def remote(server, monkeypatch):
    """Makes plugins on a server that starts empty."""
    monkeypatch.setenv("KPREASON_ENDPOINT_USER", "dba")
    monkeypatch.setenv("KPREASON_ENDPOINT_PASSWORD", "dba")
    client = Client(*server)
    for graph in ("data", "inferred", "predicted", "meta", "decisions", "test"):
        client.update(f"CLEAR SILENT GRAPH <urn:kpreason:{graph}>")
    if server[1].endswith("/update"):
        client.update("DROP ALL")
    return lambda: Plugin(server[0], update_url=server[1])


def test_the_main_job_gives_what_it_gives_embedded(remote, server, reserve):
    remote().materialize(*RESERVE)
    assert scores(remote()) == scores(reserve)
    assert triples(remote(), "kp:inferred") == triples(reserve, "kp:inferred")
    assert remote().explain("ex:puddle", "ex:Duck") == reserve.explain("ex:puddle", "ex:Duck")
    assert not remote().status().stale
    assert remote().materialize(*RESERVE).loading.added == 0
    on_server = Client(*server).select(
        "SELECT ?p { GRAPH <urn:kpreason:predicted> { ?s <urn:kpreason:confidence> ?p } }"
    )
    assert len(on_server) == len(scores(reserve))

    remote().accept("ex:puddle", "ex:Duck")
    remote().update("DELETE WHERE { ex:splash ?p ?o }")
    assert remote().clear() > 0
    status = remote().status()
    assert (status.asserted, status.accepted, status.inferred, status.predicted) == (
        reserve.status().asserted - 3,
        1,
        0,
        0,
    )


def test_aifb_gives_what_it_gives_embedded(remote):
    task, embedded = public_data("tasks/aifb-groups"), Plugin()
    for plugin in (embedded, remote()):
        plugin.materialize(task / "graph.nt.gz", classes=json.loads((task / "task.json").read_text())["classes"])
    assert scores(remote()) == pytest.approx(scores(embedded), abs=0.002)


def test_literals_of_every_kind_come_back_as_they_went(remote):
    values = r'"a\"b\\c\nd\te é 鳥 😀", "x"@en-GB, 7, 1.5, 2.5e0, true, "2020-01-02"^^xsd:date, "v"^^:type, ""'
    turtle = f":p rdfs:subPropertyOf :q . :é :p {values} ."
    there, here = remote(), loaded(turtle)
    there.update(f"PREFIX : <{EX}> INSERT DATA {{ {turtle} }}")
    for plugin in (there, here):
        plugin.reason()
    assert triples(remote(), "kp:inferred") == triples(here, "kp:inferred")
    assert remote().status().reasoning == "current"
    remote().clear()
    assert not triples(remote(), "kp:inferred")


def test_a_servers_blank_nodes_are_evidence_but_are_never_written_about(remote, server):
    data = ":p rdfs:range :R ; rdfs:domain :D . _:b :p :named ."
    prefixes = f"PREFIX : <{EX}> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>"
    Client(*server).update(f"{prefixes} INSERT {{ GRAPH <urn:kpreason:test> {{ {data} }} }} WHERE {{ }}")
    remote().reason()
    assert triples(remote(), "kp:inferred") == {":named a :R"}
    with pytest.raises(InputError, match="server's own blank nodes"):
        remote().update(f"DELETE WHERE {{ GRAPH ?g {{ ?s <{EX}p> ?o }} }}")


def test_watch_follows_the_server(remote, server):
    plugin = remote()
    plugin.materialize(*RESERVE)
    with plugin.watch() as watcher:
        watcher.wait()
        client = Client(*server)
        client.update(f"INSERT DATA {{ GRAPH <urn:kpreason:test> {{ <{EX}new> <{EX}hasHolt> <{EX}bank> }} }}")
        assert eventually(lambda: client.select(f"SELECT * {{ GRAPH <urn:kpreason:inferred> {{ <{EX}new> a ?c }} }}"))


@pytest.fixture
def plain(tmp_path, monkeypatch):
    monkeypatch.setattr(client_module, "_PAUSES", (0, 0))
    with oxigraph(tmp_path) as urls:
        yield urls


def test_writes_are_bounded_and_passing_faults_are_retried(plain):
    sizes, turn = [], count()

    def flaky(body, headers):
        sizes.append(body.count(b"%0A"))
        return 503 if next(turn) % 3 == 0 else None

    with relay(plain[1], flaky) as url:
        Plugin(plain[0], update_url=url).update(f"PREFIX : <{EX}> INSERT DATA {{ {communities(1500)[0]} }}")
    assert max(sizes) <= MOST_TRIPLES + 1
    assert Plugin(plain[0]).status().asserted == loaded(communities(1500)[0]).status().asserted


@pytest.mark.parametrize("allowed", [1, 3, 5])
def test_an_interrupted_write_shows_and_is_healed(plain, reserve, allowed):
    turn = count()
    with (
        relay(plain[1], lambda *_: 500 if next(turn) >= allowed else None) as url,
        pytest.raises(StoreError, match="500"),
    ):
        Plugin(plain[0], update_url=url).materialize(*RESERVE)
    plugin = Plugin(plain[0], update_url=plain[1])
    assert plugin.status().interrupted and plugin.status().stale
    plugin.materialize(*RESERVE)
    assert not plugin.status().interrupted and scores(plugin) == scores(reserve)


def test_credentials_are_sent_but_never_shown_or_stored(plain, monkeypatch):
    with relay(plain[1], lambda _, headers: None if headers["Authorization"] == "Bearer s3cret" else 401) as url:
        monkeypatch.setenv("KPREASON_ENDPOINT_TOKEN", "wrong-s3cret")
        with pytest.raises(StoreError, match="KPREASON_ENDPOINT_TOKEN") as refusal:
            Plugin(plain[0], update_url=f"{url}?key=s3cret").load(*RESERVE)
        with pytest.raises(InputError, match="Keep credentials out") as in_url:
            Plugin(url.replace("//", "//me:s3cret@"))
        monkeypatch.setenv("KPREASON_ENDPOINT_TOKEN", "s3cret")
        Plugin(plain[0], update_url=url).materialize(*RESERVE)
    Plugin(plain[0]).export(everything := io.BytesIO())
    assert "s3cret" not in f"{refusal.value} {in_url.value} {everything.getvalue()}"


def test_a_server_that_is_not_there(monkeypatch):
    monkeypatch.setattr(client_module, "_PAUSES", ())
    with pytest.raises(StoreError, match=r"Cannot reach http://127\.0\.0\.1"):
        Plugin(f"http://127.0.0.1:{free_port()}/sparql").status()
