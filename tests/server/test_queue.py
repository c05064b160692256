"""Writes and verdicts that are acknowledged before the store has them."""

import threading
from contextlib import contextmanager

import pytest
from filelock import FileLock

from kpreason import InputError, Plugin, StoreError
from kpreason.curation.verdicts import Decision, Row
from kpreason.curator import decided
from kpreason.plugin import service_of
from kpreason.runs import predicting
from kpreason.server.actions import submit
from kpreason.store.backends.client import Client
from kpreason.store.history import History
from kpreason.store.sparql.updates import plan
from tests.support.graphs import EX, RESERVE, scores, triples
from tests.support.triplestores import oxigraph


@pytest.fixture
def service(reserve):
    """Its queue has no thread, so what it acknowledges waits for the next session."""
    reserve.status()
    return service_of(reserve)


@contextmanager
def busy(store):
    """As while another command has its turn."""
    with FileLock(store / "kpreason/lock"):
        yield


def act(service, key, verdict, individual, cls, author="me", seen=0):
    given = {"key": key, "author": author, "seen": seen, "verdict": verdict}
    return submit(service, {**given, "individuals": [EX + individual], "classes": [EX + cls]})


def queue(service, update):
    return service.queue.offer(plan(update, {"ex": EX, "kp": "urn:kpreason:"}))


def test_any_later_command_takes_in_what_waits(service, store):
    with busy(store):
        for verb, name in [("INSERT", "gone"), ("INSERT", "new"), ("DELETE", "gone")]:
            assert queue(service, f"{verb} DATA {{ ex:{name} ex:hasHolt ex:bank }}")
        assert act(service, "1", "accept", "puddle", "Duck") == act(service, "1", "accept", "puddle", "Duck")
        act(service, "2", "reject", "new", "Duck")
    other = Plugin(store)
    assert other.query("ASK { ex:new a ex:Otter FILTER NOT EXISTS { ex:gone ?p ?o } }")
    assert triples(other, "kp:decisions") == {":puddle a :Duck", ":new kp:notA :Duck"}
    assert [action.state for action in other.history()] == ["done", "done"]


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        (("accept", "splash", "Duck"), "Cannot accept"),
        (("accept", "nobody", "Duck"), "no individual"),
        (("accept", "puddle", "Bat"), "cax-dw"),
        (("reject", "puddle", "Bird"), "asserted or deduced"),
    ],
)
def test_a_verdict_is_refused_at_once_or_never_also_for_what_still_waits(service, store, verdict, words):
    with busy(store):
        act(service, "1", "accept", "puddle", "Duck")
        with pytest.raises(InputError, match=words):
            act(service, "2", *verdict)
    assert [action.state for action in Plugin(store).history()] == ["done"]


def test_an_acknowledged_verdict_stands_against_a_later_write(service, store):
    act(service, "1", "accept", "puddle", "Duck")
    assert queue(service, "INSERT DATA { ex:puddle ex:hasHolt ex:bank }")
    assert triples(Plugin(store), "kp:decisions") == {":puddle a :Duck"}


def test_a_command_under_way_cannot_undercut_an_acknowledged_verdict(service, reserve, store):
    other = Plugin(store)

    def opposite(run):
        act(service, "1", "accept", "puddle", "Duck")
        return decided(run, Decision(reject=[Row("ex:puddle", "", "ex:Duck")]))

    with pytest.raises(InputError, match="decided elsewhere"):
        other._changing(opposite)
    assert triples(other, "kp:decisions") == {":puddle a :Duck"}


def test_each_update_of_the_verdicts_is_one_action(service, store):
    for name in ("puddle", "tag57"):
        assert queue(service, f"INSERT DATA {{ GRAPH kp:decisions {{ ex:{name} a ex:Duck }} }}")
    assert Plugin(store).undo_action().title == "Accepted ex:tag57 as ex:Duck"
    assert triples(Plugin(store), "kp:decisions") == {":puddle a :Duck"}


def test_a_crash_after_the_store_is_written_repeats_nothing(service, reserve, store, monkeypatch):
    def crash(*_):
        raise StoreError("the power is cut")

    assert queue(service, "INSERT DATA { ex:a ex:knows [] }")
    act(service, "1", "accept", "puddle", "Duck")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(History, "conclude", crash)
        reserve.reason()
    other = Plugin(store)
    assert len(other.query("SELECT * { ex:a ex:knows ?o }")) == 1 and len(other.history()) == 1
    other.undo_action()
    assert not triples(other, "kp:decisions")


def test_what_could_be_refused_is_not_acknowledged_early(reserve, service):
    reserve.reject("ex:puddle", "ex:Bat")
    assert queue(service, "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Duck } }")
    for update in [
        "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Bat } }",
        "INSERT DATA { GRAPH kp:decisions { ex:puddle kp:notA ex:Duck } }",
        "INSERT DATA { GRAPH kp:predicted { ex:puddle a ex:Bat } }",
        "DELETE WHERE { ex:puddle ?p ?o }",
    ]:
        assert not queue(service, update)
    assert service.history.waiting() == 1


def test_a_verdict_by_sparql_is_not_overwritten_unseen_while_it_waits(reserve, service):
    assert queue(service, "INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Duck } }")
    with pytest.raises(InputError, match="decided elsewhere"):
        act(service, "1", "reject", "puddle", "Duck")
    assert triples(reserve, "kp:decisions") == {":puddle a :Duck"}
    act(service, "2", "reject", "puddle", "Duck", seen=reserve.history()[0].number)
    assert triples(reserve, "kp:decisions") == {":puddle kp:notA :Duck"}


@pytest.mark.parametrize("given", [None, {}, {"key": "k", "author": "a", "undo": "x"}, {"key": 1, "author": "a"}])
def test_a_malformed_action_is_refused(given):
    with pytest.raises(InputError, match="An action needs"):
        submit(service_of(Plugin()), given)


def test_the_store_is_free_while_the_model_is_fitted(reserve, monkeypatch):
    fitting, written, predict = threading.Event(), threading.Event(), predicting.predict

    def slow(*arguments, **options):
        fitting.set()
        assert written.wait(30)
        return predict(*arguments, **options)

    monkeypatch.setattr(predicting, "predict", slow)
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
        with plugin.watch(), service_of(plugin).open() as service:
            assert not queue(service, "INSERT DATA { ex:a ex:b ex:c }")
            act(service, "1", "accept", "puddle", "Duck")
            assert Client(url, update_url).exists(f"GRAPH <urn:kpreason:decisions> {{ <{EX}puddle> a ?c }}")
        Plugin(url, update_url=update_url).undo_action()
        assert not triples(plugin, "kp:decisions")
