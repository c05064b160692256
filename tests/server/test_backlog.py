"""Writes and verdicts that are acknowledged before the store has them."""

import threading

import pytest

from kpreason import InputError, Plugin, StoreError
from kpreason.runs.pipeline import Pipeline
from kpreason.server.actions import submit
from kpreason.server.clerk import Clerk
from kpreason.store.backends.client import Client
from kpreason.store.logbook import Logbook
from kpreason.store.sparql.updates import plan
from tests.support.graphs import EX, RESERVE, scores, triples
from tests.support.triplestores import oxigraph


def act(plugin, key, verdict, individual, cls, author="me", seen=0):
    given = {"key": key, "author": author, "seen": seen, "verdict": verdict}
    return submit(plugin.connection.logbook, {**given, "individuals": [EX + individual], "classes": [EX + cls]})


def queue(clerk, update):
    return clerk.queue(plan(update, {"ex": EX, "kp": "urn:kpreason:"}))


def test_any_later_command_takes_in_what_waits_and_a_bad_action_spoils_no_other(reserve, store):
    clerk = Clerk(reserve.connection)
    for verb, name in [("INSERT", "gone"), ("INSERT", "new"), ("DELETE", "gone")]:
        assert queue(clerk, f"{verb} DATA {{ ex:{name} ex:hasHolt ex:bank }}")
    act(reserve, "1", "accept", "splash", "Duck")
    assert act(reserve, "2", "accept", "puddle", "Duck") == act(reserve, "2", "accept", "puddle", "Duck")
    act(reserve, "3", "accept", "nobody", "Duck")
    other = Plugin(store)
    assert other.query("ASK { ex:new a ex:Otter FILTER NOT EXISTS { ex:gone ?p ?o } }")
    assert triples(other, "kp:decisions") == {":puddle a :Duck"}
    assert [action.state for action in other.history()] == ["refused", "done", "refused"]


@pytest.mark.parametrize("step", ["forget_writes", "conclude"])
def test_a_crash_after_the_store_is_written_repeats_nothing(reserve, store, monkeypatch, step):
    def crash(*_):
        raise StoreError("the power is cut")

    assert queue(Clerk(reserve.connection), "INSERT DATA { ex:a ex:knows [] }")
    act(reserve, "1", "accept", "puddle", "Duck")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Logbook, step, crash)
        reserve.reason()
    other = Plugin(store)
    assert len(other.query("SELECT * { ex:a ex:knows ?o }")) == 1 and len(other.history()) == 1
    other.undo_action()
    assert not triples(other, "kp:decisions")


def test_what_could_be_refused_is_not_acknowledged_early(reserve):
    reserve.reject("ex:puddle", "ex:Bat")
    with Clerk(reserve.connection) as clerk, reserve.connection.lock:
        assert queue(clerk, "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Duck } }")
        for update in [
            "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Bat } }",
            "INSERT DATA { GRAPH kp:decisions { ex:puddle kp:notA ex:Duck } }",
            "INSERT DATA { GRAPH kp:predicted { ex:puddle a ex:Bat } }",
            "DELETE WHERE { ex:puddle ?p ?o }",
        ]:
            assert not queue(clerk, update)
    assert reserve.connection.logbook.waiting() == (0, 0)


def test_a_verdict_by_sparql_is_not_overwritten_unseen_while_it_waits(reserve):
    assert queue(Clerk(reserve.connection), "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Duck } }")
    act(reserve, "1", "reject", "puddle", "Duck")
    assert triples(reserve, "kp:decisions") == {":puddle a :Duck"}
    act(reserve, "2", "reject", "puddle", "Duck", seen=reserve.history()[0].number)
    assert triples(reserve, "kp:decisions") == {":puddle kp:notA :Duck"}


@pytest.mark.parametrize("given", [None, {}, {"key": "k", "author": "a", "undo": "x"}, {"key": 1, "author": "a"}])
def test_a_malformed_action_is_refused(given):
    with pytest.raises(InputError, match="An action needs"):
        submit(Logbook(None), given)


def test_the_store_is_free_while_the_model_is_fitted(reserve, monkeypatch):
    fitting, written, predict = threading.Event(), threading.Event(), Pipeline.predict

    def slow(*arguments, **options):
        fitting.set()
        assert written.wait(30)
        return predict(*arguments, **options)

    monkeypatch.setattr(Pipeline, "predict", slow)
    reserve.update("INSERT DATA { ex:new ex:hasHolt ex:bank }")
    with reserve.watch() as watcher:
        assert fitting.wait(30)
        reserve.reject("ex:puddle", "ex:Duck")
        reserve.update("INSERT DATA { ex:newer ex:hasHolt ex:elsewhere }")
        assert reserve.query("ASK { ex:newer a ex:Otter }")
        written.set()
        assert watcher.wait() and not reserve.status().stale
    assert (":puddle", ":Duck") not in scores(reserve)


def test_on_an_endpoint_a_verdict_is_there_when_it_is_acknowledged(tmp_path):
    with oxigraph(tmp_path) as (url, update_url):
        plugin = Plugin(url, update_url=update_url)
        plugin.materialize(*RESERVE)
        with plugin.watch(), Clerk(plugin.connection) as clerk:
            assert not queue(clerk, "INSERT DATA { ex:a ex:b ex:c }")
            act(plugin, "1", "accept", "puddle", "Duck")
            clerk.call()
            assert Client(url, update_url).exists(f"GRAPH <urn:kpreason:decisions> {{ <{EX}puddle> a ?c }}")
        Plugin(url, update_url=update_url).undo_action()
        assert not triples(plugin, "kp:decisions")
