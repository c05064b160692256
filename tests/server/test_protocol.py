import json
import shutil
import subprocess

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore
from SPARQLWrapper import JSON, POST, SPARQLWrapper

from kpreason import Plugin
from tests.support.graphs import EX
from tests.support.processes import serving

OTTERS = "SELECT ?x { ?x a ex:Otter }"


@pytest.fixture(scope="module")
def client(materialized, tmp_path_factory):
    folder = shutil.copytree(materialized, tmp_path_factory.mktemp("served") / "store")
    with serving(folder, "--allow-host", "reserve.example") as client:
        client.folder, client.endpoint = folder, str(client.base_url.join("sparql"))
        yield client


def ask(client, pattern, **parameters):
    return client.get("sparql", params={"query": f"ASK {{ {pattern} }}", **parameters}).json()["boolean"]


def test_the_three_ways_to_send_a_query(client):
    responses = [
        client.get("sparql", params={"query": OTTERS}),
        client.post("sparql", data={"query": OTTERS}),
        client.post("sparql", content=OTTERS, headers={"Content-Type": "application/sparql-query; charset=UTF-8"}),
    ]
    assert all({"x": {"type": "uri", "value": EX + "splash"}} in r.json()["results"]["bindings"] for r in responses)


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        (OTTERS, "*/*", "application/sparql-results+json"),
        (OTTERS, "text/csv;q=0.5, application/sparql-results+xml", "application/sparql-results+xml"),
        (OTTERS, "text/turtle, text/*;q=0.1, text/csv;q=0", "text/tab-separated-values"),
        ("DESCRIBE ex:splash", "*/*", "text/turtle"),
        ("DESCRIBE ex:splash", "application/sparql-results+xml, application/rdf+xml", "application/rdf+xml"),
    ],
)
def test_content_negotiation(client, query, accept, expected):
    response = client.get("sparql", params={"query": query}, headers={"Accept": accept})
    assert response.headers["Content-Type"].partition(";")[0] == expected and "splash" in response.text


def test_dataset_parameters(client):
    assert not ask(client, "ex:puddle a ex:Duck") and ask(client, "ex:puddle a ex:Duck", **{"with-predicted": "true"})
    inferred = {"default-graph-uri": "urn:kpreason:inferred"}
    assert ask(client, "ex:splash a ex:Otter", **inferred) and not ask(client, "ex:splash ex:hasHolt ?o", **inferred)
    assert not ask(client, "GRAPH kp:inferred { ?s ?p ?o }", **{"named-graph-uri": "urn:kpreason:meta"})
    update = "INSERT { ?x ex:flag 1 } WHERE { ?x a ex:Otter }"
    client.post("sparql", data={"update": update, "using-graph-uri": "urn:kpreason:inferred"}).raise_for_status()
    assert ask(client, "ex:splash ex:flag 1")


def test_an_update_is_read_at_once_and_followed(client):
    update = 'INSERT DATA { ex:new ex:seenAt ex:barn ; ex:eats ex:moths ; ex:note "roosting" }'
    assert (
        client.post("sparql", content=update, headers={"Content-Type": "application/sparql-update"}).status_code == 204
    )
    assert ask(client, "ex:new ex:eats ex:moths")
    assert client.get("health?wait=true").json()["current"] and not client.get("status").json()["stale"]
    assert ask(client, "ex:new a ex:Animal . GRAPH kp:predicted { ex:new a ex:Bat }")
    assert client.get("health").json()["problems"] == []


def test_neither_a_query_nor_the_next_operation_sees_an_outdated_deduction(client):
    def update(text):
        client.post("sparql", data={"update": text}).raise_for_status()

    update("INSERT DATA { ex:brief ex:hasHolt ex:bank } ; INSERT { ex:brief ex:was ?c } WHERE { ex:brief a ?c }")
    assert ask(client, "ex:brief a ex:Otter ; ex:was ex:Otter")
    update("DELETE WHERE { ex:brief ex:hasHolt ?o }")
    assert not ask(client, "ex:brief a ex:Otter")


def test_other_commands_work_beside_it(client):
    Plugin(client.folder).update("INSERT DATA { ex:outsider ex:hasHolt ex:bank }")
    client.get("health?wait=true")
    assert ask(client, "ex:outsider a ex:Otter")


def test_sparqlwrapper_rdflib_and_curl(client):
    wrapper = SPARQLWrapper(client.endpoint, returnFormat=JSON)
    wrapper.setMethod(POST)
    wrapper.setQuery("INSERT DATA { GRAPH ex:g { ex:a ex:says 'é' } }")
    wrapper.query()
    wrapper.setQuery("SELECT ?o { ex:a ex:says ?o }")
    assert wrapper.queryAndConvert()["results"]["bindings"][0]["o"]["value"] == "é"

    ex = rdflib.Namespace(EX)
    graph = rdflib.Graph(SPARQLUpdateStore(client.endpoint, client.endpoint), identifier=ex.g)
    graph.add((ex.b, ex.says, rdflib.Literal(2)))
    graph.remove((ex.a, None, None))
    assert list(graph) == [(ex.b, ex.says, rdflib.Literal(2))]

    curl = [shutil.which("curl") or pytest.skip("needs curl"), "-s", "--noproxy", "*", client.endpoint]
    assert json.loads(subprocess.check_output([*curl, "--data-urlencode", "query=ASK { ex:b ex:says 2 }"]))["boolean"]


@pytest.mark.parametrize(
    ("method", "request_", "status", "words"),
    [
        ("GET", {}, 400, "exactly one"),
        ("GET", {"params": {"query": "SELECT"}}, 400, "line 1"),
        ("GET", {"params": {"update": "CLEAR ALL"}}, 405, "POST"),
        ("GET", {"params": {"query": OTTERS}, "headers": {"Accept": "image/png"}}, 406, "format"),
        ("POST", {"content": OTTERS, "headers": {"Content-Type": "text/plain"}}, 415, "form"),
        ("POST", {"data": {"query": "#" * 6_000_000}}, 413, "16 MB"),
        ("POST", {"data": {"query": "ASK" + "{" * 999}}, 400, "nest"),
        ("POST", {"data": {"query": "ASK { sErViCe <urn:x> {} }"}}, 403, "SERVICE"),
        ("POST", {"data": {"update": "LOAD SILENT <urn:x>"}}, 403, "LOAD"),
        ("POST", {"data": {"update": "DROP GRAPH kp:predicted"}}, 403, "Only kpreason writes"),
        ("POST", {"data": {"update": "CLEAR ALL"}, "headers": {"Origin": "http://elsewhere.example"}}, 403, "origin"),
        ("POST", {"data": {"update": "CLEAR ALL"}, "headers": {"Origin": "null"}}, 403, "origin"),
        ("GET", {"params": {"query": OTTERS}, "headers": {"Host": "elsewhere.example"}}, 403, "--allow-host"),
        ("GET", {"params": {"query": OTTERS}, "headers": {"Host": "reserve.example:80"}}, 200, "splash"),
    ],
)
def test_refusals(client, method, request_, status, words):
    response = client.request(method, "sparql", **request_)
    assert (response.status_code, words in response.text) == (status, True), response.text[:200]
