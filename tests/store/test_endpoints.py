import io
import json
import re
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qs

import httpx
import pytest

from kpreason import InputError, Plugin, StoreError
from kpreason.store.backends import client as client_module
from kpreason.store.backends.client import Client
from kpreason.store.backends.upload import MOST_TRIPLES
from tests.support.graphs import EX, HEADER, NAMES, RESERVE, communities, loaded, public_data, scores, triples
from tests.support.processes import eventually, free_port
from tests.support.triplestores import jena, oxigraph, rdf4j, relay, virtuoso

SERVERS = {
    "oxigraph": oxigraph,
    "union": lambda folder: oxigraph(folder, "--union-default-graph"),
    "virtuoso": virtuoso,
    "jena": jena,
    "rdf4j": rdf4j,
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


@pytest.mark.slow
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


def put(server, triples):
    """As another client would."""
    prefixes = " ".join(f"PREFIX {prefix}: <{iri}>" for prefix, iri in NAMES.items())
    Client(*server).update(f"{prefixes} INSERT {{ {triples} }} WHERE {{ }}")


def test_blank_nodes_of_different_graphs_stay_apart(remote, server):
    put(server, "GRAPH kp:test { :owns a owl:InverseFunctionalProperty . :tom :owns [ a :Cat ] }")
    put(server, "GRAPH kp:data { :ann :owns [ a :Dog ] }")
    remote().reason()
    assert len(remote().query(f"SELECT DISTINCT ?pet {{ ?x <{EX}owns> ?pet }}")) == 2
    assert not any("sameAs" in triple for triple in triples(remote(), "kp:inferred"))


def test_numbers_keep_their_digits_and_are_deleted_however_they_are_spelt(remote, server):
    put(
        server,
        """GRAPH kp:test { :a :p "0.12345678901234568"^^xsd:double ; :q "007"^^xsd:integer, "8"^^xsd:int,
        "1.50"^^xsd:decimal, "x"@en-GB, "s"^^xsd:string }""",
    )
    assert [float(row["o"].value) for row in remote().query(f"SELECT ?o {{ ?s <{EX}p> ?o }}")] == [0.12345678901234568]
    assert remote().status().asserted == 6, "and no system graph"
    assert remote().update("DELETE WHERE { GRAPH kp:test { ?s ?p ?o } }").removed == 6
    assert not Client(*server).exists("GRAPH <urn:kpreason:test> { ?s ?p ?o }")


def test_a_large_update_and_the_deductions_that_other_clients_see(remote, server):
    data = " ".join(f":x{i} :old :y ." for i in range(1200))
    remote().update(f"PREFIX : <{EX}> INSERT DATA {{ {data} :old rdfs:range :Old }}")
    remote().reason(reasoner="rdfs")
    remote().update(f"PREFIX : <{EX}> DELETE {{ ?s :old ?o }} INSERT {{ ?s :new ?o }} WHERE {{ ?s :old ?o }}")
    patterns = (f"?s <{EX}old> ?o", f"?s <{EX}new> ?o", f"?s a <{EX}Old>")
    client = Client(*server)
    assert [client.count(f"GRAPH ?g {{ {p} }}") or client.count(p) for p in patterns] == [0, 1200, 0]


@pytest.fixture
def with_unnamed_graph(request, server):
    """Not Virtuoso, which has none; nor Oxigraph's union, which hides it."""
    if request.node.callspec.params["server"] in ("virtuoso", "union"):
        pytest.skip("the server shows no unnamed graph")


def test_moving_the_default_graph_loses_nothing(remote, server, with_unnamed_graph):
    put(server, " ".join(f":s{i} :p {i} ." for i in range(600)) + " GRAPH :other { :s0 :p 0, 1 }")
    assert remote().update("MOVE DEFAULT TO kp:test").removed == 600
    assert len(triples(remote(), "kp:test")) == 600 and remote().status().asserted == 602


def test_a_fact_counts_although_a_named_graph_has_it_too(remote, server, with_unnamed_graph):
    remote().materialize(*RESERVE)
    put(server, ":puddle a :Duck")
    assert remote().query("ASK { ex:puddle a ex:Duck }")
    remote().update("DELETE DATA { ex:puddle a ex:Duck }")
    assert not remote().query("ASK { ex:puddle a ex:Duck }")


def test_long_text_passes_a_limit_on_forms(remote):
    notes = [f"Запись {i} весеннего списка, сохранена без изменений" for i in range(900)] + ["Ж" * 40_000]
    remote().update(
        f"INSERT DATA {{ {' '.join(f'<urn:n{i}> <urn:note> {note!r}@ru .' for i, note in enumerate(notes))} }}"
    )
    assert {row["o"].value for row in remote().query("SELECT ?o { ?s <urn:note> ?o }")} == set(notes)


def test_a_change_that_keeps_the_size_is_seen(remote, server):
    put(server, "GRAPH kp:test { :a :p :old }")
    assert triples(remote(), "kp:test") == {":a :p :old"}
    Client(*server).update("CLEAR GRAPH <urn:kpreason:test>")
    put(server, "GRAPH kp:test { :a :p :new }")
    assert triples(remote(), "kp:test") == {":a :p :new"}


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
    assert max(sizes) <= MOST_TRIPLES + 10
    assert Plugin(plain[0]).status().asserted == loaded(communities(1500)[0]).status().asserted


@pytest.mark.parametrize("allowed", [1, 2, 3])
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


@pytest.mark.parametrize("allowed", range(1, 7))
def test_an_interrupted_update_has_happened_whole_or_not_at_all(plain, allowed):
    turn, client = count(), Client(*plain)
    client.update(f"INSERT DATA {{ {' '.join(f'<urn:x{i}> <urn:n> 1 .' for i in range(1500))} }}")
    update = "DELETE { ?x <urn:n> ?n } INSERT { ?x <urn:n> ?m } WHERE { ?x <urn:n> ?n BIND(?n + 1 AS ?m) }"
    with relay(plain[1], lambda *_: 500 if next(turn) >= allowed else None) as url, pytest.raises(StoreError):
        Plugin(plain[0], update_url=url).update(update)
    rows = Plugin(plain[0]).query("SELECT ?n (COUNT(*) AS ?all) { ?x <urn:n> ?n } GROUP BY ?n")
    assert [row["all"].value for row in rows] == ["1500"]


def test_the_store_is_downloaded_only_when_needed_and_without_its_inferences(plain):
    asked = []
    Client(*plain).update("INSERT DATA { <urn:a> <urn:p> <urn:b> }")
    with relay(plain[0], lambda body, _: asked.append(parse_qs(body.decode()))) as url:

        def downloads():
            return sum("?digits" in form["query"][0] for form in asked)

        assert len(Plugin(url).query("SELECT ?s { ?s ?p ?o } LIMIT 1")) == 1 and downloads() == 0
        assert [Plugin(url).status().asserted for _ in range(3)] == [1, 1, 1] and downloads() == 1
    assert all(form["infer"] == ["false"] for form in asked)


def test_what_another_machine_may_hold_is_not_replaced(plain, tmp_path, monkeypatch):
    def load(machine, name, turtle):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / machine))
        (tmp_path / name).write_text(HEADER + turtle)
        return Plugin(plain[0], update_url=plain[1]).load(tmp_path / name, replace=True).removed

    assert [load("here", "a.ttl", ":a :p :b, :c, :d ."), load("here", "a.ttl", ":a :p :b, :c .")] == [0, 1]
    assert [load("there", "b.ttl", ":a :p :c ."), load("here", "a.ttl", ":a :p :b .")] == [0, 0]


def test_a_server_filled_from_virtuosos_dump_keeps_its_default_graph(plain):
    system = "GRAPH <http://www.openlinksw.com/schemas/virtrdf#> { <urn:system> <urn:p> 1 }"
    Client(*plain).update(f"INSERT DATA {{ <urn:a> <urn:p> 1 {system} }}")
    assert [row["s"].value for row in Plugin(plain[0]).query("SELECT ?s { ?s ?p ?o }")] == ["urn:a"]


def test_a_server_without_named_graphs_can_be_read(plain):
    Client(*plain).update("INSERT DATA { <urn:a> <urn:p> 1 }")
    with relay(plain[0], lambda body, _: 400 if b"GRAPH" in body else None) as url:
        assert len(Plugin(url).query("SELECT ?s { ?s ?p 1 }")) == Plugin(url).status().asserted == 1
        with pytest.raises(StoreError, match="no named graphs"):
            Plugin(url).reason()


@pytest.mark.parametrize("rows_in_time", [10, 100])
def test_an_answer_that_breaks_off_is_fetched_in_pages_or_blamed_on_time(plain, rows_in_time):
    def hurried(body, _):
        limit = re.search(r"LIMIT (\d+) OFFSET", parse_qs(body.decode())["query"][0])
        return httpx.Response(200, text='{"head": {}, "res') if limit and int(limit[1]) > rows_in_time else None

    Client(*plain).update(f"INSERT DATA {{ {' '.join(f'<urn:x{i}> <urn:n> 1 .' for i in range(300))} }}")
    with relay(plain[0], hurried) as url:
        if rows_in_time == 100:
            assert Plugin(url).status().asserted == 300
        else:
            with pytest.raises(StoreError, match=r"broke off.*time limit"):
                Plugin(url).status()


def test_a_password_goes_with_the_first_request(plain, monkeypatch):
    monkeypatch.setenv("KPREASON_ENDPOINT_USER", "me")
    with relay(plain[0], lambda _, headers: None if headers["Authorization"] else 403) as url:
        assert Plugin(url).status().asserted == 0


def test_a_redirect_is_followed_only_within_the_service(plain):
    def once(status, **headers):
        responses = [httpx.Response(status, headers=headers)]
        return relay(plain[0], lambda *_: responses.pop() if responses else None)

    with once(308, location="/moved") as url:
        assert Plugin(url).status().asserted == 0
    for status, target in ((308, plain[0]), (302, "/login")):
        with once(status, location=target) as url, pytest.raises(StoreError, match=f"redirects to .*{target}"):
            Plugin(url).status()


def test_retry_after_is_obeyed_or_passed_on(plain, monkeypatch):
    slept, responses = [], [httpx.Response(429, headers={"Retry-After": seconds}) for seconds in ("9000", "7")]
    monkeypatch.setattr(client_module, "time", SimpleNamespace(sleep=slept.append))
    with relay(plain[0], lambda *_: responses.pop()) as url, pytest.raises(StoreError, match="9000 seconds"):
        Plugin(url).status()
    assert slept == [7]


def test_a_server_that_is_not_there(monkeypatch):
    monkeypatch.setattr(client_module, "_PAUSES", ())
    with pytest.raises(StoreError, match=r"Cannot reach http://127\.0\.0\.1"):
        Plugin(f"http://127.0.0.1:{free_port()}/sparql").status()


def test_a_value_that_the_server_rewrites_is_named(remote, caplog):
    values = '"POINT(1 2)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>, "-0044-03-15"^^xsd:date'
    remote().update(update := f"INSERT DATA {{ <{EX}a> <{EX}p> {values} }}")
    assert ("has changed the values" in caplog.text) == bool(remote().update(update).added)
