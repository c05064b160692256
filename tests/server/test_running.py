"""Tokens, runaways, load, and how it ends."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle

import httpx
import pytest

from kpreason import InputError, Plugin, serve
from tests.support.processes import eventually, serving

RUNAWAY = {"query": "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"}


def test_beyond_loopback_it_needs_a_token(reserve):
    with pytest.raises(InputError, match="needs a token"):
        serve(reserve, host="0.0.0.0")


def test_the_token_as_bearer_or_as_password(store):
    with serving(store, "--token", "s3cret") as client:
        ways = [
            {},
            {"auth": ("me", "wrong")},
            {"auth": ("me", "s3cret")},
            {"headers": {"Authorization": "Bearer s3cret"}},
        ]
        assert [client.get("status", **way).status_code for way in ways] == [401, 401, 200, 200]


def test_only_pages_of_an_allowed_origin_may_query(store):
    page, query = "https://yasgui.example", {"query": "ASK {}"}
    headers = {"Origin": page, "Sec-Fetch-Site": "cross-site", "Authorization": "Bearer s3cret"}
    with serving(store, "--allow-origin", "https://YASGUI.example/", "--token", "s3cret") as client:
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        allowed = [
            client.options("sparql", headers={"Origin": page, **asking}),
            client.post("sparql", data=query, headers=headers),
            client.post("sparql", data={"query": "oops"}, headers=headers),
            client.post("sparql", data=query, headers={"Origin": page}),
        ]
        assert [response.status_code for response in allowed] == [200, 200, 400, 401]
        assert {response.headers["Access-Control-Allow-Origin"] for response in allowed} == {page}
        for path, origin in (("sparql", "https://other.example"), ("api/state", page)):
            response = client.get(path, params=query, headers=headers | {"Origin": origin})
            assert response.status_code == 403 and "Access-Control-Allow-Origin" not in response.headers


@pytest.mark.parametrize(("origin", "words"), [("*", "needs a token"), ("yasgui.example", "no origin")])
def test_an_unsafe_or_malformed_origin_is_refused(reserve, origin, words):
    with pytest.raises(InputError, match=words):
        serve(reserve, allowed_origins=[origin])


def test_a_write_past_a_limit_leaves_it_answering_and_can_be_deleted(store):
    twins = " ".join(f"ex:u{i} ex:mail '' ." for i in range(600))
    with serving(store) as client:
        for update, is_short in (
            (f"INSERT DATA {{ ex:mail a owl:InverseFunctionalProperty . {twins} }}", True),
            ("DELETE WHERE { ?x ex:mail '' }", False),
        ):
            assert client.post("sparql", data={"update": update}).status_code == 204
            answer = client.post("sparql", data={"query": "ASK { ex:splash a ex:Animal }"})
            health = client.get("health?wait=true").json()
            assert answer.json()["boolean"] and ("Warning" in answer.headers) == bool(health["problems"]) == is_short


def test_a_runaway_blocks_nobody_and_is_ended(store):
    with serving(store, "--query-timeout", 3) as client, ThreadPoolExecutor() as pool:
        runaway = pool.submit(client.post, "sparql", data=RUNAWAY)
        assert client.post("sparql", data={"update": "INSERT DATA { ex:a ex:b ex:c }"}).is_success
        assert client.post("sparql", data={"query": "ASK { ex:a ex:b ex:c }"}).json()["boolean"]
        assert runaway.result().status_code == 503 and "time limit" in runaway.result().text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(tmp_path, ending):
    with serving(tmp_path / "new") as client:
        assert client.post("sparql", data={"update": "INSERT DATA { <urn:a> <urn:b> <urn:c> }"}).is_success
        client.process.send_signal(ending)
        assert client.process.wait(30) == 0
    assert not list((tmp_path / "new").glob("kpreason/snapshots-*")) and Plugin(tmp_path / "new").status().asserted == 1


MIXED = """ASK { { ?x ex:left ?n FILTER NOT EXISTS { ?x ex:right ?n } }
  UNION { GRAPH kp:predicted { ?s rdf:subject ?x ; rdf:object ?c
    FILTER NOT EXISTS { ?x a ?c . ?s kp:confidence ?p } } } }"""


def test_readers_see_nothing_mixed_and_no_acknowledged_write_is_lost_to_a_kill(store):
    acknowledged, numbers, waits = [], count(), cycle(["true", "false"])

    def write():
        n = next(numbers)
        update = f"INSERT DATA {{ ex:w{n} ex:left {n} ; ex:right {n} ; ex:seenAt ex:barn }}"
        assert client.post("sparql", data={"update": update}).status_code == 204
        acknowledged.append(n)

    def read():
        assert client.post("sparql", data={"query": MIXED, "wait": next(waits)}).json()["boolean"] is False

    def until_killed(action):
        with suppress(httpx.TransportError):
            while True:
                action()

    with serving(store) as client, ThreadPoolExecutor(10) as pool:
        loops = [pool.submit(until_killed, action) for action in [read] * 8 + [write] * 2]
        try:
            eventually(lambda: len(acknowledged) >= 25 or any(loop.done() for loop in loops))
        finally:
            client.process.kill()
        for loop in loops:
            loop.result()
    with serving(store) as client:
        assert client.get("health?wait=true").json()["current"]
        assert len(list(store.glob("kpreason/snapshots-*"))) == 1
    assert {int(row["n"].value) for row in Plugin(store).query("SELECT ?n { ?x ex:left ?n ; a ex:Animal }")} >= set(
        acknowledged
    )
